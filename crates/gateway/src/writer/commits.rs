//! The commit loop: take whatever events are ready, commit them with one sync, and only then act.

use std::{
    sync::{Arc, mpsc::Receiver},
    thread,
    time::{Duration, Instant},
};

use countersign_core::{Event, Order, Workspace};
use countersign_store::Store;
use jiff::Timestamp;
use tokio::{
    runtime::Handle,
    sync::{mpsc::unbounded_channel, oneshot},
};
use tokio_util::task::TaskTracker;
use tracing::Instrument;

use super::{Pulse, askers::Askers, neighbours::Neighbours};
use crate::{
    Fault,
    gateway::Shared,
    ledger::Ledger,
    mailbox::{Mail, Read},
    outbox::{self, Errand},
    turns,
};

/// How long a change that nothing waits for may wait for a commit to ride.
const RIDE_WITHIN: Duration = Duration::from_millis(50);
/// Deadlines are by the wall clock, which can jump while the thread sleeps.
const LONGEST_SLEEP: Duration = Duration::from_mins(1);

pub(super) struct CommitLoop<'a> {
    shared: &'a Shared,
    pulse: &'a Pulse,
    ledger: Ledger,
    workspace: Workspace,
    workers: Option<Workers>,
    askers: Askers,
    neighbours: Neighbours<'a>,
    pending: Pending,
    changed_at: Option<Instant>,
    winding_up: bool,
    stopping: bool,
}

/// What the events so far have left to be done.
#[derive(Default)]
struct Pending {
    orders: Vec<Order>,
    acknowledgements: Vec<oneshot::Sender<()>>,
    reads: Vec<Read>,
}

/// The outbox and the turn runner, which end when their senders are dropped.
struct Workers {
    outbox: outbox::Sender,
    turns: turns::Sender,
    tasks: TaskTracker,
}

impl<'a> CommitLoop<'a> {
    pub(super) fn open(shared: &'a Arc<Shared>, pulse: &'a Pulse, store: Box<dyn Store>) -> Result<Self, Fault> {
        let mut ledger = Ledger::new(store);
        let (workspace, orders) =
            Workspace::open(Arc::clone(&shared.settings), rand::random(), Timestamp::now(), &mut ledger)?;
        commit(shared, pulse, &mut ledger, &workspace)?;

        let ((outbox, deliveries), (turns, starts)) = (unbounded_channel(), unbounded_channel());
        let tasks = TaskTracker::new();
        tasks.spawn(outbox::run(Arc::clone(shared), deliveries).in_current_span());
        tasks.spawn(turns::run(Arc::clone(shared), starts).in_current_span());
        tasks.close();
        let mut opened = Self {
            shared,
            pulse,
            ledger,
            workspace,
            workers: Some(Workers { outbox, turns, tasks }),
            askers: Askers::default(),
            neighbours: Neighbours::within(&shared.neighbourhood),
            pending: Pending::default(),
            changed_at: None,
            winding_up: false,
            stopping: false,
        };
        for order in orders {
            opened.carry_out(order);
        }
        Ok(opened)
    }

    /// Runs until it is told to stop, or the store fails.
    pub(super) fn run(mut self, mail: &Receiver<Mail>) -> Result<(), Fault> {
        let served = self.serve(mail);
        if let Err(fault) = &served {
            self.shared.monitor.store_failed(fault);
            self.pending = Pending::default();
            self.askers.release();
            self.shared.workload.note_turns(false);
        }
        if let Some(workers) = self.workers.as_ref().filter(|_| self.winding_up && served.is_ok()) {
            workers.outbox.send(outbox::Job::Flush).ok();
        }
        self.dismiss_workers();
        if !self.stopping {
            return served;
        }
        // The last sends and responses have reported by now, and must not be repeated after the next start.
        let last = served.and_then(|()| {
            mail.try_iter().filter(Mail::is_report).for_each(|mail| self.take(mail));
            self.commit()
        });
        if let Err(fault) = last {
            self.shared.monitor.store_failed(&fault);
        }
        self.askers.release();
        Ok(())
    }

    fn serve(&mut self, mail: &Receiver<Mail>) -> Result<(), Fault> {
        while !self.stopping {
            let first = mail.recv_timeout(self.patience()).ok();
            let began = Instant::now();
            let mut taken = 0;
            for mail in first.into_iter().chain(mail.try_iter()).take(self.neighbours.mail_per_commit(began)) {
                self.take(mail);
                taken += 1;
            }
            if self.workspace.next_deadline() <= Timestamp::now() {
                self.handle(Event::Tick);
            }
            self.settle()?;
            thread::sleep(self.neighbours.rest_after(taken, began, Instant::now()));
        }
        Ok(())
    }

    fn patience(&self) -> Duration {
        let until_deadline = Duration::try_from(self.workspace.next_deadline().duration_since(Timestamp::now()));
        let until_ride = self.changed_at.map_or(LONGEST_SLEEP, |since| RIDE_WITHIN.saturating_sub(since.elapsed()));
        until_deadline.unwrap_or_default().min(until_ride)
    }

