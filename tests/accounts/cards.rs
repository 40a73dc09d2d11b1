//! The authorization card, wherever the sponsor asked.

use countersign_testkit::{
    Seen,
    oauth::GuardedApp,
    program::{Person, Via},
};

use super::{FOUND, Scene};
use crate::outcomes;

on_every_channel!(the_link_comes_privately_and_the_room_gets_the_result);

async fn the_link_comes_privately_and_the_room_gets_the_result(via: Via) {
    let app = GuardedApp::start();
    let mut scene = Scene::start(via, &app.url(), "").await;
    let asker = in_room(&scene);
    asker.say("look it up").await;
    // In a room that cannot be written to first, the sponsor does not count as present.
    let reader = if via == Via::ReplyOnly { &scene.team.sam } else { &asker };
    let card = reader.card().await;
    assert!(card.says("needs your authorization") && card.says("wiki") && card.button("Always allow").is_none());
    reader.tap(&card, "Connect").await;
    let link = scene.link().await;
    scene.follow(&link).await;
    asker.hears(FOUND).await;
    assert!(asker.catches_up().await.iter().all(|seen| !seen.says("/connect/")));
}

#[derive(Clone, Copy)]
enum Venue {
    Room,
    /// The sponsor is in no room, so the card is in the reports chat.
    Direct,
}

macro_rules! in_a_room_and_out_of_it {
    ($($case:ident),* $(,)?) => {$(
        mod $case {
            #[tokio::test]
            async fn in_a_room() {
                super::$case(super::Venue::Room).await;
            }

            #[tokio::test]
            async fn in_the_reports_chat() {
                super::$case(super::Venue::Direct).await;
            }
        }
    )*};
}

in_a_room_and_out_of_it!(connect_works_after_a_restart, a_denial_passes_on_its_reason, a_card_expires);

fn in_room(Scene { team, .. }: &Scene) -> Person {
    team.sam.at(&team.sam.line.room("docs", &[&team.sam, &team.priya]))
}

/// Returns Sam where he asked, and the card that came there.
async fn ask(scene: &Scene, venue: Venue) -> (Person, Seen) {
    let asker = match venue {
        Venue::Room => in_room(scene),
        Venue::Direct => scene.team.sam.clone(),
    };
    asker.say("look it up").await;
    let card = asker.reads(|seen| seen.says("needs your authorization")).await;
    (asker, card)
}

async fn connect_works_after_a_restart(venue: Venue) {
    let (mut scene, app) = Scene::with_app("").await;
    let (asker, card) = ask(&scene, venue).await;
    scene.team.program.stop().await;
    scene.team.program.restart().await;
    asker.tap(&card, "Connect").await;
    let link = scene.link().await;
    assert!(app.authority().calls.is_empty());
    scene.follow(&link).await;
    asker.hears(FOUND).await;
    assert_eq!(outcomes(&scene.team).await, ["approved"]);
    assert_eq!(app.authority().calls, ["search"]);
}

async fn a_denial_passes_on_its_reason(venue: Venue) {
    let (scene, app) = Scene::with_app("").await;
    let (asker, card) = ask(&scene, venue).await;
    asker.answer(&card, "no, not my own account").await;
    assert!(asker.hears("The sponsor refused").await.says("not my own account"));
    assert!(asker.sees_closed(&card).await.says("Refused") && app.authority().issued.is_empty());
}

async fn a_card_expires(venue: Venue) {
    let (scene, app) = Scene::with_app("timeouts.question = '1s'").await;
    let (asker, card) = ask(&scene, venue).await;
    asker.hears("still not connected").await;
    asker.answer(&card, "approve").await;
    asker.hears("already closed").await;
    assert_eq!(outcomes(&scene.team).await, ["expired"]);
    assert!(app.authority().issued.is_empty());
}

#[tokio::test]
async fn a_teammate_is_refused_until_it_is_connected_and_then_needs_leave_as_ever() {
    let (mut scene, _app) = Scene::with_app("").await;
    scene.team.priya.say("look it up").await;
    scene.team.priya.hears("only the sponsor can connect it").await;
    assert!(scene.team.program.audit("event=asked").await.is_empty());
    scene.connect().await;
    scene.team.priya.say("look it up").await;
    assert!(scene.team.sam.card().await.says("needs your permission"));
}

#[tokio::test]
async fn a_program_with_the_agents_token_is_offered_a_way_to_connect_and_then_the_tools() {
    let (mut scene, app) = Scene::with_app("agents.ops.tools = ['wiki__post']").await;
    assert!(scene.call("wiki__search").await.contains("not been given"));
    assert!(scene.call(super::CONNECT).await.contains("asked to connect"));
    scene.team.sam.tap(&scene.team.sam.card().await, "Connect").await;
    let link = scene.link().await;
    scene.follow(&link).await;
    assert!(scene.call(super::CONNECT).await.contains("wiki__post"));
    assert!(scene.call("wiki__post").await.contains("has been asked"));
    assert!(scene.team.sam.card().await.says("needs your confirmation") && app.authority().calls.is_empty());
}
