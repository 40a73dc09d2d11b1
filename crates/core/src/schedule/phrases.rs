//! Turns `every weekday at 9` into cron. A phrase with any word that is not understood is not read at all.

use std::collections::BTreeSet;

use jiff::civil::Time;

use super::BadSchedule::{self, Uneven, Unreadable, WhichHalf};
use crate::when::{number, times_of_day, weekday};

const FILLERS: [&str; 6] = ["on", "the", "of", "and", "&", "o'clock"];
const RECURRING: [&str; 6] = ["every", "each", "hourly", "daily", "weekly", "monthly"];

#[derive(Default)]
struct Phrase {
    recurs: bool,
    /// The minute and hour fields, where an interval gives them.
    interval: Option<String>,
    times: Vec<Time>,
    weekly: bool,
    /// Counted from Sunday.
    weekdays: BTreeSet<i8>,
    monthly: bool,
    dates: Vec<String>,
}

pub(super) fn to_cron(text: &str) -> Result<String, BadSchedule> {
    let respellings = [("a.m.", "am"), ("p.m.", "pm"), ("a.m", "am"), ("p.m", "pm"), (" am", "am"), (" pm", "pm")];
    let ranges = [(" to ", "-"), (" through ", "-"), (" - ", "-")];
    let text = text.to_lowercase().replace(',', " ").split_whitespace().collect::<Vec<_>>().join(" ");
    let text = respellings.iter().chain(&ranges).fold(text, |text, (from, to)| text.replace(from, to));
    let mut words = text.split(' ').filter(|word| !FILLERS.contains(word)).peekable();

    let mut phrase = Phrase::default();
    let (mut after_at, mut doubt) = (false, None);
    while let Some(word) = words.next() {
        phrase.recurs |= RECURRING.contains(&word) || word.ends_with("days") || word == "weekends";
        let unit = |word: &&str| minutes_in(word).is_some();
        if let Some(minutes) = minutes_in(word) {
            phrase.repeat(minutes)?;
        } else if let Some((count, unit)) =
            word.parse::<u32>().ok().and_then(|count| Some((count, words.next_if(unit)?)))
        {
            phrase.repeat(count.saturating_mul(minutes_in(unit).unwrap_or(0)))?;
        } else if let Some(readings) = times_of_day(word).filter(|_| after_at || word.parse::<f32>().is_err()) {
            doubt = doubt.or(readings.first().filter(|_| readings.len() > 1).map(|time| WhichHalf(time.hour())));
            phrase.times.extend(readings);
        } else {
            after_at = word == "at";
            phrase.take(word).ok_or(Unreadable)?;
        }
    }
    let cron = phrase.into_cron()?;
    doubt.map_or(Ok(cron), Err)
}

fn minutes_in(unit: &str) -> Option<u32> {
    match unit {
        "minute" | "minutes" | "min" | "mins" => Some(1),
        "hour" | "hours" | "hourly" => Some(60),
        _ => None,
    }
}

impl Phrase {
    fn repeat(&mut self, minutes: u32) -> Result<(), BadSchedule> {
        let fields = match minutes {
            _ if !self.recurs => return Err(Unreadable),
            1 => "* *".into(),
            60 => "0 *".into(),
            2..60 if 60 % minutes == 0 => format!("*/{minutes} *"),
            61..1440 if minutes.is_multiple_of(60) && 1440 % minutes == 0 => format!("0 */{}", minutes / 60),
            _ => return Err(Uneven),
        };
        self.interval.replace(fields).map_or(Ok(()), |_| Err(Unreadable))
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

    fn into_cron(self) -> Result<String, BadSchedule> {
        let days_fit = match (self.weekdays.is_empty(), self.dates.is_empty()) {
            (true, true) => !self.weekly && !self.monthly,
            (false, true) => !self.monthly,
            (true, false) => self.monthly && !self.weekly,
            // To cron, "the first Monday" would be the first and every Monday.
            (false, false) => false,
        };
        let clock = match (self.interval, self.times.first()) {
            _ if !self.recurs || !days_fit => return Err(Unreadable),
            (Some(interval), None) => interval,
            (None, Some(first)) if self.times.iter().all(|time| time.minute() == first.minute()) => {
                format!("{} {}", first.minute(), field(self.times.iter().map(|time| time.hour())))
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
