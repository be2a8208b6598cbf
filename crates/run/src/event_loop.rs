//! The event loop that each lane's thread runs.

use std::io;

pub fn runtime() -> io::Result<tokio::runtime::Runtime> {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    builder.enable_all().build()
}

/// Runs a future on this thread, where it may use `Rc` and `spawn_local`.
pub fn block_on<T>(future: impl Future<Output = T>) -> io::Result<T> {
    let runtime = runtime()?;
    let output = tokio::task::LocalSet::new().block_on(&runtime, future);
    // A version probe may still be waiting after an interrupt.
    runtime.shutdown_background();
    Ok(output)
}
