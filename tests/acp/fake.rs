//! An agent that the test plays by hand. Its process is a shell script that passes each line through a named pipe.

use std::{fs, path::PathBuf};

use countersign_testkit::{
    eventually, patiently,
    program::{Plan, Team},
};
use serde_json::{Value, json};
use tokio::{
    fs::File,
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    net::unix::pipe,
};

/// Its sleeping child holds the pipe open too, so the pipe closes only when both have been ended.
const RELAY: &str = r#"
pipes=$(mktemp -d "$1/XXXXXX") && mkfifo "$pipes/in" "$pipes/out" && env >"$pipes/env"
echo "$pipes" >>"$1/started"
echo "A banner, which is no message"
exec 3<&0 4>"$pipes/in"
sleep 600 >/dev/null &
cat <&3 >&4 &
exec cat "$pipes/out"
"#;

pub(super) struct Fake {
    folder: PathBuf,
    started: usize,
    pub(super) capabilities: Value,
}

impl Fake {
    pub(super) async fn team(keys: &str) -> (Team, Self) {
        Self::team_on(crate::plan(), keys).await
    }

    pub(super) async fn team_on(plan: Plan, keys: &str) -> (Team, Self) {
        plan.write("fake/relay.sh", RELAY);
        let folder = plan.path("fake");
        let command = json!(["sh", folder.join("relay.sh"), folder]);
        let capabilities = json!({ "mcpCapabilities": { "http": true }, "sessionCapabilities": { "resume": {} } });
        (super::team(plan, &format!("command = {command}\n{keys}")).await, Self { folder, started: 0, capabilities })
    }

    /// Waits for the next process to start, and greets the gateway.
    pub(super) async fn starts(&mut self) -> Process {
        let pipes = eventually(async || self.processes().into_iter().nth(self.started)).await.expect("none started");
        self.started += 1;
        let input = File::open(pipes.join("in")).await.unwrap().into_std().await;
        let output = File::create(pipes.join("out")).await.unwrap().into_std().await;
        let mut process = Process {
            input: BufReader::new(pipe::Receiver::from_file(input).unwrap()).lines(),
            output: pipe::Sender::from_file(output).unwrap(),
            environment: fs::read_to_string(pipes.join("env")).unwrap(),
            session: format!("session-{}", self.started),
            opening: Value::Null,
            request: Value::Null,
        };
        process.is_asked("initialize").await;
        process.answers(json!({ "protocolVersion": 1, "agentCapabilities": self.capabilities })).await;
        process
    }

    /// The next process, once it has opened a session by this method.
    pub(super) async fn opens(&mut self, method: &str) -> Process {
        let mut process = self.starts().await;
        process.opening = process.is_asked(method).await;
        if let Some(session) = process.opening["sessionId"].as_str() {
            process.session = session.into();
        }
        if method == "session/load" {
            process.says("A replay of the past. ").await;
        }
        process.answers(json!({ "sessionId": process.session })).await;
        process
    }

    pub(super) fn processes(&self) -> Vec<PathBuf> {
        fs::read_to_string(self.folder.join("started")).unwrap_or_default().lines().map(PathBuf::from).collect()
    }
}

/// Dropping it is a crash.
pub(super) struct Process {
    input: Lines<BufReader<pipe::Receiver>>,
    output: pipe::Sender,
    environment: String,
    pub(super) session: String,
    pub(super) opening: Value,
    /// The id of the gateway's latest request.
    request: Value,
}

impl Process {
    pub(super) fn variable(&self, name: &str) -> Option<&str> {
        self.environment.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('='))
    }

    pub(super) fn home(&self) -> PathBuf {
        self.variable("HOME").unwrap().into()
    }

    async fn reads(&mut self) -> Option<Value> {
        let line = patiently(self.input.next_line()).await.expect("the gateway said nothing").unwrap();
        line.map(|line| serde_json::from_str(&line).unwrap())
    }

    /// Returns `false` once the process has been ended.
    pub(super) async fn writes(&mut self, text: &str) -> bool {
        self.output.write_all(text.as_bytes()).await.is_ok()
    }

    async fn sends(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        assert!(self.writes(&format!("{message}\n")).await, "the process was ended");
    }

    /// Returns the parameters of the next message, which must have this method.
    pub(super) async fn is_asked(&mut self, method: &str) -> Value {
        let mut message = self.reads().await.expect("the process was ended");
        assert_eq!(message["method"], method, "{message}");
        if let Some(id) = message.get("id") {
            self.request = id.clone();
        }
        message["params"].take()
    }

    pub(super) async fn answers(&mut self, result: Value) {
        self.sends(json!({ "id": self.request, "result": result })).await;
    }

    pub(super) async fn fails(&mut self, message: &str) {
        self.sends(json!({ "id": self.request, "error": { "code": -32603, "message": message } })).await;
    }

    pub(super) async fn is_prompted(&mut self) -> String {
        let prompt = self.is_asked("session/prompt").await;
        assert_eq!(prompt["sessionId"], self.session);
        let text = prompt["prompt"][0]["text"].as_str().unwrap();
        assert!(text.starts_with("[gateway] "), "{text}");
        text.into()
    }

    pub(super) async fn says(&mut self, text: &str) {
        let update = json!({ "sessionUpdate": "agent_message_chunk", "content": { "type": "text", "text": text } });
        self.sends(json!({ "method": "session/update", "params": { "sessionId": self.session, "update": update } }))
            .await;
    }

    pub(super) async fn finishes(&mut self, text: &str) {
        self.says(text).await;
        self.answers(json!({ "stopReason": "end_turn", "usage": { "totalTokens": 100 } })).await;
    }

    /// Takes a whole turn, and returns its prompt.
    pub(super) async fn replies(&mut self, text: &str) -> String {
        let prompt = self.is_prompted().await;
        self.finishes(text).await;
        prompt
    }

    /// Asks leave for a call, with options of these kinds.
    pub(super) async fn requests(&mut self, mut call: Value, kinds: &[&str]) {
        call["toolCallId"] = "always-the-same".into();
        let options: Vec<_> = kinds.iter().map(|kind| json!({ "optionId": kind, "name": "", "kind": kind })).collect();
        let params = json!({ "sessionId": self.session, "toolCall": call, "options": options });
        self.sends(json!({ "id": "leave", "method": "session/request_permission", "params": params })).await;
    }

    pub(super) async fn is_allowed_once(&mut self) {
        let outcome = json!({ "outcome": "selected", "optionId": "allow_once" });
        assert_eq!(self.reads().await.unwrap()["result"]["outcome"], outcome);
    }

    /// The prompt is cancelled, and only then the request.
    pub(super) async fn is_interrupted(&mut self) {
        self.is_asked("session/cancel").await;
        assert_eq!(self.reads().await.unwrap()["result"]["outcome"], json!({ "outcome": "cancelled" }));
        self.answers(json!({ "stopReason": "cancelled" })).await;
    }

    /// Waits until the process and its child have been ended.
    pub(super) async fn gets_ended(mut self) {
        while self.reads().await.is_some() {}
    }

    /// Posts to the MCP server that the session was given, with its token.
    pub(super) async fn calls(&self, tool: &str, arguments: Value) -> reqwest::Response {
        let server = &self.opening["mcpServers"][0];
        let params = json!({ "name": tool, "arguments": arguments });
        reqwest::Client::new()
            .post(server["url"].as_str().unwrap())
            .header("authorization", server["headers"][0]["value"].as_str().unwrap())
            .header("accept", "application/json, text/event-stream")
            .json(&json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params }))
            .send()
            .await
            .unwrap()
    }
}
