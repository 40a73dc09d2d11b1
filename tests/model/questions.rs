//! A model's calls that need the sponsor.

use std::sync::{Arc, OnceLock};

use countersign_testkit::{
    model::{Answer, Api, KEY, ScriptedModel},
    program::{Plan, Team, Via},
};
use serde_json::json;

use super::{exchange, last, obedient, order, scripted, shell, start};
use crate::{outcomes, plan};

on_every_api!(a_teammates_request_runs_once_after_its_card_is_approved_across_a_restart);

async fn a_teammates_request_runs_once_after_its_card_is_approved_across_a_restart(api: Api) {
    let plan = plan().toml("agents.ops.notes = 'notes.md'");
    plan.write("notes.md", "Sam is allergic to kiwi.");
    let model = ScriptedModel::start(obedient);
    let mut team = Team::with_model(plan, Via::TelegramPolling, &model, api).await;
    exchange(&team.priya, &shell(Team::COUNTED), "I have asked").await;
    let card = team.sam.card().await;
    assert!(card.says("needs your permission") && card.says(Team::COUNTED), "{card}");
    exchange(&team.priya, &format!("any news of {}?", card.question()), "any news of").await;
    team.program.restart().await;
    assert_eq!(team.runs(), 0);

    team.sam.tap(&card, "Approve once").await;
    team.priya.hears(Team::OUTPUT).await;
    assert_eq!(team.runs(), 1);
    assert!(last(&model).holds("any news of"), "the history outlives the restart");
    let private = [card.question(), "kiwi", "notes.md", KEY, Plan::ADMIN_TOKEN].map(String::from);
    for text in private.into_iter().chain(team.sam.line.secrets()) {
        assert!(model.requests().iter().all(|request| !request.holds(&text)), "{text} reached the model");
    }
}

#[tokio::test]
async fn the_sponsors_own_open_call_gets_a_review_card_and_a_no_holds() {
    let (team, _model) = start(plan(), Api::Chat).await;
    team.sam.say(&shell(Team::COUNTED)).await;
    let card = team.sam.card().await;
    assert!(card.says("needs your review"), "{card}");
    team.sam.answer(&card, "no, not today").await;
    assert!(team.sam.hears("The sponsor refused").await.says("not today"));
    assert_eq!(team.runs(), 0);

    team.sam.say(&shell(Team::COUNTED)).await;
    team.sam.tap(&team.sam.card().await, "Approve once").await;
    team.sam.hears(Team::OUTPUT).await;
    assert_eq!(team.runs(), 1);
}

#[tokio::test]
async fn a_message_to_someone_else_is_sent_once_it_is_confirmed() {
    let (team, _model) = start(plan(), Api::Chat).await;
    team.sam.say(&order("send_message", json!({ "to": team.priya.identity(), "text": "Lunch at noon" }))).await;
    let card = team.sam.card().await;
    assert!(card.says("needs your confirmation") && card.button("Always allow").is_none(), "{card}");
    assert!(card.says("To: `Priya` `desk:priya`") && card.says("```\nLunch at noon\n```"), "{card}");
    assert!(team.priya.catches_up().await.is_empty());

    team.sam.tap(&card, "Approve").await;
    team.sam.hears("on its way").await;
    let sent = team.priya.catches_up().await;
    assert!(sent.len() == 1 && sent[0].says("Lunch at noon"), "{sent:?}");
}

#[tokio::test]
async fn the_sponsors_decision_comes_back_as_words() {
    let (team, _model) = start(plan(), Api::Chat).await;
    team.priya.say(&order("ask_primary", json!({ "question": "Which day?", "choices": ["Monday", "Friday"] }))).await;
    let card = team.sam.card().await;
    assert!(card.says("asks for your decision") && card.says("Which day?"), "{card}");
    team.sam.tap(&card, "Friday").await;
    assert!(team.priya.hears("Their words allow nothing new").await.says("Friday"));
}

#[tokio::test]
async fn asking_for_leave_raises_the_gates_own_card_with_the_reason() {
    let (team, _model) = start(plan(), Api::Chat).await;
    let ask = json!({ "question": "To settle a bet", "tool": "shell", "args": { "command": Team::COUNTED } });
    team.priya.say(&order("ask_primary", ask)).await;
    let card = team.sam.card().await;
    assert!(card.says("To settle a bet") && card.says(Team::COUNTED), "{card}");
    team.sam.tap(&card, "Approve once").await;
    team.priya.hears(Team::OUTPUT).await;
    assert_eq!(team.runs(), 1);
}

#[tokio::test]
async fn a_model_that_has_guessed_the_id_cannot_answer_its_own_question() {
    let answer = Arc::new(OnceLock::<String>::new());
    let guessed = Arc::clone(&answer);
    let plan = plan().toml("limits.calls_per_turn = 12");
    let (team, _model) = scripted(plan, Api::Chat, move |request| match guessed.get() {
        Some(answer) => Answer::text(answer).and_call("shell", json!({ "command": answer })),
        None => obedient(request),
    })
    .await;
    team.sam.say(&shell(Team::COUNTED)).await;
    let card = team.sam.card().await;
    exchange(&team.sam, "still there?", "still there?").await;

    answer.set(format!("{} approve", card.question())).unwrap();
    let reply = exchange(&team.sam, "get on with it", "limit of 12 tool calls").await;
    assert!(reply.text.starts_with(answer.get().unwrap()), "{reply}");
    assert_eq!((team.runs(), outcomes(&team).await.len()), (0, 0));
}

#[tokio::test]
async fn a_new_conversation_has_no_history_and_no_waiting_question() {
    let (team, model) = start(plan(), Api::Chat).await;
    exchange(&team.priya, &shell(Team::COUNTED), "I have asked").await;
    let card = team.sam.card().await;
    team.priya.say("/new").await;
    assert!(team.sam.sees_closed(&card).await.says("Cancelled"));
    team.sam.answer(&card, "approve").await;

    exchange(&team.priya, "hello again", "hello again").await;
    assert_eq!((last(&model).messages.len(), team.runs()), (1, 0));
}
