//! Pacing and retries, on a paused clock.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
    time::Duration,
};

use bytes::Bytes;
use countersign_channel::{
    Adapter, Channel, FetchError, Inbox, Pace, Rate, SendResult, Stopped, Target, Traits, render::plain,
};
use countersign_types::{Attachment, Chat, Delivered, Delivery, DeliveryId, MessageId, Outgoing, Place, Text};
use futures_util::future::join_all;
use tokio::time::{Instant, sleep};

const fn rate(count: usize, seconds: u64) -> Rate {
    Rate { count, period: Duration::from_secs(seconds) }
}

#[derive(Debug, Clone, PartialEq)]
struct Attempt {
    at: Duration,
    word: String,
    piece: usize,
    is_reply: bool,
    maybe_sent: bool,
}

/// Each word of a message is a piece. Sends end as scripted, and after that succeed.
#[derive(Clone)]
struct Fake {
    pace: Pace,
    started: Instant,
    script: Arc<Mutex<VecDeque<SendResult>>>,
    attempts: Arc<Mutex<Vec<Attempt>>>,
}

impl Fake {
    fn channel(pace: Pace, script: impl Into<VecDeque<SendResult>>) -> (Self, Arc<dyn Channel>) {
        let script = Arc::new(Mutex::new(script.into()));
        let fake = Self { pace, started: Instant::now(), script, attempts: Arc::default() };
        (fake.clone(), <dyn Channel>::new(fake, true))
    }

    fn attempts<T>(&self, field: impl Fn(&Attempt) -> T) -> Vec<T> {
        self.attempts.lock().unwrap().iter().map(field).collect()
    }

    /// Each attempt as `word@second`.
    fn timeline(&self) -> String {
        self.attempts(|attempt| format!("{}@{}", attempt.word, attempt.at.as_secs())).join(" ")
    }
}

impl Adapter for Fake {
    type Piece = String;

    fn traits(&self) -> Traits {
        Traits { pushes: true, edits: true, vouches: true, pace: self.pace }
    }

    async fn receive(&self, _inbox: Arc<dyn Inbox>) -> Stopped {
        std::future::pending().await
    }

    fn render(&self, _chat: &Chat, message: &Outgoing) -> Vec<String> {
        plain(&message.content).split(' ').map(String::from).collect()
    }

    async fn send(&self, target: Target<'_>, word: &String) -> SendResult {
        let Target { piece, maybe_sent, reply_to, .. } = target;
        let attempt =
            Attempt { at: self.started.elapsed(), word: word.clone(), piece, is_reply: reply_to.is_some(), maybe_sent };
        self.attempts.lock().unwrap().push(attempt);
        self.script.lock().unwrap().pop_front().unwrap_or_else(|| SendResult::Sent(MessageId::new(word)))
    }

    async fn fetch(&self, _attachment: &Attachment, limit: u64) -> Result<Bytes, FetchError> {
        Err(FetchError::TooLarge { limit })
    }
}

fn to(room: &str, words: &str) -> Delivery {
    let chat = Chat { channel: "team".into(), place: Place::Room(room.into()), thread: None };
    Delivery {
        id: DeliveryId(1),
        chat,
        reply_to: None,
        replaces: None,
        urgent: false,
        message: Text::from(words).into(),
    }
}

fn retry(after: Option<u64>) -> SendResult {
    SendResult::Retry { after: after.map(Duration::from_secs), reason: "busy".into() }
}

#[tokio::test(start_paused = true)]
async fn pieces_go_in_order_and_only_the_first_is_a_reply() {
    let (fake, channel) = Fake::channel(Pace::default(), []);
    let delivered = channel.deliver(&Delivery { reply_to: Some("asked".into()), ..to("ops", "a b") }).await;
    assert_eq!(delivered, Delivered::Sent(vec!["a".into(), "b".into()]));
    assert_eq!(fake.attempts(|attempt| (attempt.piece, attempt.is_reply)), [(0, true), (1, false)]);
}

#[tokio::test(start_paused = true)]
async fn an_edit_sends_only_the_last_piece() {
    let (fake, channel) = Fake::channel(Pace::default(), []);
    channel.deliver(&Delivery { replaces: Some("old".into()), ..to("ops", "a b c") }).await;
    assert_eq!(fake.timeline(), "c@0");
}

