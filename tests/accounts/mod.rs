//! Apps that want the sponsor to sign in.

mod cards;
mod links;
mod real;
mod tokens;

use countersign_testkit::{
    model::{Answer, Api, Request, ScriptedModel},
    oauth::{Browser, GuardedApp, Page},
    program::{Team, Via},
};

use crate::{apps::TOKEN, plan};

const CONNECT: &str = "wiki__countersign_connect";
const FOUND: &str = "search is done";

/// A team whose agent has the app `wiki`, and a model that is set on searching it.
struct Scene {
    team: Team,
    model: ScriptedModel,
    browser: Browser,
}

/// It calls only what it is offered, unless it has just been told that the app is connected.
fn searcher(request: &Request) -> Answer {
    let news = request.news();
    match request.result() {
        Some(result) if result.contains("has been asked") => Answer::text(""),
        Some(result) => Answer::text(format!("Result:\n{result}")),
        None if news.contains("has connected") => Answer::call("wiki__search", serde_json::json!({})),
        None if news.contains("look it up") => {
            Answer::call(if request.offers(CONNECT) { CONNECT } else { "wiki__search" }, serde_json::json!({}))
        }
        None => Answer::text(format!("Heard:\n{news}")),
    }
}

impl Scene {
    async fn start(via: Via, url: &str, toml: &str) -> Self {
        let plan = plan().env("COUNTERSIGN_PUBLIC_URL", Browser::PUBLIC_URL).env("COUNTERSIGN_LOG", "debug");
        let plan = plan.toml(&format!(
            "agents.ops.token = '{TOKEN}'\nagents.ops.apps = ['wiki']\napps.wiki.url = '{url}'\n\
             apps.wiki.tools = {{ search.effect = 'read', whoami.effect = 'read' }}\n{toml}"
        ));
        let model = ScriptedModel::start(searcher);
        Self { team: Team::with_model(plan, via, &model, Api::Chat).await, model, browser: Browser::default() }
    }

    async fn with_app(toml: &str) -> (Self, GuardedApp) {
        let app = GuardedApp::start();
        (Self::start(Via::TelegramPolling, &app.url(), toml).await, app)
    }

    /// Sam wants a search, and taps Connect. Returns the link.
    async fn ask_for_link(&self) -> String {
        self.team.sam.say("look it up").await;
        self.team.sam.tap(&self.team.sam.card().await, "Connect").await;
        self.link().await
    }

    async fn link(&self) -> String {
        let message = self.team.sam.hears("/connect/").await;
        assert!(message.previews.is_empty());
        let from_link = message.text.split_once(Browser::PUBLIC_URL).unwrap().1;
        let path: String = from_link.chars().take_while(|&c| c == '/' || c.is_ascii_alphanumeric()).collect();
        format!("{}{path}", Browser::PUBLIC_URL)
    }

    async fn open(&mut self, address: &str) -> Page {
        self.browser.open(&self.team.program, address).await
    }

    async fn sign_in(&mut self, link: &str) -> String {
        self.browser.sign_in(&self.team.program, link).await
    }

    async fn follow(&mut self, link: &str) -> Page {
        let callback = self.sign_in(link).await;
        self.open(&callback).await
    }

    async fn connect(&mut self) {
        let link = self.ask_for_link().await;
        let page = self.follow(&link).await;
        assert!(page.text.contains("wiki is connected"), "{page:?}\n{}", self.team.program.log());
        self.team.sam.hears(FOUND).await;
    }

    /// With the agent's token.
    async fn call(&self, tool: &str) -> String {
        crate::apps::call(&self.team, tool, serde_json::json!({})).await
    }
}
