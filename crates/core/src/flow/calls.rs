//! Who is making a call, and the record of its run from start to end.

use countersign_types::{AgentName, Described, Digest, ToolCall, review::Source};
use serde_json::json;

use super::Workspace;
use crate::{
    Caller, Conversation, GrantId, Intent, Observed, Receipt, Testimony, Verdict,
    audit::{Entry, Kind},
    conversations::{Origin, Turn, token_chat},
    gate::{Check, Leave, Write},
    people::Person,
    step::Step,
    wording::{self, Obstacle},
};

/// A caller, with the rights that they have at this moment.
pub(super) struct Calling {
    pub(super) origin: Origin,
    pub(super) speaker: Person,
    /// A token has none.
    pub(super) turn: Option<Turn>,
    /// Set where the gateway itself calls, to make a confirmed write.
    pub(super) write: Option<GrantId>,
}

impl From<Obstacle> for Verdict {
    fn from(obstacle: Obstacle) -> Self {
        Self::Refuse(wording::obstructed(obstacle))
    }
}

impl Workspace {
    pub(super) fn called(
        &mut self,
        step: &mut Step,
        caller: &Caller,
        intent: &Intent,
        call: &ToolCall,
        described: Described,
    ) -> Verdict {
        if let (Caller::Turn(turn), Some(_)) = (caller, &described.opinion) {
            // Coming back from a review is not one more call.
            self.conversations.update(step.records, *turn, |turn| turn.calls = turn.calls.saturating_sub(1));
        }
        let calling = match self.identify(step, caller) {
            Ok(calling) => calling,
            Err(obstacle) => return obstacle.into(),
        };
        let Intent::Check { id: Some(id) } = intent else { return self.judge(step, &calling, intent, call, described) };
        let conversation = &calling.origin.conversation;
        let digest = Digest::of_json(json!([call, described.action]));
        match Check::recall(step.records, conversation, id) {
            Some(check) if check.call != digest => Obstacle::IdReused.into(),
            Some(Check { decision: Some(decision), .. }) => decision.map_or_else(Verdict::Refuse, |()| Verdict::Allow),
            _ => {
                let verdict = self.judge(step, &calling, intent, call, described);
                let decision = match &verdict {
                    Verdict::Allow => Some(Ok(())),
                    Verdict::Refuse(reason) => Some(Err(reason.clone())),
                    _ => None,
                };
                Check { call: digest, decision }.remember(step, conversation, id);
                verdict
            }
        }
    }

    /// Rights are looked up on every call, so that a changed role applies to a running turn.
    pub(super) fn identify(&mut self, step: &mut Step, caller: &Caller) -> Result<Calling, Obstacle> {
        let calling = self.recognise(step, caller)?;
        if self.pauses.holds(&calling.origin.conversation.agent) { Err(Obstacle::Paused) } else { Ok(calling) }
    }

    fn recognise(&mut self, step: &mut Step, caller: &Caller) -> Result<Calling, Obstacle> {
        match caller {
            Caller::Turn(id) => {
                self.conversations.update(step.records, *id, |turn| turn.calls += 1);
                let turn = self.conversations.turn(*id).ok_or(Obstacle::TurnOver)?;
                let limit = self.settings.limits.calls_per_turn;
                if turn.calls > limit {
                    return Err(Obstacle::CallsPerTurn(limit));
                }
                let speaker = self.asker(&turn.origin).ok_or(Obstacle::TurnOver)?;
                Ok(Calling { origin: turn.origin.clone(), speaker, turn: Some(turn.clone()), write: None })
            }
            Caller::Confirmed(id) => {
                let origin = self.origin_of_write(*id).ok_or(Obstacle::TurnOver)?;
                let speaker = self.asker(origin).ok_or(Obstacle::Changed)?;
                Ok(Calling { origin: origin.clone(), speaker, turn: None, write: Some(*id) })
            }
            Caller::Token(agent) => {
                let speaker = self.sponsor_of(agent).ok_or(Obstacle::NoSponsor)?.person;
                let origin = token_origin(step, agent, &speaker);
                Ok(Calling { origin, speaker, turn: None, write: None })
            }
        }
    }

    /// `None` if the caller has been stopped, so that what it then reads stays out of a fresh conversation.
    pub(super) fn origin_of(&self, step: &mut Step, caller: &Caller) -> Option<Origin> {
        match caller {
            Caller::Turn(id) => self.conversations.turn(*id).map(|turn| turn.origin.clone()),
            Caller::Token(agent) => self.sponsor_of(agent).map(|sponsor| token_origin(step, agent, &sponsor.person)),
            Caller::Confirmed(id) => {
                self.writes.running(*id).filter(|write| !write.called_off).map(|write| write.origin.clone())
            }
        }
    }

    /// A run on a grant belongs to the request that won it.
    pub(super) fn allow(
        &mut self,
        step: &mut Step,
        calling: &Calling,
        leave: Leave,
        entry: Entry,
        runs_outside: bool,
    ) -> Receipt {
        let (rule, grant) = match leave {
            Leave::Rule(rule) => (Some(rule), None),
            Leave::Grant(grant) => (None, self.grants.spend(step.records, grant)),
            _ => (None, None),
        };
        if let Some(action) = entry.action {
            self.witness(step, &calling.origin.conversation, || {
                Testimony::new(Source::ToolCall, &json!(action).to_string())
            });
        }
        let (question, by) = grant.as_ref().map(|grant| (&grant.question, &grant.given_by)).unzip();
        let origin = grant.as_ref().map_or(&calling.origin, |grant| &grant.origin);
        Entry { request: Some(origin.request), decision: Some("allow"), rule, question, by, ..entry }.record(step);
        if !runs_outside {
            Entry { question, ..Entry::about(Kind::RunStarted, origin) }.record(step);
        }
        if let Some(write) = grant.as_ref().and_then(Write::under) {
            self.writes.start(step.records, write);
        }
        let turn = calling.turn.as_ref().map(|turn| turn.id);
        Receipt { origin: Box::new(origin.clone()), turn, write: calling.write, began: step.now }
    }

    /// A turn that has ended has already accounted for its runs.
    pub(super) fn ran(&mut self, step: &mut Step, receipt: &Receipt, result: &str) {
        if let Some(turn) = receipt.turn {
            if self.conversations.turn(turn).is_none_or(|turn| turn.running == 0) {
                return;
            }
            self.conversations.update(step.records, turn, |turn| turn.running -= 1);
        }
        if let Some(write) = receipt.write {
            self.writes.account_for(step.records, write);
        }
        step.observe_since(receipt.began, Some(receipt.origin.request), Observed::Run);
        Entry { detail: Some(result), ..Entry::about(Kind::RunEnded, &receipt.origin) }.record(step);
    }
}

fn token_origin(step: &mut Step, agent: &AgentName, sponsor: &Person) -> Origin {
    Origin {
        request: step.new_request(),
        conversation: Conversation {
            agent: agent.clone(),
            chat: token_chat(agent),
            person: sponsor.id.clone(),
            task: None,
        },
        identity: sponsor.identity.clone(),
        name: sponsor.name.clone(),
        chat_name: None,
        message: None,
        routine: None,
    }
}
