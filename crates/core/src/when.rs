//! Reads a moment the way that people type one: `friday`, `tomorrow 9am`, `12 Jan`, `in 3 days`.

use jiff::{
    Span, Timestamp, ToSpan, ZonedDateTime,
    civil::{Date, DateTime, Time, Weekday},
};

const MOST_BYTES: usize = 100;
const FILLERS: [&str; 7] = ["until", "till", "til", "on", "the", "of", "this"];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const NUMBERS: [&str; 12] =
    ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"];
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// Why some words name no moment. Its `Display` says so, with an example.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum BadMoment {
    Unreadable,
    Ambiguous(DateTime, DateTime),
    Past(DateTime),
}

/// The moment after `now` that `text` names, in `now`'s zone. A day with no time is taken at `usual_time`.
pub fn moment(text: &str, now: &ZonedDateTime, usual_time: Time) -> Result<ZonedDateTime, BadMoment> {
    if text.len() > MOST_BYTES {
        return Err(BadMoment::Unreadable);
    }
    let text = text.to_lowercase().replace("a.m", "am").replace("p.m", "pm");
    let words = text.split(|c: char| c.is_whitespace() || ",`\"".contains(c));
    let words: Vec<&str> = words
        .map(|word| word.trim_end_matches(['.', '!']))
        .filter(|word| !word.is_empty() && !FILLERS.contains(word))
        .collect();
    let mut readings = match exact(&words, now) {
        Some(exact) => vec![exact],
        None => on_the_calendar(&words, now, usual_time).unwrap_or_default(),
    };
    readings.sort();
    readings.dedup();
    let (past, ahead): (Vec<_>, Vec<_>) = readings.into_iter().partition(|reading| reading <= now);
    match (ahead.as_slice(), past.last()) {
        ([only], _) => Ok(only.clone()),
        ([one, other, ..], _) => Err(BadMoment::Ambiguous(one.datetime(), other.datetime())),
        ([], Some(past)) => Err(BadMoment::Past(past.datetime())),
        ([], None) => Err(BadMoment::Unreadable),
    }
}

/// A length of time from now, or a timestamp with its offset.
fn exact(words: &[&str], now: &ZonedDateTime) -> Option<ZonedDateTime> {
    let counted = words.iter().filter(|word| !["in", "for", "and", "from", "now"].contains(word)).map(|&word| {
        let number = spelled_number(word).or(["a", "an"].contains(&word).then_some(1));
        number.map_or(word.into(), |number| number.to_string())
    });
    let text = counted.collect::<Vec<String>>().join(" ");
    if let Ok(timestamp) = text.parse::<Timestamp>() {
        return Some(timestamp.to_zoned_datetime(now.time_zone().clone()));
    }
    // To jiff, `09:30:00` is a length too.
    now.checked_add(text.parse::<Span>().ok().filter(|_| !text.contains(':'))?).ok()
}

/// Every way to read a day, a time of day, or both.
fn on_the_calendar(words: &[&str], now: &ZonedDateTime, usual_time: Time) -> Option<Vec<ZonedDateTime>> {
    let zoned = |local: DateTime| local.to_zoned_datetime(now.time_zone().clone()).ok();
    if let [word] = words
        && word.contains(':')
        && let Ok(local) = word.parse()
    {
        return Some(vec![zoned(local)?]);
    }
    let (day_words, times) = split_off_time(words)?;
    let times = times.or_else(|| (!day_words.is_empty()).then(|| vec![usual_time]))?;
    let mut readings = Vec::new();
    for time in times {
        let earliest = if time > now.time() { now.date() } else { now.date().tomorrow().ok()? };
        readings
            .extend(days(&day_words, now.date(), earliest)?.into_iter().filter_map(|day| zoned(day.to_datetime(time))));
    }
    Some(readings)
}

/// The words that are no time of day, and every reading of those that are.
fn split_off_time<'a>(words: &[&'a str]) -> Option<(Vec<&'a str>, Option<Vec<Time>>)> {
    let (mut others, mut times) = (Vec::new(), None);
    let mut words = words.iter().copied().peekable();
    while let Some(word) = words.next() {
        let clock = if word == "at" { words.next()? } else { word };
        let clock = [clock, words.next_if(|next| ["am", "pm"].contains(next)).unwrap_or("")].concat();
        let is_time = word == "at"
            || clock.contains(':')
            || ["am", "pm", "noon", "midnight"].iter().any(|end| clock.ends_with(end));
        if !is_time {
            others.push(word);
        } else if times.replace(times_of_day(&clock)?).is_some() {
            return None;
        }
    }
    Some((others, times))
}

