//! Plays the gateway and the platforms: commits, sends, keeps time and restarts.

use std::{
    collections::{BTreeMap, VecDeque},
    mem,
    sync::Arc,
    time::Duration,
};

use countersign_core::{
    Account, ConfirmedWrite, Connection, Event, Order, Receipt, Ticket, TurnId, UnfitStore, Verdict, Visit, Workspace,
    admin::{Act, View},
    marks,
};
use countersign_types::{Arrival, Delivered, Sealed};
use jiff::Timestamp;

use super::{Mail, Mails, Message, Setup, Store, Turn, from};

pub(crate) struct Team {
    setup: Setup,
    workspace: Workspace,
    starts: u8,
    pub(crate) store: Store,
    pub(crate) now: Timestamp,
    /// The last one that the admin was shown.
    pub(crate) pairing_code: Option<String>,
    /// As the gateway was last told them.
    pub(crate) accounts: Vec<Account>,
    visited: bool,
    unread: Vec<Mail>,
    /// Sends that the platform has not yet taken.
    in_flight: Vec<Mail>,
    troubles: BTreeMap<String, Trouble>,
    last_ticket: u64,
    /// Turns that have started, and that the story has not yet taken up.
    pub(super) turns: VecDeque<Turn>,
    /// Confirmed writes that the gateway has been told to make, and has not yet tried.
    pub(super) writes: VecDeque<ConfirmedWrite>,
    /// Who the platforms say is in which room.
    members: Vec<(String, String)>,
    pub(super) cancelled: Vec<TurnId>,
    /// One for each permitted call that has not come to its end.
    pub(super) receipts: Vec<Receipt>,
    pub(super) verdicts: BTreeMap<Ticket, Verdict>,
    pub(super) done: BTreeMap<Ticket, Result<String, String>>,
    pub(super) responses: BTreeMap<Ticket, Result<Mails, String>>,
}

enum Trouble {
    Stalls,
    Rejects,
}

impl Team {
    /// With the usual [`super::setup`].
    pub(crate) fn new() -> Self {
        super::setup().start()
    }

    pub(super) fn start(setup: Setup) -> Self {
        let (mut store, now) = (Store::default(), "2030-01-07T09:00:00Z".parse().unwrap());
        let (workspace, orders) = Workspace::open(Arc::new(setup.0.clone()), [0; 32], now, &mut store).unwrap();
        assert!(Workspace::at_rest([0; 32], now, &mut store).unwrap().is_some(), "the settings cannot be read back");
        let mut team = Self {
            setup,
            workspace,
            starts: 0,
            store,
            now,
            pairing_code: None,
            accounts: Vec::new(),
            visited: false,
            unread: Vec::new(),
            in_flight: Vec::new(),
            troubles: BTreeMap::new(),
            last_ticket: 0,
            turns: VecDeque::new(),
            writes: VecDeque::new(),
            members: Vec::new(),
            cancelled: Vec::new(),
            receipts: Vec::new(),
            verdicts: BTreeMap::new(),
            done: BTreeMap::new(),
            responses: BTreeMap::new(),
        };
        team.store.commit();
        team.obey(orders);
        team
    }

    /// Kills the gateway, which loses whatever it had no need to commit, and starts it again.
    pub(crate) fn restart(&mut self) {
        self.try_restart().unwrap();
    }

    pub(crate) fn restart_with(&mut self, setup: Setup) {
        self.setup = setup;
        self.restart();
    }

    /// Restarts with the randomness of the first start, so that the same ids are drawn again.
    pub(crate) fn restart_with_the_first_seed(&mut self) {
        self.starts = u8::MAX;
        self.restart();
    }

    pub(crate) fn restart_after(&mut self, downtime: Duration) {
        self.now += downtime;
        self.restart();
    }

    pub(crate) fn try_restart(&mut self) -> Result<(), UnfitStore> {
        self.store.roll_back();
        self.turns.clear();
        self.writes.clear();
        self.receipts.clear();
        self.in_flight.clear();
        self.starts = self.starts.wrapping_add(1);
        let settings = Arc::new(self.setup.0.clone());
        let (workspace, orders) = Workspace::open(settings, [self.starts; 32], self.now, &mut self.store)?;
        self.workspace = workspace;
        self.store.commit();
        self.obey(orders);
        self.pass(Duration::ZERO);
        Ok(())
    }

    /// Moves the clock, with a tick at each deadline on the way, and commits.
    pub(crate) fn pass(&mut self, time: Duration) {
        let end = self.now + time;
        while self.workspace.next_deadline() <= end {
            self.now = self.now.max(self.workspace.next_deadline());
            self.handle(Event::Tick);
            assert!(self.workspace.next_deadline() > self.now, "a tick left its deadline standing");
        }
        self.now = end;
        self.store.commit();
    }

    pub(crate) fn say(&mut self, who: &str, text: &str) {
        self.hear(from(who, text));
    }

    pub(crate) fn hear(&mut self, message: Message) {
        self.arrive(Arrival::Message(Box::new(message.0)));
    }

    /// Says something in a direct chat, and returns what comes back there.
    pub(crate) fn chat(&mut self, who: &str, text: &str) -> Mails {
        self.mail(who);
        self.say(who, text);
        self.mail(who)
    }

    pub(crate) fn move_room(&mut self, from: &str, to: &str) {
        let ((channel, from), (_, to)) = (from.split_once(':').unwrap(), to.split_once(':').unwrap());
        self.arrive(Arrival::Moved { channel: channel.into(), from: from.into(), to: to.into() });
    }

