//! The gateway: heartbeats, resuming, close codes and intents.

use std::time::Duration;

use countersign_channel::{Batch, ChannelState, Inbox};
use countersign_testkit::{Commits, Emulator, Fault, Op, Say, hurry};
use serde_json::json;

use crate::{connected, long_downtime, pass, restart, unstarted, until};

#[tokio::test]
async fn a_restart_resumes_the_stored_session() {
    let (discord, mut rig) = connected().await;
    let (priya, direct) = rig.person("Priya");
    rig.kill();
    // History could not bring this back, since the chat is new.
    discord.say(&priya, &direct, "first ever");
    restart(&mut rig).await;
    rig.inbox.next_saying("first ever").await;
    assert_eq!((discord.tally().identifies, discord.tally().resumes), (1, 1));
}

#[tokio::test]
async fn passing_closes_and_requests_to_reconnect_are_resumed() {
    let (discord, rig) = connected().await;
    let (priya, direct) = rig.person("Priya");
    let interruptions: [&dyn Fn(); 5] = [
        &|| discord.close(1001),
        &|| discord.close(4000),
        &|| discord.close(4008),
        &|| discord.send_op(7, &json!(null)),
        &|| discord.send_op(9, &json!(true)),
    ];
    for (interrupt, resumes) in interruptions.into_iter().zip(1..) {
        interrupt();
        hurry(rig.hear(&priya, &direct, "still there?")).await;
        assert_eq!((discord.tally().identifies, discord.tally().resumes), (1, resumes));
    }
}

#[tokio::test]
async fn a_session_that_is_over_is_replaced_no_sooner_than_discord_allows() {
    let (discord, rig) = connected().await;
    let (priya, direct) = rig.person("Priya");
    rig.hear(&priya, &direct, "before").await;
    let endings: [&dyn Fn(); 3] =
        [&|| discord.close(4007), &|| discord.close(4009), &|| discord.send_op(9, &json!(false))];
    for (end, identifies) in endings.into_iter().zip(2..) {
        end();
        hurry(rig.hear(&priya, &direct, "still there?")).await;
        assert_eq!((discord.tally().identifies, discord.tally().resumes), (identifies, 0));
    }
}

#[tokio::test]
async fn resumes_that_lead_nowhere_give_way_to_a_new_session() {
    let (discord, mut rig) = connected().await;
    rig.kill();
    let session = rig.inbox.record().marks["session"].replace("/resume", "/moved/away");
    let marks = vec![("session".into(), Some(session))];
    rig.inbox.accept(Batch { marks, ..Batch::default() }).await.unwrap();
    discord.stage().clock.advance(Duration::from_secs(5));
    restart(&mut rig).await;
    assert_eq!((discord.tally().identifies, discord.tally().resumes), (2, 0));
}

#[tokio::test]
async fn a_heartbeat_is_sent_when_discord_asks_for_one() {
    let (discord, _rig) = connected().await;
    let before = discord.tally().heartbeats;
    for _ in 0..10 {
        discord.send_op(1, &json!(null));
    }
    until("each is answered", || discord.tally().heartbeats >= before + 10).await;
}

#[tokio::test]
async fn a_stored_session_that_the_token_does_not_fit_is_replaced() {
    let (discord, mut rig) = connected().await;
    discord.close_next_resume(4004);
    discord.stage().clock.advance(Duration::from_secs(5));
    restart(&mut rig).await;
    assert_eq!((discord.tally().identifies, discord.tally().resumes), (2, 0));
}

#[tokio::test]
async fn an_outage_does_not_cost_the_session() {
    let (discord, rig) = connected().await;
    discord.stage().wire.set_down(true);
    pass(Duration::from_secs(20)).await;
    discord.stage().wire.set_down(false);
    hurry(rig.inbox.connected()).await;
    assert_eq!((discord.tally().identifies, discord.tally().resumes), (1, 1));
}

#[tokio::test]
async fn a_fatal_close_stops_the_channel_and_names_the_fix() {
    for (code, fix) in
        [(4004, "Reset Token"), (4010, "upgrade"), (4011, "Public Bot"), (4012, "upgrade"), (4013, "upgrade")]
    {
        let (discord, rig) = connected().await;
        discord.close(code);
        let reason = rig.inbox.stopped().await;
        assert!(reason.contains(fix), "{code}: {reason}");
        assert_eq!((discord.tally().identifies, discord.tally().resumes), (1, 0));
    }
}

