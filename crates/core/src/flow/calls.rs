//! From an agent's call to a permit, a refusal or a question.

use std::sync::Arc;

use countersign_types::{
    Action, AgentName, Clearance, Described, Digest, Effect, Prompt, Provenance, ToolCall, review::Source,
    typed::run_order,
};
use serde_json::json;

use super::{Workspace, answers::record_unspent, reviews::Reviewed};
use crate::{
    Caller, Connection, Conversation, GrantId, Intent, OwnCall, Permit, Receipt, Review, Testimony, Verdict,
    audit::{Entry, Kind},
    command::begins_with_stop_word,
    conversations::{Input, Origin, RequestId, Turn, token_chat},
    gate::{self, Check, Facts, Leave, Refusal, Ruling, Write},
    people::Person,
    questions::{Ground, QuestionId},
    review::links,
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
        call: ToolCall,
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

    fn judge(
        &mut self,
        step: &mut Step,
        calling: &Calling,
        intent: &Intent,
        call: ToolCall,
        mut described: Described,
    ) -> Verdict {
        self.waive_confirmation(step, calling, &mut described);
        let settings = Arc::clone(&self.settings);
        let conversation = &calling.origin.conversation;
        let Some(agent) = settings.agent(&conversation.agent) else { return Obstacle::TurnOver.into() };
        let digest = question_digest(&calling.origin, &call, &described);
        let runs_outside = matches!(intent, Intent::Check { .. });
        let collected = self.conversations.collect(step.records, conversation, digest);
        if let Some(verdict) =
            self.answer_repeat(step, calling, intent, (&described.action, digest), collected.as_ref())
        {
            return verdict;
        }
        let outcome = collected.filter(|told| !told.outcome.allows());
        let grant = self.grants.held_by(conversation).find(|grant| grant.digest == digest).map(|grant| grant.id);
        if calling.write.is_some() && (grant != calling.write || described.effect != Effect::Visible) {
            return Obstacle::Changed.into();
        }
        let clearance = self.clearance(conversation);
        let ruling = gate::decide(&Facts {
            agent,
            // An outside agent has tools of its own, each of whose calls goes to a person.
            has_tool: agent.has_tool(&call.tool) || runs_outside && !ToolCall::BUILT_IN.contains(&call.tool.as_str()),
            described: &described,
            role: calling.speaker.role,
            clearance,
            suspect: self.suspects.has(conversation),
            rule: self.rules.covering(agent, &calling.speaker, &described, digest),
            grant,
            waiting: self.awaited(conversation, digest),
            refused: outcome.is_some() || self.noes.holds(conversation, digest),
            dictated: calling.turn.as_ref().is_some_and(|turn| self.was_dictated(turn, &call, &described.action)),
            follows_link: call.tool == ToolCall::FETCH && links::include(step.records, conversation, digest),
        });

        let (action, effect) = (&described.action, described.effect);
        let (ruling, reviewed) = match ruling {
            Ruling::Ask(Ground::Review) if agent.review == Review::Model => {
                match self.review(step, agent, &calling.origin, action, described.opinion.clone()) {
                    Ok(reviewed) => (reviewed.ruling(), reviewed),
                    Err(referral) => return Verdict::Review(referral),
                }
            }
            ruling => (ruling, Reviewed::default()),
        };
        let entry = Entry { action: Some(action), step: Some(ruling.step()), ..reviewed.entry(&calling.origin) };
        if matches!(ruling, Ruling::Allow(_) | Ruling::Ask(_))
            && let Some(own) = OwnCall::of(action).filter(|_| !runs_outside)
            && let Err(reason) = self.vet(step, &calling.origin, &own)
        {
            return refuse(step, Entry { step: Some("arguments"), ..entry }, reason);
        }
        match (ruling, outcome) {
            (Ruling::Allow(_), _) if matches!(intent, Intent::Ask { .. }) => Verdict::Told(wording::needs_no_asking()),
            (Ruling::Allow(leave), _) => {
                if let Leave::Rule(rule) = leave {
                    self.rules.note_use(step, agent, rule, action, settings.timeouts.audit);
                }
                let clearance = Clearance { read_only: matches!(leave, Leave::ReadOnly), ..clearance };
                let effect = if clearance.read_only { Effect::Read } else { effect };
                let receipt = self.allow(step, calling, leave, entry, runs_outside);
                // What was approved has now run. Left over, its grant would later be reported as never having run.
                if let Some(needless) = grant.and_then(|grant| self.grants.spend(step.records, grant)) {
                    record_unspent(step, &needless, "a rule covered it");
                }
                if let Some(turn) = receipt.turn {
                    self.conversations.update(step.records, turn, |turn| {
                        turn.running += usize::from(!runs_outside);
                        turn.started.extend((effect != Effect::Read).then(|| action.quote()));
                    });
                }
                let repeatable = effect == Effect::Read && grant.is_none();
                if runs_outside {
                    Verdict::Allow
                } else {
                    Verdict::Run(Permit { action: described.action, repeatable, clearance, receipt })
                }
            }
            (Ruling::Refuse(Refusal::StillNo), Some(outcome)) => {
                refuse(step, entry, self.questions.mask(&outcome.to_string()))
            }
            (Ruling::Refuse(refusal), _) => refuse(step, entry, wording::refused(&refusal)),
            (Ruling::AlreadyAsked(question), _) => {
                Entry { decision: Some("wait"), question: Some(&question), ..entry }.record(step);
                self.tell_to_wait(step, calling, digest, None);
                Verdict::Wait(wording::awaiting(&described, None))
            }
            (Ruling::Ask(ground), _) => {
                let sponsor = match self.room_to_ask(step, calling) {
                    Ok(sponsor) => sponsor,
                    Err(obstacle) => {
                        return refuse(step, Entry { step: Some("limit"), ..entry }, wording::obstructed(obstacle));
                    }
                };
                Entry { decision: Some("wait"), ..entry }.record(step);
                let unspent = self.grants.held_by(conversation).filter(|grant| grant.write.is_none());
                let verdict = Verdict::Wait(wording::awaiting(&described, unspent.last().map(|grant| &grant.action)));
                let proposal = self.propose(step, calling, intent, (ground, reviewed.doubt()), call, described);
                self.ask(step, calling, &sponsor, proposal.into());
                verdict
            }
        }
    }

    /// The question about this very thing that waits, or whose sign-in does.
    fn awaited(&self, conversation: &Conversation, digest: Digest) -> Option<&QuestionId> {
        let asked = self.questions.about(conversation, digest).map(|question| &question.id);
        let mut sign_ins = self.accounts.sign_ins_of(conversation);
        asked.or_else(|| sign_ins.find(|sign_in| sign_in.connection().digest() == digest).map(|found| &found.question))
    }

    /// One `run` covers one run, unless a later "wait" has withdrawn it.
    fn was_dictated(&self, turn: &Turn, call: &ToolCall, action: &Action) -> bool {
        // A script may have changed since the routine was saved, and whoever changed it was not the one who saved it.
        let routine_stands = matches!(action, Action::Shell { scripts, .. } if scripts.is_empty())
            && self.tasks.behind(&turn.origin.conversation).is_some_and(|task| !task.withdrawn);
        let is_the_sponsors =
            |provenance| provenance == Provenance::Own || provenance == Provenance::Routine && routine_stands;
        let dictations = self.conversations.inputs_of(turn).filter(|input| match &input.prompt {
            Prompt::Message { text, provenance, .. } if is_the_sponsors(*provenance) => {
                run_order(text).is_some_and(|command| ToolCall::shell(&command) == *call)
            }
            _ => false,
        });
        let withdraws =
            |input: &Input| matches!(&input.prompt, Prompt::Message { text, .. } if begins_with_stop_word(text));
        let mut later = self
            .conversations
            .inputs_in(&turn.origin.conversation)
            .filter(|input| Some(&input.id) > turn.inputs.first());
        let command = action.quote();
        !later.any(withdraws) && dictations.count() > turn.started.iter().filter(|&started| *started == command).count()
    }

    /// A run on a grant belongs to the request that won it.
    fn allow(&mut self, step: &mut Step, calling: &Calling, leave: Leave, entry: Entry, runs_outside: bool) -> Receipt {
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
        Receipt { origin: Box::new(origin.clone()), turn, write: calling.write }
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
        Entry { detail: Some(result), ..Entry::about(Kind::RunEnded, &receipt.origin) }.record(step);
    }
}

fn token_origin(step: &mut Step, agent: &AgentName, sponsor: &Person) -> Origin {
    Origin {
        request: RequestId(step.serial()),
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

pub(super) fn question_digest(origin: &Origin, call: &ToolCall, described: &Described) -> Digest {
    if described.unconnected { Connection::wanted_by(origin, call).digest() } else { described.action.digest() }
}

fn refuse(step: &mut Step, entry: Entry, reason: String) -> Verdict {
    Entry { decision: Some("refuse"), detail: Some(&reason), ..entry }.record(step);
    Verdict::Refuse(reason)
}
