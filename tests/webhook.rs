//! The reply-only webhook, request by request.

use countersign_testkit::{
    eventually, patiently,
    program::{Answer, Line, Team, Via},
};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::{SLOW, plan};

/// A request's body: `fields`, from this sender.
pub(crate) fn from(sender: &str, mut fields: Value) -> Value {
    fields["from"] = json!({ "id": sender });
    fields
}

pub(crate) fn texts(answer: &Answer) -> Vec<String> {
    answer.messages().into_iter().map(|message| message.text).collect()
}

/// Waits until this many commands have ended, without collecting anything.
async fn ended(team: &Team, count: usize) {
    eventually(async || (team.program.audit("event=run_ended").await.len() >= count).then_some(())).await.unwrap();
}

#[tokio::test]
async fn a_response_waits_for_the_turn_and_lists_buttons_only_where_there_are_some() {
    let team = Team::on(plan(), Via::ReplyOnly).await;
    let hook = team.sam.line.hook();
    let asked = hook.post(&from("priya", json!({ "text": "run echo hi" }))).await.json();
    assert_eq!(asked["messages"][0].as_object().unwrap().keys().collect::<Vec<_>>(), ["id", "text"]);

    let collected = hook.post(&from("sam", json!({}))).await;
    let id = collected.messages()[0].question().to_owned();
    let buttons = [("Approve once", "approve"), ("Always allow", "always"), ("Deny", "no")];
    let buttons = buttons.map(|(label, word)| json!({ "label": label, "text": format!("{id} {word}") }));
    assert_eq!(collected.json()["messages"][0]["buttons"], json!(buttons));
    assert_eq!(hook.post(&from("sam", json!({}))).await.json(), json!({ "messages": [] }));
    assert_eq!(texts(&hook.post(&from("sam", json!({ "text": "run echo hi" }))).await), ["```\nhi\n```"]);
}

#[tokio::test]
async fn a_retry_gets_the_same_response_and_starts_nothing() {
    let mut team = Team::on(plan(), Via::ReplyOnly).await;
    let request = from("sam", json!({ "id": "m-17", "text": format!("run {}", Team::COUNTED) }));
    let first = team.sam.line.hook().post(&request).await;
    assert!(first.body.contains(Team::OUTPUT), "{first:?}");
    assert_eq!(team.sam.line.hook().post(&request).await, first);
    team.program.restart().await;
    let hook = team.sam.line.hook();
    assert_eq!(hook.post(&request).await, first);
    assert_eq!(team.runs(), 1);

    let anothers = hook.post(&from("priya", request.clone())).await;
    assert!(anothers.body.contains("I have asked"), "{anothers:?}");
    let collection = from("sam", json!({ "id": 18 }));
    let cards = hook.post(&collection).await;
    assert!(cards.body.contains("needs your permission"), "{cards:?}");
    assert_eq!(hook.post(&collection).await, cards);
}

#[tokio::test]
async fn a_retry_while_the_turn_runs_joins_it() {
    let team = Team::on(plan(), Via::ReplyOnly).await;
    let hook = team.sam.line.hook();
    let request = from("sam", json!({ "id": "m-17", "text": format!("run {SLOW}; {}", Team::COUNTED), "wait_s": 600 }));
    let release = async {
        team.wait_for_file("started").await;
        team.program.plan.write("work/go", "");
    };
    let (first, second, ()) = tokio::join!(hook.post(&request), hook.post(&request), release);
    assert!(first.body.contains(Team::OUTPUT), "{first:?}");
    assert_eq!(first, second);
    assert_eq!(team.runs(), 1);
}

#[tokio::test]
async fn held_messages_come_first_and_oldest_first_in_their_own_chat() {
    let mut team = Team::on(plan(), Via::ReplyOnly).await;
    for (number, chat) in [(1, None), (2, Some("deploys")), (3, None)] {
        let request = from("priya", json!({ "id": number, "text": format!("run echo {number}"), "chat": chat }));
        team.priya.line.hook().post(&request).await;
    }
    team.program.restart().await;
    let hook = team.sam.line.hook();
    let cards = hook.post(&from("sam", json!({}))).await.messages();
    assert_eq!(cards.len(), 3);
    for (number, card) in (1..).zip(cards) {
        assert!(card.says(&format!("echo {number}")), "{card:?}");
        hook.post(&from("sam", json!({ "text": card.buttons[0].payload }))).await;
    }
    ended(&team, 3).await;

    assert!(hook.post(&from("sam", json!({ "chat": "deploys" }))).await.messages().is_empty());
    let direct = texts(&hook.post(&from("priya", json!({ "text": "hello" }))).await);
    assert!(
        matches!(&direct[..], [one, three, reply]
        if one == "```\n1\n```" && three == "```\n3\n```" && reply.starts_with("Send `run`")),
        "{direct:?}"
    );
    let in_room = hook.post(&from("priya", json!({ "chat": "deploys", "wait_s": 600 }))).await;
    assert_eq!(texts(&in_room), ["```\n2\n```"]);
}

