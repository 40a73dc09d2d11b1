//! One workspace and all around it, moved on one small step at a time, in any order.

use std::{collections::BTreeMap, time::Duration};

use countersign_core::{Event, Order, Role, Ticket};
use countersign_types::{Delivered, DeliveryId};
use serde_json::json;

use super::{
    Tally,
    agents::{Actor, KINDS},
    dice::Dice,
    gateway::Gateway,
    model::{Fact, Model},
    people::{BOB, Post},
};
use crate::harness::*;

/// Something under way outside the writer, which ends with the gateway.
pub(super) enum Chore {
    Send(Mail),
    Report(Event),
    Act(Actor),
}

pub(super) struct World {
    pub(super) name: &'static str,
    pub(super) narrated: bool,
    pub(super) dice: Dice,
    pub(super) gateway: Gateway,
    pub(super) model: Model,
    /// Each story has few kinds of call and few askers, so that they meet.
    pub(super) kinds: [&'static str; 2],
    pub(super) askers: [&'static str; 3],
    /// What is not yet known to have got through, and so will be sent again.
    pub(super) unacknowledged: Vec<Post>,
    pub(super) requests: BTreeMap<Ticket, Post>,
    pub(super) callers: BTreeMap<Ticket, (Actor, String)>,
    pub(super) chores: Vec<Chore>,
    /// One thing in this many goes wrong. At the end nothing does.
    odds_of_trouble: Option<usize>,
    days_left: u32,
    last_number: u64,
}

impl World {
    pub(super) fn new(name: &'static str, mut dice: Dice, narrated: bool) -> Self {
        let team = setup().person("bob", Role::Teammate, &[BOB]).agent("lab", "bob").delegating();
        let team = if dice.one_in(2) { team.all_conversing() } else { team };
        let mut world = Self {
            name,
            narrated,
            gateway: Gateway::start(team, dice.secret()),
            model: Model::default(),
            kinds: [(); 2].map(|()| dice.pick(&KINDS)),
            askers: [(); 3].map(|()| dice.pick(&[ADA, ADA, BOB, SAM, SAM, SAM_ON_HOOK, SAM_ON_HOOK, KIM, GUS, EVE])),
            unacknowledged: Vec::new(),
            requests: BTreeMap::new(),
            callers: BTreeMap::new(),
            chores: Vec::new(),
            odds_of_trouble: Some(dice.pick(&[12, 40, 200])),
            days_left: 3,
            last_number: 0,
            dice,
        };
        world.settle();
        world
    }

    pub(super) fn number(&mut self) -> u64 {
        self.last_number += 1;
        self.last_number
    }

    pub(super) fn is_calm(&self) -> bool {
        self.odds_of_trouble.is_none()
    }

    pub(super) fn goes_wrong(&mut self, trouble: &'static str) -> bool {
        let it_does = self.odds_of_trouble.is_some_and(|odds| self.dice.one_in(odds));
        if it_does {
            narrate!(self, "trouble: {trouble}");
            self.model.count(trouble);
        }
        it_does
    }

    /// Someone does something, and then the machines get some way, or all the way, with what there is to do.
    pub(super) fn advance(&mut self) {
        if self.dice.one_in(10) {
            self.jump_the_clock();
        }
        if self.goes_wrong("orderly stops") {
            self.handle(Event::Stopping);
            self.settle();
            self.restart();
        }
        self.someone_speaks();
        for _ in 0..self.dice.pick(&[1, 3, 6, 12, 24]) {
            if !self.step() {
                break;
            }
        }
    }

    /// Never so far in all that a message's id is forgotten, which no platform's redelivery outlasts.
    fn jump_the_clock(&mut self) {
        match self.dice.below(4) {
            0 => self.gateway.now -= 5 * MINUTE,
            1 if self.days_left > 0 => {
                self.days_left -= 1;
                self.gateway.now += self.dice.pick(&[19, 25]) * HOUR;
            }
            _ => self.gateway.now += self.dice.pick(&[1, 16]) * MINUTE,
        }
        narrate!(self, "the clock jumps to {}", self.gateway.now);
    }

    /// Returns `false` if there was nothing to do.
    fn step(&mut self) -> bool {
        let waiting = self.unacknowledged.len() + self.chores.len();
        self.gateway.now += Duration::from_millis(1);
        if waiting > 0 {
            let chosen = self.dice.below(waiting);
            if let Some(chore) = chosen.checked_sub(self.unacknowledged.len()) {
                self.do_chore(chore);
            } else {
                let post = self.unacknowledged.remove(chosen);
                self.offer(post);
            }
        }
        if self.goes_wrong("crashes") {
            self.restart();
        }
        // Otherwise the next event joins this batch.
        if waiting == 0 || !self.dice.one_in(4) {
            self.settle();
        }
        waiting + self.unacknowledged.len() + self.chores.len() > 0
    }

    fn do_chore(&mut self, mut index: usize) {
        // Sends keep their order within a chat.
        if let Chore::Send(mail) = &self.chores[index] {
            let is_ahead = |chore: &Chore| matches!(chore, Chore::Send(other) if other.chat == mail.chat);
            index = self.chores.iter().position(is_ahead).unwrap();
        }
        match self.chores.remove(index) {
            Chore::Send(mail) => self.send(&mail),
            Chore::Report(event) => self.handle(event),
            Chore::Act(actor) => self.act(actor),
        }
    }

    /// Only open cards are rejected, since nothing is promised to someone who cannot be told anything.
    fn send(&mut self, mail: &Mail) {
        let result = if mail.is_card && !mail.buttons.is_empty() && self.goes_wrong("rejected cards") {
            Delivered::Rejected("the bot is blocked there".into())
        } else {
            self.show(mail);
            Delivered::Sent(vec![mail.message_id()])
        };
        self.chores.push(Chore::Report(Event::Delivered { id: mail.delivery, result }));
    }

    pub(super) fn show(&mut self, mail: &Mail) {
        narrate!(self, "{} sees {:?}", mail.chat, mail.text);
        self.model.saw(mail);
    }

    pub(super) fn handle(&mut self, event: Event) {
        for order in self.gateway.handle(event) {
            if let Order::Verdict(ticket, verdict) = order {
                let (actor, deed) = &self.callers[ticket];
                self.model.uncommitted.extend(actor.learns(deed, verdict));
            }
        }
    }

    /// Commits if anything waits for that, and only then carries out the orders.
    fn settle(&mut self) {
        if self.gateway.is_due() {
            self.handle(Event::Tick);
        }
        while self.gateway.must_commit() || self.dice.one_in(8) {
            if !self.goes_wrong("commits that failed unwritten") {
                self.gateway.commit();
                self.model.committed();
                if !self.goes_wrong("commits that failed though written") {
                    break;
                }
            }
            self.restart();
        }
        let (orders, acknowledged) = self.gateway.release();
        for order in orders {
            self.carry_out(order);
        }
        for post in acknowledged {
            if self.goes_wrong("lost acknowledgements") {
                self.unacknowledged.push(post);
            }
        }
        self.model.batch_ended();
    }

    fn restart(&mut self) {
        let cut_off = self.gateway.restart(self.dice.secret());
        self.unacknowledged.extend(cut_off.into_iter().chain(std::mem::take(&mut self.requests).into_values()));
        self.chores.clear();
        self.callers.clear();
        self.model.uncommitted.clear();
    }

    fn carry_out(&mut self, order: Order) {
        match order {
            Order::SendIfMember(delivery, user) if !Model::is_in_room(user.as_str()) => {
                self.chores.push(Chore::Report(Event::Withheld { id: delivery.id }));
            }
            Order::Send(delivery) | Order::SendIfMember(delivery, _) => {
                self.chores.push(Chore::Send((*delivery).into()));
            }
            Order::Abandon(id) => self.abandon(id),
            Order::StartTurn(start) => self.start_turn(&start),
            Order::Perform(write) => self.chores.push(Chore::Act(Actor::performing(&write))),
            Order::Verdict(ticket, verdict) => self.obey(ticket, verdict),
            Order::Done(ticket, _) => self.chores.push(Chore::Act(self.callers.remove(&ticket).unwrap().0)),
            Order::Respond(ticket, response) => self.respond(ticket, response.unwrap()),
            // A cancelled turn carries on here, as a slow one would for a while.
            _ => {}
        }
    }

    fn abandon(&mut self, id: DeliveryId) {
        if !self.goes_wrong("sends abandoned too late") {
            self.chores.retain(|chore| !matches!(chore, Chore::Send(mail) if mail.delivery == id));
        }
    }

    pub(super) fn note(&mut self, fact: Fact) {
        self.model.uncommitted.push(fact);
    }

    /// The trouble ends and every question gets the time to expire. Then nothing may be left owing.
    pub(super) fn conclude(mut self) -> Tally {
        narrate!(self, "the trouble is over");
        self.odds_of_trouble = None;
        self.finish_work();
        self.end_pauses();
        self.finish_work();
        if self.model.owes_anything() {
            self.gateway.now += 25 * HOUR;
            self.finish_work();
            self.collect_what_is_held();
            self.finish_work();
        }
        self.model.committed();
        let store = &mut self.gateway.store;
        assert_eq!(store.spoiled, None);
        self.model.conclude(&store.verify(None), &store.audit(json!({})))
    }

    fn finish_work(&mut self) {
        assert!((0..10_000).any(|_| !self.step()), "the work never ends");
    }
}
