//! The People page's invitations and sessions.

use std::cmp::Reverse;

use axum::{Form, response::Response};
use countersign_core::{
    Role,
    sign_in::{Change, INVITE_LIFE, Opens, Pass, Session},
};
use countersign_types::{Digest, spelled};
use maud::{Markup, html};
use serde::Deserialize;
use url::Url;

use super::{pane::Seat, people};
use crate::{
    frame::Page,
    guard::Trouble,
    parts::{Field, act, capitalised, options, panel, relative, table, who},
    visit::{Admin, Member, Secret},
};

#[derive(Deserialize)]
pub(crate) struct Invitation {
    #[serde(default)]
    note: String,
    role: Role,
}

#[derive(Deserialize)]
pub(crate) struct Which {
    id: Digest,
}

pub(super) fn fresh_invitation(link: &str) -> Markup {
    html! {
        section.card.open {
            label for="link" { strong { "Send this link to your teammate" } }
            div.in-words { input #link readonly autofocus value=(link); button.primary type="button" data-copies="link" { "Copy" } }
            p.hint { "It works once, within " (spelled(INVITE_LIFE)) ", and is not shown again." }
            @if is_local(link) {
                p.note.warn { "This address works only on this machine. For anyone else, start the gateway with " code { "--public-url" } "." }
            }
        }
    }
}

fn is_local(link: &str) -> bool {
    Url::parse(link).is_ok_and(|url| matches!(url.host_str(), Some("127.0.0.1" | "[::1]" | "localhost")))
}

pub(super) fn invitations(member: &Member, passes: &[Pass]) -> Markup {
    let row = |pass: &Pass| {
        let Opens::Chat { role, note, .. } = &pass.opens else { return None };
        let role = html! { span.tag { (capitalised(&role.to_string())) } };
        let withdraw = act(&member.href("invitations/withdraw"), "Withdraw", "id", pass.link);
        let note = html! { bdi { @if note.is_empty() { "Anyone with the link" } @else { (note) } } };
        Some((format!("invitation-{}", pass.link), [note, role, relative(pass.expires_at), withdraw]))
    };
    let content = html! {
        form.fields.padded method="post" action=(member.href("invitations")) {
            (Field { label: "Who it is for", name: "note", example: Some("A note for yourself"), ..Field::default() })
            div.field {
                label for="role" { "Role" }
                select #role name="role" { (options([("teammate", "Teammate"), ("guest", "Guest")], "teammate")) }
            }
            button.primary { "Make a link" }
        }
        @if !passes.is_empty() { (table(["Invited", "Role", "Expires", ""], passes.iter().filter_map(row))) }
    };
    panel("Invite to the web chat", &content)
}

pub(super) fn sessions(member: &Member, mut sessions: Vec<Session>) -> Markup {
    sessions.sort_by_key(|session| Reverse(session.since));
    let row = |session: &Session| {
        let reach = html! { span.tag { @if session.admin { "Console" } @else { "Chat only" } } };
        let end = html! {
            @if session.id == member.visitor.session.id { p.soft.end { "This browser" } }
            @else { (act(&member.href("sessions/end"), "Sign out", "id", session.id)) }
        };
        (
            format!("session-{}", session.id),
            [who(&session.name, &session.identity), reach, relative(session.since), end],
        )
    };
    panel("Browsers", &table(["Person", "Access", "Signed in", ""], sessions.iter().map(row)))
}

pub(crate) async fn invite(
    Admin(member): Admin,
    Form(Invitation { note, role }): Form<Invitation>,
) -> Result<Page, Trouble> {
    Seat::Own.transcript(&member)?;
    let secret = Secret::fresh();
    member.gateway.change_sign_ins(Change::Invite { link: secret.digest(), role, note, by: member.identity() }).await?;
    let link = format!("{}{}join/{}", member.console.origin, member.href(""), secret.0);
    people::page(&member, Some(&link)).await
}

pub(crate) async fn withdraw(Admin(member): Admin, Form(Which { id }): Form<Which>) -> Result<Response, Trouble> {
    member.gateway.change_sign_ins(Change::Withdraw { link: id, by: member.identity() }).await?;
    Ok(member.redirect("people"))
}

pub(crate) async fn end(Admin(member): Admin, Form(Which { id }): Form<Which>) -> Result<Response, Trouble> {
    member.gateway.change_sign_ins(Change::End { session: id, by: member.identity() }).await?;
    Ok(member.redirect("people"))
}
