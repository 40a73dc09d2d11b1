//! `countersign schema`.

use std::{fs, path::Path};

use jsonschema::Validator;
use serde_json::Value;

use super::printed;
use crate::plan;

async fn validator() -> Validator {
    jsonschema::validator_for(&serde_json::from_str(&printed(&plan(), "schema").await).unwrap()).unwrap()
}

fn read(file: &str) -> Value {
    toml::from_str(file).unwrap_or_else(|error| panic!("{error}:\n{file}"))
}

/// An example that is about a few of an agent's keys leaves out its kind.
fn completed(mut example: Value) -> Value {
    for agent in example.get_mut("agents").and_then(Value::as_object_mut).into_iter().flat_map(|all| all.values_mut()) {
        let kind = if agent.get("model").is_some() { "model" } else { "commands" };
        agent.as_object_mut().unwrap().entry("kind").or_insert(kind.into());
    }
    example
}

#[tokio::test]
async fn every_example_in_the_manual_is_valid() {
    let (validator, root) = (validator().await, Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."));
    let pages =
        fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path()).chain([root.join("README.md")]);
    let pages = pages.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    let manual: String = pages.map(|path| fs::read_to_string(path).unwrap()).collect();
    let examples: Vec<_> = manual.split("```toml\n").skip(1).map(|rest| rest.split_once("```").unwrap().0).collect();
    assert!(examples.len() > 10);
    // The reviewer's cases are a file of another kind.
    let workspaces = examples.into_iter().filter(|example| !example.starts_with("[card."));
    let invalid: Vec<_> = workspaces.filter(|example| !validator.is_valid(&completed(read(example)))).collect();
    assert!(invalid.is_empty(), "{}", invalid.join("\n---\n"));
}

#[tokio::test]
async fn a_wrong_key_or_value_is_not() {
    let validator = validator().await;
    let file = "people.sam.identities = ['desk:sam']\nchannels.desk.kind = 'webhook'\nchannels.desk.secret = { env = 'S' }\n\
                agents.ops.kind = 'commands'\nlimits.body = 4096\nlimits.output = '2 MiB'\ntimeouts.question = '1h'\n";
    assert!(validator.is_valid(&read(file)));
    for mistake in [
        "peeple.kim.identities = []",
        "people.sam.role = 'boss'",
        "channels.desk.token = 'of another kind'",
        "channels.other = { kind = 'webhook' }",
        "channels.other = { kind = 'webhook', secret = { variable = 'S' } }",
        "agents.ops.model = 'of another kind'",
        "agents.ops.allow = [{ who = 'sam', shel = 'df' }]",
        "apps.mail.comand = ['mail']",
        "models.main = { api = 'other', name = 'x' }",
        "timeouts.held = 5",
    ] {
        assert!(!validator.is_valid(&read(&format!("{file}{mistake}"))), "{mistake}");
    }
}
