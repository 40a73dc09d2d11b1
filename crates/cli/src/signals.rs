//! What the process is told from outside.

use std::io;

use tokio::signal::unix::{self, SignalKind, signal};

#[derive(PartialEq)]
pub(crate) enum Signal {
    Reload,
    Stop,
}

pub(crate) struct Signals {
    hangup: unix::Signal,
    interrupt: unix::Signal,
    terminate: unix::Signal,
}

impl Signals {
    pub(crate) fn listen() -> io::Result<Self> {
        Ok(Self {
            hangup: signal(SignalKind::hangup())?,
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
        })
    }

    pub(crate) async fn next(&mut self) -> Signal {
        tokio::select! {
            _ = self.hangup.recv() => Signal::Reload,
            _ = self.interrupt.recv() => Signal::Stop,
            _ = self.terminate.recv() => Signal::Stop,
        }
    }

    pub(crate) async fn stop(&mut self) {
        while self.next().await != Signal::Stop {}
    }
}
