//! A workspace that no gateway serves, for its admin alone. It receives, sends and runs nothing.

use std::{panic::resume_unwind, sync::mpsc::Receiver, thread};

use countersign_core::Workspace;
use countersign_store::Store;
use jiff::Timestamp;

use crate::{
    Admin, Fault,
    health::Monitor,
    ledger::Ledger,
    mailbox::{Mail, Mailbox},
};

impl Admin {
    /// Gives `work` a thread of its own, and blocks to serve it. What its acts owe people goes out at the next start.
    pub fn at_rest<T: Send>(store: Box<dyn Store>, work: impl FnOnce(Self) -> T + Send) -> Result<T, Fault> {
        let mut ledger = Ledger::new(store);
        let workspace = Workspace::at_rest(rand::random(), Timestamp::now(), &mut ledger)?;
        ledger.check()?;
        let workspace = workspace.ok_or(Fault::NeverServed)?;
        let (mailbox, mail) = Mailbox::new();
        let admin = Self { mailbox, health: Monitor::new([].iter()).watch() };
        thread::scope(|scope| {
            let worker = scope.spawn(|| work(admin));
            let served = serve(workspace, ledger, mail);
            let result = worker.join().unwrap_or_else(|panic| resume_unwind(panic));
            served.map(|()| result)
        })
    }
}

fn serve(mut workspace: Workspace, mut ledger: Ledger, mail: Receiver<Mail>) -> Result<(), Fault> {
    for mail in mail {
        match mail {
            Mail::Read(read) => {
                let hand_over = read(&mut workspace.view(Timestamp::now(), &mut ledger));
                ledger.check()?;
                hand_over();
            }
            Mail::Act(act, reply) => {
                let (done, _orders) = workspace.act(act, Timestamp::now(), &mut ledger);
                ledger.commit()?;
                reply.send(done).ok();
            }
            Mail::Tell(_) | Mail::Store(..) | Mail::Ask(..) | Mail::Copy(..) | Mail::WindUp | Mail::Stop => {}
        }
    }
    Ok(())
}
