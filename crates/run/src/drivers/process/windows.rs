//! On Windows each command runs in a Job Object of its own, which its descendants cannot leave.
//!
//! Closing a job kills what is in it, and the system closes it however Proofmark ends. Arguments
//! for a `.cmd` or `.bat` file are quoted by the standard library, which refuses a line break.

use super::{Command, Exit, Member, Order, Report, Spawned};
use crate::suite::actions::process::{Recipients, SignalName};
use std::ffi::OsString;
use std::io;
use std::os::windows::ffi::OsStringExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;
use std::time::{Duration, Instant};
use tokio::sync::mpsc::UnboundedReceiver;
use windows_sys::Win32::Foundation::{ERROR_MORE_DATA, FALSE, HANDLE, INVALID_HANDLE_VALUE};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First, Thread32Next,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectBasicProcessIdList, JobObjectExtendedLimitInformation, QueryInformationJobObject,
    SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleW, GetProcAddress};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, CREATE_SUSPENDED, GetCurrentProcess, OpenProcess, OpenThread,
    PROCESS_NAME_WIN32, PROCESS_QUERY_LIMITED_INFORMATION, QueryFullProcessImageNameW,
    ResumeThread, THREAD_SUSPEND_RESUME, TerminateProcess,
};
use windows_sys::core::{BOOL, s, w};

/// Windows does not promise to announce that a job is empty, so we ask.
const POLL: Duration = Duration::from_millis(10);
/// How many of a job's processes are listed.
const LISTED: usize = 256;

pub(super) struct Tree {
    first: tokio::process::Child,
    pid: u32,
    job: Job,
}

pub(super) fn spawn(command: &Command) -> io::Result<Spawned> {
    if command.pty {
        return Err(io::Error::other(
            "on Windows, Proofmark has no pseudo-terminal",
        ));
    }
    join_own_job();
    let job = Job::new()?;
    let mut first = tokio::process::Command::new(&command.program);
    command.apply(first.as_std_mut());
    let mut first = first
        // Suspended, it starts no child before it is in the job. Its own group ignores Ctrl-C.
        .creation_flags(CREATE_SUSPENDED | CREATE_NEW_PROCESS_GROUP)
        .kill_on_drop(true)
        .spawn()
        .map_err(|error| explain(error, command))?;
    let (Some(pid), Some(handle), Some(stdout), Some(stderr)) = (
        first.id(),
        first.raw_handle(),
        first.stdout.take(),
        first.stderr.take(),
    ) else {
        return Err(io::Error::other("it ended before it was resumed"));
    };
    job.assign(handle)?;
    resume(pid)?;
    Ok(Spawned {
        stdin: first.stdin.take(),
        stdout,
        stderr: Some(stderr),
        tree: Tree { first, pid, job },
    })
}

/// Runs a command outside any lane. What it leaves ends with Proofmark. None if it overruns `limit`.
pub fn probe(
    program: &Path,
    set_up: impl FnOnce(&mut std::process::Command),
    limit: Duration,
) -> io::Result<Option<Exit>> {
    join_own_job();
    let mut command = std::process::Command::new(program);
    set_up(&mut command);
    let (mut running, deadline) = (command.spawn()?, Instant::now() + limit);
    while Instant::now() < deadline {
        if let Some(status) = running.try_wait()? {
            return Ok(Some(Exit::Code(status.code().unwrap_or(-1))));
        }
        std::thread::sleep(POLL);
    }
    running.kill().map(|()| None)
}

fn explain(error: io::Error, command: &Command) -> io::Error {
    let has_break = command.args.iter().any(|arg| arg.contains(['\r', '\n']));
    match error.kind() {
        io::ErrorKind::InvalidInput if has_break => {
            io::Error::other("a batch file cannot take an argument with a line break")
        }
        _ => error,
    }
}

/// Puts Proofmark itself in a job that closes when it ends. This catches a child that is started
/// but not yet in its own job when Proofmark is killed, and the probes for tool versions.
fn join_own_job() {
    static OWN: OnceLock<io::Result<Job>> = OnceLock::new();
    // A host may forbid this; each command still has its own job then.
    OWN.get_or_init(|| {
        let job = Job::new()?;
        // SAFETY: the call has no preconditions, and its handle need not be closed.
        job.assign(unsafe { GetCurrentProcess() })?;
        Ok(job)
    });
}

impl Tree {
    fn members(&self) -> Vec<Member> {
        let all = self.job.members().unwrap_or_default().into_iter();
        all.map(|pid| Member {
            pid,
            description: describe(pid),
        })
        .collect()
    }

    /// Passes orders in and reports out until the whole tree is gone.
    pub(super) async fn follow(
        mut self,
        mut orders: UnboundedReceiver<Order>,
        report: impl Fn(Report),
    ) {
        report(Report::Started(self.pid));
        let mut exited = false;
        while !(exited && self.job.members().is_ok_and(|members| members.is_empty())) {
            tokio::select! {
                status = self.first.wait(), if !exited => {
                    exited = true;
                    let code = status.ok().and_then(|status| status.code());
                    let members = self.job.members();
                    report(Report::Exited {
                        exit: Exit::Code(code.unwrap_or(-1)),
                        others: !members.is_ok_and(|all| all.iter().all(|&pid| pid == self.pid)),
                    });
                }
                () = tokio::time::sleep(POLL), if exited => {}
                // The statuses are those of SIGTERM and SIGKILL, so that one suite fits all systems.
                Some(order) = orders.recv() => match order {
                    // Ctrl-C cannot be sent to one group, and a JVM answers Ctrl-Break with a dump.
                    Order::Terminate => self.job.kill(128 + 15),
                    Order::Signal(SignalName::Kill, to) => {
                        let mut members = self.members();
                        members.retain(|member| to == Recipients::Tree || member.pid == self.pid);
                        match (to, self.first.raw_handle()) {
                            (Recipients::Tree, _) => self.job.kill(128 + 9),
                            // SAFETY: the handle is open. A failure shows as a process that stays.
                            (_, Some(first)) => _ = unsafe { TerminateProcess(first, 128 + 9) },
                            (_, None) => {}
                        }
                        report(Report::Answer(members));
                    }
                    Order::List => report(Report::Answer(self.members())),
                    Order::Signal(..) | Order::Follow(_) => report(Report::Answer(Vec::new())),
                    Order::Kill => {
                        let members = self.job.members().unwrap_or_default();
                        report(Report::Killed(members.into_iter().map(describe).collect()));
                        self.job.kill(128 + 9);
                    }
                },
            }
        }
        report(Report::Gone);
    }
}

