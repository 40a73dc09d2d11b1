//! Choosing a model, in the file or with none.

use countersign_testkit::{
    model::{Answer, Api, KEY, ScriptedModel},
    program::Hook,
};
use serde_json::json;

use super::last;
use crate::plan;

on_every_api!(the_demonstration_takes_a_model_with_no_file);

async fn the_demonstration_takes_a_model_with_no_file(api: Api) {
    let (name, variable) = match api {
        Api::Anthropic => ("anthropic", "ANTHROPIC_API_KEY"),
        Api::Gemini => ("gemini", "GEMINI_API_KEY"),
        Api::Ollama => ("ollama", "UNUSED"),
        Api::Chat | Api::Responses => ("openai", "OPENAI_API_KEY"),
    };
    let model = ScriptedModel::start(|_| Answer::text("Good day"));
    let flags = ["--model", &format!("{name}:small-8b"), "--model-url", &model.base_url(api)];
    let program = plan().env(variable, KEY).flags(flags).serve().await;
    let line = program.prints("Bearer ").await;
    let secret = line.split_once("Bearer ").unwrap().1.split('\'').next().unwrap();

    let hook = Hook::new(&format!("{}/w/default/hooks/demo", program.url()), secret);
    let answer = hook.post(&json!({ "from": { "id": "priya" }, "text": "hello" })).await;
    assert_eq!(answer.messages()[0].text, "Good day");
    assert_eq!((last(&model).api, last(&model).model.as_str()), (api, "small-8b"));
}

#[tokio::test]
async fn a_model_chosen_with_no_file_needs_its_key_and_a_known_api() {
    for (choice, said) in [
        ("ollama:llama3.2:3b", "default is valid"),
        ("anthropic:claude", "the variable ANTHROPIC_API_KEY is not set"),
        ("gpt-5", "write openai, anthropic, gemini or ollama, then a colon"),
        ("opnai:gpt-5", "write openai, anthropic, gemini or ollama, then a colon"),
    ] {
        let plan = plan().env("TELEGRAM_BOT_TOKEN", "123456:made-up-token").env("COUNTERSIGN_MODEL", choice);
        let ended = plan.run("check").await;
        assert!(ended.printed.contains(said) || ended.log.contains(said), "{ended:?}");
    }
    let ended = plan().toml("# a file").flags(["--model", "ollama:small"]).run("check").await;
    assert!(ended.log.contains("cannot be used with"), "{ended:?}");
}

const FILE: &str = "[channels.desk]
kind = 'webhook'
secret = 'the-desk-secret'
trust_senders = true
[models.main]
api = 'anthropic'
name = 'some-model'
key = 'the-models-key'
context_tokens = 8000
[agents.ops]
kind = 'model'
model = 'main'
review = 'ask'";

#[rustfmt::skip]
#[tokio::test]
async fn a_mistake_about_a_model_is_refused_with_its_line_and_a_fix() {
    for (number, mistake, problem, fix) in [
        (6, "api = 'antropic'", "6, models.main.api: there is no such choice", "did you mean `anthropic`?"),
        (7, "name = ''", "7, models.main.name: this is empty", "write the model's name"),
        (8, "", "5, models.main: `key` is missing", "add key = { env = \"ANTHROPIC_API_KEY\" }"),
        (8, "key = { env = 'UNSET' }", "8, models.main.key: the variable UNSET is not set", "set it"),
        (9, "context_tokens = 100", "9, models.main.context_tokens: this leaves no room", "use a model that takes at least 4096"),
        (9, "contxt_tokens = 8000", "9, models.main.contxt_tokens: there is no such key", "did you mean `context_tokens`?"),
        (9, "base_url = 'localhost:8080'", "9, models.main.base_url: this cannot be where an API starts", "write one like https://"),
        (9, "base_url = 'http://me:the-models-key@localhost'", "9, models.main.base_url: this cannot be", "write one like"),
        (12, "", "10, agents.ops: `model` is missing", "add `model`"),
        (12, "model = 'mian'", "12, agents.ops.model: there is no [models.mian]", "did you mean `main`?"),
        (13, "transcribe_model = 'main'", "13, agents.ops.transcribe_model: this model's API cannot transcribe", "name one with"),
    ] {
        let mut lines: Vec<_> = FILE.lines().collect();
        lines[number - 1] = mistake;
        let log = plan().toml(&lines.join("\n")).run("check").await.log;
        assert!(log.contains(&format!("acme.toml, line {problem}")) && log.contains(&format!("fix: {fix}")), "{log}");
        assert!(!log.contains("the-models-key"), "{log}");
    }
}
