//! `/pause` and `/resume`: nothing runs in between, and nothing is lost.

use std::{collections::BTreeSet, mem};

use countersign_types::{AgentName, Incoming, Text};

use super::{
    Workspace,
    inbound::{Heard, reply},
    turns::{record_cut_short, to_asker},
};
use crate::{
    Caller, Event, Order,
    audit::{Entry, Kind},
    conversations::Origin,
    step::Step,
    wording,
};

const MOST_HELD_CALLS: usize = 1000;

impl Workspace {
    /// A turn that has changed and asked nothing goes back in its queue. Any other stops short of its next call.
    pub(super) fn pause(&mut self, step: &mut Step, heard: &Heard) -> Text {
        let agents = self.switch_pauses(step, heard, Kind::Paused);
        let mut turns = self.conversations.all_turns();
        turns.retain(|turn| agents.contains(&turn.origin.conversation.agent));
        let mut still_running = 0;
        for turn in turns {
            if turn.started.is_empty() && !turn.told_to_wait {
                record_cut_short(step, &turn, "paused");
                self.conversations.put_back(step.records, turn.id);
                self.tasks.stir(&turn.origin.conversation);
                step.orders.push(Order::CancelTurn(turn.id));
            } else {
                still_running += turn.running;
            }
            self.post.send(step, to_asker(&turn.origin, wording::held_by_pause(&turn.origin.conversation.agent)));
        }
        wording::paused(&self.sponsored_by(&heard.person.id), still_running)
    }

    pub(super) fn resume(&mut self, step: &mut Step, heard: &Heard) -> Text {
        let agents = self.switch_pauses(step, heard, Kind::Resumed);
        self.grants.prolong(step, &agents, self.settings.timeouts.permission_grant);
        for call in mem::take(&mut self.pauses.calls) {
            self.dispatch(step, call);
        }
        for write in mem::take(&mut self.pauses.writes) {
            self.order_write(step, write);
        }
        let waiting = self.conversations.all_inputs().map(|input| &input.origin.conversation);
        let waiting: BTreeSet<_> =
            waiting.filter(|conversation| agents.contains(&conversation.agent)).cloned().collect();
        for conversation in &waiting {
            self.advance(step, conversation);
        }
        wording::resumed(&agents)
    }

    /// Returns those of the speaker's agents that this changes.
    fn switch_pauses(&mut self, step: &mut Step, heard: &Heard, change: Kind) -> Vec<AgentName> {
        let mut agents = self.sponsored_by(&heard.person.id);
        agents.retain(|agent| self.pauses.set(step.records, agent, matches!(change, Kind::Paused)));
        for agent in &agents {
            Entry { agent: Some(agent), by: Some(&heard.person.identity), ..Entry::new(change) }.record(step);
        }
        agents
    }

    /// An answer takes effect only after the pause, which both sides should know.
    pub(super) fn tell_of_pause(&mut self, step: &mut Step, origin: &Origin, answer: &Incoming) {
        let agent = &origin.conversation.agent;
        if self.pauses.holds(agent) {
            self.post.send(step, reply(answer, wording::held_by_pause(agent)));
            if answer.chat != origin.conversation.chat {
                self.post.send(step, to_asker(origin, wording::held_by_pause(agent)));
            }
        }
    }

    /// Whether this is a running turn's call or a confirmed write, which must wait for the pause to end. The gate
    /// refuses any other.
    pub(super) fn waits_for_resume(&self, event: &Event) -> bool {
        let (Event::Called { caller, .. } | Event::Consulted { caller, .. }) = event else { return false };
        let origin = match caller {
            Caller::Turn(id) => self.conversations.turn(*id).map(|turn| &turn.origin),
            Caller::Confirmed(id) => self.origin_of_write(*id),
            Caller::Token(_) => None,
        };
        self.pauses.calls.len() < MOST_HELD_CALLS
            && origin.is_some_and(|origin| self.pauses.holds(&origin.conversation.agent))
    }
}
