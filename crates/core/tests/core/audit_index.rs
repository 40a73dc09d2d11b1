//! Filters over a log that is long enough to have full blocks in its index.

use countersign_core::audit::Record;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};

use crate::harness::*;

/// Over a thousand records of questions, from three people over several hours.
fn busy_team() -> Team {
    let (mut team, mut rng) = (Team::new(), StdRng::seed_from_u64(1));
    for round in 0..400 {
        let card = team.ask([SAM, KIM].choose(&mut rng).unwrap(), &format!("echo {round}"));
        team.pass(HOUR / rng.random_range(10..5000));
        team.say(ADA, &card.answer(["no", "hm"].choose(&mut rng).unwrap()));
        while let Some(turn) = team.next_turn() {
            team.reply(&turn, "Very well.");
        }
        team.all_mail();
    }
    team.say(ADA, "/role gus guest");
    team
}

fn passes(record: &Record, filter: &Value) -> bool {
    filter.as_object().unwrap().iter().all(|(name, wanted)| match name.as_str() {
        "since" => record.at >= wanted.as_str().unwrap().parse().unwrap(),
        "until" => record.at < wanted.as_str().unwrap().parse().unwrap(),
        _ => record.fields.get(name) == Some(wanted),
    })
}

#[test]
fn any_filter_in_either_order_finds_what_reading_everything_would() {
    let (mut team, mut rng) = (busy_team(), StdRng::seed_from_u64(2));
    let all = team.audit(json!({})).0;
    assert!(all.len() > 1100);
    for _ in 0..60 {
        let mut filter = json!({});
        for name in ["event", "outcome", "agent", "person", "request", "question", "since", "until"] {
            let example = all.choose(&mut rng).unwrap();
            let value =
                if ["since", "until"].contains(&name) { json!(example.at) } else { json!(example.fields.get(name)) };
            if !value.is_null() && rng.random_bool(0.3) {
                filter[name] = value;
            }
        }
        let mut expected: Vec<_> =
            all.iter().filter(|record| passes(record, &filter)).map(|record| record.seq).collect();
        if rng.random() {
            filter["order"] = "newest".into();
            expected.reverse();
        }
        filter["limit"] = rng.random_range(20..400).into();
        assert!(team.audit(filter.clone()).0.iter().map(|record| record.seq).eq(expected), "{filter}");
    }
}

#[test]
fn a_rare_record_is_found_without_reading_the_others() {
    let mut team = busy_team();
    let before = team.store.work;
    let page = team.audit_page(&json!({ "person": "GUS", "since": "2030-01-07" }));
    assert_eq!((page.records.len(), page.next), (1, None));
    assert!(team.store.work - before < 50);
}

#[test]
fn the_index_goes_with_the_records() {
    let keys_left_after = |records| {
        let mut team = setup().timeouts(|timeouts| timeouts.audit = HOUR).start();
        (0..records).for_each(|_| team.say(ADA, "/role gus guest"));
        team.pass(10 * DAY);
        team.store.len()
    };
    assert_eq!(keys_left_after(2010), keys_left_after(10));
}

#[test]
fn a_damaged_record_shows_in_its_place() {
    let mut team = Team::new();
    team.ask(SAM, "df -h");
    team.store.tamper(r#""event":"decided""#, |_| Some("{".into()));
    assert_eq!(team.audit(json!({ "person": "sam" })).column("event"), ["unreadable", "asked"]);
}
