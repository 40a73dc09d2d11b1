//! When a routine runs: by a cron pattern or once, on the clock of some zone.

mod phrases;

use croner::{
    Cron,
    parser::{CronParser, Seconds, Year},
};
use jiff::{
    Timestamp,
    civil::{DateTime, time},
};
use serde::{Deserialize, Serialize};

use crate::{BadMoment, Timezone, when::moment};

pub(crate) const MOST_BYTES: usize = 200;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    pub(crate) times: Times,
    pub(crate) zone: Timezone,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Times {
    /// Five fields, as in a crontab.
    Cron(String),
    Once(Timestamp),
}

/// Why some words are no schedule. Its `Display` says so, with an example.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum BadSchedule {
    Unreadable,
    UnknownZone,
    /// An hour that could be in the night or in the afternoon.
    WhichHalf(i8),
    /// An interval that does not go evenly into an hour or a day, or times that differ in their minutes.
    Uneven,
    /// Such as the 30th of February.
    Never,
    Moment(BadMoment),
}

impl Schedule {
    /// Reads what means the same whenever it is read: cron, a phrase such as `every weekday at 9`, or a full date and
    /// time. A zone's name at the end of it takes the place of `zone`.
    pub fn fixed(text: &str, zone: &Timezone) -> Result<Self, BadSchedule> {
        Self::in_zone(text, zone, Times::fixed)
    }

    /// Also reads a single time as people say it, such as `tomorrow at 9`.
    pub(crate) fn typed(text: &str, zone: &Timezone, now: Timestamp) -> Result<Self, BadSchedule> {
        Self::in_zone(text, zone, |text, zone| match Times::fixed(text, zone) {
            Err(BadSchedule::Unreadable) => {
                match moment(text, &now.to_zoned_datetime((**zone).clone()), time(9, 0, 0, 0)) {
                    Ok(moment) => Ok(Times::Once(moment.timestamp())),
                    Err(BadMoment::Unreadable) => Err(BadSchedule::Unreadable),
                    Err(other) => Err(BadSchedule::Moment(other)),
                }
            }
            read => read,
        })
    }

    fn in_zone(
        text: &str,
        usual: &Timezone,
        read: impl Fn(&str, &Timezone) -> Result<Times, BadSchedule>,
    ) -> Result<Self, BadSchedule> {
        if text.len() > MOST_BYTES {
            return Err(BadSchedule::Unreadable);
        }
        let text = text.trim_matches(|c: char| c.is_whitespace() || "`\"“”.".contains(c));
        let with = |text, zone: Timezone| Ok(Self { times: read(text, &zone)?, zone });
        let (rest, last) = text.rsplit_once(char::is_whitespace).unwrap_or_default();
        let (rest, last) = (rest.trim_end_matches(" in").trim_end_matches(','), last.trim_matches(['(', ')']));
        let looks_like_zone = last.starts_with(char::is_alphabetic) && last.contains('/');
        // Such as EST, by which people also mean EDT.
        let abbreviates_zone = last.ends_with('T') && last.chars().all(|c| c.is_ascii_uppercase());
        match (with(text, usual.clone()), last.parse()) {
            (Err(BadSchedule::Unreadable), Ok(zone)) if looks_like_zone || last.eq_ignore_ascii_case("utc") => {
                with(rest, zone)
            }
            (Err(BadSchedule::Unreadable), _) if (looks_like_zone || abbreviates_zone) && read(rest, usual).is_ok() => {
                Err(BadSchedule::UnknownZone)
            }
            (whole, _) => whole,
        }
    }

    /// The single time, if that is what this is.
    pub(crate) fn once(&self) -> Option<Timestamp> {
        match self.times {
            Times::Once(moment) => Some(moment),
            Times::Cron(_) => None,
        }
    }

    /// Its slots later than `after`. The search is by the wall clock, where each local time comes just once.
    pub(crate) fn slots_after(&self, after: Timestamp) -> impl Iterator<Item = Timestamp> {
        let cron = self.times.cron();
        let next = move |after: Timestamp| match &cron {
            None => self.once().filter(|&moment| moment > after),
            Some(cron) => {
                let locals = cron.iter_after(self.zone.to_datetime(after));
                locals.map_while(|local| first_showing(local, &self.zone)).find(|&slot| slot > after)
            }
        };
        std::iter::successors(Some(after), move |&after| next(after)).skip(1)
    }
}

impl Times {
    fn fixed(text: &str, zone: &Timezone) -> Result<Self, BadSchedule> {
        // With any more to it, jiff would read an offset and ignore it.
        let is_local = text.contains(':') && text.len() <= "2030-01-07T09:00:00".len();
        if let Some(local) = text.parse().ok().filter(|_| is_local) {
            return first_showing(local, zone).map(Self::Once).ok_or(BadSchedule::Unreadable);
        }
        let written = Self::Cron(text.split_whitespace().collect::<Vec<_>>().join(" "));
        let times = if written.cron().is_some() { written } else { Self::Cron(phrases::to_cron(text)?) };
        match times
            .cron()
            .ok_or(BadSchedule::Unreadable)?
            .find_next_occurrence(&DateTime::constant(2000, 1, 1, 0, 0, 0, 0), true)
        {
            Ok(_) => Ok(times),
            Err(_) => Err(BadSchedule::Never),
        }
    }

    /// In a crontab either of the two day fields may match, unless one of them starts with a star.
    pub(crate) fn cron(&self) -> Option<Cron> {
        let Self::Cron(pattern) = self else { return None };
        let both_days = pattern.split(' ').skip(2).step_by(2).any(|days| days.starts_with("*/"));
        let parser = CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed).dom_and_dow(both_days);
        parser.build().parse(pattern).ok()
    }
}

/// When the zone's clocks first show `local` or, on the night that they skip it, jump past it.
fn first_showing(local: DateTime, zone: &Timezone) -> Option<Timestamp> {
    let earlier = zone.to_ambiguous_timestamp(local).earlier().ok()?;
    if zone.to_datetime(earlier) == local { Some(earlier) } else { Some(zone.following(earlier).next()?.timestamp()) }
}
