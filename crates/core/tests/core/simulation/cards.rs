//! A question, as those who have seen its card and its answers understand it.

use super::{
    model::{Talk, deed_in},
    people::person_of,
};
use crate::harness::{Mail, ROOM};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Permission,
    Review,
    Confirmation,
    Decision,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Leave {
    None,
    Once,
    Spent,
    Always,
}

#[derive(Debug)]
pub(super) struct Card {
    pub(super) id: String,
    pub(super) kind: Kind,
    pub(super) talk: Talk,
    pub(super) deed: String,
    pub(super) seen_by_deputy: bool,
    /// The message that takes back its rule.
    pub(super) undo: Option<String>,
    /// Nothing that anyone says can count any more.
    pub(super) closed: bool,
    /// How it may be said to have been answered.
    pub(super) outcomes: Vec<&'static str>,
    pub(super) leave: Leave,
    /// Its leave has been taken back, though a call earlier in the same batch may still run on it.
    pub(super) withdrawn: bool,
}

impl Card {
    pub(super) fn read(mail: &Mail) -> Self {
        let field = |label: &str| mail.text.lines().find_map(|line| line.strip_prefix(label));
        let title = mail.text.lines().next().unwrap();
        let kind = match title.rsplit(' ').next().unwrap() {
            "permission" => Kind::Permission,
            "review" => Kind::Review,
            "confirmation" => Kind::Confirmation,
            "decision" => Kind::Decision,
            _ => panic!("an unknown kind of card: {title}"),
        };
        let asker = field("From: ").unwrap().split('`').nth(1).unwrap();
        let chat = if field("Result goes to: ").unwrap().contains(ROOM) { ROOM } else { asker };
        let talk = Talk::new(title.split(' ').next().unwrap(), chat, person_of(asker));
        Self {
            id: mail.id(),
            kind,
            talk: Talk { in_task: field("Task: ").is_some(), ..talk },
            deed: deed_in(&mail.text),
            seen_by_deputy: false,
            undo: None,
            closed: false,
            outcomes: Vec::new(),
            leave: Leave::None,
            withdrawn: false,
        }
    }

    pub(super) fn answer_as_sponsor(&mut self, words: &str) {
        if !(self.closed || words == "always" && self.kind == Kind::Confirmation) {
            self.answer(words);
            self.closed = true;
        }
    }

    /// It may have gone back to the sponsor unseen, so a deputy's answer is only one that may have counted.
    pub(super) fn answer_as_deputy(&mut self, words: &str) -> bool {
        let may_count = !self.closed && self.seen_by_deputy && ["approve", "no"].contains(&words);
        if may_count {
            self.answer(words);
        }
        may_count
    }

    fn answer(&mut self, words: &str) {
        let (outcome, leave) = match words {
            _ if self.kind == Kind::Decision => ("Answered", Leave::None),
            "approve" => ("Approved", Leave::Once),
            "always" => ("Always allowed", Leave::Always),
            "no" => ("Refused", Leave::None),
            _ => ("Answered", Leave::None),
        };
        self.outcomes.push(outcome);
        if self.leave == Leave::None && leave == Leave::Once || leave == Leave::Always {
            self.leave = leave;
        }
        self.withdrawn &= leave == Leave::None;
    }

    pub(super) fn withdraw_approval(&mut self) {
        self.withdrawn |= self.leave == Leave::Once;
    }

    /// An approval is for one conversation, and a rule for one person wherever they talk to that agent.
    pub(super) fn covers(&self, talk: &Talk, deed: &str) -> bool {
        let is_theirs = match self.leave {
            Leave::None => false,
            Leave::Once | Leave::Spent => self.talk == *talk,
            Leave::Always => (&self.talk.agent, &self.talk.person) == (&talk.agent, &talk.person),
        };
        is_theirs && self.deed == deed
    }
}
