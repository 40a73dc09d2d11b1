//! From a turn's call to a permit, a refusal or a question.

use std::sync::Arc;

use countersign_types::{
    Clearance, Described, Digest, Effect, Prompt, Provenance, ToolCall, typed::run_order, unicode::one_line,
};

use super::{Workspace, turns::to_asker};
use crate::{
    Permit, Role, TurnId, Verdict,
    audit::{Entry, Kind},
    conversations::{Scope, Turn},
    gate::{self, Facts, Leave, Ruling},
    people::{Person, Sponsor},
    questions::{Proposal, Subject},
    step::Step,
    wording::{self, Obstacle},
};

const REASON_CHARS: usize = 300;
const CHOICE_CHARS: usize = 100;
const MOST_CHOICES: usize = 10;

impl Workspace {
    pub(super) fn called(
        &mut self,
        step: &mut Step,
        turn: TurnId,
        call: ToolCall,
        described: Described,
        reason: Option<&str>,
    ) -> Verdict {
        let (turn, speaker) = match self.count_call(step, turn) {
            Ok(caller) => caller,
            Err(obstacle) => return Verdict::Refuse(wording::obstructed(obstacle)),
        };
        let settings = Arc::clone(&self.settings);
        let conversation = &turn.origin.conversation;
        let Some(agent) = settings.agent(&conversation.agent) else {
            return Verdict::Refuse(wording::obstructed(Obstacle::TurnOver));
        };
        let digest = described.action.digest();
        let sponsor = self.people.sponsors(&speaker.id, agent);
        let clearance = Clearance { sponsor, notes: sponsor && conversation.chat.is_direct() };
        let ruling = gate::decide(&Facts {
            agent,
            tool: &call.tool,
            described: &described,
            role: speaker.role,
            clearance,
            rule: self.rules.covering(agent, &speaker, &call.tool, &described, digest),
            grant: self.grants.held_by(conversation).find(|grant| grant.digest == digest).map(|grant| grant.id),
            waiting: self.questions.about(conversation, digest).map(|question| &question.id),
            refused: self.noes.holds(conversation, digest),
            dictated: self.was_dictated(&turn, &call, &described),
        });

        let Described { action, effect, shell, .. } = described;
        let entry =
            Entry { action: Some(&action), step: Some(ruling.step()), ..Entry::about(Kind::Decided, &turn.origin) };
        match ruling {
            Ruling::Allow(leave) => {
                self.allow(step, &turn, leave, entry);
                self.conversations.update(step.records, turn.id, |turn| {
                    turn.running += 1;
                    turn.started.extend((effect != Effect::Read).then(|| action.quote()));
                });
                Verdict::Run(Permit { action, effect, clearance })
            }
            Ruling::Refuse(refusal) => refuse(step, entry, wording::refused(&refusal)),
            Ruling::AlreadyAsked(question) => {
                Entry { decision: Some("wait"), question: Some(&question), ..entry }.record(step);
                self.tell_to_wait(step, &turn, true);
                Verdict::Wait(wording::awaiting(&action, None))
            }
            Ruling::AskPermission => {
                let sponsor = match self.room_to_ask(step, &turn, &speaker) {
                    Ok(sponsor) => sponsor,
                    Err(obstacle) => {
                        return refuse(step, Entry { step: Some("limit"), ..entry }, wording::obstructed(obstacle));
                    }
                };
                Entry { decision: Some("wait"), ..entry }.record(step);
                let approved = self.grants.held_by(conversation).last().map(|grant| &grant.action);
                let verdict = Verdict::Wait(wording::awaiting(&action, approved));
                let reason = reason.map(|reason| one_line(&self.questions.mask(reason), REASON_CHARS));
                let sandbox = shell.map(|shell| shell.sandbox.into());
                let proposal = Proposal { call, action, digest, reason, sandbox };
                self.ask(step, &turn, &sponsor, Subject::Permission(Box::new(proposal)));
                verdict
            }
        }
    }

    pub(super) fn consulted(&mut self, step: &mut Step, turn: TurnId, question: &str, choices: &[String]) -> Verdict {
        self.consult(step, turn, question, choices)
            .unwrap_or_else(|obstacle| Verdict::Refuse(wording::obstructed(obstacle)))
    }

    fn consult(
        &mut self,
        step: &mut Step,
        turn: TurnId,
        question: &str,
        choices: &[String],
    ) -> Result<Verdict, Obstacle> {
        let (turn, speaker) = self.count_call(step, turn)?;
        let limit = self.settings.limits.action;
        if question.trim().is_empty() || question.len() as u64 > limit.as_u64() || choices.len() > MOST_CHOICES {
            return Err(Obstacle::Unaskable { limit, choices: MOST_CHOICES });
        }
        let question = self.questions.mask(question);
        if self.questions.about(&turn.origin.conversation, Digest::of(&question)).is_some() {
            self.tell_to_wait(step, &turn, true);
        } else {
            let sponsor = self.room_to_ask(step, &turn, &speaker)?;
            let choices = choices.iter().map(|choice| one_line(&self.questions.mask(choice), CHOICE_CHARS));
            let choices = choices.filter(|choice| !choice.is_empty()).collect();
            self.ask(step, &turn, &sponsor, Subject::Decision { question, choices });
        }
        Ok(Verdict::Wait(wording::awaiting_decision()))
    }

