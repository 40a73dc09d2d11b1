//! Letting what is under way finish before a stop.

use std::time::Duration;

use tokio::sync::watch;

use crate::Gateway;

#[derive(Clone, Default)]
pub(crate) struct Workload(watch::Sender<Load>);

#[derive(Default)]
struct Load {
    turns: bool,
    /// Requests being read, sign-ins being finished, and writes and tools being run.
    errands: isize,
    draining: bool,
}

/// Undoes its change to the count of errands when it is dropped.
pub(crate) struct Counted(Workload, isize);

impl Workload {
    pub(crate) fn note_turns(&self, running: bool) {
        self.change(|load| load.turns = running);
    }

    pub(crate) fn errand(&self) -> Counted {
        self.count(1)
    }

    /// For an errand that is only waiting to be given something.
    pub(crate) fn lull(&self) -> Counted {
        self.count(-1)
    }

    pub(crate) fn is_draining(&self) -> bool {
        self.0.borrow().draining
    }

    fn count(&self, by: isize) -> Counted {
        self.change(|load| load.errands += by);
        Counted(self.clone(), by)
    }

    fn change(&self, change: impl FnOnce(&mut Load)) {
        self.0.send_if_modified(|load| {
            change(load);
            load.draining
        });
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.change(|load| load.errands -= self.1);
    }
}

impl Load {
    fn is_idle(&self) -> bool {
        !self.turns && self.errands <= 0
    }
}

impl Gateway {
    /// Stops receiving, gives running turns `grace` to finish, tells the askers of those that do not, and stops.
    pub async fn drain(&self, grace: Duration) {
        let Workload(load) = &self.shared.workload;
        load.send_modify(|load| load.draining = true);
        self.receiving.cancel();
        let finished = async {
            // A read waits behind all earlier mail, so a message that has only just come in shows as a turn.
            while self.shared.mailbox.read(|_| ()).await.is_ok() && !load.borrow().is_idle() {
                load.subscribe().wait_for(Load::is_idle).await.ok();
            }
        };
        tokio::time::timeout(grace, finished).await.ok();
        self.shared.mailbox.wind_up();
        self.stop().await;
    }

    /// While it is, only a running turn's requests should be passed to it.
    pub fn is_draining(&self) -> bool {
        self.shared.workload.is_draining()
    }
}
