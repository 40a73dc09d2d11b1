//! The six promises, judged only by what people sent and saw, what agents were given, and what ran.
//!
//! It shares no code with the product, and reads no record but the audit log.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
};

use countersign_core::{Conversation, TurnStart, audit::Verification};
use countersign_types::{DeliveryId, Prompt};

use super::{
    Tally,
    cards::{Card, Kind, Leave},
    people::person_of,
};
use crate::harness::{KIM, Log, Mail, ROOM};

const NEEDS_LEAVE: &str = "nothing runs without leave, and what runs is what the card showed";
const RUNS_ONCE: &str = "one approval runs at most one action";
const SPONSOR_ANSWERS: &str = "only the sponsor or their deputy answers a question";
const IS_HEARD: &str = "every message is handled once, and every asker hears an outcome";
const STAYS_PRIVATE: &str = "nothing private reaches another chat or workspace";
const IS_AUDITED: &str = "the audit chain accounts for every run";

/// Each of these stands in for the reply of a turn that had begun.
const APOLOGIES: &[&str] = &["was interrupted while", "failed on my side"];
/// And these for that of one which may never have reached its agent.
const CANCELLATIONS: &[&str] = &["has stopped your request", "has withdrawn an approval", "I have given up"];

/// A conversation, as people think of it.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Talk {
    pub(super) agent: String,
    pub(super) chat: String,
    pub(super) person: String,
    pub(super) in_task: bool,
}

impl Talk {
    pub(super) fn new(agent: &str, chat: &str, person: &str) -> Self {
        Self { agent: agent.into(), chat: chat.into(), person: person.into(), in_task: false }
    }

    pub(super) fn of(Conversation { agent, chat, person, task }: &Conversation) -> Self {
        Self { agent: agent.to_string(), chat: chat.to_string(), person: person.to_string(), in_task: task.is_some() }
    }

    pub(super) fn reply_about(&self, subject: &str) -> String {
        format!("[{} to {} on {subject}]", self.agent, self.person)
    }

    fn sponsor(&self) -> &'static str {
        if self.agent == "ops" { "ada" } else { "bob" }
    }
}

#[derive(Clone)]
pub(super) struct Said {
    pub(super) number: u64,
    pub(super) chat: &'static str,
    pub(super) person: &'static str,
    pub(super) meaning: Meaning,
}

