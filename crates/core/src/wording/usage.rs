//! What is said about model tokens.

use std::collections::BTreeMap;

use countersign_types::{AgentName, PersonId, Text};

use super::notice;
use crate::usage::{Capped, RECENT_DAYS, REVIEWS, Tally};

fn spender(agent: &AgentName, person: Option<&PersonId>) -> Text {
    person.map_or_else(|| Text::default().strong(agent.as_str()), |person| Text::default().foreign(person.as_str()))
}

pub(crate) fn cap_near(agent: &AgentName, Capped { tally, cap }: &Capped) -> Text {
    let for_reviews = tally.person.as_ref().is_some_and(|person| person.as_str() == REVIEWS);
    let used = format!("used {} of today's {cap} tokens", tally.tokens);
    if for_reviews {
        let warning = format!(" have {used}. At the cap, you are asked instead until midnight UTC.");
        return notice("Reviews for ").then(spender(agent, None)).plain(warning);
    }
    let warning = format!(" has {used}. At the cap, turns are refused until midnight UTC.");
    spender(agent, tally.person.as_ref()).plain(warning)
}

pub(crate) fn cap_reached(Capped { tally, cap }: &Capped) -> Text {
    let whose = if tally.person.is_some() { "You have" } else { "This agent has" };
    notice(format!(
        "{whose} reached the daily limit of {cap} model tokens, so that was not taken up. Ask again after midnight UTC."
    ))
}

/// Takes each recent day's tallies, today's first.
pub(crate) fn token_usage(agent: &AgentName, days: &[Vec<Tally>]) -> Text {
    let mut totals = BTreeMap::from([(None, (0, 0_u64))]);
    for (age, Tally { person, tokens }) in
        days.iter().enumerate().flat_map(|(age, day)| day.iter().map(move |tally| (age, tally)))
    {
        let (today, recently) = totals.entry(person.as_ref()).or_default();
        *today += if age == 0 { *tokens } else { 0 };
        *recently = recently.saturating_add(*tokens);
    }
    totals.into_iter().fold(notice("Model tokens used:"), |text, (person, (today, recently))| {
        text.plain("\n")
            .then(spender(agent, person))
            .plain(format!(": {today} today, {recently} in {RECENT_DAYS} days"))
    })
}
