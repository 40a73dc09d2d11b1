//! From a question being raised to its closing, and what follows from that.

use countersign_types::{Identity, Incoming, Outcome, Resolution};

use super::{
    Workspace,
    inbound::{Heard, reply},
    turns::to_asker,
    venue::{Venue, shows_credential},
};
use crate::{
    Observed, Order, Who,
    audit::{Entry, Kind},
    conversations::Origin,
    gate::{Cover, Grant, GrantId, Noes, RuleId},
    post::{Address, Letter},
    questions::{Answer, Closed, Proposal, Question, QuestionId, Subject},
    step::Step,
    wording,
};

impl Workspace {
    /// Puts a question to the sponsor. Returns `false` if it had to be dropped at once.
    pub(super) fn raise(
        &mut self,
        step: &mut Step,
        origin: Origin,
        subject: Subject,
        venue: Venue,
        by: Option<&Identity>,
    ) -> bool {
        // What a sponsor raises again, they mean to answer themselves.
        let deputy = self.deputy_for(&origin, &subject).filter(|_| by.is_none());
        let is_secret = |proposal: &Proposal| shows_credential(&proposal.action, proposal.reason.iter());
        let deputy = deputy.filter(|_| !subject.proposal().is_some_and(is_secret)).map(|deputy| deputy.identity);
        let question =
            self.questions.raise(step, &mut self.rng, origin, subject, deputy, self.settings.timeouts.delivery);
        let detail = match &question.subject {
            Subject::Action(proposal) => proposal.ground.into(),
            Subject::Decision { question, .. } => question.as_str(),
        };
        Entry { question: Some(&question.id), by, detail: Some(detail), ..Entry::about(Kind::Asked, &question.origin) }
            .record(step);
        let to_deputy = |deputy| Venue { address: Address::direct(deputy), presence: None };
        if !self.post_card(step, &question, question.deputy.as_ref().map_or(venue, to_deputy)) {
            self.drop_if_unseen(step, &question.id);
        }
        self.questions.waiting(&question.id).is_some()
    }

    /// Returns `false` if the id is no question's, so that the message is an ordinary one.
    pub(super) fn answer(&mut self, step: &mut Step, heard: &Heard, answer: &Answer) -> bool {
        let sponsors = |question: &Question| {
            let agent = self.settings.agent(&question.origin.conversation.agent);
            agent.is_some_and(|agent| self.people.sponsors(&heard.person.id, agent))
        };
        let may_answer = |question: &Question| sponsors(question) || self.answers_as_deputy(heard.person, question);
        let explanation = match self.questions.waiting(&answer.id) {
            Some(question) if !may_answer(question) => wording::not_yours_to_answer(),
            Some(question) if answer.words.is_empty() => wording::how_to_answer(question),
            Some(question)
                if !sponsors(question) && !matches!(answer.on_action().0, Outcome::Approved | Outcome::Refused) =>
            {
                wording::deputies_approve_or_deny(&question.id)
            }
            Some(question) if answer.on_action().0 == Outcome::AlwaysAllowed && question.is_asked_each_time() => {
                wording::no_always(question)
            }
            Some(question) => {
                let (outcome, words) = match question.subject {
                    Subject::Action(_) => answer.on_action(),
                    Subject::Decision { .. } => (Outcome::Answered, Some(answer.words)),
                };
                if let Some(question) = self.questions.take(step.records, &answer.id) {
                    self.close(step, question, outcome, words, Some(heard.message));
                }
                return true;
            }
            None => match Closed::recall(step.records, &answer.id) {
                Some(closed) if may_answer(&closed.question) => wording::already_closed(&closed),
                Some(_) => wording::not_yours_to_answer(),
                None => return false,
            },
        };
        self.post.send(step, reply(heard.message, explanation).urgent());
        true
    }

    pub(super) fn hint_if_reply_to_card(&mut self, step: &mut Step, heard: &Heard) {
        let Heard { message, person, .. } = *heard;
        let card =
            message.replied_to.as_ref().and_then(|quoted| self.questions.on_card(&message.chat.channel, &quoted.id));
        let is_theirs = |question: &&Question| {
            self.sponsor_of(&question.origin.conversation.agent).is_some_and(|sponsor| sponsor.person.id == person.id)
                || self.answers_as_deputy(person, question)
        };
        if let Some(question) = card.filter(is_theirs) {
            self.post.send(step, reply(message, wording::how_to_answer(question)));
        }
    }

    pub(super) fn question_due(&mut self, step: &mut Step, question: Question) {
        if step.now < question.deadline {
            self.remind(step, &question);
            return self.questions.reminded(step.records, question);
        }
        let outcome = if question.shown.is_empty() { Outcome::Dropped } else { Outcome::Expired };
        self.close(step, question, outcome, None, None);
    }

    pub(super) fn drop_if_unseen(&mut self, step: &mut Step, id: &QuestionId) {
        let Some(unseen) = self.questions.waiting(id).filter(|question| question.shown.is_empty()) else { return };
        if unseen.deputy.is_some() {
            self.hand_back(step, id);
        } else if let Some(question) = self.questions.take(step.records, id) {
            self.close(step, question, Outcome::Dropped, None, None);
        }
    }

