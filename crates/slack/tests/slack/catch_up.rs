//! What Slack gave up delivering is read from history.

use std::time::Duration;

use countersign_channel::{Batch, Inbox};
use countersign_testkit::{Emulator, Fault, Op, Say, hurry, slack::SlackEmulator};
use countersign_types::{Arrival, Place, Provenance};

use crate::{MODES, connected, restart, unstarted};

#[tokio::test]
async fn a_long_downtime_loses_nothing_and_keeps_the_order() {
    for mode in MODES {
        let (slack, mut rig) = connected(mode).await;
        let (priya, direct) = rig.person("Priya");
        rig.kill();
        let texts: Vec<_> = (0..130).map(|number| format!("message {number}")).collect();
        slack.unannounced(|| texts.iter().for_each(|text| drop(slack.say(&priya, &direct, text))));
        restart(&mut rig).await;
        restart(&mut rig).await;
        assert_eq!(rig.inbox.record().texts(), texts);
    }
}

#[tokio::test]
async fn history_from_before_the_first_start_is_never_replayed() {
    let (slack, mut rig) = unstarted(SlackEmulator::socket_mode);
    let (priya, direct) = rig.person("Priya");
    slack.unannounced(|| slack.say(&priya, &direct, "run something from long ago"));
    restart(&mut rig).await;
    restart(&mut rig).await;
    assert!(slack.calls("conversations.history") > 0);
    assert_eq!(rig.inbox.record().arrivals, []);
}

#[tokio::test]
async fn a_message_from_history_comes_out_as_its_event_did() {
    let (slack, mut rig) = connected(SlackEmulator::socket_mode).await;
    let (priya, _) = rig.person("Priya");
    let thread = slack.thread(&slack.room("ops", &[&priya]), &priya);
    rig.hear(&priya, &thread, "run a && b").await;
    let live = rig.inbox.record();

    rig.kill();
    rig.inbox = std::sync::Arc::default();
    let marks = live.marks.into_iter().map(|(key, value)| (key, Some(value))).collect();
    rig.inbox.accept(Batch { marks, ..Batch::default() }).await.unwrap();
    restart(&mut rig).await;
    assert_eq!(rig.inbox.record().arrivals, live.arrivals);
}

#[tokio::test]
async fn a_dropped_event_is_found_although_later_ones_arrived() {
    let (slack, rig) = connected(SlackEmulator::events_api).await;
    let (priya, direct) = rig.person("Priya");
    slack.unannounced(|| slack.say(&priya, &direct, "dropped"));
    rig.hear(&priya, &direct, "later").await;
    hurry(tokio::time::sleep(Duration::from_secs(5))).await;
    tokio::time::pause();
    tokio::time::advance(Duration::from_mins(15)).await;
    tokio::time::resume();
    rig.inbox.next_saying("dropped").await;
    assert_eq!(rig.inbox.record().texts(), ["later", "dropped"]);
}

#[tokio::test]
async fn replies_are_found_in_new_threads_and_in_old_ones_that_the_bot_is_in() {
    let (slack, mut rig) = unstarted(SlackEmulator::socket_mode);
    let (priya, _) = rig.person("Priya");
    let room = slack.room("ops", &[&priya]);
    let (old, recent) = slack.unannounced(|| {
        let old = slack.thread(&room, &priya);
        (0..50).for_each(|_| drop(slack.post(Say::new(&priya, &room, "chatter"))));
        (old, slack.thread(&room, &priya))
    });
    restart(&mut rig).await;
    rig.hear(&priya, &old, "hello").await;

    rig.kill();
    slack.unannounced(|| [&old, &recent].map(|thread| slack.post(Say::new(&priya, thread, "#k7mq approve"))));
    restart(&mut rig).await;
    let record = rig.inbox.record();
    let chats: Vec<_> = record.messages().skip(1).map(|message| message.chat.clone()).collect();
    assert_eq!(chats, [rig.chat(&old), rig.chat(&recent)]);
}

#[tokio::test]
async fn a_message_that_was_edited_during_downtime_is_heard_once_but_is_no_answer() {
    let (slack, mut rig) = connected(SlackEmulator::socket_mode).await;
    let (sam, direct) = rig.person("Sam");
    let heard = slack.say(&sam, &direct, "a tpyo");
    rig.inbox.next().await;
    rig.kill();
    slack.unannounced(|| {
        slack.edit(&heard, "a typo");
        slack.edit(&slack.say(&sam, &direct, "#k7mq no"), "#k7mq approve");
    });
    restart(&mut rig).await;
    restart(&mut rig).await;
    let record = rig.inbox.record();
    let expected = [
        ("a tpyo", Provenance::Own),
        ("a typo", Provenance::Edited),
        ("#k7mq approve", Provenance::Secondhand),
        ("#k7mq approve", Provenance::Edited),
    ];
    assert_eq!(record.messages().map(|it| (&*it.text, it.provenance)).collect::<Vec<_>>(), expected);
}

#[tokio::test]
async fn catching_up_waits_out_faults_and_rate_limits() {
    let (slack, mut rig) = connected(SlackEmulator::events_api).await;
    let (priya, direct) = rig.person("Priya");
    rig.kill();
    slack.unannounced(|| slack.say(&priya, &direct, "patience"));
    for fault in [Fault::ServerError, Fault::RateLimit(Duration::from_secs(20)), Fault::DropResponse] {
        slack.stage().faults.inject(Op::Other, fault);
    }
    hurry(restart(&mut rig)).await;
    assert_eq!(rig.inbox.record().texts(), ["patience"]);
    rig.inbox.connected().await;
}

#[tokio::test]
async fn a_room_that_changes_its_id_is_followed_and_not_read_again() {
    for mode in MODES {
        let (slack, mut rig) = connected(mode).await;
        let (priya, _) = rig.person("Priya");
        let room = slack.room("ops", &[&priya]);
        rig.hear(&priya, &room, "run once").await;
        let shared = slack.change_id(&room);
        assert_eq!(rig.hear(&priya, &shared, "after").await.chat, rig.chat(&shared));
        restart(&mut rig).await;

        let (Place::Room(from), Place::Room(to)) = (room.place, shared.place) else { panic!("they are rooms") };
        let record = rig.inbox.record();
        assert_eq!(record.arrivals[1], Arrival::Moved { channel: rig.site.name.clone(), from, to });
        assert_eq!(record.texts(), ["run once", "after"]);
    }
}
