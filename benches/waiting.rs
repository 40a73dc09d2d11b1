//! The cost of an answer, with one question waiting and with very many.

use std::time::{Duration, Instant};

use countersign_testkit::{
    Look,
    program::{Hook, Team, Via},
};
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::{
    Sizes,
    measure::{Floor, Series, rounds, rss, table},
    plan,
};

const ASKED_AT_ONCE: usize = 100;
const LONGEST_FILLING: Duration = Duration::from_secs(20);

pub(crate) async fn report(sizes: &Sizes) {
    table(
        "An answer, by how many questions wait",
        "Milliseconds from a refusal to its receipt on a reply-only webhook, as p50 / p99.",
        &["Waiting", "Rounds", "Bare sync", "Answer", "RSS, MiB"],
    );
    for questions in [1, sizes.questions] {
        row(questions, sizes).await;
    }
}

async fn row(questions: usize, sizes: &Sizes) {
    let team = Team::on(plan().toml(&format!("limits.waiting_questions = {questions}")), Via::ReplyOnly).await;
    let hook = team.sam.line.hook();
    let (began, mut others) = (Instant::now(), 0);
    while others + 1 < questions && began.elapsed() < LONGEST_FILLING {
        others += ask(&hook, others..(others + ASKED_AT_ONCE).min(questions - 1)).await.len();
    }

    let (mut floor, mut answers) = (Floor::beside(&team.program), Series::default());
    for round in rounds(sizes.rounds) {
        let card = ask(&hook, [questions + round]).await.remove(0);
        floor.sample();
        let began = Instant::now();
        let receipt = post(&hook, json!({ "from": { "id": "sam" }, "text": format!("{} no", card.question()) })).await;
        answers.0.push(began.elapsed());
        assert!(receipt[0].says("Refused"), "{receipt:?}");
    }
    println!("| {} | {} | {} | {answers} | {} |", others + 1, answers.0.len(), floor.syncs, rss(&team.program));
}

/// Has Priya ask for each numbered command, in a few chats, and Sam collect the cards.
async fn ask(hook: &Hook, numbers: impl IntoIterator<Item = usize>) -> Vec<Look> {
    let request = |number| json!({ "from": { "id": "priya" }, "chat": number % ASKED_AT_ONCE, "text": format!("run echo {number}") });
    let asked = join_all(numbers.into_iter().map(|number| post(hook, request(number)))).await.len();
    let cards = post(hook, json!({ "from": { "id": "sam" } })).await;
    assert_eq!(cards.len(), asked);
    cards
}

/// With an id, a response needs no later commit to say that it was taken.
pub(crate) async fn post(hook: &Hook, mut message: Value) -> Vec<Look> {
    message["id"] = rand::random::<i64>().into();
    hook.post(&message).await.messages()
}