    /// Closes a question that has been taken from those waiting. `answer` is the sponsor's message, if that did it.
    pub(super) fn close(
        &mut self,
        step: &mut Step,
        question: Question,
        outcome: Outcome,
        words: Option<&str>,
        answer: Option<&Incoming>,
    ) {
        let origin = &question.origin;
        let by = answer.map(Incoming::identity);
        let sponsor = question.deputy.as_ref().and_then(|_| self.sponsor_of(&origin.conversation.agent));
        let absent = sponsor
            .map(|sponsor| sponsor.person.id)
            .filter(|id| by.as_ref().is_some_and(|by| self.people.id_of(by) != *id));
        let about = Entry { on_behalf_of: absent.as_ref(), ..Entry::about(Kind::Closed, origin) };
        Entry { question: Some(&question.id), outcome: Some(outcome), by: by.as_ref(), detail: words, ..about }
            .record(step);
        step.observe_since(question.raised_at, Some(origin.request), Observed::Question(outcome));
        crate::days::count_closing(step, &question, outcome, self.settings.timeouts.audit);

        let proposal = question.subject.proposal();
        let mut rules = Vec::new();
        let app = question.subject.app_to_connect().map(String::from);
        let signs_in = app.is_some() && outcome == Outcome::Approved && answer.is_some();
        match (outcome, proposal, answer) {
            (_, Some(proposal), Some(answer)) if signs_in => {
                self.offer_sign_in(step, &question, &proposal.call, answer);
            }
            (Outcome::Approved, Some(proposal), Some(answer)) => self.grant(step, &question, proposal, answer),
            (Outcome::AlwaysAllowed, Some(proposal), Some(answer)) => {
                rules = self.always(step, origin, proposal, answer);
            }
            (Outcome::Refused | Outcome::Expired, Some(proposal), _) => {
                self.noes.hold(step, &origin.conversation, proposal.digest);
            }
            (Outcome::Dropped, ..) => self.noes.hold(step, &origin.conversation, Noes::ANYTHING),
            _ => {}
        }
        // Nobody is there to end a task that would put one question after another to an absent sponsor.
        if outcome == Outcome::Expired && origin.conversation.task.is_some() {
            self.noes.hold(step, &origin.conversation, Noes::ANYTHING);
        }
        self.tasks.stir(&origin.conversation);
        let awaits_result = outcome == Outcome::Approved && proposal.is_some_and(Proposal::is_run_by_gateway);
        if outcome != Outcome::Cancelled && !awaits_result && !signs_in {
            let (call, asked) = match &question.subject {
                Subject::Action(proposal) => (Some(proposal.call.clone()), None),
                Subject::Decision { question, .. } => (None, Some(question.clone())),
            };
            let resolution =
                Resolution { outcome, call, question: asked, words: words.map(String::from), result: None, app };
            self.conversations.enqueue_outcome(step, origin.clone(), question.subject.digest(), resolution);
            self.advance(step, &origin.conversation);
        }
        step.orders.push(Order::Closed(origin.conversation.clone()));
        let closed = Closed { question, outcome, answered_in: answer.map(|answer| answer.chat.clone()) };
        self.settle_cards(step, &closed, answer, &rules);
        if let Some(answer) = answer {
            self.tell_of_pause(step, &closed.question.origin, answer);
        }
        closed.remember(step);
    }

    fn grant(&mut self, step: &mut Step, question: &Question, proposal: &Proposal, answer: &Incoming) {
        let grant = Grant {
            id: GrantId(step.serial()),
            question: question.id.clone(),
            origin: question.origin.clone(),
            action: proposal.action.clone(),
            digest: proposal.digest,
            given_by: answer.identity(),
            given_in: answer.chat.clone(),
            write: proposal.is_run_by_gateway().then(|| proposal.call.clone()),
            expires_at: step.after(proposal.ground.grant_life(&self.settings.timeouts)),
        };
        Entry {
            question: Some(&grant.question),
            by: Some(&grant.given_by),
            ..Entry::about(Kind::Granted, &grant.origin)
        }
        .record(step);
        let id = grant.id;
        self.grants.give(step.records, grant);
        self.order_write(step, id);
    }

    fn always(&mut self, step: &mut Step, origin: &Origin, proposal: &Proposal, answer: &Incoming) -> Vec<RuleId> {
        let (conversation, by) = (&origin.conversation, answer.identity());
        let add = |cover| {
            let rule = self.rules.add(
                step.records,
                &conversation.agent,
                Who::Person(conversation.person.clone()),
                cover,
                None,
            );
            let about = Entry::about(Kind::RuleAdded, origin);
            Entry { rule: Some(rule.id), by: Some(&by), detail: Some(&wording::rule_summary(&rule)), ..about }
                .record(step);
            rule.id
        };
        Cover::literal(proposal).into_iter().map(add).collect()
    }

    pub(super) fn grant_expired(&mut self, step: &mut Step, grant: &Grant) {
        if grant.write.is_some() {
            return self.not_performed(step, grant, wording::approval_too_old());
        }
        record_unspent(step, grant, "expired unused");
        self.post.send(step, to_asker(&grant.origin, wording::grant_expired_for_asker(&grant.action)));
        if let Some(sponsor) = self.sponsor_of(&grant.origin.conversation.agent) {
            self.post.send(step, Letter::new(sponsor.reports, wording::grant_expired_for_sponsor(&grant.question)));
        }
    }
}

pub(super) fn record_unspent(step: &mut Step, grant: &Grant, why: &str) {
    Entry { question: Some(&grant.question), detail: Some(why), ..Entry::about(Kind::GrantEnded, &grant.origin) }
        .record(step);
}
