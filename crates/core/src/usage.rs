//! Model tokens, counted for each day by agent, by person and for reviews.

use std::time::Duration;

use countersign_types::{AgentName, PersonId};
use serde::{Deserialize, Serialize};

use crate::{
    Conversation, TokenCaps,
    settings::days,
    step::Step,
    table::{Aging, Name},
};

const USAGE: Aging<(AgentName, i64, Option<PersonId>), Tally> = Aging::new(Name::Usage);
const USAGE_LIFE: Duration = days(RECENT_DAYS + 1);
pub(crate) const RECENT_DAYS: u64 = 30;
/// Reviews are counted like one more person, under a name that nobody can have.
pub(crate) const REVIEWS: &str = "(reviews)";

/// One day's count for a person or, with none, for the whole agent.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub(crate) person: Option<PersonId>,
    pub(crate) tokens: u64,
}

/// A tally with the cap that applies to it.
pub(crate) struct Capped {
    pub(crate) tally: Tally,
    pub(crate) cap: u64,
}

fn today(step: &Step) -> i64 {
    step.now.as_second().div_euclid(86_400)
}

fn capped(conversation: &Conversation, caps: TokenCaps) -> [(Option<PersonId>, Option<u64>); 2] {
    [(None, caps.agent), (Some(conversation.person.clone()), caps.person)]
}

/// Adds to today's counts, and returns those that this takes past four fifths of their caps.
pub(crate) fn add(step: &mut Step, conversation: &Conversation, tokens: u64, caps: TokenCaps) -> Vec<Capped> {
    let mut warnings = Vec::new();
    for (person, cap) in capped(conversation, caps) {
        let key = (conversation.agent.clone(), today(step), person.clone());
        let before = USAGE.get(step.records, &key).map(|tally| tally.tokens);
        let tally = Tally { person, tokens: before.unwrap_or(0).saturating_add(tokens) };
        match before {
            Some(_) => USAGE.put(step.records, &key, &tally),
            None => USAGE.keep(step, &key, &tally, USAGE_LIFE),
        }
        let crossed = |cap: &u64| (before.unwrap_or(0) + 1..=tally.tokens).contains(&(cap - cap / 5));
        warnings.extend(cap.filter(crossed).map(|cap| Capped { tally, cap }));
    }
    warnings
}

/// The cap that this conversation has reached today, if any.
pub(crate) fn exhausted(step: &mut Step, conversation: &Conversation, caps: TokenCaps) -> Option<Capped> {
    capped(conversation, caps).into_iter().find_map(|(person, cap)| {
        let cap = cap?;
        let key = (conversation.agent.clone(), today(step), person.clone());
        let tally = USAGE.get(step.records, &key).unwrap_or(Tally { person, tokens: 0 });
        (tally.tokens >= cap).then_some(Capped { tally, cap })
    })
}

/// What to count a review of this conversation's action under, and the caps on that.
pub(crate) fn for_reviews(conversation: &Conversation, caps: TokenCaps) -> (Conversation, TokenCaps) {
    (Conversation { person: REVIEWS.into(), ..conversation.clone() }, TokenCaps { person: caps.review, ..caps })
}

pub(crate) fn reviews_exhausted(step: &mut Step, conversation: &Conversation, caps: TokenCaps) -> bool {
    let (reviews, caps) = for_reviews(conversation, caps);
    exhausted(step, &reviews, caps).is_some()
}

/// Each recent day's tallies, today's first.
pub(crate) fn recent(step: &mut Step, agent: &AgentName) -> Vec<Vec<Tally>> {
    let today = today(step);
    (0..RECENT_DAYS)
        .map(|back| USAGE.under(step.records, &(agent, today.saturating_sub_unsigned(back)), usize::MAX))
        .collect()
}

pub(crate) fn prune(step: &mut Step) -> bool {
    USAGE.prune(step)
}
