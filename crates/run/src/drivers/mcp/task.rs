//! Background work that ends with its owner.

use tokio::task::JoinHandle;

/// A task on the lane's thread, aborted when dropped.
#[derive(Debug)]
pub struct Task(JoinHandle<()>);

impl Task {
    pub fn spawn(work: impl Future<Output = ()> + 'static) -> Self {
        Self(tokio::task::spawn_local(work))
    }

    pub fn is_finished(&self) -> bool {
        self.0.is_finished()
    }

    pub async fn finished(mut self) {
        // These tasks return nothing, and only `drop` aborts them.
        let _ = (&mut self.0).await;
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}
