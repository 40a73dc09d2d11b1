//! Many chats at once, each of which writes again as soon as it has its reply.

use std::time::Instant;

use countersign_testkit::program::{Line, Person, Plan, Program, Via};
use serde_json::json;
use tokio::task::JoinSet;

use crate::{
    Sizes,
    measure::{cpu_time, rounds, rss, table},
    name, plan,
};

/// A program with a teammate for each chat.
pub(crate) struct Crowd {
    pub(crate) program: Program,
    people: Vec<Person>,
}

impl Crowd {
    pub(crate) async fn on(via: Via, sizes: &Sizes) -> Self {
        let line = Line::open(via);
        let people: Vec<_> = (0..sizes.chats).map(|number| line.person(&format!("Person{number}"))).collect();
        let program = people.iter().fold(plan().sponsor(&line.person("Sam")), Plan::person).serve().await;
        Self { program, people }
    }

    /// Returns how many messages were answered.
    pub(crate) async fn chat(&self, messages_per_chat: usize) -> u32 {
        let chats: JoinSet<_> = self.people.iter().map(|person| converse(person.clone(), messages_per_chat)).collect();
        chats.join_all().await.into_iter().sum()
    }
}

async fn converse(person: Person, messages: usize) -> u32 {
    const REPLY: &str = "lists the rest";
    let mut answered = 0;
    for _ in rounds(messages) {
        if person.line.emulator().is_some() {
            person.say("hello").await;
            person.hears(REPLY).await;
        } else {
            let message = json!({ "id": rand::random::<u32>(), "from": { "id": person.id }, "text": "hello" });
            assert!(person.line.hook().post(&message).await.body.contains(REPLY));
        }
        answered += 1;
    }
    answered
}

pub(crate) async fn report(sizes: &Sizes) {
    table(
        "Throughput",
        &format!(
            "{} chats at once. Each message is stored, takes a turn, and has its reply stored and sent. The emulator \
             shares the machine, and posts Telegram's webhook one update at a time.",
            sizes.chats
        ),
        &["Channel", "Messages", "Messages a second", "Gateway CPU for each, µs", "RSS afterwards, MiB"],
    );
    for via in Via::PLATFORMS.into_iter().chain([Via::ReplyOnly]) {
        let crowd = Crowd::on(via, sizes).await;
        crowd.chat(1).await;
        let (began, cpu_before) = (Instant::now(), cpu_time(&crowd.program));
        let messages = crowd.chat(sizes.messages_per_chat).await;
        let rate = f64::from(messages) / began.elapsed().as_secs_f64();
        let cpu = (cpu_time(&crowd.program).saturating_sub(cpu_before) / messages).as_micros();
        println!("| {} | {messages} | {rate:.0} | {cpu} | {} |", name(via), rss(&crowd.program));
    }
}
