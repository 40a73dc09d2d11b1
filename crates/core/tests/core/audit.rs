//! What is recorded, how it is read, and how tampering shows.

use countersign_types::Digest;
use serde_json::json;

use crate::harness::*;

fn approved_and_run() -> Team {
    let mut team = Team::new();
    let card = team.ask(SAM, "df -h");
    team.pass(HOUR);
    team.say(ADA_ON_SLACK, &card.answer("approve"));
    team.work(&shell("df -h")).runs();
    team
}

fn add_records(team: &mut Team, count: usize) {
    for _ in 0..count {
        team.say(ADA, "/role gus guest");
    }
}

fn head(team: &mut Team) -> Digest {
    team.audit_page(&json!({ "limit": 1 })).ends.head.hash
}

#[test]
fn one_id_links_a_request_to_its_approver_and_its_result() {
    let mut team = approved_and_run();
    team.ask(KIM, "uptime");
    let request = team.recorded("asked").column("request")[0].to_owned();
    let trail = team.audit(json!({ "request": request }));
    assert_eq!(trail.column("event"), ["decided", "asked", "closed", "granted", "decided", "run_started", "run_ended"]);
    assert_eq!(trail.column("step"), ["role", "-", "-", "-", "grant", "-", "-"]);
    assert_eq!(trail.column("by")[2..5], [ADA_ON_SLACK; 3]);
    assert_eq!([trail.column("identity"), trail.column("chat")], [[SAM; 7]; 2]);
    assert_eq!(trail.0[0].fields["action"]["command"], "df -h");
    assert_eq!(trail.column("detail")[6], "exited with status 0");
}

#[test]
fn outcomes_are_told_apart() {
    let mut team = Team::new();
    let cards: Vec<_> = ["a", "b", "c", "d", "e"].map(|command| team.ask(SAM, command)).into();
    team.ask(KIM, "f");
    team.say(KIM, "stop");
    team.reject_sends_to(ADA);
    team.attempt(GUS, &shell("g")).waits();
    for (card, words) in cards.iter().zip(["approve", "always", "no", "hm"]) {
        team.say(ADA, &card.answer(words));
    }
    team.pass(DAY);
    assert_eq!(
        team.recorded("closed").column("outcome"),
        ["cancelled", "dropped", "approved", "always_allowed", "refused", "answered", "expired"]
    );
    assert_eq!(team.recorded("grant_ended").column("detail"), ["expired unused"]);
}

#[test]
fn changes_to_rules_roles_and_the_file_are_recorded_with_who_made_them() {
    let mut team = Team::new();
    for command in ["/allow sam df *", "/revoke r1", "/allow sam uptime for 1h", "/role gus blocked"] {
        team.say(ADA, command);
    }
    team.restart_after(HOUR);
    team.restart_with(setup().denying("rm"));
    let log = team.audit(json!({}));
    assert_eq!(
        log.column("event"),
        ["configured", "rule_added", "rule_ended", "rule_added", "role_changed", "rule_ended", "configured"]
    );
    assert_eq!(log.column("by"), ["-", ADA, ADA, ADA, ADA, "-", "-"]);
}

#[test]
fn a_run_that_is_stopped_still_gets_its_end() {
    let mut team = Team::new();
    let turn = team.turn_for(from(ADA, "run sleep 600"));
    team.call(&turn, &shell("sleep 600")).runs();
    team.say(ADA, "stop");
    team.ran();
    assert_eq!(team.recorded("run_ended").column("detail"), ["stopped"]);
}

#[test]
fn every_filter_must_hold() {
    let mut team = approved_and_run();
    let (approved_at, id) = (team.now, team.ask(KIM, "uptime").word_after("#"));
    for (filter, events) in [
        (json!({ "person": "kim" }), &["decided", "asked"][..]),
        (json!({ "question": id }), &["asked"]),
        (json!({ "question": format!("#{}", id.to_uppercase()) }), &["asked"]),
        (json!({ "outcome": "approved" }), &["closed"]),
        (json!({ "agent": "docs" }), &[]),
        (json!({ "until": approved_at }), &["configured", "decided", "asked"]),
        (json!({ "since": approved_at, "person": "sam", "event": "decided", "agent": "ops" }), &["decided"]),
    ] {
        assert_eq!(team.audit(filter.clone()).column("event"), events, "{filter}");
    }
}

