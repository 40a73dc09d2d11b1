//! When each rule last let a call through.

use std::time::Duration;

use countersign_types::Digest;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Rule, RuleId};
use crate::{
    Records,
    step::Step,
    table::{Live, Name, Row},
};

#[derive(Serialize, Deserialize)]
struct Use {
    rule: Digest,
    at: Timestamp,
    forget_at: Timestamp,
}

impl Row for Use {
    const TABLE: Name = Name::RuleUses;
    type Id = Digest;
    type Tag = ();

    fn id(&self) -> Digest {
        self.rule
    }

    fn deadline(&self) -> Option<Timestamp> {
        Some(self.forget_at)
    }
}

pub(crate) struct Uses(Live<Use>);

impl Uses {
    pub(super) fn load(records: &mut dyn Records) -> Self {
        Self(Live::load(records))
    }

    pub(super) fn note(&mut self, step: &mut Step, rule: &Rule, life: Duration) {
        let noted = Use { rule: key(rule), at: step.now, forget_at: step.after(life) };
        self.0.put(step.records, noted);
    }

    pub(crate) fn forget_old(&mut self, step: &mut Step) {
        while self.0.take_due(step.records, step.now).is_some() {}
    }

    pub(crate) fn last_of(&self, rule: &Rule) -> Option<Timestamp> {
        self.0.get(&key(rule)).map(|noted| noted.at)
    }
}

/// A rule in the file is known by what it says, since its number changes with its place there.
fn key(rule: &Rule) -> Digest {
    Digest::of_json(match rule.id {
        RuleId::Chat(number) => json!(number),
        RuleId::File(_) => json!([rule.agent, rule.who, rule.cover]),
    })
}