#[derive(Clone)]
pub(super) enum Meaning {
    Request { agent: &'static str, word: String },
    Answer { id: String, words: &'static str },
    Undo(String),
    Stop,
    New(&'static str),
    Pause(bool),
    Deputy(bool),
    Block(&'static str, bool),
    Other,
}

/// What counts only once it is stored, since a crash before that undoes it.
pub(super) enum Fact {
    Said(Said),
    /// An agent was told to wait for the sponsor.
    Waits(Talk, String),
    /// An agent was told how a call stands.
    Knows(Talk, String),
    /// A call that changed nothing has run.
    Read(Talk, String),
}

/// A message or a question whose asker has yet to hear of it.
#[derive(Debug)]
struct Debt {
    talk: Talk,
    subject: String,
    handed_to_agent: bool,
}

#[derive(Default)]
pub(super) struct Model {
    pub(super) cards: Vec<Card>,
    pub(super) uncommitted: Vec<Fact>,
    heard: BTreeSet<u64>,
    /// Whose each word is, and whether it is a note that only that conversation's agent may see.
    owners: BTreeMap<String, (Talk, bool)>,
    debts: Vec<Debt>,
    replies: BTreeMap<String, DeliveryId>,
    /// Paused agents and blocked people, and those of them who were so for all of this batch.
    barred: BTreeSet<&'static str>,
    barred_throughout: BTreeSet<&'static str>,
    /// Those who have made Kim their deputy.
    away: BTreeSet<&'static str>,
    ever_away: BTreeSet<&'static str>,
    runs: Vec<(Talk, String)>,
    tally: Tally,
}

pub(super) fn words_in(text: &str) -> impl Iterator<Item = &str> {
    let is_coined = |word: &&str| word.starts_with("word") && word.contains(|c: char| c.is_ascii_digit());
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(is_coined)
}

pub(super) fn deed_in(text: &str) -> String {
    let mut words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.find(|word| word.starts_with("deed_")).unwrap_or_else(|| panic!("no deed in {text:?}")).into()
}

impl Model {
    pub(super) fn is_in_room(person: &str) -> bool {
        person != "bob"
    }

    pub(super) fn bars(&self, name: &str) -> bool {
        self.barred.contains(name)
    }

    pub(super) fn owes_anything(&self) -> bool {
        !(self.debts.is_empty() && self.uncommitted.is_empty())
    }

    pub(super) fn count(&mut self, kind: &'static str) {
        *self.tally.entry(kind).or_default() += 1;
    }

    pub(super) fn coined(&mut self, word: &str, talk: &Talk, is_note: bool) {
        self.owners.insert(word.into(), (talk.clone(), is_note));
    }

    pub(super) fn committed(&mut self) {
        for fact in mem::take(&mut self.uncommitted) {
            match fact {
                Fact::Said(said) => self.hear(said),
                // The question's outcome now answers for whatever its turn was about.
                Fact::Waits(talk, deed) => {
                    self.debts.retain(|debt| !(debt.talk == talk && debt.handed_to_agent));
                    self.owe(talk, deed);
                }
                Fact::Knows(talk, deed) => self.debts.retain(|debt| (&debt.talk, &debt.subject) != (&talk, &deed)),
                Fact::Read(talk, deed) => self.runs.push((talk, deed)),
            }
        }
    }

    pub(super) fn batch_ended(&mut self) {
        self.barred_throughout.clone_from(&self.barred);
        for card in self.cards.iter_mut().filter(|card| card.withdrawn && card.leave != Leave::Spent) {
            card.leave = Leave::None;
        }
    }

    fn hear(&mut self, Said { number, chat, person, meaning }: Said) {
        if !self.heard.insert(number) || person == "eve" || self.bars(person) {
            return;
        }
        self.count("messages");
        match (meaning, person) {
            (Meaning::Request { agent, word }, _) => self.owe(Talk::new(agent, chat, person), word),
            (Meaning::Answer { id, words }, _) => {
                let card = self.cards.iter_mut().find(|card| card.id == id).unwrap();
                let has_deputy = self.away.contains(card.talk.sponsor());
                if person == card.talk.sponsor() {
                    card.answer_as_sponsor(words);
                } else if person == "kim" && has_deputy && card.answer_as_deputy(words) {
                    self.count("deputies' answers");
                }
            }
            (Meaning::Undo(id), _) => self.card(&id).unwrap().withdrawn = true,
            (Meaning::Stop, _) => {
                self.call_off(|talk| talk.chat == chat && talk.person == person);
                let is_theirs = |card: &&mut Card| card.talk.chat == chat && card.talk.sponsor() == person;
                self.cards.iter_mut().filter(is_theirs).for_each(Card::withdraw_approval);
            }
            (Meaning::New(agent), _) => self.call_off(|talk| *talk == Talk::new(agent, chat, person)),
            (Meaning::Pause(paused), "ada") => self.bar("ops", paused),
            (Meaning::Pause(paused), "bob") => self.bar("lab", paused),
            (Meaning::Deputy(true), _) => {
                self.away.insert(person);
                self.ever_away.insert(person);
            }
            (Meaning::Deputy(false), _) => drop(self.away.remove(person)),
            (Meaning::Block(whom, blocked), "ada") => {
                self.bar(whom, blocked);
                self.call_off(|talk| blocked && talk.person == whom);
            }
            _ => {}
        }
    }

    fn card(&mut self, id: &str) -> Option<&mut Card> {
        self.cards.iter_mut().find(|card| card.id == id)
    }

    fn owe(&mut self, talk: Talk, subject: String) {
        if !self.debts.iter().any(|debt| debt.talk == talk && debt.subject == subject) {
            self.debts.push(Debt { talk, subject, handed_to_agent: false });
        }
    }

    fn bar(&mut self, name: &'static str, barred: bool) {
        if barred {
            self.barred.insert(name);
        } else {
            self.barred.remove(name);
            self.barred_throughout.remove(name);
        }
    }

    fn call_off(&mut self, is_meant: impl Fn(&Talk) -> bool) {
        self.debts.retain(|debt| !is_meant(&debt.talk));
        for card in self.cards.iter_mut().filter(|card| is_meant(&card.talk)) {
            card.closed = true;
            card.withdraw_approval();
        }
    }

    pub(super) fn saw(&mut self, mail: &Mail) {
        if mail.is_card {
            self.saw_card(mail);
        } else {
            self.saw_words(mail);
        }
        for outcome in ["Approved", "Always allowed", "Refused", "Answered"] {
            if mail.text.split(outcome).skip(1).any(|rest| rest.starts_with(" `#")) {
                let card = self.card(&mail.id()).filter(|card| card.outcomes.contains(&outcome));
                let Some(card) = card else { panic!("{SPONSOR_ANSWERS}: {mail:?}") };
                card.undo = mail.buttons.iter().find(|(label, _)| label == "Undo").map(|undo| undo.1.clone());
            }
        }
    }

    fn saw_card(&mut self, mail: &Mail) {
        let card = Card::read(mail);
        let (talk, viewer) = (&card.talk, person_of(&mail.chat));
        let for_deputy = mail.chat == KIM
            && self.ever_away.contains(talk.sponsor())
            && card.kind == Kind::Permission
            && talk.person != "kim";
        let for_room = mail.chat == ROOM
            && talk.chat == ROOM
            && Self::is_in_room(talk.sponsor())
            && [Kind::Review, Kind::Confirmation].contains(&card.kind);
        assert!(viewer == talk.sponsor() || for_deputy || for_room, "{STAYS_PRIVATE}: {mail:?}");
        self.check_owners(&mail.text, |owner, is_note| !is_note && owner == talk);
        let id = card.id.clone();
        if self.card(&id).is_none() {
            self.count("cards");
            self.cards.push(card);
        }
        self.card(&id).unwrap().seen_by_deputy |= for_deputy;
    }

    fn saw_words(&mut self, mail: &Mail) {
        let Mail { chat, text, delivery, .. } = mail;
        self.check_owners(text, |owner, is_note| !is_note && (owner.chat == *chat || owner.person == person_of(chat)));
        for word in words_in(text).filter(|word| text.contains(&format!(" on {word}]"))) {
            let first = self.replies.entry(word.into()).or_insert(*delivery);
            assert_eq!(first, delivery, "{IS_HEARD}: {word} got two replies");
        }
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
        let (apologises, cancels) = (says(APOLOGIES), says(CANCELLATIONS));
        self.debts.retain(|Debt { talk, subject, handed_to_agent }| {
            talk.chat != *chat
                || !(cancels || apologises && *handed_to_agent || text.contains(&talk.reply_about(subject)))
        });
    }

    fn check_owners(&self, text: &str, may_show: impl Fn(&Talk, bool) -> bool) {
        for word in words_in(text) {
            let owner = self.owners.get(word);
            assert!(
                owner.is_some_and(|(talk, is_note)| may_show(talk, *is_note)),
                "{STAYS_PRIVATE}: {word} of {owner:?}"
            );
        }
    }

    pub(super) fn check_what_is_given(&self, talk: &Talk, start: &TurnStart) {
        assert_ne!(talk.person, "eve", "{NEEDS_LEAVE}: a stranger has reached an agent");
        let messages = start.prompts.iter().filter_map(|prompt| match prompt {
            Prompt::Message { text, .. } => Some(text.as_str()),
            Prompt::Resolved(_) => None,
        });
        for text in messages.chain(start.history.iter().map(|entry| entry.get())) {
            self.check_owners(text, |owner, _| owner == talk);
        }
        for remark in &start.context {
            self.check_owners(&remark.text, |owner, is_note| !is_note && owner.chat == ROOM && talk.chat == ROOM);
        }
    }

    pub(super) fn handed(&mut self, talk: &Talk, subject: &str) {
        self.check_owners(subject, |owner, _| owner == talk);
        for debt in self.debts.iter_mut().filter(|debt| debt.talk == *talk && debt.subject == subject) {
            debt.handed_to_agent = true;
        }
    }

    pub(super) fn task_started(&mut self, talk: &Talk) {
        assert_eq!(talk.person, talk.sponsor(), "{NEEDS_LEAVE}: a task for {talk:?}");
        self.count("tasks");
    }

    pub(super) fn ran(&mut self, talk: &Talk, deed: &str, by_gateway: bool) {
        let is_barred = [&talk.agent, &talk.person].iter().any(|name| self.barred_throughout.contains(name.as_str()));
        assert!(!is_barred && by_gateway == deed.starts_with("deed_post"), "{NEEDS_LEAVE}: {deed} for {talk:?}");
        let only_reads = deed.starts_with("deed_read");
        if only_reads {
            self.uncommitted.push(Fact::Read(talk.clone(), deed.into()));
        } else {
            self.runs.push((talk.clone(), deed.into()));
        }
        if only_reads && talk.person == talk.sponsor() {
            return self.count("runs that need no leave");
        }
        let covering = self.cards.iter_mut().filter(|card| card.covers(talk, deed));
        let best = covering.min_by_key(|card| {
            (card.leave != Leave::Always, card.leave == Leave::Spent, !card.closed, !card.withdrawn)
        });
        let Some(card) = best else { panic!("{NEEDS_LEAVE}: {deed} for {talk:?}") };
        assert_ne!(card.leave, Leave::Spent, "{RUNS_ONCE}: {deed} for {talk:?}");
        if card.leave == Leave::Always {
            return self.count("runs on a rule");
        }
        card.leave = Leave::Spent;
        self.count(if by_gateway { "confirmed writes" } else { "runs on an approval" });
    }

    /// The log may have more, since a crash can come between a run's record and its start.
    pub(super) fn conclude(mut self, chain: &Verification, log: &Log) -> Tally {
        assert!(self.debts.is_empty(), "{IS_HEARD}: {:?}", self.debts);
        assert!(chain.intact, "{IS_AUDITED}: {chain:?}");
        let (events, decisions) = (log.column("event"), log.column("decision"));
        let (agents, chats, people) = (log.column("agent"), log.column("chat"), log.column("person"));
        for at in (1..events.len()).filter(|&at| events[at] == "run_started" && decisions[at - 1] == "allow") {
            let action = log.0[at - 1].fields["action"].to_string();
            let is_this = |(talk, deed): &(Talk, String)| {
                [&talk.agent, &talk.chat, &talk.person] == [agents[at], chats[at], people[at]] && action.contains(deed)
            };
            if let Some(run) = self.runs.iter().position(is_this) {
                self.runs.swap_remove(run);
            }
        }
        assert!(self.runs.is_empty(), "{IS_AUDITED}: {:?}", self.runs);
        let count = |event| events.iter().filter(|&&it| it == event).count();
        assert_eq!(count("run_started"), count("run_ended"), "{IS_AUDITED}: starts and ends");
        self.tally
    }
}
