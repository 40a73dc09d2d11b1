//! Attachments in, and files out.

use std::sync::Arc;

use countersign_testkit::{
    File, Say,
    program::{Line, Team, Via},
    telegram::TelegramEmulator,
};

use crate::plan;

on_every_channel!(an_attachment_can_be_read_by_its_senders_commands, only_shared_files_go_to_a_teammate);
on_every_platform!(an_attachment_past_the_limit_is_explained);

const NOT_TEXT: &[u8] = b"\x00\xFF\xFE report \r\n";

async fn an_attachment_can_be_read_by_its_senders_commands(via: Via) {
    let team = Team::on(plan(), via).await;
    team.priya.attach("", "Q3 report.bin", NOT_TEXT).await;
    let saved = team.priya.hears("can read what you attached").await;
    let path = saved.text.lines().find(|line| line.ends_with("Q3_report.bin")).unwrap();

    let card = team.ask(&format!("cp {path} copy")).await;
    team.sam.tap(&card, "Approve once").await;
    team.priya.hears("printed nothing").await;
    assert_eq!(std::fs::read(team.program.plan.path("work/copy")).unwrap(), NOT_TEXT);

    team.priya.say(&format!("get {path}")).await;
    assert_eq!(team.priya.reads(|seen| !seen.files.is_empty()).await.files[0].bytes, NOT_TEXT);
    team.sam.say(&format!("get {path}")).await;
    team.sam.hears("That cannot be done").await;
}

async fn only_shared_files_go_to_a_teammate(via: Via) {
    let team = Team::on(plan(), via).await;
    team.program.plan.write("work/shared/report.bin", NOT_TEXT);
    team.program.plan.write("work/private.txt", "private");
    team.priya.say("get shared/report.bin").await;
    let files = team.priya.reads(|seen| !seen.files.is_empty()).await.look.files;
    assert_eq!(files, [File { name: "report.bin".into(), bytes: NOT_TEXT.into() }]);

    for path in ["private.txt", "shared/../private.txt"] {
        team.priya.say(&format!("get {path}")).await;
        team.priya.hears("your role does not let you read that file").await;
    }
    assert!(team.sam.catches_up().await.is_empty());
}

async fn an_attachment_past_the_limit_is_explained(via: Via) {
    let team = Team::on(plan().toml("limits.attachment = '1 KiB'"), via).await;
    team.priya.attach("", "big.bin", &[7; 1025]).await;
    let apology = team.priya.hears("I could not take").await;
    assert!(apology.says("big.bin") && apology.says("1.0 KiB"), "{apology}");
    team.priya.attach("", "small.bin", &[7; 1024]).await;
    team.priya.hears("can read what you attached").await;
}

#[tokio::test]
async fn a_telegram_album_is_one_turn() {
    let telegram = Arc::new(TelegramEmulator::polling());
    let line = Line::emulated("telegram", telegram.clone());
    let team = Team::across(plan(), &line, &line).await;
    let names = ["a.bin", "b.bin", "c.bin"];
    telegram.post_album(names.map(|name| Say::new(&team.priya.id, &team.priya.spot, "").with_file(name, name)));
    let saved = team.priya.hears("can read what you attached").await;
    assert!(names.iter().all(|name| saved.says(name)), "{saved}");
    assert_eq!(team.priya.catches_up().await.len(), 1);
}