#[tokio::test]
async fn the_last_sessions_of_the_day_are_not_spent() {
    let (discord, mut rig) = unstarted();
    discord.leave_identifies(0, Duration::from_secs(40));
    rig.start();
    let reason = rig.inbox.retrying().await;
    assert!(reason.contains("only 0 more sessions") && reason.contains("restart loop"), "{reason}");
    hurry(rig.inbox.connected()).await;
    assert_eq!(discord.tally().identifies, 1);
}

#[tokio::test]
async fn heartbeats_go_on_while_a_commit_is_slow_and_the_backlog_is_full() {
    let (discord, rig) = connected().await;
    let (priya, direct) = rig.person("Priya");
    rig.inbox.set_commits(Commits::Hold);
    discord.say(&priya, &direct, "first");
    rig.inbox.wait("the first commit", |record| (record.offered > 0).then_some(())).await;
    for _ in 0..1500 {
        discord.dispatch("TYPING_START", json!({}));
    }
    discord.say(&priya, &direct, "last");
    pass(Duration::from_secs(130)).await;
    rig.inbox.set_commits(Commits::Succeed);
    rig.inbox.next_saying("last").await;
    assert_eq!((discord.tally().missed_heartbeats, discord.tally().resumes), (0, 0));
}

#[tokio::test]
async fn heartbeats_go_on_while_a_look_up_is_slow() {
    let (discord, mut rig) = connected().await;
    let (priya, _) = rig.person("Priya");
    let room = discord.room("Ops", &[&priya]);
    rig.hear(&priya, &room, "before").await;
    restart(&mut rig).await;
    for _ in 0..5 {
        discord.stage().faults.inject(Op::Other, Fault::Hang);
    }
    let heard = hurry(rig.hear(&priya, &room, "after")).await;
    assert_eq!(heard.chat_name.as_deref(), Some("Ops"));
    assert_eq!((discord.tally().missed_heartbeats, discord.tally().resumes), (0, 1));
    let states = rig.inbox.record().states;
    assert!(matches!(states[..], [.., ChannelState::Retrying { .. }, ChannelState::Connected { .. }]), "{states:?}");
}

#[tokio::test]
async fn skipped_events_cost_no_commit_until_there_are_many() {
    let (discord, rig) = connected().await;
    let seq =
        || serde_json::from_str::<serde_json::Value>(&rig.inbox.record().marks["session"]).unwrap()["seq"].clone();
    let stored = seq();
    let skip = |count| (0..count).for_each(|_| discord.dispatch("TYPING_START", json!({})));
    skip(50);
    // A resume shows that all before it has been read.
    discord.close(4000);
    hurry(until("it resumes", || discord.tally().resumes == 1)).await;
    hurry(rig.inbox.connected()).await;
    assert_eq!(seq(), stored);
    skip(500);
    until("the session is stored again", || seq() != stored).await;
}

#[tokio::test]
async fn without_the_content_intent_mentions_and_direct_messages_still_work() {
    let (discord, mut rig) = unstarted();
    discord.set_content_intent(false);
    let reason = restart(&mut rig).await.unwrap();
    assert!(reason.contains("Message Content Intent") && discord.tally().identifies == 1, "{reason}");

    let (priya, direct) = rig.person("Priya");
    let room = discord.room("Ops", &[&priya]);
    discord.post(Say::new(&priya, &room, "#k7mq approve"));
    let blank = rig.inbox.next().await;
    assert_eq!((blank.text.as_str(), blank.addressed), ("", false));
    rig.hear(&priya, &room, "mentioned").await;
    rig.hear(&priya, &direct, "direct").await;
    assert_eq!(restart(&mut rig).await, Some(reason));

    discord.set_content_intent(true);
    discord.stage().clock.advance(Duration::from_secs(5));
    assert_eq!(restart(&mut rig).await, None);
    discord.post(Say::new(&priya, &room, "heard at last"));
    rig.inbox.next_saying("heard at last").await;
}

#[tokio::test]
async fn an_intent_that_the_gateway_refuses_is_done_without() {
    let (discord, mut rig) = connected().await;
    long_downtime(&discord, &mut rig);
    discord.refuse_content_intent();
    assert!(restart(&mut rig).await.unwrap().contains("Message Content Intent"));
    assert_eq!(discord.tally().identifies, 3);
}

#[tokio::test]
async fn an_interactions_url_left_on_the_application_is_reported() {
    let (discord, mut rig) = unstarted();
    discord.set_interactions_url("https://old.example/interactions");
    assert!(restart(&mut rig).await.unwrap().contains("clear Interactions Endpoint URL"));
}
