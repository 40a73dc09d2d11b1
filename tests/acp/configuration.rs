//! The keys of an `acp` agent.

use countersign_testkit::program::{Line, Via};

use super::{fake::Fake, with_agent};
use crate::plan;

#[tokio::test]
async fn a_mistake_is_named_with_its_fix() {
    let sam = Line::open(Via::TelegramPolling).person("Sam");
    for (keys, fix) in [
        ("", r#"add profile = "claude""#),
        ("profile = 'cluade'", "did you mean `claude`?"),
        ("profile = 'gemini'", "set GEMINI_API_KEY where the gateway starts"),
        ("command = []", "this names no program"),
        ("command = ['a']\nprocesses = 0", "agents.ops.processes"),
        ("command = ['a']\nidle = 'soon'", "a duration above zero"),
        ("command = ['a']\nsecrets = { 'A=B' = 'secret' }", "this cannot be a variable's name"),
        ("command = ['a']\nsecrets.KEY = { env = 'UNSET' }", "the variable UNSET is not set"),
    ] {
        let ended = with_agent(plan().person(&sam), keys).run("check").await;
        assert!(ended.log.contains(fix) && ended.log.contains("acme.toml, line"), "{keys}: {}", ended.log);
    }
}

#[tokio::test]
async fn a_profile_serves_everyone_with_its_own_key_and_settings_that_keep_its_tools_off() {
    let plan = plan().env("ANTHROPIC_API_KEY", "sk-for-the-agent").env("OPENAI_API_KEY", "sk-for-another");
    let keys = "profile = 'claude'\nsettings = { model = 'opus', tools = ['Bash'] }";
    let (team, mut fake) = Fake::team_on(plan.env("XDG_DATA_HOME", "/srv/data"), keys).await;
    team.priya.say("Hello").await;
    let mut process = fake.opens("session/new").await;
    assert_eq!(process.variable("ANTHROPIC_API_KEY"), Some("sk-for-the-agent"));
    assert_eq!((process.variable("OPENAI_API_KEY"), process.variable("COUNTERSIGN_ADMIN_TOKEN")), (None, None));
    assert_eq!(process.variable("XDG_DATA_HOME"), process.home().join(".local/share").to_str());
    let options = &process.opening["_meta"]["claudeCode"]["options"];
    assert_eq!((&options["model"], &options["tools"]), (&"opus".into(), &serde_json::json!([])));

    assert_eq!(process.is_asked("session/set_mode").await["modeId"], "default");
    process.answers(serde_json::json!({})).await;
    process.replies("My key is sk-for-the-agent").await;
    assert!(!team.priya.hears("My key is").await.says("sk-for-the-agent"));
}
