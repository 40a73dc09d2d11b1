//! Each day's figures, by UTC, counted as things happen so that a chart costs no reading of the log.

use std::time::Duration;

use countersign_types::Outcome;
use jiff::{civil::Date, tz::TimeZone};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    questions::Question,
    step::Step,
    table::{Aging, Name},
};

const DAYS: Aging<Date, Day> = Aging::new(Name::Days);

/// How many questions closed each way on one day, how long their answers took, and the model tokens used.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Day {
    #[schema(value_type = String, format = Date)]
    pub date: Date,
    pub approved: u64,
    pub always_allowed: u64,
    pub refused: u64,
    pub answered: u64,
    pub expired: u64,
    pub dropped: u64,
    pub cancelled: u64,
    /// From asking to the sponsor's answer, summed over the first four outcomes.
    pub seconds_to_answer: u64,
    pub tokens: u64,
}

impl Day {
    pub fn mean_time_to_answer(&self) -> Option<Duration> {
        let answers = self.approved + self.always_allowed + self.refused + self.answered;
        self.seconds_to_answer.checked_div(answers).map(Duration::from_secs)
    }

    fn blank(date: Date) -> Self {
        Self { date, ..Self::default() }
    }
}

pub(crate) fn count_closing(step: &mut Step, question: &Question, outcome: Outcome, life: Duration) {
    let waited = step.distance_to(question.raised_at).as_secs();
    amend(step, life, |day| {
        let (count, was_answered) = match outcome {
            Outcome::Approved => (&mut day.approved, true),
            Outcome::AlwaysAllowed => (&mut day.always_allowed, true),
            Outcome::Refused => (&mut day.refused, true),
            Outcome::Answered => (&mut day.answered, true),
            Outcome::Expired => (&mut day.expired, false),
            Outcome::Dropped => (&mut day.dropped, false),
            Outcome::Cancelled => (&mut day.cancelled, false),
        };
        *count += 1;
        day.seconds_to_answer += if was_answered { waited } else { 0 };
    });
}

pub(crate) fn count_tokens(step: &mut Step, tokens: u64, life: Duration) {
    amend(step, life, |day| day.tokens = day.tokens.saturating_add(tokens));
}

fn amend(step: &mut Step, life: Duration, change: impl FnOnce(&mut Day)) {
    let date = today(step);
    let stored = DAYS.get(step.records, &date);
    let mut day = stored.clone().unwrap_or_else(|| Day::blank(date));
    change(&mut day);
    match stored {
        Some(_) => DAYS.put(step.records, &date, &day),
        None => DAYS.keep(step, &date, &day, life + crate::settings::days(1)),
    }
}

fn today(step: &Step) -> Date {
    TimeZone::UTC.to_datetime(step.now).date()
}

/// Today, and each day before it.
pub(crate) fn backwards(step: &Step) -> impl Iterator<Item = Date> + use<> {
    std::iter::successors(Some(today(step)), |date| date.yesterday().ok())
}

/// The last `count` days, oldest first, with none left out.
pub(crate) fn recent(step: &mut Step, count: usize) -> Vec<Day> {
    let dates = backwards(step).take(count);
    let day = |date| DAYS.get(step.records, &date).unwrap_or_else(|| Day::blank(date));
    let mut days: Vec<_> = dates.map(day).collect();
    days.reverse();
    days
}

pub(crate) fn prune(step: &mut Step) -> bool {
    DAYS.prune(step)
}
