//! The first page: one's own chat and, for an admin, the demonstration teammate's beside it.

use axum::{
    extract::{Path, Query, Request},
    http::StatusCode,
    response::Response,
};
use countersign_channel::form;
use countersign_core::sign_in::Change;
use countersign_types::Identity;
use maud::{Markup, html};
use serde::Deserialize;

use super::pane::{DEMO_NAME, Pane, Seat, Seated};
use crate::{
    frame::{Frame, Page, Section},
    guard::Trouble,
    icon::Icon,
    parts::{empty, heading},
    visit::Member,
};

#[derive(Deserialize)]
pub(crate) struct Earlier {
    from: Option<u64>,
}

pub(crate) async fn first_page(member: Member) -> Result<Page, Trouble> {
    let frame = Frame::new(Section::Chat, "Chat");
    if !member.has_chat() {
        let how = html! { "Add " code { "channels.web.kind = \"web\"" } " at the top of the workspace's file to chat, answer questions and invite teammates here." };
        let content = html! {
            (heading("Chat", "Talk to the agent in the browser.", &html! {}))
            div.panel { (empty(Icon::Chat, "This workspace has no web chat", how)) }
        };
        return frame.around(&member, &content).await;
    }
    let own = Pane::read(&member, Seat::Own, u64::MAX).await?;
    if !member.visitor.session.admin {
        return frame.around(&member, &alone(&own)).await;
    }
    let demo = Pane::read(&member, Seat::Demo, u64::MAX).await?;
    let content = html! {
        (heading("Chat", "Play both parts, and watch a real command go through a real approval.", &html! {}))
        (steps(&member, &demo).await?)
        div.panes { (demo) (own) }
    };
    frame.around(&member, &content).await
}

async fn steps(member: &Member, demo: &Pane<'_>) -> Result<Markup, Trouble> {
    let reached = match (demo.is_empty(), member.questions_waiting().await?) {
        (true, _) => 0,
        (false, 1..) => 1,
        (false, 0) => 2,
    };
    let steps = [
        html! { "Ask as the teammate" },
        html! { "Approve as the sponsor" },
        html! { span { "Find the record in the " a href=(member.href("audit")) { "audit log" } } },
    ];
    Ok(html! {
        ol.steps { @for (number, step) in steps.iter().enumerate() { li aria-current=[(number == reached).then_some("step")] { (step) } } }
    })
}

fn alone(pane: &Pane) -> Markup {
    html! { h1.unseen { "Chat" } div.panes { (pane) } }
}

pub(crate) async fn earlier(
    member: Member,
    Path(Seated { seat }): Path<Seated>,
    Query(Earlier { from }): Query<Earlier>,
) -> Result<Page, Trouble> {
    let pane = Pane::read(&member, seat, from.unwrap_or(u64::MAX)).await?;
    Frame::new(Section::Chat, "Earlier messages").around(&member, &alone(&pane)).await
}

pub(crate) async fn say(
    member: Member,
    Path(Seated { seat }): Path<Seated>,
    request: Request,
) -> Result<Response, Trouble> {
    let transcript = seat.transcript(&member)?;
    let limits = member.gateway.limits();
    let form::Form { message, files } = form::read(request, limits.body.as_u64(), limits.attachment.as_u64()).await?;
    let text =
        str::from_utf8(&message).map_err(|_| Trouble(StatusCode::BAD_REQUEST, "The message is not UTF-8.".into()))?;
    if !(text.trim().is_empty() && files.is_empty()) {
        let (name, identity) = seat.occupant(&member);
        if identity == Identity::demo_teammate() {
            member.gateway.change_sign_ins(Change::AdmitDemo { name: DEMO_NAME.into(), by: member.identity() }).await?;
        }
        transcript.say(name, text, files, &member.gateway.spool()).await?;
    }
    Ok(member.redirect(""))
}
