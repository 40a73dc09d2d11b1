//! What surrounds a page, and what keeps it current.

use std::time::Duration;

use axum::{extract::Query, http::StatusCode, response::Html};
use maud::{DOCTYPE, Markup, html};
use serde::Deserialize;

use crate::{Console, guard::Trouble, icon::Icon, parts::who, visit::Member};

/// Short enough for any proxy, and for ages on a page to stay true.
const LONGEST_WAIT: Duration = Duration::from_secs(25);

const PARTING: &str = "Sign this browser out? Its chat ends, and a new sign-in starts as a new identity.";

pub(crate) type Page = Html<String>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Section {
    Chat,
    Questions,
    People,
    Rules,
    Tasks,
    Channels,
    Usage,
    Audit,
}

const SECTIONS: [(Section, &str, &str, Icon); 8] = [
    (Section::Chat, "Chat", "", Icon::Chat),
    (Section::Questions, "Questions", "questions", Icon::Question),
    (Section::People, "People", "people", Icon::People),
    (Section::Rules, "Rules", "rules", Icon::Rule),
    (Section::Tasks, "Tasks", "tasks", Icon::Clock),
    (Section::Channels, "Channels", "channels", Icon::Signal),
    (Section::Usage, "Usage", "usage", Icon::Chart),
    (Section::Audit, "Audit log", "audit", Icon::Log),
];

pub(crate) struct Frame<'a> {
    pub(crate) section: Section,
    pub(crate) title: &'a str,
    /// A page that answers a form cannot be fetched again, and so is not kept current.
    pub(crate) live: bool,
}

impl<'a> Frame<'a> {
    pub(crate) fn new(section: Section, title: &'a str) -> Self {
        Self { section, title, live: true }
    }

    pub(crate) async fn around(&self, member: &Member, content: &Markup) -> Result<Page, Trouble> {
        let session = &member.visitor.session;
        let waiting = if session.admin { member.questions_waiting().await? } else { 0 };
        let live = self.live.then(|| member.href(&format!("live?seen={}", member.seen)));
        let body = html! {
            body data-live=[live] {
                div.frame.plain[!session.admin] {
                    header.side {
                        a.skip href="#main" { "Skip to the page" }
                        a.brand href=(member.href("")) {
                            (mark(&member.console)) span { strong { "Countersign" } small { (member.workspace) } }
                        }
                        @if session.admin { (self.navigation(member, waiting)) }
                        div.me {
                            (who(&session.name, &session.identity))
                            button #theme .bare type="button" aria-label="Light or dark" title="Light or dark" { (Icon::Theme) }
                            form method="post" action=(member.href("sign-out")) {
                                button.bare aria-label="Sign out" title="Sign out" data-confirm=(PARTING) { (Icon::Leave) }
                            }
                        }
                    }
                    main #main tabindex="-1" { (content) }
                }
                p #offline .offline.note.warn role="status" hidden { "Reconnecting…" }
            }
        };
        let count = if waiting > 0 { format!("({waiting}) ") } else { String::new() };
        Ok(document(&member.console, &format!("{count}{} · {}", self.title, member.workspace), &body))
    }

    fn navigation(&self, member: &Member, waiting: usize) -> Markup {
        let mut others = member.console.directory.names();
        others.retain(|name| *name != member.workspace);
        html! {
            nav aria-label="Pages" {
                @for (section, label, page, icon) in SECTIONS {
                    a href=(member.href(page)) aria-current=[(section == self.section).then_some("page")] {
                        (icon) (label)
                        @if section == Section::Questions && waiting > 0 {
                            span.tag.warn { (waiting) span.unseen { " waiting" } }
                        }
                    }
                }
            }
            @if !others.is_empty() {
                details.others {
                    summary { "Other workspaces" }
                    @for name in others { a href=(member.console.base_of(&name)) { (name) } }
                }
            }
        }
    }
}

/// A page for someone who need not be signed in.
pub(crate) fn porch(console: &Console, title: &str, content: &Markup) -> Page {
    let body = html! {
        body {
            main.porch {
                p.brand { (mark(console)) strong { "Countersign" } }
                div.panel.stack { h1 { (title) } (content) }
            }
        }
    };
    document(console, title, &body)
}

fn mark(console: &Console) -> Markup {
    html! { img src=(console.asset("mark.svg")) alt="" width="32" height="32"; }
}

fn document(console: &Console, title: &str, body: &Markup) -> Page {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="robots" content="noindex";
                title { (title) " · Countersign" }
                link rel="icon" href=(console.asset("mark.svg"));
                link rel="stylesheet" href=(console.asset("console.css"));
                script src=(console.asset("console.js")) {}
            }
            (body)
        }
    };
    Html(page.into_string())
}

#[derive(Deserialize)]
pub(crate) struct Since {
    seen: u64,
}

/// Answers once the workspace has changed since a page was drawn.
pub(crate) async fn await_change(member: Member, Query(Since { seen }): Query<Since>) -> StatusCode {
    let mut admin = member.gateway.admin();
    // A workspace that is being reloaded must not be kept open by its watchers.
    drop(member);
    if admin.health().commits == seen {
        tokio::time::timeout(LONGEST_WAIT, admin.changed()).await.ok();
    }
    StatusCode::NO_CONTENT
}