#[tokio::test]
async fn what_comes_after_the_wait_is_held() {
    let team = Team::on(plan().toml("timeouts.response = '50ms'"), Via::ReplyOnly).await;
    let request = from("sam", json!({ "text": format!("run {SLOW}; {}", Team::COUNTED) }));
    assert!(team.sam.line.hook().post(&request).await.messages().is_empty());
    team.program.plan.write("work/go", "");
    team.sam.hears(Team::OUTPUT).await;
}

#[tokio::test]
async fn a_caller_that_hangs_up_loses_nothing() {
    for via in [Via::ReplyOnly, Via::Callback] {
        let team = Team::on(plan(), via).await;
        let hook = team.sam.line.hook();
        let body = from("sam", json!({ "text": format!("run {SLOW}; {}", Team::COUNTED), "wait_s": 600 })).to_string();
        let address = team.program.url().trim_start_matches("http://");
        let head = format!(
            "POST {} HTTP/1.1\r\nHost: {address}\r\nAuthorization: Bearer {}\r\nContent-Length: {}\r\n\r\n",
            hook.url.trim_start_matches(team.program.url()),
            hook.secret,
            body.len()
        );
        hang_up(address, &(head + &body), team.wait_for_file("started")).await;

        team.program.plan.write("work/go", "");
        team.sam.hears(Team::OUTPUT).await;
        assert_eq!(team.runs(), 1);
    }
}

#[tokio::test]
async fn a_request_whose_turn_a_stop_cuts_off_is_told_so() {
    for id in [None, Some("m-1")] {
        let mut team = Team::on(plan(), Via::ReplyOnly).await;
        let (hook, started) = (team.sam.line.hook(), team.program.plan.path("work/started"));
        let body = from("sam", json!({ "id": id, "text": format!("run {SLOW}; {}", Team::COUNTED), "wait_s": 600 }));
        let (answer, ended) = tokio::join!(hook.post(&body), async {
            eventually(async || started.exists().then_some(())).await.unwrap();
            team.program.stop().await
        });
        assert!(answer.messages()[0].text.contains("will not be run again"), "{answer:?}");
        assert!(ended.log.contains("running turns were cut off"), "{ended:?}");

        team.program.plan.write("work/go", "");
        team.program.restart().await;
        team.sam.catches_up().await;
        assert_eq!(team.runs(), 0);
    }
}

/// Sends a request, hangs up after `moment`, and returns once the gateway has closed its own side.
async fn hang_up(address: &str, request: &str, moment: impl Future<Output = ()>) {
    let mut connection = TcpStream::connect(address).await.unwrap();
    connection.write_all(request.as_bytes()).await.unwrap();
    moment.await;
    connection.shutdown().await.unwrap();
    let response = patiently(connection.read_to_end(&mut Vec::new())).await;
    assert_eq!(response.unwrap().unwrap(), 0);
}

#[tokio::test]
async fn a_pinned_sender_is_everyone_whatever_the_body_says() {
    let line = Line::open(Via::ReplyOnly);
    let team = Team::across(plan().toml("channels.desk.sender = 'priya'"), &Line::open(Via::Callback), &line).await;
    for body in [json!({ "text": "/whoami" }), from("sam", json!({ "text": "/whoami" }))] {
        assert_eq!(texts(&team.priya.line.hook().post(&body).await), ["You are `Priya` `desk:priya`: teammate."]);
    }
}

#[tokio::test]
async fn plain_text_is_given_to_a_caller_that_prefers_it() {
    let team = Team::on(plan(), Via::ReplyOnly).await;
    team.program.plan.write("work/a.txt", "a");
    let ask = async |accept: &str, text: &str| {
        let request = team.sam.line.hook().request().header("accept", accept);
        Answer::to(request.json(&from("sam", json!({ "text": text })))).await
    };
    for accept in ["text/plain", "Text/Plain; charset=utf-8", "text/plain, */*"] {
        assert_eq!(ask(accept, "run echo hi").await.body, "```\nhi\n```\n\n");
    }
    assert_eq!(texts(&ask("application/json, text/plain, */*", "run echo hi").await), ["```\nhi\n```"]);
    assert!(ask("text/plain", "get a.txt").await.body.starts_with("The file \"a.txt\" needs a JSON response"));
}

#[tokio::test]
async fn a_body_is_read_as_common_tools_write_it() {
    let team = Team::on(plan(), Via::ReplyOnly).await;
    for body in [
        "\u{FEFF}{\r\n\t\"from\": {\"id\": \"sam\"},\r\n\t\"text\": \"run echo caf\\u00e9\"\r\n}\r\n",
        r#"{"id": null, "chat": null, "from": {"id": "sam", "name": null}, "text": "run echo café", "wait_s": 30.0}"#,
        r#"{"id": 7, "chat": -7, "from": {"id": "sam", "email": "s@example.com"}, "text": "run echo café", "ts": 1}"#,
    ] {
        assert_eq!(texts(&Answer::to(team.sam.line.hook().request().body(body)).await), ["```\ncafé\n```"], "{body}");
    }
}
