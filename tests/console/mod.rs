//! The web chat and the console.

mod browser;
mod chat;
mod pages;
mod sign_in;

use countersign_testkit::{
    eventually, patiently,
    program::{Plan, Program},
};
use regex::Regex;
use reqwest::{
    Client, RequestBuilder,
    header::{COOKIE, HeaderMap, SET_COOKIE},
    multipart::Form,
    redirect::Policy,
};

use crate::plan;

const WEB_CHAT: &str = "channels.web.kind = 'web'";

/// A workspace with the web chat and no sponsor.
fn unpaired() -> Plan {
    plan().toml(WEB_CHAT).toml("agents.ops = { kind = 'commands', folder = 'work' }")
}

/// The path of the link that this run printed, from the workspace on.
async fn printed_link(program: &Program) -> String {
    link_in(&program.prints("/join/").await)
}

fn link_in(text: &str) -> String {
    find("(join/[0-9a-f]+)", text)
}

/// What the pattern's group last matches.
fn find(pattern: &str, text: &str) -> String {
    let found = Regex::new(pattern).unwrap().captures_iter(text).last();
    found.unwrap_or_else(|| panic!("{pattern} is not in {text}"))[1].into()
}

#[derive(Debug)]
struct Page {
    status: u16,
    headers: HeaderMap,
    body: String,
}

impl Page {
    async fn of(request: RequestBuilder) -> Self {
        let response = patiently(request.send()).await.expect("a response in time").unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Self { status, headers, body: response.text().await.unwrap() }
    }

    fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    #[track_caller]
    fn shows(&self, status: u16, words: &str) {
        assert!(self.status == status && self.body.contains(words), "expected {status} and {words:?}: {self:?}");
    }
}

/// Makes the requests that a browser would, and follows no redirect.
#[derive(Clone)]
struct Tab {
    client: Client,
    base: String,
    cookie: String,
}

impl Tab {
    fn on(program: &Program) -> Self {
        let client = Client::builder().no_proxy().redirect(Policy::none()).build().unwrap();
        Self { client, base: format!("{}/w/{}/", program.url(), Plan::WORKSPACE), cookie: String::new() }
    }

    /// Signs in with the printed link, as Sam.
    async fn first(program: &Program) -> Self {
        Self::on(program).entering(&printed_link(program).await, &[("name", "Sam")]).await
    }

    async fn with_token(program: &Program) -> Self {
        Self::on(program).entering("sign-in", &[("token", Plan::ADMIN_TOKEN)]).await
    }

    async fn entering(self, path: &str, form: &[(&str, &str)]) -> Self {
        let page = self.post(path, form).await;
        page.shows(303, "");
        Self { cookie: page.header(SET_COOKIE.as_str()).split(';').next().unwrap().into(), ..self }
    }

    async fn invitation(&self) -> String {
        link_in(&self.post("invitations", &[("role", "teammate")]).await.body)
    }

    /// Another browser, whose owner takes an invitation from this one's.
    async fn invite(&self, name: &str) -> Self {
        Self { cookie: String::new(), ..self.clone() }.entering(&self.invitation().await, &[("name", name)]).await
    }

    /// The same browser, after a restart has changed the port.
    fn follow(self, program: &Program) -> Self {
        Self { cookie: self.cookie, ..Self::on(program) }
    }

    async fn get(&self, path: &str) -> Page {
        Page::of(self.client.get(format!("{}{path}", self.base)).header(COOKIE, &self.cookie)).await
    }

    /// Does not yet say which site it comes from.
    fn bare_post(&self, path: &str) -> RequestBuilder {
        self.client.post(format!("{}{path}", self.base)).header(COOKIE, &self.cookie)
    }

    async fn post(&self, path: &str, form: &[(&str, &str)]) -> Page {
        Page::of(self.bare_post(path).header("sec-fetch-site", "same-origin").form(form)).await
    }

    async fn send(&self, seat: &str, form: Form) -> Page {
        Page::of(self.bare_post(&format!("chat/{seat}")).header("sec-fetch-site", "same-origin").multipart(form)).await
    }

    async fn say(&self, seat: &str, text: &str) {
        self.send(seat, Form::new().text("message", text.to_owned())).await.shows(303, "");
    }

    /// Waits until a page holds `words`, and returns it.
    async fn sees(&self, path: &str, words: &str) -> String {
        let look = async || Some(self.get(path).await.body).filter(|body| body.contains(words));
        let Some(body) = eventually(look).await else { panic!("{words:?} never came: {:?}", self.get(path).await) };
        body
    }

    /// What the last card's button with this label would send.
    async fn button(&self, path: &str, label: &str) -> String {
        let end = format!(">{label}</button>");
        find(&format!(r#"value="([^"]*)"[^<>]*{end}"#), &self.sees(path, &end).await)
    }
}
