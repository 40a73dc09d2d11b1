//! The pattern rules that a workspace's file gives an agent.

use std::collections::HashMap;

use serde::{Deserialize, Deserializer, Serialize};

use super::{Pattern, Who, pattern::Stem};

#[derive(Debug, Clone, Default, Serialize)]
#[serde(transparent)]
pub struct Allowances {
    rules: Vec<(Who, Pattern)>,
    #[serde(skip)]
    places: HashMap<Stem, Vec<usize>>,
}

impl Allowances {
    /// In the file's order.
    pub fn all(&self) -> &[(Who, Pattern)] {
        &self.rules
    }

    /// The place in the file of the first rule that lets one of `whos` run this command.
    pub(super) fn covering(&self, whos: &[Who], command: &[String]) -> Option<usize> {
        let covers = |&place: &usize| {
            self.rules.get(place).is_some_and(|(who, pattern)| whos.contains(who) && pattern.matches(command))
        };
        Stem::all_of(command).filter_map(|stem| self.places.get(&stem)).flatten().copied().filter(covers).min()
    }
}

impl Extend<(Who, Pattern)> for Allowances {
    fn extend<I: IntoIterator<Item = (Who, Pattern)>>(&mut self, rules: I) {
        for (who, pattern) in rules {
            self.places.entry(pattern.stem()).or_default().push(self.rules.len());
            self.rules.push((who, pattern));
        }
    }
}

impl FromIterator<(Who, Pattern)> for Allowances {
    fn from_iter<I: IntoIterator<Item = (Who, Pattern)>>(rules: I) -> Self {
        let mut allowances = Self::default();
        allowances.extend(rules);
        allowances
    }
}

impl<'de> Deserialize<'de> for Allowances {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(Self::from_iter)
    }
}