    fn arrive(&mut self, arrival: Arrival) {
        self.handle(Event::Arrived(arrival));
        self.store.commit();
    }

    pub(crate) fn mark(&mut self, channel: &str, name: &str, value: Option<&str>) {
        self.handle(Event::Marked { channel: channel.into(), name: name.into(), value: value.map(String::from) });
    }

    /// A browser brings a key. Says whether that was accepted.
    pub(crate) fn visit(&mut self, key: &str, visit: Visit) -> bool {
        let ticket = self.ticket();
        self.handle(Event::Visited { ticket, key: Sealed(key.into()), visit });
        self.visited
    }

    /// The app `wiki` replaces the tokens that `ops` has for it.
    pub(crate) fn refresh(&mut self, old: &str, new: Option<&str>) {
        let connection = Connection { agent: "ops".into(), app: "wiki".into() };
        self.handle(Event::Refreshed { connection, old: Sealed(old.into()), new: new.map(|new| Sealed(new.into())) });
    }

    pub(crate) fn view(&mut self) -> View<'_> {
        self.workspace.view(self.now, &mut self.store)
    }

    pub(crate) fn act(&mut self, act: Act) -> Result<String, String> {
        let (done, orders) = self.workspace.act(act, self.now, &mut self.store);
        self.store.commit();
        self.obey(orders);
        done.map_err(|declined| declined.0)
    }

    pub(crate) fn marks(&mut self, channel: &str) -> BTreeMap<String, String> {
        marks(&mut self.store, &channel.into())
    }

    /// What has reached a chat since it was last read.
    pub(crate) fn mail(&mut self, chat: &str) -> Mails {
        Mails(self.unread.extract_if(.., |mail| mail.chat == chat).collect())
    }

    /// What has reached any chat since it was last read.
    pub(crate) fn all_mail(&mut self) -> Mails {
        Mails(mem::take(&mut self.unread))
    }

    pub(crate) fn join(&mut self, who: &str, room: &str) {
        self.members.push((who.into(), room.into()));
    }

    pub(crate) fn stall_sends_to(&mut self, chat: &str) {
        self.troubles.insert(chat.into(), Trouble::Stalls);
    }

    pub(crate) fn reject_sends_to(&mut self, chat: &str) {
        self.troubles.insert(chat.into(), Trouble::Rejects);
    }

    pub(crate) fn restore_sends(&mut self) {
        self.troubles.clear();
        self.send();
    }

    pub(super) fn ticket(&mut self) -> Ticket {
        self.last_ticket += 1;
        Ticket(self.last_ticket)
    }

    pub(crate) fn handle(&mut self, event: Event) {
        let orders = self.workspace.handle(event, self.now, &mut self.store);
        self.obey(orders);
    }

    fn obey(&mut self, orders: Vec<Order>) {
        if orders.iter().any(Order::needs_commit) {
            self.store.commit();
        }
        let mut withheld = Vec::new();
        for order in orders {
            match order {
                Order::SendIfMember(delivery, user) => {
                    let chat = &delivery.chat;
                    if self.members.contains(&(format!("{}:{user}", chat.channel), chat.to_string())) {
                        self.in_flight.push((*delivery).into());
                    } else {
                        withheld.push(delivery.id);
                    }
                }
                Order::Perform(write) => self.writes.push_back(*write),
                Order::Send(delivery) => self.in_flight.push((*delivery).into()),
                Order::Abandon(id) => self.in_flight.retain(|mail| mail.delivery != id),
                Order::StartTurn(start) => self.turns.push_back(Turn(*start)),
                Order::CancelTurn(id) => {
                    self.turns.retain(|turn| turn.0.id != id);
                    self.cancelled.push(id);
                }
                Order::Verdict(ticket, verdict) => drop(self.verdicts.insert(ticket, verdict)),
                Order::Done(ticket, result) => drop(self.done.insert(ticket, result)),
                Order::Respond(ticket, response) => {
                    let response = response.map(|parcels| Mails(parcels.into_iter().map(Mail::from).collect()));
                    assert!(self.responses.insert(ticket, response).is_none(), "one request got two responses");
                }
                Order::Accounts { accounts, .. } => self.accounts = accounts,
                Order::Onward(_, found) => self.visited = found.is_some(),
                Order::Closed(_) | Order::Muster(_) | Order::Forget(_) => {}
                Order::ShowPairingCode(code) => self.pairing_code = Some(code),
            }
        }
        for id in withheld {
            self.handle(Event::Withheld { id });
        }
        self.send();
    }

    /// The outcome of a send is committed at once, so that a restart repeats only what was stalled.
    fn send(&mut self) {
        let moves = |team: &Self, mail: &Mail| !matches!(team.troubles.get(&mail.chat), Some(Trouble::Stalls));
        while let Some(next) = self.in_flight.iter().position(|mail| moves(self, mail)) {
            let mail = self.in_flight.remove(next);
            let id = mail.delivery;
            let result = if self.troubles.contains_key(&mail.chat) {
                Delivered::Rejected("the bot is blocked there".into())
            } else {
                let sent = Delivered::Sent(vec![mail.message_id()]);
                self.unread.push(mail);
                sent
            };
            self.handle(Event::Delivered { id, result });
            self.store.commit();
        }
    }
}
