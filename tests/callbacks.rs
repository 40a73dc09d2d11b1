//! A webhook channel that calls back. The receiver checks every signature.

use countersign_testkit::{
    model::{Api, ScriptedModel},
    program::{Line, Team, Via},
};
use serde_json::json;

use crate::{
    model::{obedient, order},
    outcomes, plan,
    webhook::{from, texts},
};

#[tokio::test]
async fn only_what_no_response_can_carry_is_called_back() {
    for secret in ["a plain secret, used as its bytes", "whsec_Y291bnRlcnNpZ24tdGVzdC1zaWduaW5nLWtleQ=="] {
        let line = Line::webhook("relay", secret, true);
        let team = Team::across(plan(), &line, &line).await;
        let asked = line.hook().post(&from("priya", json!({ "text": "run echo hi", "chat": "deploys" }))).await;
        assert!(texts(&asked)[0].contains("You will hear the outcome here"), "{asked:?}");
        let card = team.sam.card().await;
        let receipt = line.hook().post(&from("sam", json!({ "text": card.buttons[0].payload }))).await;
        assert!(texts(&receipt)[0].starts_with("Approved"), "{receipt:?}");

        let id = team.priya.at(&line.room("deploys", &[])).reads(|_| true).await.handle.id;
        let output = json!({ "chat": "deploys", "direct": false, "messages": [{ "id": id, "text": "```\nhi\n```" }] });
        let attempts = line.receiver().attempts(2).await;
        assert!(attempts.iter().any(|attempt| attempt.body == output), "{attempts:?}");
    }
}

#[tokio::test]
async fn only_a_card_in_a_room_says_whom_to_notify() {
    let model = ScriptedModel::start(obedient);
    let team = Team::with_model(plan(), Via::Callback, &model, Api::Chat).await;
    let text = order("shell", json!({ "command": "touch x" }));
    for (fields, mentions) in
        [(json!({ "text": text, "chat": "deploys" }), json!(["sam"])), (json!({ "text": text }), json!(null))]
    {
        let response = team.sam.line.hook().post(&from("sam", fields)).await.json();
        assert!(response["messages"][0]["buttons"].is_array(), "{response}");
        assert_eq!(response["messages"][0]["mentions"], mentions);
    }
}

#[tokio::test]
async fn a_callback_is_retried_unchanged_and_keeps_its_place() {
    let team = Team::on(plan(), Via::Callback).await;
    let receiver = team.sam.line.receiver();
    receiver.refuse_next(&[503, 401]);
    for number in 1..=2 {
        team.priya.line.hook().post(&from("priya", json!({ "text": format!("run echo {number}") }))).await;
    }
    assert!(team.sam.card().await.says("echo 1"));
    assert!(team.sam.card().await.says("echo 2"));

    let attempts = receiver.attempts(4).await;
    assert_eq!(attempts.iter().map(|attempt| attempt.status).collect::<Vec<_>>(), [503, 401, 200, 200]);
    assert!(attempts[..3].iter().all(|attempt| (&attempt.id, &attempt.body) == (&attempts[0].id, &attempts[0].body)));
    assert_ne!(attempts[3].id, attempts[0].id);
}

#[tokio::test]
async fn a_callback_that_could_not_be_made_survives_a_restart() {
    let mut team = Team::on(plan(), Via::Callback).await;
    let line = team.sam.line.clone();
    line.stage().wire.set_down(true);
    line.hook().post(&from("priya", json!({ "text": "run echo hi" }))).await;
    team.program.kill().await;
    line.stage().wire.set_down(false);
    team.program.restart().await;
    assert!(team.sam.card().await.says("echo hi"));
}

#[tokio::test]
async fn a_card_that_the_receiver_rejects_is_dropped() {
    let team = Team::across(plan(), &Line::open(Via::Callback), &Line::open(Via::ReplyOnly)).await;
    team.sam.line.receiver().refuse_next(&[410]);
    team.priya.say("run echo hi").await;
    team.priya.hears("The sponsor could not be reached").await;
    assert_eq!(outcomes(&team).await, ["dropped"]);
    assert_eq!(team.program.audit("event=undelivered").await[0]["detail"], "the callback answered 410 Gone");
}
