//! Running one command in a process group that ends with it, with its caller, or with the gateway.

use std::{
    io,
    os::unix::process::{CommandExt, ExitStatusExt},
    process::{Child, Command, ExitStatus, Stdio},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread,
    time::Duration,
};

use countersign_types::{Exit, ToolOutput};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, waitid};
use tokio::{io::AsyncReadExt, net::unix::pipe, sync::oneshot, time::timeout};

use crate::{Limits, ToolError, sandbox::SHELL};

/// Leads the group, and waits on a pipe that only the gateway holds, which closes however the gateway dies.
const WATCHDOG: &str = "trap '' HUP INT TERM TSTP TTIN TTOU; read -r _; kill -KILL 0";
/// How long a process that left the group may keep the output open once the shell is gone.
const LINGER: Duration = Duration::from_millis(100);
/// The most that a pipe can be made to hold without privilege.
const PIPE_BYTES: usize = 1 << 20;

pub(crate) struct Ending {
    pub(crate) status: ExitStatus,
    /// Lines to add to the output.
    pub(crate) remarks: Vec<String>,
}

/// Has `launch` start a command and wait for it, and meanwhile collects its output and keeps its time.
pub(crate) async fn supervise(
    limits: Limits,
    launch: impl FnOnce(Launcher) -> Result<Ending, ToolError> + Send + 'static,
) -> Result<ToolOutput, ToolError> {
    let (reader, output) = io::pipe().map_err(ToolError::launch)?;
    let mut capture = Capture::new(reader, limits.output_bytes).map_err(ToolError::launch)?;
    let errors = output.try_clone().map_err(ToolError::launch)?;
    let (switch, mut ending) = attend([Stdio::null(), output.into(), errors.into()], launch)?;

    let in_time = timeout(limits.command_time, capture.until(&mut ending)).await.ok();
    drop(switch);
    let timed_out = in_time.is_none();
    let ending = match in_time {
        Some(ending) => ending,
        None => ending.await,
    };
    let Ending { status, remarks } = ending.map_err(|gone| ToolError::launch(io::Error::other(gone)))??;
    let exit = match status.signal() {
        Some(_) if timed_out => Exit::TimedOut(limits.command_time),
        Some(signal) => Exit::Signal(signal),
        None => Exit::Code(status.code().unwrap_or_default()),
    };
    let (mut output, omitted) = capture.finish().await;
    for remark in remarks {
        let separator = if output.is_empty() || output.ends_with('\n') { "" } else { "\n" };
        output.extend([separator, &remark, "\n"]);
    }
    Ok(ToolOutput::Command { exit, output, omitted })
}

/// Runs `launch` on a thread of its own, for a process with these as its standard input, output and error.
pub(crate) fn attend<T: Send + 'static>(
    streams: [Stdio; 3],
    launch: impl FnOnce(Launcher) -> T + Send + 'static,
) -> Result<(KillOnDrop, oneshot::Receiver<T>), ToolError> {
    let switch = KillOnDrop(Group::default());
    let launcher = Launcher { group: switch.0.clone(), streams };
    let (report, ending) = oneshot::channel();
    // Not a pooled thread: bubblewrap dies with the thread that started it.
    let thread = thread::Builder::new().name("command".into());
    thread.spawn(move || report.send(launch(launcher)).is_ok()).map_err(ToolError::launch)?;
    Ok((switch, ending))
}

/// The means to start one command.
pub(crate) struct Launcher {
    group: Group,
    streams: [Stdio; 3],
}

impl Launcher {
    /// Blocks until the command has ended, and then ends whatever it left running.
    pub(crate) fn run(self, mut command: Command) -> io::Result<ExitStatus> {
        let mut watchdog = Command::new(SHELL);
        watchdog.args(["-c", WATCHDOG]).env_clear().current_dir("/").process_group(0);
        let mut watchdog = watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        command.process_group(Pid::from_child(&watchdog).as_raw_nonzero().get());
        let [input, output, errors] = self.streams;
        command.stdin(input).stdout(output).stderr(errors);
        let shell = self.group.start(&watchdog, command);
        if let Ok(shell) = &shell {
            // Nothing is reaped until the group has ended, so no id in it can have passed to another process.
            let exit = || waitid(WaitId::Pid(Pid::from_child(shell)), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
            rustix::io::retry_on_intr(exit).ok();
        }
        self.group.end();
        watchdog.wait()?;
        shell?.wait()
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Group(Arc<Mutex<Stage>>);

#[derive(Debug, Default)]
enum Stage {
    #[default]
    Waiting,
    Running {
        leader: Pid,
        shell: Pid,
    },
    Ended,
}

impl Group {
    fn stage(&self) -> MutexGuard<'_, Stage> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn start(&self, leader: &Child, mut command: Command) -> io::Result<Child> {
        let mut stage = self.stage();
        if matches!(*stage, Stage::Ended) {
            return Err(io::Error::new(io::ErrorKind::Interrupted, "it was stopped before it began"));
        }
        let shell = command.spawn()?;
        *stage = Stage::Running { leader: Pid::from_child(leader), shell: Pid::from_child(&shell) };
        Ok(shell)
    }

    pub(crate) fn has_ended(&self) -> bool {
        matches!(*self.stage(), Stage::Ended)
    }

    pub(crate) fn end(&self) {
        let mut stage = self.stage();
        if let Stage::Running { leader, shell } = *stage {
            // The shell may have become a program that made a group of its own. An error means nobody was left.
            kill_process_group(leader, Signal::KILL).ok();
            kill_process_group(shell, Signal::KILL).ok();
            kill_process(shell, Signal::KILL).ok();
        }
        *stage = Stage::Ended;
    }
}

#[derive(Debug)]
pub(crate) struct KillOnDrop(pub(crate) Group);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        self.0.end();
    }
}

/// Keeps the start of the output, and counts the rest so that the command never waits on a full pipe.
struct Capture {
    pipe: pipe::Receiver,
    bytes: Vec<u8>,
    limit: usize,
    omitted: u64,
}

impl Capture {
    fn new(reader: io::PipeReader, limit: u64) -> io::Result<Self> {
        let pipe = pipe::Receiver::from_owned_fd(reader.into())?;
        Ok(Self { pipe, bytes: Vec::new(), limit: limit.try_into().unwrap_or(usize::MAX), omitted: 0 })
    }

    async fn until<T>(&mut self, done: &mut (impl Future<Output = T> + Unpin)) -> T {
        tokio::select! {
            outcome = &mut *done => outcome,
            () = self.read_to_end() => done.await,
        }
    }

    async fn read_to_end(&mut self) {
        loop {
            self.bytes.reserve(1 << 16);
            if !self.pipe.read_buf(&mut self.bytes).await.is_ok_and(|count| count > 0) {
                return;
            }
            self.trim();
        }
    }

    fn trim(&mut self) {
        self.omitted += self.bytes.len().saturating_sub(self.limit) as u64;
        self.bytes.truncate(self.limit);
    }

    async fn finish(mut self) -> (String, u64) {
        if timeout(LINGER, self.read_to_end()).await.is_err() {
            // On a busy machine the time may have passed with the shell's last words still in the pipe.
            let mut rest = vec![0; PIPE_BYTES];
            let count = rustix::io::read(&self.pipe, &mut rest).unwrap_or_default();
            self.bytes.extend(rest.into_iter().take(count));
            self.trim();
        }
        if self.omitted > 0 {
            // The cut may have fallen inside a character.
            self.limit -= self.bytes.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
            self.trim();
        }
        (String::from_utf8_lossy(&self.bytes).into(), self.omitted)
    }
}
