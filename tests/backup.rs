//! `backup` and `restore`.

use std::{
    fs,
    io::{Read, Write},
    os::unix::fs::{PermissionsExt, symlink},
    sync::atomic::{AtomicBool, Ordering},
};

use countersign_testkit::{
    postgres::Postgres,
    program::{Line, Plan, Team, Via},
};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};

use crate::{
    admin::{as_json, fails, printed},
    plan,
};

const RESTORE: &str = "restore b.tgz --config acme.toml";

/// Sam is on Telegram, and Priya on a webhook.
async fn team(plan: Plan) -> Team {
    Team::across(plan, &Line::open(Via::TelegramPolling), &Line::open(Via::ReplyOnly)).await
}

/// `elsewhere` says where the records are to go.
async fn move_under_traffic(elsewhere: impl FnOnce(Plan) -> Plan) {
    let mut team = team(plan().on_sled()).await;
    team.sam.say("/allow priya mkdir *").await;
    team.sam.hears("r1").await;
    let card = team.ask(Team::COUNTED).await;
    let (plan, is_over) = (team.program.plan.clone(), AtomicBool::new(false));
    let traffic = async |numbers| {
        for number in Iterator::take_while(numbers, |_: &usize| !is_over.load(Ordering::Relaxed)) {
            team.priya.say(&format!("run mkdir made{number} -v")).await;
            team.priya.hears(&format!("made{number}")).await;
        }
    };
    // Enough records for several pages.
    traffic(0..40).await;
    let (manifest, ()) = tokio::join!(
        async {
            let manifest = as_json(&plan, "backup b.tgz").await;
            is_over.store(true, Ordering::Relaxed);
            manifest
        },
        traffic(40..usize::MAX)
    );
    team.program.stop().await;
    fs::remove_dir_all(plan.path("work")).unwrap();

    team.program.plan = elsewhere(plan.clone().env("COUNTERSIGN_DATA_DIR", plan.path("moved")));
    printed(&team.program.plan, RESTORE).await;
    team.program.restart().await;
    team.sam.hears("restored from a backup").await;
    assert_eq!(team.sam.hears("may have been done already").await.question(), card.question());
    team.sam.tap(&card, "Approve once").await;
    team.priya.hears(Team::OUTPUT).await;
    team.priya.say("run mkdir afterwards").await;
    team.wait_for_file("afterwards").await;
    assert!(team.runs() == 1 && plan.path("work/made39").is_dir());
    let verify = format!("/w/acme/v1/audit/verify?head={}", manifest["audit_head"]["hash"].as_str().unwrap());
    assert_eq!(team.program.get(&verify, Some(Plan::ADMIN_TOKEN)).await.json()["intact"], true);
    assert_eq!(
        team.program.audit("event=restored").await[0]["seq"],
        manifest["audit_head"]["seq"].as_u64().unwrap() + 1
    );

    // A machine that knows nothing of that gateway is kept out by the store itself.
    fs::remove_dir_all(plan.path("moved/.gateways")).unwrap();
    fails(&team.program.plan, &format!("{RESTORE} --replace"), "in use by another gateway").await;
}

