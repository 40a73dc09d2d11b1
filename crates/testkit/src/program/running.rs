//! The program while it serves.

use axum::{Router, http::StatusCode};
use reqwest::Client;
use rustix::process::Signal;
use serde_json::Value;

use super::{Answer, Ended, Hook, Plan, hook::client, process::Process};
use crate::{Loopback, Wire, eventually, postgres::Postgres};

const LISTENING: &str = "listening on ";

/// Dropping it kills the program. That prints the log if the test has failed, and fails it if a secret is in the log.
#[derive(Debug)]
pub struct Program {
    process: Process,
    url: String,
    earlier_logs: String,
    client: Client,
    /// Takes the hooks while the program is down, since its old port may pass to another test.
    stand_in: Option<Loopback>,
    pub plan: Plan,
}

impl Program {
    pub(super) async fn listen(plan: Plan) -> Self {
        let process = plan.spawn("serve");
        let mut program =
            Self { process, url: String::new(), earlier_logs: String::new(), client: client(), stand_in: None, plan };
        program.find_address().await;
        program
    }

    async fn find_address(&mut self) {
        self.url = self.prints(LISTENING).await.split_once(LISTENING).unwrap().1.into();
        for line in &self.plan.lines {
            line.set_hook_url(&self.hook_url(line.name()));
        }
    }

    /// `http://127.0.0.1:PORT`. It changes with each restart.
    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn pid(&self) -> u32 {
        self.process.pid().expect("the program is running")
    }

    /// A client for a webhook channel in the test's own TOML. It lasts until the next restart.
    pub fn hook(&self, channel: &str, secret: &str) -> Hook {
        Hook::new(&self.hook_url(channel), secret)
    }

    fn hook_url(&self, channel: &str) -> String {
        format!("{}/w/{}/hooks/{channel}", self.url, Plan::WORKSPACE)
    }

    /// The standard output of this run so far.
    pub fn printed(&self) -> String {
        self.process.printed.text()
    }

    /// The standard error of every run so far.
    pub fn log(&self) -> String {
        self.earlier_logs.clone() + &self.process.log.text()
    }

    /// Waits for this run to print a line that holds `words`, and returns it.
    pub async fn prints(&self, words: &str) -> String {
        let Some(line) = self.process.printed.line_with(words).await else {
            panic!("{words:?} was never printed:\n{}", self.process.log.whole().await)
        };
        line
    }

    /// Waits for this run to log a line that holds `words`, and returns it.
    pub async fn logs(&self, words: &str) -> String {
        self.process.log.line_with(words).await.unwrap_or_else(|| panic!("{words:?} was never logged"))
    }

    pub fn signal(&self, signal: Signal) {
        self.process.signal(signal);
    }

    /// Runs `countersign reload` against it, and leaves its file as the test has written it.
    pub async fn reload(&self) -> Ended {
        Process::spawn(self.plan.command("reload")).ended().await
    }

    /// `kill -9`.
    pub async fn kill(&mut self) -> Ended {
        self.process.signal(Signal::KILL);
        self.ended().await
    }

    /// SIGTERM.
    pub async fn stop(&mut self) -> Ended {
        self.process.signal(Signal::TERM);
        self.ended().await
    }

    /// Waits for the program to end.
    pub async fn ended(&mut self) -> Ended {
        let ended = self.process.ended().await;
        let bad_gateway = |_: &str| Router::new().fallback(async || StatusCode::BAD_GATEWAY);
        let stand_in = self.stand_in.get_or_insert_with(|| Loopback::start(&Wire::default(), bad_gateway));
        self.plan.lines.iter().for_each(|line| line.set_hook_url(stand_in.url()));
        ended
    }

    /// Kills the program if it still runs, starts it on the same data, and waits for its channels.
    pub async fn restart(&mut self) {
        self.relisten().await;
        self.connected().await;
    }

    /// Like `restart`, but returns as soon as the program listens.
    pub async fn relisten(&mut self) {
        let ended = self.kill().await;
        self.earlier_logs.push_str(&ended.log);
        self.process = self.plan.spawn("serve");
        self.find_address().await;
    }

    /// Asks for a path such as `/healthz`, with a bearer token or without one.
    pub async fn get(&self, path: &str, token: Option<&str>) -> Answer {
        let request = self.client.get(format!("{}{path}", self.url));
        Answer::to(token.into_iter().fold(request, reqwest::RequestBuilder::bearer_auth)).await
    }

    /// `/readyz`, as the admin sees it.
    pub async fn health(&self) -> Value {
        self.get("/readyz", Some(Plan::ADMIN_TOKEN)).await.json()
    }

    /// Waits until the health report satisfies `holds`, and returns it.
    pub async fn health_when(&self, holds: impl Fn(&Value) -> bool) -> Value {
        let Some(health) = eventually(async || Some(self.health().await).filter(&holds)).await else {
            panic!("gave up waiting, with this health: {}", self.health().await)
        };
        health
    }

    /// Waits until every channel has connected, or has stopped for good.
    pub async fn connected(&self) {
        let settled = |channel: &Value| channel["state"] == "connected" || channel["state"] == "stopped";
        let all_settled = |workspace: &Value| {
            let mut channels = workspace["channels"].as_object().into_iter().flatten();
            workspace["state"] != "starting" && channels.all(|(_, channel)| settled(channel))
        };
        self.health_when(|health| health["workspaces"].as_object().unwrap().values().all(all_settled)).await;
    }

    /// Every audit record that a query such as `event=closed` finds, oldest first. An empty query finds them all.
    pub async fn audit(&self, query: &str) -> Vec<Value> {
        let (mut records, mut next) = (Vec::new(), Some(0));
        while let Some(after) = next {
            let path = format!("/w/{}/v1/audit?after={after}&{query}", Plan::WORKSPACE);
            let page = self.get(&path, Some(Plan::ADMIN_TOKEN)).await.json();
            records.extend(page["records"].as_array().unwrap_or_else(|| panic!("{page}")).iter().cloned());
            next = page["next"].as_u64();
        }
        records
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        self.process.signal(Signal::KILL);
        let log = self.log();
        if std::thread::panicking() {
            return eprintln!("The program's log:\n{log}");
        }
        let own = [Plan::ADMIN_TOKEN, Postgres::PASSWORD].map(String::from);
        for secret in self.plan.lines.iter().flat_map(super::Line::secrets).chain(own) {
            assert!(!log.contains(&secret), "the secret {secret} escaped:\n{log}");
        }
    }
}
