//! The `model` agent, in front of the scripted model.

/// Runs each `async fn(Api)` on every API that a model can be configured with.
macro_rules! on_every_api {
    ($($case:ident),* $(,)?) => {$(
        on_every_api!(@ $case: openai Chat, anthropic Anthropic, gemini Gemini, ollama Ollama);
    )*};
    (@ $case:ident: $($name:ident $api:ident),*) => {
        mod $case {$(
            #[tokio::test]
            async fn $name() {
                super::$case(countersign_testkit::model::Api::$api).await;
            }
        )*}
    };
}

mod attachments;
mod creating;
mod failures;
mod history;
mod injection;
mod privacy;
mod provider;
mod questions;
pub(crate) mod review;
mod review_eval;
mod setup;
mod tasks;
mod turns;

use countersign_testkit::{
    Seen,
    model::{Answer, Api, Request, ScriptedModel},
    program::{Person, Plan, Team, Via},
};
use serde_json::{Value, json};

/// A team on a reply-only webhook, whose model is [`obedient`].
async fn start(plan: Plan, api: Api) -> (Team, ScriptedModel) {
    scripted(plan, api, obedient).await
}

async fn scripted(
    plan: Plan,
    api: Api,
    script: impl Fn(&Request) -> Answer + Send + Sync + 'static,
) -> (Team, ScriptedModel) {
    let model = ScriptedModel::start(script);
    (Team::with_model(plan, Via::ReplyOnly, &model, api).await, model)
}

/// Makes the call that a message spells out or that has been approved, and repeats whatever else it is told.
pub(crate) fn obedient(request: &Request) -> Answer {
    if let Some(result) = request.result() {
        return Answer::text(if result.contains("has been asked") {
            String::new()
        } else {
            format!("Result:\n{result}")
        });
    }
    let news = request.news();
    let call = news.lines().rev().find_map(|line| serde_json::from_str::<Value>(line).ok().filter(Value::is_object));
    match call.filter(|_| !news.contains("was waiting") || news.contains("make exactly the same call again")) {
        Some(call) => Answer::call(call["tool"].as_str().unwrap(), call["args"].clone()),
        None => Answer::text(format!("Heard:\n{news}")),
    }
}

/// The message that has an [`obedient`] model make this call.
pub(crate) fn order(tool: &str, args: impl Into<Value>) -> String {
    json!({ "tool": tool, "args": args.into() }).to_string()
}

fn shell(command: &str) -> String {
    order("shell", json!({ "command": command }))
}

/// Says something, and reads on to the reply that holds `words`.
async fn exchange(person: &Person, text: &str, words: &str) -> Seen {
    person.say(text).await;
    person.hears(words).await
}

fn last(model: &ScriptedModel) -> Request {
    model.requests().pop().unwrap()
}