#[tokio::test]
async fn a_backup_under_traffic_restores_with_its_cards_rules_files_and_chain() {
    move_under_traffic(|plan| plan).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_backup_under_traffic_from_sled_restores_into_postgres() {
    let database = Postgres::start();
    move_under_traffic(|plan| plan.on_postgres(&database.url())).await;
}

#[tokio::test]
async fn nothing_is_overwritten_unasked_and_what_is_replaced_can_be_brought_back() {
    let mut team = team(plan().toml("agents.ops.notes = 'notes.md'")).await;
    let plan = team.program.plan.clone();
    let (deep, read) =
        (format!("work/{}/file", "long".repeat(40)), |path: &str| fs::read_to_string(plan.path(path)).ok());
    plan.write(&deep, "first");
    plan.write("notes.md", "private");
    symlink(deep.trim_start_matches("work/"), plan.path("work/inside")).unwrap();
    symlink(plan.path("notes.md"), plan.path("work/outside")).unwrap();
    assert!(printed(&plan, "backup b.tgz").await.contains("connected accounts' tokens"));
    assert_eq!(fs::metadata(plan.path("b.tgz")).unwrap().permissions().mode() & 0o777, 0o600);
    fails(&plan, "backup b.tgz", "exists already").await;
    fails(&plan, "backup work/b.tgz", "cannot be kept in").await;
    fails(&plan, &format!("{RESTORE} --replace"), "is being served").await;

    team.ask("df").await;
    team.program.stop().await;
    plan.write("work/later", "second");
    plan.write("notes.md", "changed");
    fails(&plan, RESTORE, "give --replace").await;
    fails(&plan, "restore b.tgz --replace", "give --config").await;
    let report = as_json(&plan, &format!("{RESTORE} --replace")).await;
    assert_eq!([read("work/inside"), read("notes.md")], [Some("first".into()), Some("private".into())]);
    assert_eq!([read("work/later"), read("work/outside")], [None, None]);
    assert_eq!(report["links_left_out"][0], "agent-ops/outside");
    assert!(!printed(&plan, "pending").await.contains("df"));

    printed(&plan, &format!("restore {} --config acme.toml --replace", report["kept"][0].as_str().unwrap())).await;
    assert_eq!(read("work/later").unwrap(), "second");
    assert!(printed(&plan, "pending").await.contains("df"));
    printed(&plan, "restore b.tgz --replace --records-only").await;
    assert!(read("work/later").is_some() && !printed(&plan, "pending").await.contains("df"));
}

#[tokio::test]
async fn a_damaged_or_newer_backup_is_refused_before_anything_is_touched() {
    let mut team = team(plan().toml("channels.web.kind = 'web'")).await;
    team.program.stop().await;
    let plan = team.program.plan.clone();
    printed(&plan, "backup good.tgz").await;
    let (good, mut tar) = (fs::read(plan.path("good.tgz")).unwrap(), Vec::new());
    GzDecoder::new(good.as_slice()).read_to_end(&mut tar).unwrap();
    let text = String::from_utf8_lossy(&tar);
    assert!(!text.contains("\nPasses ") && !text.contains(Plan::ADMIN_TOKEN));
    let altered = |old: &str, new: &str| {
        let at = tar.windows(old.len()).position(|bytes| bytes == old.as_bytes()).unwrap();
        let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
        packed.write_all(&[&tar[..at], new.as_bytes(), &tar[at + old.len()..]].concat()).unwrap();
        packed.finish().unwrap()
    };
    let elsewhere = plan.clone().env("COUNTERSIGN_DATA_DIR", plan.path("untouched"));
    for (archive, words) in [
        (Vec::new(), "not a backup"),
        (good[..good.len() / 2].to_vec(), "cut short"),
        (good[..good.len() - 1].to_vec(), "cut short"),
        (altered("Priya", "Chris"), "damaged"),
        (altered("\x001\n", "\x002\n"), "upgrade Countersign"),
        (altered("Format 01 1", "Format 01 9"), "upgrade Countersign"),
    ] {
        plan.write("b.tgz", archive);
        fails(&elsewhere, &format!("{RESTORE} --replace"), words).await;
        assert!(!plan.path("untouched").exists());
    }
}

#[tokio::test]
async fn a_damaged_store_is_set_aside() {
    let mut team = team(plan().on_sled()).await;
    team.ask("df").await;
    team.program.stop().await;
    let plan = team.program.plan.clone();
    printed(&plan, "backup b.tgz").await;
    plan.write("data/acme/store/snap.7FFFFFFFFFFFFFFF", "rubbish".repeat(20));
    fails(&plan, RESTORE, "the store is damaged").await;
    assert!(printed(&plan, &format!("{RESTORE} --replace")).await.contains("damaged-store-"));
    assert!(printed(&plan, "pending").await.contains("df"));
}
