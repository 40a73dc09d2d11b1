//! The admin's routes, against their own description.

use countersign_testkit::program::{Answer, Line, Plan, Team, Via};
use serde_json::{Value, json};

use crate::plan;

const AGENTS_TOKEN: &str = "the-token-of-the-agent";

async fn call(team: &Team, method: &str, path: &str, token: &str, body: &str) -> Answer {
    let request = reqwest::Client::builder()
        .no_proxy()
        .build()
        .unwrap()
        .request(method.to_uppercase().parse().unwrap(), team.program.url().to_owned() + path);
    Answer::to(request.bearer_auth(token).body(body.to_owned())).await
}

async fn busy_team() -> (Team, Value) {
    let file = format!("agents.ops.token = '{AGENTS_TOKEN}'\nagents.ops.allow = [{{ who = 'guest', shell = 'df *' }}]");
    let routine = "routines.disks = { schedule = '0 9 29 2 *', instruction = 'run df' }";
    let team = Team::on(plan().toml(&file).toml(routine), Via::ReplyOnly).await;
    team.ask("uptime").await;
    let stranger = team.sam.line.person("Eve");
    stranger.say("hello").await;
    stranger.hears("not been admitted").await;
    let description = team.program.get("/openapi.json", None).await.json();
    (team, description)
}

/// Each of the admin's operations, with its method and a path that it takes.
fn admins_operations(description: &Value) -> Vec<(&str, String, &Value)> {
    let paths = description["paths"].as_object().unwrap().iter();
    let operations = paths.flat_map(|(path, methods)| {
        let path = path.replace("{workspace}", Plan::WORKSPACE).replace("{name}", "x");
        methods.as_object().unwrap().iter().map(move |(method, operation)| (method.as_str(), path.clone(), operation))
    });
    let admins: Vec<_> = operations.filter(|(.., operation)| operation["tags"][0] == "admin").collect();
    assert!(admins.len() >= 14);
    admins
}

#[tokio::test]
async fn every_route_takes_the_admin_token_alone() {
    let (team, description) = busy_team().await;
    for (method, path, _) in admins_operations(&description) {
        for token in ["", AGENTS_TOKEN, Line::WEBHOOK_SECRET] {
            assert_eq!(call(&team, method, &path, token, "").await.status, 401, "{method} {path}");
        }
    }
}

#[tokio::test]
async fn every_route_answers_as_it_is_described() {
    let (team, description) = busy_team().await;
    for (method, path, operation) in admins_operations(&description) {
        let answer = call(&team, method, &path, Plan::ADMIN_TOKEN, "{").await;
        let (statuses, described) = if method == "get" { (200..=200, "200") } else { (400..=409, "default") };
        assert!(statuses.contains(&answer.status) && answer.status != 404, "{method} {path}: {answer:?}");
        let content = &operation["responses"][described]["content"];
        if content["text/plain"].is_object() {
            assert!(answer.body.ends_with("\nEnd\n"), "{path}: {answer:?}");
            continue;
        }
        let mut schema = content["application/json"]["schema"].clone();
        schema["components"] = description["components"].clone();
        assert_eq!(jsonschema::validate(&schema, &answer.json()).map_err(|error| error.to_string()), Ok(()), "{path}");
    }
}

#[tokio::test]
async fn a_role_is_set_and_bad_input_is_refused_in_json() {
    let (team, _) = busy_team().await;
    let put =
        async |who, body| call(&team, "put", &format!("/w/acme/v1/people/{who}/role"), Plan::ADMIN_TOKEN, body).await;
    for (who, body, status) in
        [("priya", r#"{"role": "boss"}"#, 400), ("%FF", "{}", 400), ("sam", r#"{"role": "guest"}"#, 409)]
    {
        let answer = put(who, body).await;
        assert!(answer.status == status && answer.json()["error"].is_string(), "{answer:?}");
    }
    assert_eq!(put("priya", r#"{"role": "blocked"}"#).await.status, 200);
    let waiting = team.program.get("/w/acme/v1/questions", Some(Plan::ADMIN_TOKEN)).await.json();
    assert_eq!(waiting, json!({ "questions": [], "total": 0, "next": null }));
}
