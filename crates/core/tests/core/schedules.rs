//! Schedules as people write them, judged by the runs that come of them. Now is Monday 7 January 2030, at 09:00.

use countersign_core::{BadSchedule, Schedule, Timezone};
use proptest::{prelude::*, test_runner::RngSeed};

use crate::harness::*;

#[test]
fn a_schedule_means_what_a_crontab_or_a_person_means_by_it() {
    let mut team = Team::new();
    for (schedules, runs) in [
        (
            &["0 9 * * 1-5", "every weekday at 9", "Weekdays at 9 AM", "at 9:00 every mon-fri"][..],
            "Tue 8, 09:00; Wed 9, 09:00; Thu 10, 09:00",
        ),
        (
            &["0 9 * * 0", "0 9 * * 7", "`0  9 * * SUN`", "on Sundays at 9"],
            "Sun 13, 09:00; Sun 20, 09:00; Sun 27, 09:00",
        ),
        (&["0 9 * * 5-7", "every friday to sunday at 9am"], "Fri 11, 09:00; Sat 12, 09:00; Sun 13, 09:00"),
        (&["30 17 * * 1,4", "every Monday, and Thurs at 5:30 p.m."], "Mon 7, 17:30; Thu 10, 17:30; Mon 14, 17:30"),
        (&["0 12 10 * 2"], "Tue 8, 12:00; Thu 10, 12:00; Tue 15, 12:00"),
        (&["0 12 */2 * 1"], "Mon 7, 12:00; Mon 21, 12:00; Mon 11 Feb 2030, 12:00"),
        (&["*/20 * * * *", "every 20 minutes"], "Mon 7, 09:20; Mon 7, 09:40; Mon 7, 10:00"),
        (&["@hourly", "hourly", "each hour", "every 60 mins"], "Mon 7, 10:00; Mon 7, 11:00; Mon 7, 12:00"),
        (&["every 6 hours on weekends"], "Sat 12; Sat 12, 06:00; Sat 12, 12:00"),
        (&["daily at 8 and noon", "every day at 8am, 12pm"], "Mon 7, 12:00; Tue 8, 08:00; Tue 8, 12:00"),
        (&["monthly on the 15th at 10"], "Tue 15, 10:00; Fri 15 Feb 2030, 10:00; Fri 15 Mar 2030, 10:00"),
        (&["on the last day of every month at 23:00"], "Thu 31, 23:00; Thu 28 Feb 2030, 23:00; Sun 31 Mar 2030, 23:00"),
        (&["daily at 9 in America/Chicago", "0 9 * * * america/chicago"], "Mon 7, 09:00; Tue 8, 09:00; Wed 9, 09:00"),
        (&["2030-01-11 15:00", "2030-01-11T16:00+01:00", "friday at 3pm", "Friday, 3 pm UTC"], "Fri 11, 15:00"),
        (&["everyday at 8", "Every morning at 8", "daily @ 8am"], "Tue 8, 08:00; Wed 9, 08:00; Thu 10, 08:00"),
        (&["every business day at 5 in the afternoon", "weekdays at 17"], "Mon 7, 17:00; Tue 8, 17:00; Wed 9, 17:00"),
        (&["every evening at 9", "every night at 9", "nightly at 9pm"], "Mon 7, 21:00; Tue 8, 21:00; Wed 9, 21:00"),
        (&["every night at 2"], "Tue 8, 02:00; Wed 9, 02:00; Thu 10, 02:00"),
        (&["every 30m", "every 30min", "every half hour"], "Mon 7, 09:30; Mon 7, 10:00; Mon 7, 10:30"),
        (&["every 2h", "every 2 hrs", "every two hours"], "Mon 7, 10:00; Mon 7, 12:00; Mon 7, 14:00"),
        (&["in 90 minutes"], "Mon 7, 10:30"),
    ] {
        for schedule in schedules {
            let saved = team.chat(ADA, &format!("/routines add {schedule}, run df")).only("\nrun df\n").text;
            assert!(saved.replace(" Jan 2030", "").contains(&format!("Next runs: {runs}\n")), "{schedule}: {saved}");
        }
    }
}

#[test]
fn what_is_not_wholly_understood_is_no_schedule() {
    use BadSchedule::{Never, Uneven, UnknownZone, Unreadable, WhichHalf};
    for (schedule, why) in [
        ("every other monday at 9", Unreadable),
        ("every 2 weeks on monday at 9", Unreadable),
        ("every 2 days at 9", Unreadable),
        ("the first monday of every month at 9", Unreadable),
        ("every weekday at 9 except friday", Unreadable),
        ("every hour from 9 to 5", Unreadable),
        ("every 2nd month on the 1st at 9", Unreadable),
        ("every morning and evening at 8", Unreadable),
        ("every hour in the morning", Unreadable),
        ("every evening at 9am", Unreadable),
        ("every friday night at 2", Unreadable),
        ("daily at 8h", Unreadable),
        ("every 24 hours", Unreadable),
        ("daily at 9am EST", UnknownZone),
        ("every monday", Unreadable),
        ("weekly at 9", Unreadable),
        ("monday at 9", Unreadable),
        ("0 0 9 * * *", Unreadable),
        ("60 9 * * *", Unreadable),
        ("0 9 * * 8", Unreadable),
        ("@reboot", Unreadable),
        ("2030-01-11", Unreadable),
        ("every 45 minutes", Uneven),
        ("every 0 minutes", Uneven),
        ("daily at 9 and 17:30", Uneven),
        ("daily at 3", WhichHalf(3)),
        ("0 9 31 4 *", Never),
        ("daily at 9 Europe/Atlantis", UnknownZone),
    ] {
        assert_eq!(Schedule::fixed(schedule, &Timezone::default()), Err(why), "{schedule}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_words_get_one_reply(words in "((every|at|day|mon|hours?|month|last|to|[0-9]{1,11}(st|am|:30)?|[*L#/,:é-]{1,3}) ?){0,8}") {
        prop_assert_eq!(Team::new().chat(ADA, &format!("/routines add {words}, run df")).len(), 1);
    }
}
