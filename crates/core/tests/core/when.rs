//! Dates, times and durations as people type them.

use countersign_core::{BadMoment, moment};
use jiff::{
    ToSpan, ZonedDateTime,
    civil::{Time, date},
};
use proptest::{prelude::*, test_runner::RngSeed};

/// A Wednesday.
fn now() -> ZonedDateTime {
    "2027-01-06T10:30[Europe/Berlin]".parse().unwrap()
}

fn read(text: &str) -> Result<String, String> {
    let read = moment(text, &now(), Time::midnight());
    read.map(|moment| moment.strftime("%F %R").to_string()).map_err(|bad| bad.to_string())
}

#[test]
fn a_moment_is_read_however_it_is_typed() {
    let spellings: [(&str, &[&str]); 14] = [
        ("2027-01-08 00:00", &["friday", "Fri", " until  FRIDAY. ", "this friday", "on the 8th", "Fri, 8 Jan"]),
        ("2027-01-13 00:00", &["wednesday", "13/1", "1/13", "13.01.2027", "1/13/27", "13-Jan-2027"]),
        ("2027-01-12 00:00", &["12 Jan", "Jan 12th 2027", "2027-01-12", "the 12th of January", "January 12, 2027"]),
        ("2027-01-11 00:00", &["next week", "next monday"]),
        ("2027-01-07 09:00", &["tomorrow 9am", "9 AM tomorrow", "tomorrow at 9", "thurs 09:00", "9 a.m.", "9:00"]),
        ("2027-01-06 17:30", &["5:30pm", "today at 5.30 pm", "17:30", "at 5:30 today", "in 7 hours", "7h"]),
        ("2027-01-12 09:00", &["2027-01-12T09:00", "2027-01-12 09:00:00", "2027-01-12T08:00:00Z"]),
        ("2027-01-06 12:00", &["noon", "12pm", "in an hour and 30 minutes"]),
        ("2027-01-09 10:30", &["in 3 days", "3d", "three days from now"]),
        ("2027-01-20 10:30", &["for 2 weeks", "two weeks", "one week and seven days"]),
        ("2027-04-06 10:30", &["in 3 months"]),
        ("2028-01-05 00:00", &["5 jan"]),
        ("2028-02-29 00:00", &["feb 29"]),
        ("2027-03-28 03:30", &["28 March 02:30"]),
    ];
    for (meant, texts) in spellings {
        for text in texts {
            assert_eq!(read(text).as_deref(), Ok(meant), "{text}");
        }
    }
}

#[test]
fn what_could_mean_two_moments_is_asked_about() {
    for (text, choices) in [
        ("12/1", r#""Tue 12 Jan 2027" or "Wed 1 Dec 2027"?"#),
        ("next friday", r#""Fri 8 Jan 2027" or "Fri 15 Jan 2027"?"#),
        ("wednesday at 3pm", r#""Wed 6 Jan 2027, 15:00" or "Wed 13 Jan 2027, 15:00"?"#),
        ("tomorrow at 5", r#""Thu 7 Jan 2027, 05:00" or "Thu 7 Jan 2027, 17:00"?"#),
    ] {
        assert!(read(text).unwrap_err().contains(choices), "{text}: {:?}", read(text));
    }
    assert_eq!(read("2/2").as_deref(), Ok("2027-02-02 00:00"));
}

#[test]
fn what_is_no_moment_or_has_passed_gets_an_example() {
    for text in ["", "soon", "30 feb", "25:00", "13pm", "mon 12 jan", "9am 10am", "12", "at", "in 99999 years"] {
        assert!(read(text).unwrap_err().contains("Write it like \"friday\""), "{text}: {:?}", read(text));
    }
    for text in ["2026-12-24", "today 9am", "6 jan", "3 days ago", "0 days"] {
        assert!(read(text).unwrap_err().contains("has passed"), "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_choice_that_is_offered_can_be_typed_back(days in 0..2000_i32, minutes in 0..1440) {
        let local = date(2027, 2, 1).at(0, 0, 0, 0) + days.days().minutes(minutes);
        let question = BadMoment::Ambiguous(local, local).to_string();
        let typed = question.split('"').nth(1).unwrap();
        prop_assert_eq!(moment(typed, &now(), Time::midnight()), Ok(local.to_zoned_datetime(now().time_zone().clone()).unwrap()));
    }

    #[test]
    fn whatever_is_read_lies_ahead(text in "((at|in|next|jan|fri|pm|days|é|[0-9]{1,4}|[-/:.]) ?){0,6}") {
        prop_assert!(moment(&text, &now(), Time::midnight()).ok().is_none_or(|moment| moment > now()));
    }
}