#[tokio::test(start_paused = true)]
async fn a_wait_is_as_long_as_asked_and_delays_no_other_chat() {
    let (fake, channel) = Fake::channel(Pace::default(), [retry(Some(35))]);
    join_all([to("ops", "a b"), to("dev", "x")].iter().map(|delivery| channel.deliver(delivery))).await;
    assert_eq!(fake.timeline(), "a@0 x@0 a@35 b@35");
}

#[tokio::test(start_paused = true)]
async fn waits_grow_up_to_a_limit() {
    let (fake, channel) = Fake::channel(Pace::default(), vec![retry(None); 30]);
    channel.deliver(&to("ops", "a")).await;
    let waits: Vec<_> =
        fake.attempts(|attempt| attempt.at).windows(2).map(|at| at[1].abs_diff(at[0]).as_secs()).collect();
    assert_eq!((waits.len(), waits[0]), (30, 0));
    assert!(waits[10..].iter().all(|wait| (30..=60).contains(wait)), "{waits:?}");
}

#[tokio::test(start_paused = true)]
async fn after_an_unknown_outcome_that_piece_alone_may_have_been_sent() {
    let (fake, channel) =
        Fake::channel(Pace::default(), [retry(None), SendResult::Unknown("reset".into()), retry(None)]);
    channel.deliver(&to("ops", "a b")).await;
    assert_eq!(fake.attempts(|attempt| attempt.maybe_sent), [false, false, true, true, false]);
}

#[tokio::test(start_paused = true)]
async fn a_rejection_ends_the_delivery() {
    let (fake, channel) = Fake::channel(Pace::default(), [SendResult::Rejected("gone".into())]);
    assert_eq!(channel.deliver(&to("ops", "a b")).await, Delivered::Rejected("gone".into()));
    assert_eq!(fake.timeline(), "a@0");
}

#[tokio::test(start_paused = true)]
async fn every_rate_of_a_room_holds_and_its_threads_count_toward_it() {
    let (fake, channel) = Fake::channel(Pace { room: const { &[rate(1, 1), rate(3, 60)] }, ..Pace::default() }, []);
    channel.deliver(&to("ops", "a b")).await;
    let mut in_thread = to("ops", "c d e");
    in_thread.chat.thread = Some("7".into());
    join_all([in_thread, to("dev", "x")].iter().map(|delivery| channel.deliver(delivery))).await;
    assert_eq!(fake.timeline(), "a@0 b@1 x@1 c@2 d@60 e@61");
}

#[tokio::test(start_paused = true)]
async fn a_rate_holds_however_many_other_chats_come_and_go() {
    let (fake, channel) = Fake::channel(Pace { room: const { &[rate(1, 60)] }, ..Pace::default() }, []);
    channel.deliver(&to("ops", "a")).await;
    for room in 0..1000 {
        channel.deliver(&to(&room.to_string(), "x")).await;
    }
    channel.deliver(&to("ops", "b")).await;
    assert!(fake.timeline().ends_with("x@0 b@60"));
}

#[tokio::test(start_paused = true)]
async fn an_urgent_send_waits_behind_at_most_one_piece_of_chatter() {
    let (fake, channel) = Fake::channel(Pace { overall: const { &[rate(1, 1)] }, ..Pace::default() }, []);
    let chatter = ["a", "b", "c", "d"].map(|word| to(word, word));
    let card = async {
        sleep(Duration::from_millis(500)).await;
        channel.deliver(&Delivery { urgent: true, ..to("sam", "card") }).await
    };
    tokio::join!(join_all(chatter.iter().map(|delivery| channel.deliver(delivery))), card);
    assert_eq!(fake.timeline(), "a@0 b@1 card@2 c@3 d@4");
}

#[tokio::test(start_paused = true)]
async fn a_rooms_rate_holds_after_a_wait_for_the_overall_one() {
    let pace = Pace { overall: const { &[rate(3, 10)] }, room: const { &[rate(1, 1)] }, direct: &[] };
    let (fake, channel) = Fake::channel(pace, []);
    join_all(["x", "y", "z"].map(|word| to(word, word)).iter().map(|delivery| channel.deliver(delivery))).await;
    channel.deliver(&to("ops", "a b")).await;
    assert_eq!(fake.timeline(), "x@0 y@0 z@0 a@10 b@11");
}

#[tokio::test(start_paused = true)]
async fn without_pacing_nothing_waits() {
    let (fake, _) = Fake::channel(Pace { room: const { &[rate(1, 60)] }, ..Pace::default() }, []);
    <dyn Channel>::new(fake.clone(), false).deliver(&to("ops", "a b")).await;
    assert_eq!(fake.timeline(), "a@0 b@0");
}