#[test]
fn pages_cover_the_log_once_whatever_their_size() {
    let mut team = Team::new();
    add_records(&mut team, 1100);
    team.say(EVE, "hello");
    for filter in [json!({}), json!({ "limit": 38 }), json!({ "limit": 1102 })] {
        assert!(team.audit(filter).0.iter().map(|record| record.seq).eq(1..=1102));
    }
    assert_eq!(team.audit_page(&json!({ "limit": 38 })).records.len(), 38);
    assert_eq!(team.recorded("turned_away").0.len(), 1);
    assert_eq!(team.verify(None).verified_to.seq, 1102);
}

#[test]
fn large_actions_make_a_page_shorter() {
    let mut team = Team::new();
    for number in 0..30 {
        team.attempt(ADA, &shell(&format!("echo {number} {}", "x".repeat(50_000)))).waits();
    }
    assert!(team.audit_page(&json!({})).next.is_some());
    assert_eq!(team.recorded("asked").0.len(), 30);
}

#[test]
fn an_export_can_be_checked_without_the_gateway() {
    let mut previous = json!(Digest::default());
    for record in approved_and_run().audit(json!({})).0 {
        let mut exported = json!(record);
        let hash = exported.as_object_mut().unwrap().remove("hash").unwrap();
        assert_eq!(exported["previous"], previous);
        assert_eq!(json!(Digest::of_json(exported)), hash);
        previous = hash;
    }
}

#[test]
fn an_altered_or_missing_record_is_found() {
    type Change = fn(&str) -> Option<String>;
    let changes: [(&str, Change, u64); 6] = [
        (r#""event":"closed""#, |record| Some(record.replace("slack:ada", "slack:kim")), 3),
        (r#""event":"closed""#, |record| Some(record.replace("T10:", "T11:")), 3),
        (r#""event":"closed""#, |_| Some("{".into()), 3),
        (r#""event":"closed""#, |_| None, 3),
        (r#""event":"configured""#, |_| None, 0),
        (r#""event":"run_ended""#, |_| None, 7),
    ];
    for (needle, change, sound) in changes {
        let mut team = approved_and_run();
        assert!(team.verify(None).intact);
        team.store.tamper(needle, change);
        let verification = team.verify(None);
        assert_eq!((verification.intact, verification.verified_to.seq), (false, sound), "{needle}");
    }
}

#[test]
fn a_head_hash_kept_elsewhere_shows_a_rewritten_log() {
    let mut team = approved_and_run();
    let kept = head(&mut team);
    add_records(&mut team, 3);
    assert!(team.verify(Some(kept)).intact);

    let mut rewritten = Team::new();
    add_records(&mut rewritten, 20);
    assert!(rewritten.verify(None).intact);
    assert!(!rewritten.verify(Some(kept)).intact);
}

#[test]
fn records_are_kept_four_hundred_days_and_the_chain_outlives_pruning() {
    let mut team = Team::new();
    add_records(&mut team, 600);
    let kept = head(&mut team);
    team.restart_after(399 * DAY);
    team.say(EVE, "hello");
    team.pass(HOUR);
    assert_eq!(team.audit(json!({})).0.len(), 602);

    team.pass(2 * DAY);
    assert_eq!(team.audit(json!({})).column("event"), ["turned_away"]);
    assert!(team.verify(Some(kept)).intact);

    team.store.tamper("turned_away", |_| None);
    assert!(!team.verify(None).intact);
}

#[test]
fn the_chain_goes_on_after_everything_was_pruned() {
    let mut team = setup().timeouts(|timeouts| timeouts.audit = HOUR).start();
    team.pass(DAY);
    assert!(team.audit(json!({})).0.is_empty() && team.verify(None).intact);
    add_records(&mut team, 1);
    let verification = team.verify(None);
    assert_eq!((verification.intact, verification.verified_to.seq), (true, 2));
}