pub(crate) fn times_of_day(clock: &str) -> Option<Vec<Time>> {
    let (digits, half) = match clock {
        "noon" => ("12", Some(12)),
        "midnight" => ("12", Some(0)),
        _ => {
            let half = |suffix, hours| Some((clock.strip_suffix(suffix)?, Some(hours)));
            half("am", 0).or_else(|| half("pm", 12)).unwrap_or((clock, None))
        }
    };
    let parts: Vec<i8> = digits.split([':', '.']).map(|part| part.parse().ok()).collect::<Option<_>>()?;
    let (hour, minute) = match parts[..] {
        [hour] => (hour, 0),
        [hour, minute] | [hour, minute, 0] => (hour, minute),
        _ => return None,
    };
    let hours = match half {
        Some(half) => vec![(1..=12).contains(&hour).then_some(hour % 12 + half)?],
        // Hardly anyone means the night by "at 5", unless they write "05:00".
        None if (1..=6).contains(&hour) && !digits.starts_with('0') => vec![hour, hour + 12],
        None => vec![hour],
    };
    hours.into_iter().map(|hour| Time::new(hour, minute, 0, 0).ok()).collect()
}

/// Every day that `words` may name. What they leave open is filled in to give the first day from `earliest` on.
fn days(words: &[&str], today: Date, earliest: Date) -> Option<Vec<Date>> {
    let coming = |word| today.nth_weekday(1, weekday(word)?).ok();
    let next_monday = coming("monday")?;
    Some(match *words {
        [] => vec![earliest],
        ["today"] => vec![today],
        ["tomorrow"] => vec![today.tomorrow().ok()?],
        ["next", "week"] => vec![next_monday],
        ["next", "month"] => vec![today.last_of_month().tomorrow().ok()?],
        // To some this is the coming one, and to others the one in next week.
        ["next", word] => vec![coming(word)?, next_monday.yesterday().ok()?.nth_weekday(1, weekday(word)?).ok()?],
        [word] if weekday(word) == Some(today.weekday()) => vec![today, coming(word)?],
        [word] if weekday(word).is_some() => vec![coming(word)?],
        [word, ref rest @ ..] if weekday(word).is_some() => {
            dates(rest, today, earliest)?.into_iter().filter(|date| Some(date.weekday()) == weekday(word)).collect()
        }
        _ => dates(words, today, earliest)?,
    })
}

fn dates(words: &[&str], today: Date, earliest: Date) -> Option<Vec<Date>> {
    let parts: Vec<&str> = words.iter().flat_map(|word| word.split(['-', '/', '.'])).collect();
    let (year, one, other) = match parts[..] {
        [day] if day.ends_with(char::is_alphabetic) => {
            let day = number(day)?;
            let mut months = earliest.first_of_month().series(1.month()).take(3);
            return Some(vec![
                months.find_map(|month| month.with().day(day).build().ok().filter(|date| *date >= earliest))?,
            ]);
        }
        [year, month, day] if year.len() == 4 && year.parse::<i16>().is_ok() => {
            return Some(vec![Date::new(year.parse().ok()?, self::month(month)?, number(day)?).ok()?]);
        }
        [one, other] => (None, one, other),
        [one, other, year] if year.len() == 4 => (Some(year.parse().ok()?), one, other),
        [one, other, year] if year.len() == 2 && words.len() == 1 => {
            (Some(2000 + year.parse::<i16>().ok()?), one, other)
        }
        _ => return None,
    };
    let date = |(day, month)| {
        let in_year = |year| Date::new(year, self::month(month)?, number(day)?).ok();
        // Nobody means next year's by today's date. The next 29 February may be eight years off.
        let soonest = || (today.year()..=today.year() + 8).filter_map(in_year).find(|date| *date >= today);
        year.map_or_else(soonest, in_year)
    };
    Some([(one, other), (other, one)].into_iter().filter_map(date).collect())
}

pub(crate) fn number(word: &str) -> Option<i8> {
    ["st", "nd", "rd", "th"].iter().find_map(|end| word.strip_suffix(end)).unwrap_or(word).parse().ok()
}

pub(crate) fn spelled_number(word: &str) -> Option<u32> {
    (1..).zip(NUMBERS).find_map(|(number, name)| (name == word).then_some(number))
}

fn month(word: &str) -> Option<i8> {
    place_among(&MONTHS, word).or_else(|| word.parse().ok())
}

pub(crate) fn weekday(word: &str) -> Option<Weekday> {
    Weekday::from_monday_one_offset(place_among(&WEEKDAYS, word)?).ok()
}

/// Counts from one. Three letters of a name are enough.
fn place_among(names: &[&str], word: &str) -> Option<i8> {
    (1..).zip(names).find_map(|(place, name)| (word.len() >= 3 && name.starts_with(word)).then_some(place))
}
