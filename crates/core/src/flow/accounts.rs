//! From a tap on Connect to a connected account, and on to its end.

use countersign_types::{Incoming, Outcome, Resolution, Sealed, Text, ToolCall, typed::unwrap_code};

use super::{
    Workspace,
    inbound::{Heard, sender_of},
    turns::to_asker,
};
use crate::{
    Account, Connection, NotSignedIn, Order, TaskState, Ticket, Visit,
    accounts::{SignIn, Stage, Tag},
    audit::{Entry, Kind},
    conversations::Scope,
    post::{Address, Letter},
    questions::{Question, random_text},
    step::Step,
    wording,
};

/// About 158 bits.
const CODE_CHARS: usize = 32;

impl Workspace {
    /// Sends the link to a direct chat of the sponsor's, wherever the card was.
    pub(super) fn offer_sign_in(&mut self, step: &mut Step, question: &Question, call: &ToolCall, answer: &Incoming) {
        // After a change of sponsor, an earlier one's request must not get the new one's account.
        let sponsor = self.sponsor_of(&question.origin.conversation.agent);
        let Some(sponsor) = sponsor.filter(|sponsor| sponsor.person.id == question.origin.conversation.person) else {
            self.post.send(step, to_asker(&question.origin, wording::settings_changed()));
            return;
        };
        let private = [sender_of(answer), sponsor.reports].into_iter().find(|address| address.chat.is_direct());
        let to = private.unwrap_or_else(|| Address { chat: answer.identity().direct_chat(), ..sender_of(answer) });
        let life = self.settings.timeouts.sign_in;
        let sign_in = SignIn {
            question: question.id.clone(),
            origin: question.origin.clone(),
            call: call.clone(),
            key: Sealed(random_text(&mut self.rng, CODE_CHARS)),
            stage: Stage::Linked,
            expires_at: step.after(life),
        };
        let link = format!("{}/connect/{}", self.settings.public_url, sign_in.key.0);
        let message = wording::sign_in_link(&sign_in.connection(), &link, life);
        self.accounts.sign_ins.put(step.records, sign_in);
        self.accounts.announce(step);
        self.post.send(step, Letter::new(to, message).urgent());
    }

    pub(super) fn visited(&mut self, step: &mut Step, ticket: Ticket, key: &Sealed, visit: Visit) {
        let found = self.accounts.sign_ins.tagged(&Tag::key(key)).next().cloned();
        let reply = found.and_then(|sign_in| {
            let (connection, mut kept) = (sign_in.connection(), None);
            match (visit, sign_in.stage.clone()) {
                (Visit::Looked, Stage::Linked) => {}
                (Visit::Left { state, notes }, Stage::Linked) => {
                    let expires_at = step.after(self.settings.timeouts.sign_in);
                    let away = SignIn { key: state, stage: Stage::Away { notes }, expires_at, ..sign_in };
                    self.accounts.sign_ins.put(step.records, away);
                }
                (Visit::Returned, Stage::Away { notes }) => {
                    self.accounts.sign_ins.put(step.records, SignIn { stage: Stage::Back, ..sign_in });
                    kept = Some(notes);
                }
                (Visit::Ended(Ok(tokens)), Stage::Back) => self.connect(step, &sign_in, tokens),
                (Visit::Ended(Err(failure)), Stage::Back) => {
                    self.accounts.sign_ins.take(step.records, &sign_in.question);
                    let outcome = if failure == NotSignedIn::Declined { Outcome::Refused } else { Outcome::Dropped };
                    self.end_sign_in(step, sign_in, outcome);
                }
                _ => return None,
            }
            Some((connection, kept))
        });
        step.orders.push(Order::Onward(ticket, reply));
    }

    /// One sign-in settles it for every conversation that waits for that app.
    fn connect(&mut self, step: &mut Step, sign_in: &SignIn, tokens: Sealed) {
        let (connection, sponsor) = (sign_in.connection(), &sign_in.origin.conversation.person);
        let account = Account { connection: connection.clone(), tokens, sponsor: sponsor.clone() };
        self.accounts.connected.put(step.records, account);
        self.accounts.announce(step);
        let about = Entry::about(Kind::Connected, &sign_in.origin);
        Entry { question: Some(&sign_in.question), detail: Some(&connection.app), ..about }.record(step);
        if let Some(sponsor) = self.sponsor_of(&connection.agent) {
            self.post.send(step, Letter::new(sponsor.reports, wording::connected(&connection)));
        }

        for sign_in in self.accounts.sign_ins.take_tagged(step.records, &Tag::For(connection.clone()), |_| true) {
            self.end_sign_in(step, sign_in, Outcome::Approved);
        }
        let digest = connection.digest();
        let mut asked = self.questions.oldest_in(Scope::Person(sponsor.clone()));
        asked.retain(|question| question.subject.digest() == digest);
        for id in asked.into_iter().map(|question| question.id.clone()).collect::<Vec<_>>() {
            if let Some(question) = self.questions.take(step.records, &id) {
                self.close(step, question, Outcome::Approved, None, None);
            }
        }
    }

