//! Turns `every weekday at 9` into cron. A phrase with any word that is not understood is not read at all.

use std::{collections::BTreeSet, ops::Range};

use jiff::civil::Time;

use super::BadSchedule::{self, Uneven, Unreadable, WhichHalf};
use crate::when::{number, spelled_number, times_of_day, weekday};

const FILLERS: [&str; 6] = ["on", "the", "of", "and", "&", "o'clock"];
const RECURRING: [&str; 8] = ["every", "each", "hourly", "daily", "nightly", "weekly", "monthly", "weekends"];
const RESPELLINGS: [(&str, &str); 17] = [
    ("a.m.", "am"),
    ("p.m.", "pm"),
    ("a.m", "am"),
    ("p.m", "pm"),
    (" am", "am"),
    (" pm", "pm"),
    (" to ", "-"),
    (" through ", "-"),
    (" - ", "-"),
    (" @ ", " at "),
    (" in the ", " "),
    ("everyday", "every day"),
    ("every night", "nightly"),
    ("week day", "weekday"),
    ("business day", "weekday"),
    ("working day", "weekday"),
    ("half hour", "30 minutes"),
];

#[derive(Default)]
struct Phrase {
    recurs: bool,
    /// The minute and hour fields, where an interval gives them.
    interval: Option<String>,
    /// The hours of the part of the day that it names. Those past midnight count on from 24.
    part: Option<Range<i8>>,
    weekly: bool,
    /// Counted from Sunday.
    weekdays: BTreeSet<i8>,
    monthly: bool,
    dates: Vec<String>,
}

pub(super) fn to_cron(text: &str) -> Result<String, BadSchedule> {
    let text = text.to_lowercase().replace(',', " ").split_whitespace().collect::<Vec<_>>().join(" ");
    let text = RESPELLINGS.iter().fold(text, |text, (from, to)| text.replace(from, to));
    // Without its fillers, "the 2nd of the month" is "2nd month" too.
    if text.split(' ').zip(text.split(' ').skip(1)).any(|(word, next)| number(word).is_some() && next == "month") {
        return Err(Unreadable);
    }
    let mut words = text.split(' ').filter(|word| !FILLERS.contains(word)).peekable();

    let (mut phrase, mut clocks) = (Phrase::default(), Vec::new());
    let (mut after_at, mut after_every) = (false, false);
    while let Some(word) = words.next() {
        phrase.recurs |= RECURRING.contains(&word) || word.ends_with("days");
        let count = word.parse().ok().or_else(|| spelled_number(word)).filter(|_| after_every);
        let unit = |word: &&str| minutes_in(word).is_some();
        if let Some(minutes) = minutes_in(word).filter(|_| after_every || word == "hourly") {
            phrase.repeat(minutes)?;
        } else if let Some((count, unit)) = count.and_then(|count| Some((count, words.next_if(unit)?))) {
            phrase.repeat(count.saturating_mul(minutes_in(unit).unwrap_or(0)))?;
        } else if times_of_day(word).is_some() && (after_at || word.parse::<f32>().is_err()) {
            clocks.push(word);
        } else {
            after_at = word == "at";
            phrase.take(word).ok_or(Unreadable)?;
        }
        after_every = ["every", "each"].contains(&word);
    }
    let readings: Vec<_> =
        clocks.iter().map(|clock| phrase.readings(clock)).collect::<Option<_>>().ok_or(Unreadable)?;
    let cron = phrase.into_cron(&readings.concat())?;
    let doubtful = readings.iter().find(|readings| readings.len() > 1).and_then(|readings| readings.first());
    doubtful.map_or(Ok(cron), |time| Err(WhichHalf(time.hour())))
}

/// Reads a unit, with or without a count before it, as in `15m`.
fn minutes_in(word: &str) -> Option<u32> {
    let unit = word.trim_start_matches(|c: char| c.is_ascii_digit());
    let count: u32 = if unit == word { 1 } else { word.strip_suffix(unit)?.parse().ok()? };
    match unit {
        "minute" | "minutes" | "min" | "mins" | "m" => Some(count),
        "hour" | "hours" | "hourly" | "hr" | "hrs" | "h" => count.checked_mul(60),
        _ => None,
    }
}

