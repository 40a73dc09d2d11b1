//! `countersign audit`, and the export route.

use std::fs;

use countersign_store::{SledStore, Store};
use countersign_testkit::program::{Plan, Team, Via};
use serde_json::Value;

use super::{as_json, fails, printed};
use crate::plan;

async fn after_one_approval(plan: Plan) -> Team {
    let team = Team::on(plan, Via::ReplyOnly).await;
    let card = team.ask(Team::COUNTED).await;
    team.sam.tap(&card, "Approve once").await;
    team.priya.hears(Team::OUTPUT).await;
    team
}

fn events(records: &Value) -> Vec<&str> {
    records.as_array().unwrap().iter().map(|record| record["event"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn filters_are_read_as_people_type_them() {
    let team = after_one_approval(plan()).await;
    let plan = &team.program.plan;
    for (flags, expected) in [
        ("-n 2", &["run_started", "run_ended"][..]),
        ("--event Run-Ended --person Priya --since 2d", &["run_ended"]),
        ("--outcome approved --since 2020-01-31", &["closed"]),
        ("--until 2020-01-31T09:00:00+01:00", &[]),
    ] {
        assert_eq!(events(&as_json(plan, &format!("audit {flags}")).await), expected, "{flags}");
    }
    fails(plan, "audit --outcome denied", "`refused`").await;
    fails(plan, "audit --since soon", "such as 2030-01-31").await;
    fails(plan, "audit trail k7mq", "no record").await;
}

#[tokio::test]
async fn a_trail_is_found_by_its_request_or_its_question() {
    let team = after_one_approval(plan()).await;
    let asked = &team.program.audit("event=asked").await[0];
    for id in [&asked["request"], &asked["question"]] {
        let trail = as_json(&team.program.plan, &format!("audit trail {}", id.as_str().unwrap())).await;
        assert_eq!(events(&trail), ["decided", "asked", "closed", "granted", "decided", "run_started", "run_ended"]);
    }
}

#[tokio::test]
async fn an_export_holds_the_records_by_any_way_of_asking() {
    let team = after_one_approval(plan()).await;
    let (plan, all) = (&team.program.plan, Value::from(team.program.audit("").await));
    assert_eq!(as_json(plan, "audit export").await, all);
    let download =
        async |query| team.program.get(&format!("/w/acme/v1/audit/export?{query}"), Some(Plan::ADMIN_TOKEN)).await;
    assert_eq!(download("").await.json(), all);
    assert_eq!(events(&download("order=newest&limit=1").await.json()), ["run_ended"]);

    printed(plan, "audit --event closed export -o closed.csv").await;
    let file = fs::read_to_string(plan.path("closed.csv")).unwrap();
    assert!(file.starts_with(r#""seq","at""#) && file.lines().count() == 2 && file.contains("approved"), "{file}");
}

#[tokio::test]
async fn verifying_fails_on_an_unknown_head_and_on_an_altered_record() {
    let mut team = after_one_approval(plan().on_sled()).await;
    team.program.stop().await;
    let plan = &team.program.plan;
    let head = as_json(plan, "audit verify").await["verified_to"]["hash"].as_str().unwrap().to_owned();
    assert!(printed(plan, &format!("audit verify --head {head}")).await.contains("intact"));
    fails(plan, &format!("audit verify --head {}", "ab".repeat(32)), "has the given hash").await;
    fails(plan, "audit verify --person sam", "give no filter").await;

    let mut store = SledStore::open(&plan.path("data/acme/store")).unwrap();
    let forged = store.scan(&[0]..&[255], usize::MAX).unwrap().into_iter().filter_map(|(key, value)| {
        let record = String::from_utf8(value).ok().filter(|record| record.contains(r#""event":"closed""#))?;
        Some((key, Some(record.replace("desk:sam", "desk:eve").into_bytes())))
    });
    store.commit(&forged.collect()).unwrap();
    drop(store);
    fails(plan, "audit verify", "record 4 is missing or has been altered").await;
}