    pub(super) fn end_sign_in(&mut self, step: &mut Step, sign_in: SignIn, outcome: Outcome) {
        let connection = sign_in.connection();
        let SignIn { question, origin, call, .. } = sign_in;
        let about = Entry::about(Kind::SignInEnded, &origin);
        Entry { question: Some(&question), outcome: Some(outcome), detail: Some(&connection.app), ..about }
            .record(step);
        if outcome == Outcome::Cancelled {
            return self.tasks.foresee(step.records, &origin.conversation, TaskState::Cancelled);
        }
        let digest = connection.digest();
        if outcome != Outcome::Approved {
            self.noes.hold(step, &origin.conversation, digest);
        }
        let resolution = Resolution {
            outcome,
            call: Some(call),
            question: None,
            words: None,
            result: None,
            app: Some(connection.app),
        };
        self.conversations.enqueue_outcome(step, origin.clone(), digest, resolution);
        self.advance(step, &origin.conversation);
    }

    /// Does nothing unless `old` is still what is kept, so that a slow refresh cannot undo a disconnection.
    pub(super) fn refreshed(&mut self, step: &mut Step, connection: &Connection, old: &Sealed, new: Option<Sealed>) {
        if self.accounts.connected.get(connection).is_none_or(|account| account.tokens != *old) {
            return;
        }
        match new {
            Some(tokens) => {
                self.accounts.connected.update(step.records, connection, |account| account.tokens = tokens);
                let detail = Some(connection.app.as_str());
                Entry { agent: Some(&connection.agent), detail, ..Entry::new(Kind::Refreshed) }.record(step);
                self.accounts.announce(step);
            }
            None => self.forget_account(step, connection, Entry::new(Kind::Disconnected)),
        }
    }

    pub(super) fn disconnect(&mut self, step: &mut Step, heard: &Heard, app: &str) -> Text {
        if !self.people.sponsors(&heard.person.id, heard.agent) {
            return wording::sponsors_only();
        }
        let all: Vec<_> =
            self.accounts.connected.tagged(&heard.agent.name).map(|account| account.connection.clone()).collect();
        let app = unwrap_code(app);
        let alike = || all.iter().find(|connection| connection.app.eq_ignore_ascii_case(app));
        let Some(connection) = all.iter().find(|connection| connection.app == app).or_else(alike) else {
            return wording::connections(&heard.agent.name, &all);
        };
        let entry = Entry { by: Some(&heard.person.identity), ..Entry::new(Kind::Disconnected) };
        self.forget_account(step, connection, entry);
        wording::disconnected(connection)
    }

    fn forget_account(&mut self, step: &mut Step, connection: &Connection, entry: Entry) {
        self.accounts.connected.take(step.records, connection);
        Entry { agent: Some(&connection.agent), detail: Some(&connection.app), ..entry }.record(step);
        self.accounts.announce(step);
    }

    /// An account never passes to a new sponsor, or outlives its agent's use of the app.
    pub(super) fn review_accounts(&mut self, step: &mut Step) {
        let stands = |connection: &Connection, sponsor| {
            let prefix = format!("{}{}", connection.app, ToolCall::APP_SEPARATOR);
            self.settings.agent(&connection.agent).is_some_and(|agent| {
                self.people.sponsors(sponsor, agent) && agent.tools.iter().any(|tool| tool.starts_with(&prefix))
            })
        };
        let accounts = self.accounts.connected.all().filter(|account| !stands(&account.connection, &account.sponsor));
        let accounts: Vec<_> = accounts.map(|account| account.connection.clone()).collect();
        let sign_ins = self.accounts.sign_ins.all();
        let sign_ins = sign_ins.filter(|sign_in| !stands(&sign_in.connection(), &sign_in.origin.conversation.person));
        for sign_in in sign_ins.cloned().collect::<Vec<_>>() {
            self.accounts.sign_ins.take(step.records, &sign_in.question);
            self.end_sign_in(step, sign_in, Outcome::Cancelled);
        }
        for connection in &accounts {
            self.forget_account(step, connection, Entry::new(Kind::Disconnected));
        }
        self.accounts.announce(step);
    }
}