struct Job(OwnedHandle);

/// `JOBOBJECT_BASIC_PROCESS_ID_LIST`, with room for the ids.
#[repr(C)]
struct Members {
    assigned: u32,
    listed: u32,
    ids: [usize; LISTED],
}

impl Job {
    fn new() -> io::Result<Self> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        // Without the second flag, a crash waits for someone to close a dialog.
        limits.BasicLimitInformation.LimitFlags =
            JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
        // SAFETY: the handle is new, and `limits` has the type and size that its class demands.
        unsafe {
            let job = own(CreateJobObjectW(null(), null()))?;
            check(SetInformationJobObject(
                job.as_raw_handle(),
                JobObjectExtendedLimitInformation,
                (&raw const limits).cast(),
                size_of_val(&limits) as u32,
            ))?;
            Ok(Self(job))
        }
    }

    fn assign(&self, process: HANDLE) -> io::Result<()> {
        // SAFETY: the system checks both handles.
        check(unsafe { AssignProcessToJobObject(self.0.as_raw_handle(), process) })
    }

    /// A failure shows as a job that does not become empty.
    fn kill(&self, status: u32) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), status) };
    }

    /// The ids of the first [`LISTED`] living processes.
    fn members(&self) -> io::Result<Vec<u32>> {
        let mut members = Members {
            assigned: 0,
            listed: 0,
            ids: [0; LISTED],
        };
        // SAFETY: `members` has the layout that its class demands, and the size that we state.
        let asked = check(unsafe {
            QueryInformationJobObject(
                self.0.as_raw_handle(),
                JobObjectBasicProcessIdList,
                (&raw mut members).cast(),
                size_of::<Members>() as u32,
                null_mut(),
            )
        });
        if let Err(error) = asked
            && (error.raw_os_error() != Some(ERROR_MORE_DATA.cast_signed()) || members.listed == 0)
        {
            return Err(error);
        }
        let ids = members.ids.iter().take(members.listed as usize);
        Ok(ids.map(|&id| id as u32).collect())
    }
}

/// Resumes a process that was started suspended. The standard library hides its thread's handle.
fn resume(pid: u32) -> io::Result<()> {
    let mut entry = THREADENTRY32 {
        dwSize: size_of::<THREADENTRY32>() as u32,
        ..THREADENTRY32::default()
    };
    let mut outcome = Err(io::Error::other("it has no thread to resume"));
    // SAFETY: both handles are new and outlive their use, and `entry` states its size.
    unsafe {
        let snapshot = own(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0))?;
        let mut found = Thread32First(snapshot.as_raw_handle(), &raw mut entry);
        while found != FALSE {
            // A virus scanner may have added a thread of its own, which may be gone again.
            if entry.th32OwnerProcessID == pid {
                let thread = own(OpenThread(THREAD_SUSPEND_RESUME, FALSE, entry.th32ThreadID));
                outcome = outcome.or(thread.and_then(|thread| {
                    check((ResumeThread(thread.as_raw_handle()) != u32::MAX).into())
                }));
            }
            found = Thread32Next(snapshot.as_raw_handle(), &raw mut entry);
        }
    }
    outcome
}

fn describe(pid: u32) -> String {
    match program_of(pid) {
        Ok(program) => format!("pid {pid} ({})", program.display()),
        Err(_) => format!("pid {pid}"),
    }
}

fn program_of(pid: u32) -> io::Result<PathBuf> {
    let mut path = vec![0_u16; i16::MAX as usize];
    let mut length = path.len() as u32;
    // SAFETY: the handle is new, and `length` states the room in `path`.
    unsafe {
        let process = own(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid))?;
        check(QueryFullProcessImageNameW(
            process.as_raw_handle(),
            PROCESS_NAME_WIN32,
            path.as_mut_ptr(),
            &raw mut length,
        ))?;
    }
    path.truncate(length as usize);
    Ok(OsString::from_wide(&path).into())
}

/// Whether this is Wine, whose `ntdll` has a function that Windows lacks.
pub fn is_wine() -> bool {
    // SAFETY: both names are terminated, and `ntdll` is never unloaded.
    unsafe {
        let ntdll = GetModuleHandleW(w!("ntdll.dll"));
        !ntdll.is_null() && GetProcAddress(ntdll, s!("wine_get_version")).is_some()
    }
}

fn check(succeeded: BOOL) -> io::Result<()> {
    match succeeded {
        FALSE => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// # Safety
/// `handle` must be what the system has just returned to this thread: a new handle or a failure.
unsafe fn own(handle: HANDLE) -> io::Result<OwnedHandle> {
    if handle.is_null() || handle == INVALID_HANDLE_VALUE {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: it is open, and nothing else owns it.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}
