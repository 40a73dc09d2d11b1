//! The leave that stands.

use axum::{Form, response::Response};
use countersign_core::admin::{Act, RuleView};
use maud::html;
use serde::Deserialize;

use crate::{
    frame::{Frame, Page, Section},
    guard::Trouble,
    icon::Icon,
    message,
    parts::{Names, act, capitalised, empty, heading, relative, table},
    visit::Admin,
};

#[derive(Deserialize)]
pub(crate) struct Which {
    id: String,
}

pub(crate) async fn list(Admin(member): Admin) -> Result<Page, Trouble> {
    let (rules, names) = member.view(|view| (view.rules(), Names::of(view))).await?;
    let row = |rule: &RuleView| {
        let never = || html! { span.soft { "Never" } };
        let end = if rule.in_file {
            html! { p.soft.end { "In the file" } }
        } else {
            act(&member.href("rules/revoke"), "Revoke", "id", &rule.id)
        };
        let cells = [
            html! { p.hint { (capitalised(&rule.how)) ", with " (rule.agent.as_str()) " · " (rule.id) } (message::verbatim(&rule.covers)) },
            names.show(&rule.who),
            rule.last_used_at.map_or_else(never, relative),
            rule.expires_at.map_or_else(never, relative),
            end,
        ];
        (format!("rule-{}-{}", rule.agent, rule.id), cells)
    };
    let how = html! { "A sponsor makes one with " strong { "Always allow" } " on a card, or by sending " code { "/allow teammate df *" } "." };
    let content = html! {
        (heading("Rules", "What runs without asking. Revoking one acts at once.", &html! {}))
        div.panel {
            @if rules.is_empty() { (empty(Icon::Rule, "There are no rules", how)) }
            @else { (table(["Allows", "For", "Last used", "Expires", ""], rules.iter().map(row))) }
        }
    };
    Frame::new(Section::Rules, "Rules").around(&member, &content).await
}

pub(crate) async fn revoke(Admin(member): Admin, Form(Which { id }): Form<Which>) -> Result<Response, Trouble> {
    member.act(Act::RevokeRule { id }).await?;
    Ok(member.redirect("rules"))
}
