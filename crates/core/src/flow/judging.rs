//! From a call to a permit, a refusal or a question: gathering what the gate goes by, and acting on its ruling.

use std::sync::Arc;

use countersign_types::{Action, Clearance, Described, Digest, Effect, Prompt, Provenance, ToolCall, typed::run_order};

use super::{Workspace, answers::record_unspent, calls::Calling, reviews::Reviewed};
use crate::{
    AgentSettings, Connection, Conversation, GrantId, Intent, OwnCall, Permit, Review, Verdict,
    audit::Entry,
    command::begins_with_stop_word,
    conversations::{Input, Turn},
    gate::{self, Facts, Leave, Refusal, Ruling},
    questions::{Ground, QuestionId},
    review::{Doubt, links},
    step::Step,
    wording::{self, Obstacle},
};

/// One call before the gate.
pub(super) struct Attempt<'a> {
    pub(super) calling: &'a Calling,
    pub(super) intent: &'a Intent,
    pub(super) call: &'a ToolCall,
    pub(super) described: &'a Described,
    /// What a question, a grant or a no about it is known by.
    pub(super) digest: Digest,
    agent: &'a AgentSettings,
}

impl Attempt<'_> {
    pub(super) fn conversation(&self) -> &Conversation {
        &self.calling.origin.conversation
    }

    pub(super) fn runs_outside(&self) -> bool {
        matches!(self.intent, Intent::Check { .. })
    }
}

impl Workspace {
    pub(super) fn judge(
        &mut self,
        step: &mut Step,
        calling: &Calling,
        intent: &Intent,
        call: &ToolCall,
        mut described: Described,
    ) -> Verdict {
        self.waive_confirmation(step, calling, &mut described);
        let (settings, origin, action) = (Arc::clone(&self.settings), &calling.origin, &described.action);
        let Some(agent) = settings.agent(&origin.conversation.agent) else { return Obstacle::TurnOver.into() };
        let digest = if described.unconnected { Connection::wanted_by(origin, call).digest() } else { action.digest() };
        let attempt = &Attempt { calling, intent, call, described: &described, digest, agent };

        if calling.write.is_some() && !self.is_as_confirmed(attempt) {
            return Obstacle::Changed.into();
        }
        let collected = self.conversations.collect(step.records, &origin.conversation, digest);
        if let Some(verdict) = self.answer_repeat(step, attempt, collected.as_ref()) {
            return verdict;
        }
        let no = collected.filter(|told| !told.outcome.allows());
        let (ruling, reviewed) = match self.rule_on(step, attempt, no.is_some()) {
            Ruling::Ask(Ground::Review) if agent.review == Review::Model => {
                match self.review(step, agent, origin, action, described.opinion.clone()) {
                    Ok(reviewed) => (reviewed.ruling(), reviewed),
                    Err(referral) => return Verdict::Review(referral),
                }
            }
            ruling => (ruling, Reviewed::default()),
        };

        let entry = Entry { action: Some(action), step: Some(ruling.step()), ..reviewed.entry(origin) };
        if matches!(ruling, Ruling::Allow(_) | Ruling::Ask(_))
            && let Some(own) = OwnCall::of(action).filter(|_| !attempt.runs_outside())
            && let Err(reason) = self.vet(step, origin, &own)
        {
            return refuse(step, Entry { step: Some("arguments"), ..entry }, reason);
        }
        match (ruling, no) {
            (Ruling::Allow(_), _) if matches!(intent, Intent::Ask { .. }) => Verdict::Told(wording::needs_no_asking()),
            (Ruling::Allow(leave), _) => self.permit(step, attempt, leave, entry),
            (Ruling::Ask(ground), _) => self.put_to_sponsor(step, attempt, ground, reviewed.doubt(), entry),
            (Ruling::AlreadyAsked(question), _) => {
                Entry { decision: Some("wait"), question: Some(&question), ..entry }.record(step);
                self.tell_to_wait(step, calling, digest, None);
                Verdict::Wait(wording::awaiting(&described, None))
            }
            (Ruling::Refuse(Refusal::StillNo), Some(no)) => refuse(step, entry, self.questions.mask(&no.to_string())),
            (Ruling::Refuse(refusal), _) => refuse(step, entry, wording::refused(&refusal)),
        }
    }