    fn take(&mut self, mail: Mail) {
        match mail {
            Mail::Tell(event) => self.handle(event),
            Mail::Store(events, stored) => {
                for event in events {
                    self.handle(event);
                }
                self.pending.acknowledgements.push(stored);
            }
            Mail::Ask(ticket, event, reply) => {
                self.askers.admit(ticket, &event, reply);
                self.handle(event);
            }
            Mail::Read(read) => self.pending.reads.push(read),
            Mail::Copy(copying, reply) => drop(reply.send(self.ledger.copy(&copying))),
            Mail::Act(act, reply) => {
                let (done, orders) = self.workspace.act(act, Timestamp::now(), &mut self.ledger);
                self.pending.orders.extend(orders);
                // Like a read, it is answered once everything is committed.
                self.pending.reads.push(Box::new(|_| Box::new(|| drop(reply.send(done)))));
            }
            Mail::WindUp => {
                if self.workspace.has_running_turns() {
                    tracing::warn!("running turns were cut off, and their askers are told");
                }
                self.winding_up = true;
                self.handle(Event::Stopping);
            }
            Mail::Stop => self.stopping = true,
        }
    }

    fn handle(&mut self, event: Event) {
        if let Event::RequestEnded { ticket, .. } = &event {
            self.askers.forget(*ticket);
        }
        self.pending.orders.extend(self.workspace.handle(event, Timestamp::now(), &mut self.ledger));
    }

    fn settle(&mut self) -> Result<(), Fault> {
        self.ledger.check()?;
        let Pending { orders, acknowledgements, reads } = std::mem::take(&mut self.pending);
        let awaited = !acknowledgements.is_empty() || !reads.is_empty() || orders.iter().any(Order::needs_commit);
        if self.ledger.has_changes()
            && (awaited || self.changed_at.get_or_insert_with(Instant::now).elapsed() >= RIDE_WITHIN)
        {
            self.commit()?;
        }
        for order in orders {
            self.carry_out(order);
        }
        self.shared.workload.note_turns(self.workspace.has_running_turns());
        for stored in acknowledgements {
            stored.send(()).ok();
        }
        for read in reads {
            let hand_over = read(&mut self.workspace.view(Timestamp::now(), &mut self.ledger));
            self.ledger.check()?;
            hand_over();
        }
        Ok(())
    }

    fn commit(&mut self) -> Result<(), Fault> {
        self.changed_at = None;
        commit(self.shared, self.pulse, &mut self.ledger, &self.workspace)?;
        self.askers.note_commit();
        self.neighbours.note_commit(Instant::now());
        Ok(())
    }

    fn carry_out(&mut self, order: Order) {
        let Some(Workers { outbox, turns, .. }) = &self.workers else { return };
        match order {
            Order::Send(delivery) => drop(outbox.send(outbox::Job::Send(Errand { delivery, if_member: None }))),
            Order::SendIfMember(delivery, user) => {
                drop(outbox.send(outbox::Job::Send(Errand { delivery, if_member: Some(user) })));
            }
            Order::Abandon(id) => drop(outbox.send(outbox::Job::Abandon(id))),
            // It is stored, and the next start takes it up.
            Order::StartTurn(_) | Order::Perform(_) if self.winding_up => {}
            Order::Perform(write) => drop(turns.send(turns::Job::Perform(write, self.shared.workload.errand()))),
            Order::StartTurn(start) => drop(turns.send(turns::Job::Start(start))),
            Order::CancelTurn(id) => drop(turns.send(turns::Job::Cancel(id))),
            Order::Closed(conversation) => drop(self.shared.closings.send(conversation)),
            Order::Muster(agents) => self.shared.crews.muster(agents),
            Order::Forget(conversation) => self.shared.folders.forget(&conversation),
            Order::ShowPairingCode(code) => (self.shared.show_pairing_code)(&code),
            Order::Accounts { accounts, keys } => self.shared.accounts.set(accounts, keys, &self.shared.secrets),
            Order::Onward(ticket, _)
            | Order::Verdict(ticket, _)
            | Order::Done(ticket, _)
            | Order::Respond(ticket, _) => {
                self.askers.reply(ticket, order);
            }
        }
    }

    /// Waits for them to end, so that nothing of theirs reaches a workspace that is loaded afresh.
    fn dismiss_workers(&mut self) {
        if let Some(Workers { outbox, turns, tasks }) = self.workers.take() {
            drop((outbox, turns));
            Handle::current().block_on(tasks.wait());
        }
    }
}

fn commit(shared: &Shared, pulse: &Pulse, ledger: &mut Ledger, workspace: &Workspace) -> Result<(), Fault> {
    let began = Instant::now();
    pulse.during(|| ledger.commit())?;
    (shared.observer)(began.elapsed(), &ledger.take_observed());
    shared.monitor.committed(workspace.queues());
    Ok(())
}
