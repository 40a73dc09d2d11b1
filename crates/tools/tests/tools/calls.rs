//! What holds for every built-in tool.

use std::collections::HashSet;

use countersign_tools::{SandboxChoice, ToolError};
use countersign_types::{Action, Effect, ToolCall};
use serde_json::{Map, Value, json};

use crate::site::Site;

#[tokio::test]
async fn each_tool_takes_what_its_schema_offers_and_gives_an_action_of_its_own() {
    let site = Site::new(SandboxChoice::Off);
    let specs = site.toolbox.specs().await;
    assert_eq!(specs.iter().map(|spec| &*spec.name).collect::<Vec<_>>(), ToolCall::BUILT_IN);
    let mut actions = HashSet::new();
    for spec in specs {
        let example = |(name, schema): (&String, &Value)| match schema["type"].as_str().unwrap() {
            "integer" => (name.clone(), json!(1)),
            "boolean" => (name.clone(), json!(true)),
            _ => (name.clone(), json!("http://localhost/")),
        };
        let all: Map<_, _> = spec.schema["properties"].as_object().unwrap().iter().map(example).collect();
        let describe = |args: Map<_, _>| site.describe(&site.call(&spec.name, &args.into()));
        assert!(actions.insert(describe(all.clone()).unwrap().action.digest()));
        for name in all.keys() {
            let is_required = spec.schema["required"].as_array().unwrap().contains(&json!(name));
            let rest = all.clone().into_iter().filter(|(key, _)| key != name).collect();
            assert_eq!(describe(rest).is_err(), is_required, "{} without {name}", spec.name);
        }
        assert!(describe(all.into_iter().chain([("more".into(), json!(1))]).collect()).is_err());
    }
    assert!(matches!(site.describe(&site.call("mail__send", &json!({}))), Err(ToolError::UnknownTool)));
}

#[test]
fn an_outside_call_needs_no_sandbox_and_starts_from_its_own_folder() {
    let site = Site::new(SandboxChoice::Landlock);
    site.write("ROOT/project/build.sh", "make");
    let describe = |tool, args| site.toolbox.describe_outside(&site.call(tool, &args), &site.attachments());

    let shell = describe("shell", json!({ "command": "sh build.sh", "cwd": "ROOT/project" })).unwrap();
    assert!(matches!(shell.action, Action::Shell { scripts, .. } if scripts[0].text.as_deref() == Some("make")));
    describe("shell", json!({ "command": "ls", "cwd": "ROOT/on/another/machine" })).unwrap();

    let edit =
        describe("edit_file", json!({ "path": "new.rs", "old": "a", "new": "b", "cwd": "ROOT/project" })).unwrap();
    assert_eq!((edit.action.quote(), edit.effect), (format!("{}/project/new.rs", site.root.display()), Effect::Open));
    for (path, effect) in [("ROOT/project", Effect::Read), ("ROOT", Effect::Open)] {
        assert_eq!(describe("search_files", json!({ "pattern": "key", "path": path })).unwrap().effect, effect);
    }
    assert!(matches!(describe("TodoWrite", json!({})), Err(ToolError::UnknownTool)));
}