    fn is_as_confirmed(&self, attempt: &Attempt) -> bool {
        self.grant_for(attempt) == attempt.calling.write && attempt.described.effect == Effect::Visible
    }

    fn grant_for(&self, attempt: &Attempt) -> Option<GrantId> {
        self.grants.held_by(attempt.conversation()).find(|grant| grant.digest == attempt.digest).map(|grant| grant.id)
    }

    fn rule_on(&self, step: &mut Step, attempt: &Attempt, was_just_refused: bool) -> Ruling {
        let (&Attempt { calling, call, described, digest, agent, .. }, conversation) =
            (attempt, attempt.conversation());
        // An outside agent has tools of its own, each of whose calls goes to a person.
        let is_outside_tool = attempt.runs_outside() && !ToolCall::BUILT_IN.contains(&call.tool.as_str());
        gate::decide(&Facts {
            agent,
            has_tool: agent.has_tool(&call.tool) || is_outside_tool,
            described,
            role: calling.speaker.role,
            clearance: self.clearance(conversation),
            suspect: self.suspects.has(conversation),
            rule: self.rules.covering(agent, &calling.speaker, described, digest),
            grant: self.grant_for(attempt),
            waiting: self.awaited(conversation, digest),
            refused: was_just_refused || self.noes.holds(conversation, digest),
            dictated: calling.turn.as_ref().is_some_and(|turn| self.was_dictated(turn, call, &described.action)),
            follows_link: call.tool == ToolCall::FETCH && links::include(step.records, conversation, digest),
        })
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

    fn permit(&mut self, step: &mut Step, attempt: &Attempt, leave: Leave, entry: Entry) -> Verdict {
        let (action, runs_outside, grant) =
            (&attempt.described.action, attempt.runs_outside(), self.grant_for(attempt));
        if let Leave::Rule(rule) = leave {
            self.rules.note_use(step, attempt.agent, rule, action, self.settings.timeouts.audit);
        }
        let clearance =
            Clearance { read_only: matches!(leave, Leave::ReadOnly), ..self.clearance(attempt.conversation()) };
        let only_reads = clearance.read_only || attempt.described.effect == Effect::Read;
        let receipt = self.allow(step, attempt.calling, leave, entry, runs_outside);
        // What was approved has now run. Left over, its grant would later be reported as never having run.
        if let Some(needless) = grant.and_then(|grant| self.grants.spend(step.records, grant)) {
            record_unspent(step, &needless, "a rule covered it");
        }
        if let Some(turn) = receipt.turn {
            self.conversations.update(step.records, turn, |turn| {
                turn.running += usize::from(!runs_outside);
                turn.started.extend((!only_reads).then(|| action.quote()));
            });
        }
        if runs_outside {
            return Verdict::Allow;
        }
        Verdict::Run(Permit { action: action.clone(), repeatable: only_reads && grant.is_none(), clearance, receipt })
    }

    fn put_to_sponsor(
        &mut self,
        step: &mut Step,
        attempt: &Attempt,
        ground: Ground,
        doubt: Option<Doubt>,
        entry: Entry,
    ) -> Verdict {
        let sponsor = match self.room_to_ask(step, attempt.calling) {
            Ok(sponsor) => sponsor,
            Err(obstacle) => {
                return refuse(step, Entry { step: Some("limit"), ..entry }, wording::obstructed(obstacle));
            }
        };
        Entry { decision: Some("wait"), ..entry }.record(step);
        let unspent = self.grants.held_by(attempt.conversation()).filter(|grant| grant.write.is_none());
        let verdict = Verdict::Wait(wording::awaiting(attempt.described, unspent.last().map(|grant| &grant.action)));
        let proposal = self.propose(step, attempt, ground, doubt);
        self.ask(step, attempt.calling, &sponsor, proposal.into());
        verdict
    }
}

fn refuse(step: &mut Step, entry: Entry, reason: String) -> Verdict {
    Entry { decision: Some("refuse"), detail: Some(&reason), ..entry }.record(step);
    Verdict::Refuse(reason)
}
