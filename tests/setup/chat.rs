//! `doctor --chat`.

use countersign_testkit::{
    Emulator, Say,
    program::{Team, Via},
    telegram::TelegramEmulator,
};

use super::{Diagnosis, on};
use crate::plan;

#[tokio::test]
async fn each_reason_comes_with_its_fix_and_without_the_text() {
    let team = Team::on(plan(), Via::TelegramPolling).await;
    let (line, plan) = (&team.sam.line, &team.program.plan);
    let (eve, room) = (line.person("Eve"), line.room("ops", &[&team.sam, &team.priya]));
    line.emulator().unwrap().post(Say::new(&team.priya.id, &room, "a private matter"));
    eve.say("another private matter").await;
    team.priya.catches_up().await;

    let found = Diagnosis::of(plan, &["--chat"]).await;
    found.has("warning", "mention the bot or reply to it.");
    found.has("warning", &format!("countersign people role {} teammate", eve.identity()));
    assert!(!format!("{found:?}").contains("private matter"));

    let found = Diagnosis::of(plan, &["--chat", &format!("Telegram:{}", room.id())]).await;
    found.has("warning", "was not addressed");
    assert!(!format!("{found:?}").contains("admitted"));
}

#[tokio::test]
async fn when_nothing_has_arrived_it_says_what_keeps_messages_away() {
    let (telegram, plan) = on(TelegramEmulator::polling());
    Diagnosis::of(&plan, &["--chat"]).await.has("fault", "start `countersign serve`");
    telegram.set_privacy_mode(true);
    let program = plan.serve().await;
    let found = Diagnosis::of(&program.plan, &["--chat"]).await;
    found.has("warning", "none was ignored lately");
    found.has("warning", "privacy mode is on");
    assert_eq!(telegram.screen().everything().len(), 0);
}
