//! A year of routines in three zones, against a reckoning that uses neither a cron library nor a zone database.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp, civil::DateTime, tz::Offset};
use rand::{RngExt, SeedableRng, rngs::StdRng};

use crate::harness::*;

const QUARTER: Duration = Duration::from_mins(15);
const QUARTERS: usize = 365 * 24 * 4;

/// A zone's minutes ahead of UTC: as 2030 begins, and between its two changes of the clock.
struct Zone {
    name: &'static str,
    usual: i64,
    between: (i64, &'static str, &'static str),
}

const ZONES: [Zone; 3] = [
    Zone { name: "America/New_York", usual: -300, between: (-240, "2030-03-10T07:00Z", "2030-11-03T06:00Z") },
    Zone { name: "Europe/Berlin", usual: 60, between: (120, "2030-03-31T01:00Z", "2030-10-27T01:00Z") },
    // It is in the south, and its clocks move by half an hour.
    Zone { name: "Australia/Lord_Howe", usual: 660, between: (630, "2030-04-06T15:00Z", "2030-10-05T15:30Z") },
];

type IsDue = fn(DateTime) -> bool;

/// Each zone skips a quarter past two, and doubles either that or a quarter to two.
const SCHEDULES: [(&str, IsDue); 5] = [
    ("15 2 * * *", |wall| (wall.hour(), wall.minute()) == (2, 15)),
    ("45 1 * * *", |wall| (wall.hour(), wall.minute()) == (1, 45)),
    ("every weekday at 9", |wall| (wall.hour(), wall.minute()) == (9, 0) && wall.weekday().to_monday_one_offset() <= 5),
    ("*/30 1-3 * 3,4,10,11 7", |wall| {
        let is_time = (1..=3).contains(&wall.hour()) && wall.minute() % 30 == 0;
        is_time && [3, 4, 10, 11].contains(&wall.month()) && wall.weekday().to_monday_one_offset() == 7
    }),
    ("0 0 1 * *", |wall| (wall.day(), wall.hour(), wall.minute()) == (1, 0, 0)),
];

impl Zone {
    fn changes(&self) -> [Timestamp; 2] {
        [self.between.1, self.between.2].map(|change| change.parse().unwrap())
    }

    fn wall_clock(&self, now: Timestamp) -> DateTime {
        let [from, until] = self.changes();
        let ahead = if (from..until).contains(&now) { self.between.0 } else { self.usual };
        Offset::UTC.to_datetime(now + SignedDuration::from_mins(ahead))
    }

    /// The routines for the times that its clocks have reached by `now`, and had never `reached` before.
    fn due(&self, reached: &mut DateTime, now: Timestamp) -> Vec<String> {
        let times: Vec<_> = std::iter::from_fn(|| {
            (*reached < self.wall_clock(now)).then(|| {
                *reached += QUARTER;
                *reached
            })
        })
        .collect();
        let due = SCHEDULES.iter().filter(|(_, is_due)| times.iter().copied().any(is_due));
        due.map(|(schedule, _)| format!("{schedule} {}", self.name)).collect()
    }
}

#[test]
fn each_slot_of_a_year_runs_once_through_both_changes_of_the_clock_and_downtime() {
    let all = ZONES.iter().flat_map(|zone| SCHEDULES.map(|(schedule, _)| format!("{schedule} {}", zone.name)));
    let file =
        all.enumerate().fold(setup().conversing(), |file, (number, it)| file.routine(&format!("r{number}"), &it, &it));
    let mut team = file.start();
    let mut reached = ZONES.map(|zone| zone.wall_clock(team.now));
    let changes: Vec<_> = ZONES.iter().flat_map(Zone::changes).collect();
    let (mut rng, mut down_for, mut ran, mut missed) = (StdRng::seed_from_u64(4), 0, 0, 0);

    for _ in 0..QUARTERS {
        let now = team.now + QUARTER;
        let mut expected: Vec<_> =
            ZONES.iter().zip(&mut reached).flat_map(|(zone, reached)| zone.due(reached, now)).collect();
        let from_change = changes.iter().map(|&change| now.duration_since(change).unsigned_abs()).min().unwrap();
        if down_for > 1 {
            (team.now, down_for, missed) = (now, down_for - 1, missed + expected.len());
            continue;
        }
        if down_for == 1 || from_change < 2 * HOUR && rng.random() {
            team.restart_after(QUARTER);
        } else {
            team.pass(nearly(QUARTER));
            team.no_turn();
            team.pass(SECOND);
        }
        let mut runs = Vec::new();
        while let Some(run) = team.next_turn() {
            runs.push(run.instruction().1.to_owned());
            team.reply(&run, "done");
        }
        runs.sort();
        expected.sort();
        assert_eq!(runs, expected, "at {now}");
        ran += runs.len();
        team.all_mail();
        down_for = if from_change > 4 * DAY && rng.random_ratio(1, 2000) { rng.random_range(1..3 * 96) } else { 0 };
    }
    assert!(ran > 2500 && missed > 50, "{ran} ran, and {missed} fell in downtime");
}
