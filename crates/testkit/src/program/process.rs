//! One run of the program, and all that it writes.

use std::process::{ExitStatus, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, BufReader},
    process::{Child, Command},
    sync::watch,
};

use crate::patiently;

#[derive(Debug)]
pub(super) struct Process {
    child: Child,
    pub(super) printed: Stream,
    pub(super) log: Stream,
}

/// A run that is over.
#[derive(Debug)]
pub struct Ended {
    pub status: ExitStatus,
    /// Its standard output.
    pub printed: String,
    /// Its standard error.
    pub log: String,
}

impl Process {
    pub(super) fn spawn(mut command: Command) -> Self {
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        let program = command.as_std().get_program().to_owned();
        let mut child = command.spawn().unwrap_or_else(|error| panic!("{} cannot start: {error}", program.display()));
        let (printed, log) = (Stream::read(child.stdout.take().unwrap()), Stream::read(child.stderr.take().unwrap()));
        Self { child, printed, log }
    }

    /// `None` once it has been waited for.
    pub(super) fn pid(&self) -> Option<u32> {
        self.child.id()
    }

    pub(super) fn signal(&self, signal: Signal) {
        if let Some(pid) = self.pid() {
            kill_process(Pid::from_raw(pid.cast_signed()).unwrap(), signal).unwrap();
        }
    }

    pub(super) async fn ended(&mut self) -> Ended {
        let status = patiently(self.child.wait()).await;
        let status = status.unwrap_or_else(|| panic!("the program did not end:\n{}", self.log.text())).unwrap();
        Ended { status, printed: self.printed.whole().await, log: self.log.whole().await }
    }
}

/// The whole lines that have come through a pipe.
#[derive(Debug)]
pub(super) struct Stream(watch::Receiver<String>);

impl Stream {
    fn read(pipe: impl AsyncRead + Send + Unpin + 'static) -> Self {
        let (text, stream) = watch::channel(String::new());
        tokio::spawn(async move {
            let mut lines = BufReader::new(pipe).split(b'\n');
            while let Ok(Some(line)) = lines.next_segment().await {
                text.send_modify(|text| text.extend([&*String::from_utf8_lossy(&line), "\n"]));
            }
        });
        Self(stream)
    }

    pub(super) fn text(&self) -> String {
        self.0.borrow().clone()
    }

    /// Waits for the first line that holds `words`. `None` if the pipe closes without one.
    pub(super) async fn line_with(&self, words: &str) -> Option<String> {
        let mut stream = self.0.clone();
        let text = patiently(stream.wait_for(|text| text.contains(words))).await?.ok()?;
        text.lines().find(|line| line.contains(words)).map(String::from)
    }

    pub(super) async fn whole(&self) -> String {
        patiently(self.0.clone().wait_for(|_| false)).await;
        self.text()
    }
}
