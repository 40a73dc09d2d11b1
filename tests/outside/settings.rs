//! Mistakes in the configuration of tokens and services.

use countersign_testkit::program::{Line, Plan, Via};

use crate::plan;

#[tokio::test]
async fn a_mistake_names_its_key_and_no_secret() {
    let token = |token: &str| format!("agents.ops.token = '{token}'");
    let other = |keys: &str| format!("[agents.other]\nsponsor = 'sam'\n{keys}");
    let twice = token("used-twice") + "\n" + &other("kind = 'commands'\ntoken = 'used-twice'");
    for (toml, expected) in [
        (twice, "agents.ops.token: this is also another agent's token"),
        (token(Line::WEBHOOK_SECRET), "agents.ops.token: this is also another agent's token, or another secret"),
        (token(Plan::ADMIN_TOKEN), "agents.ops.token: this is also the admin's token"),
        (other("kind = 'http'"), "agents.other: `url` is missing"),
        (other("kind = 'http'\nurl = 'localhost:9000'"), "agents.other.url: this is not an HTTP address"),
        (other("kind = 'http'\nurl = 'http://agent.example'\napi_url = '/w'"), "agents.other.api_url: this is not"),
        (other("kind = 'http'\nurl = 'http://agent.example'\ntimout = '1m'"), "did you mean `timeout`?"),
    ] {
        let ended = plan().sponsor(&Line::open(Via::ReplyOnly).person("Sam")).toml(&toml).run("check").await;
        assert!(!ended.status.success() && ended.log.contains(expected), "{}", ended.log);
        assert!(["used-twice", Line::WEBHOOK_SECRET, Plan::ADMIN_TOKEN].iter().all(|it| !ended.log.contains(it)));
    }
}