    pub(super) fn ran(&mut self, step: &mut Step, id: TurnId, result: &str) {
        if let Some(turn) = self.conversations.turn(id).filter(|turn| turn.running > 0) {
            Entry { detail: Some(result), ..Entry::about(Kind::RunEnded, &turn.origin) }.record(step);
            self.conversations.update(step.records, id, |turn| turn.running -= 1);
        }
    }

    /// Rights are looked up on every call, so that a changed role applies to a running turn.
    fn count_call(&mut self, step: &mut Step, id: TurnId) -> Result<(Turn, Person), Obstacle> {
        self.conversations.update(step.records, id, |turn| turn.calls += 1);
        let turn = self.conversations.turn(id).ok_or(Obstacle::TurnOver)?;
        let limit = self.settings.limits.calls_per_turn;
        if turn.calls > limit {
            return Err(Obstacle::CallsPerTurn(limit));
        }
        Ok((turn.clone(), self.asker(&turn.origin).ok_or(Obstacle::TurnOver)?))
    }

    /// One `run` covers one run.
    fn was_dictated(&self, turn: &Turn, call: &ToolCall, described: &Described) -> bool {
        let dictations = self.conversations.inputs_of(turn).filter(|input| match &input.prompt {
            Prompt::Message { text, provenance: Provenance::Own, .. } => {
                run_order(text).is_some_and(|command| ToolCall::shell(&command) == *call)
            }
            _ => false,
        });
        let command = described.action.quote();
        dictations.count() > turn.started.iter().filter(|&started| *started == command).count()
    }

    fn allow(&mut self, step: &mut Step, turn: &Turn, leave: Leave, entry: Entry) {
        let (rule, grant) = match leave {
            Leave::Rule(rule) => (Some(rule), None),
            Leave::Grant(grant) => (None, self.grants.spend(step.records, grant)),
            Leave::Effect | Leave::Dictated => (None, None),
        };
        let (question, by) = grant.as_ref().map(|grant| (&grant.question, &grant.given_by)).unzip();
        Entry { decision: Some("allow"), rule, question, by, ..entry }.record(step);
        Entry { question, ..Entry::about(Kind::RunStarted, &turn.origin) }.record(step);
    }

    /// The sponsor, if the limits leave room for one more question from this speaker.
    fn room_to_ask(&mut self, step: &Step, turn: &Turn, speaker: &Person) -> Result<Sponsor, Obstacle> {
        let limits = self.settings.limits;
        let sponsor = self.sponsor_of(&turn.origin.conversation.agent).ok_or(Obstacle::NoSponsor)?;
        let waiting = self.questions.count_in(Scope::Person(speaker.id.clone()));
        if turn.questions >= limits.questions_per_turn {
            Err(Obstacle::QuestionsPerTurn(limits.questions_per_turn))
        } else if speaker.id != sponsor.person.id && waiting >= limits.waiting_questions {
            Err(Obstacle::WaitingQuestions(limits.waiting_questions))
        } else if speaker.role == Role::Guest
            && !self.door.may_disturb(step, &sponsor.person.id, limits.notices_per_hour)
        {
            Err(Obstacle::NoticesPerHour(limits.notices_per_hour))
        } else {
            Ok(sponsor)
        }
    }

    fn ask(&mut self, step: &mut Step, turn: &Turn, sponsor: &Sponsor, subject: Subject) {
        self.conversations.update(step.records, turn.id, |turn| turn.questions += 1);
        if self.raise(step, turn.origin.clone(), subject, sponsor, None) {
            self.tell_to_wait(step, turn, false);
        } else {
            self.yield_turn(step, turn);
        }
    }

    fn tell_to_wait(&mut self, step: &mut Step, turn: &Turn, again: bool) {
        let origin = &turn.origin;
        let sponsor = self.sponsor_of(&origin.conversation.agent).filter(|sponsor| sponsor.reports != origin.address());
        if let Some(Sponsor { person, reports }) = sponsor.filter(|_| !turn.told_to_wait) {
            let notice =
                wording::asked(&person, again, self.reach(&reports.chat), self.reach(&origin.conversation.chat));
            self.post.send(step, to_asker(origin, notice));
        }
        self.yield_turn(step, turn);
    }

    /// An agent with no model has nothing to add, so its turn ends in the commit that asks.
    fn yield_turn(&mut self, step: &mut Step, turn: &Turn) {
        if self.converses(&turn.origin.conversation) {
            self.conversations.update(step.records, turn.id, |turn| turn.told_to_wait = true);
        } else {
            self.finish(step, turn.id, None);
        }
    }
}

fn refuse(step: &mut Step, entry: Entry, reason: String) -> Verdict {
    Entry { decision: Some("refuse"), detail: Some(&reason), ..entry }.record(step);
    Verdict::Refuse(reason)
}
