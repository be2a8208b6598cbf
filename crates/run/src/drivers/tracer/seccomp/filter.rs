//! The seccomp filter that holds up a traced call, and the listener that lets it go on.

use super::calls::{self, ARCHITECTURE, Call, Flags, HARMLESS_32_BIT};
use nix::errno::Errno;
use nix::libc::{self, seccomp_data, seccomp_notif, sock_filter};
use std::mem::offset_of;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

/// Call numbers from here on belong to x32, which shares the architecture value of x86-64.
const X32: u32 = 0x4000_0000;

fn instruction(code: u32, k: u32, jt: u8, jf: u8) -> sock_filter {
    let code = code as u16;
    sock_filter { code, jt, jf, k }
}

fn load(offset: usize) -> sock_filter {
    instruction(
        libc::BPF_LD | libc::BPF_W | libc::BPF_ABS,
        offset as u32,
        0,
        0,
    )
}

/// Its lower half.
fn load_argument(position: usize) -> sock_filter {
    load(offset_of!(seccomp_data, args) + position * size_of::<u64>())
}

fn answer(action: u32) -> sock_filter {
    instruction(libc::BPF_RET, action, 0, 0)
}

/// Runs `then` if what was loaded passes the test.
fn when(test: u32, value: u32, then: &[sock_filter]) -> Vec<sock_filter> {
    let jump = instruction(libc::BPF_JMP | test, value, 0, then.len() as u8);
    [&[jump], then].concat()
}

fn program(architecture: u32) -> Vec<sock_filter> {
    use libc::{BPF_JEQ, BPF_JGE, BPF_JSET};
    let allow = answer(libc::SECCOMP_RET_ALLOW);
    let notify = answer(libc::SECCOMP_RET_USER_NOTIF);
    let load_number = load(offset_of!(seccomp_data, nr));

    let mut native = vec![load_number];
    native.extend(when(BPF_JGE, X32, &[notify]));
    // A ring opens files with no call that we could see. Programs do without it, as on older kernels.
    let absent = answer(libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32);
    native.extend(when(BPF_JEQ, libc::SYS_io_uring_setup as u32, &[absent]));
    for (number, call) in calls::all() {
        let mut body = Vec::new();
        match call {
            // This is how libc spells `fstat`, which is frequent and names no path.
            Call::Look(_, Flags::Argument(flags)) => {
                body.push(load_argument(0));
                body.extend(when(BPF_JEQ, libc::AT_FDCWD as u32, &[notify]));
                body.push(load_argument(flags));
                body.extend(when(BPF_JSET, libc::AT_EMPTY_PATH as u32, &[allow]));
                body.push(notify);
            }
            Call::HandleChildSignal => {
                body.push(load_argument(0));
                body.extend(when(BPF_JEQ, libc::SIGCHLD as u32, &[notify]));
                body.push(allow);
            }
            _ => body.push(notify),
        }
        native.extend(when(BPF_JEQ, number as u32, &body));
    }
    native.push(allow);

    let mut program = vec![load(offset_of!(seccomp_data, arch))];
    program.extend(when(BPF_JEQ, architecture, &native));
    program.push(load_number);
    for number in HARMLESS_32_BIT {
        program.extend(when(BPF_JEQ, number, &[allow]));
    }
    program.push(notify);
    program
}

pub fn is_foreign(call: &seccomp_data) -> bool {
    Some(call.arch) != ARCHITECTURE || call.nr >= X32 as i32
}

pub struct Listener(OwnedFd);

impl Listener {
    /// Filters the calling thread, and all that it starts from now on.
    pub fn install() -> nix::Result<Self> {
        let mut program = program(ARCHITECTURE.ok_or(Errno::ENOSYS)?);
        let program = libc::sock_fprog {
            len: program.len() as u16,
            filter: program.as_mut_ptr(),
        };
        // With the second flag, from Linux 5.19, no signal interrupts a call that we have received.
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER
            | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
            | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
        let mode = libc::SECCOMP_SET_MODE_FILTER;
        // SAFETY: the program outlives the call, and its length is right.
        let install = || unsafe { libc::syscall(libc::SYS_seccomp, mode, flags, &program) };
        let descriptor = match Errno::result(install()) {
            // Without privilege, a filter is only allowed where set-user-id programs gain nothing.
            Err(Errno::EACCES) => {
                nix::sys::prctl::set_no_new_privs()?;
                Errno::result(install())?
            }
            other => other?,
        };
        // From Linux 6.6, the caller and we can take turns on one processor, which is much quicker.
        const SYNC_WAKE_UP: u64 = 1;
        // SAFETY: the descriptor is new, and the request takes no pointer.
        unsafe {
            libc::ioctl(
                descriptor as _,
                libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS,
                SYNC_WAKE_UP,
            );
            Ok(Self(OwnedFd::from_raw_fd(descriptor as _)))
        }
    }

    /// Waits for the next call.
    pub fn receive(&self) -> nix::Result<seccomp_notif> {
        loop {
            // SAFETY: it holds only numbers, and is the type that the request fills in.
            let (call, result) = unsafe {
                let mut call: seccomp_notif = std::mem::zeroed();
                let request = libc::SECCOMP_IOCTL_NOTIF_RECV;
                let result = libc::ioctl(self.0.as_raw_fd(), request, &raw mut call);
                (call, result)
            };
            match Errno::result(result) {
                // A signal reached us, or the caller.
                Err(Errno::EINTR | Errno::ENOENT) => {}
                result => return result.map(|_| call),
            }
        }
    }

    /// False if the caller has been killed meanwhile.
    pub fn is_waiting(&self, call: &seccomp_notif) -> bool {
        let request = libc::SECCOMP_IOCTL_NOTIF_ID_VALID;
        // SAFETY: the request reads one id.
        unsafe { libc::ioctl(self.0.as_raw_fd(), request, &raw const call.id) == 0 }
    }

    /// Lets the kernel carry out the call, unless the caller has been killed meanwhile.
    pub fn resume(&self, call: &seccomp_notif) {
        let mut response = libc::seccomp_notif_resp {
            id: call.id,
            val: 0,
            error: 0,
            flags: libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
        };
        let request = libc::SECCOMP_IOCTL_NOTIF_SEND;
        // SAFETY: the response is the type that the request reads.
        let mut send = || unsafe { libc::ioctl(self.0.as_raw_fd(), request, &raw mut response) };
        while Errno::result(send()) == Err(Errno::EINTR) {}
    }
}