/// A weekday's night is not here, since its small hours are the next day's.
fn part_of_day(word: &str) -> Option<Range<i8>> {
    match word {
        "morning" => Some(1..12),
        "afternoon" => Some(12..18),
        "evening" => Some(17..24),
        "nightly" => Some(19..30),
        _ => None,
    }
}

impl Phrase {
    fn repeat(&mut self, minutes: u32) -> Result<(), BadSchedule> {
        let fields = match minutes {
            1 => "* *".into(),
            60 => "0 *".into(),
            2..60 if 60 % minutes == 0 => format!("*/{minutes} *"),
            61..1440 if minutes.is_multiple_of(60) && 1440 % minutes == 0 => format!("0 */{}", minutes / 60),
            1440.. => return Err(Unreadable),
            _ => return Err(Uneven),
        };
        self.interval.replace(fields).map_or(Ok(()), |_| Err(Unreadable))
    }

    /// Every time of day that `clock` may mean here.
    fn readings(&self, clock: &str) -> Option<Vec<Time>> {
        let Some(hours) = &self.part else { return times_of_day(clock) };
        let mut either_half =
            ["", "am", "pm"].iter().filter_map(|half| times_of_day(&[clock, half].concat())).flatten();
        Some(vec![either_half.find(|time| hours.contains(&time.hour()) || hours.contains(&(time.hour() + 24)))?])
    }

    fn take(&mut self, word: &str) -> Option<()> {
        let day =
            |name: &str| Some(weekday(name).or_else(|| weekday(name.strip_suffix('s')?))?.to_sunday_zero_offset());
        match word {
            "at" | "every" | "each" | "day" | "daily" => {}
            "week" | "weekly" => self.weekly = true,
            "month" | "monthly" => self.monthly = true,
            "weekday" | "weekdays" | "workday" | "workdays" => self.weekdays.extend(1..=5),
            "weekend" | "weekends" => self.weekdays.extend([6, 0]),
            "first" => self.dates.push("1".into()),
            "last" => self.dates.push("L".into()),
            _ if self.part.is_none() && part_of_day(word).is_some() => self.part = part_of_day(word),
            _ if word.ends_with(char::is_alphabetic) && number(word).is_some() => {
                self.dates.push(number(word)?.to_string());
            }
            _ => {
                let (first, last) = word.split_once('-').unwrap_or((word, word));
                let (first, last) = (day(first)?, day(last)?);
                self.weekdays.extend((0..=(last - first).rem_euclid(7)).map(|later| (first + later) % 7));
            }
        }
        Some(())
    }

    fn into_cron(self, times: &[Time]) -> Result<String, BadSchedule> {
        let days_fit = match (self.weekdays.is_empty(), self.dates.is_empty()) {
            (true, true) => !self.weekly && !self.monthly,
            (false, true) => !self.monthly,
            (true, false) => self.monthly && !self.weekly,
            // To cron, "the first Monday" would be the first and every Monday.
            (false, false) => false,
        };
        let clock = match (self.interval, times.first()) {
            _ if !self.recurs || !days_fit => return Err(Unreadable),
            (Some(interval), None) if self.part.is_none() => interval,
            (None, Some(first)) if times.iter().all(|time| time.minute() == first.minute()) => {
                format!("{} {}", first.minute(), field(times.iter().map(|time| time.hour())))
            }
            (None, Some(_)) => return Err(Uneven),
            _ => return Err(Unreadable),
        };
        Ok(format!("{clock} {} * {}", field(self.dates), field(self.weekdays)))
    }
}

fn field(values: impl IntoIterator<Item = impl ToString>) -> String {
    values.into_iter().map(|value| value.to_string()).reduce(|all, value| all + "," + &value).unwrap_or("*".into())
}
