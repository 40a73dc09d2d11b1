//! Signing in and out.

use std::{sync::Arc, time::Instant};

use axum::{
    Form,
    extract::{Path, Query, State},
    http::{StatusCode, header::SET_COOKIE},
    response::{IntoResponse, Redirect, Response},
};
use countersign_channel::http::is_secret;
use countersign_core::sign_in::{Change, Opens, Proof, Visitor};
use countersign_types::{spelled, unicode::display_name};
use maud::{Markup, html};
use serde::Deserialize;

use crate::{
    Console,
    frame::{Page, porch},
    guard::Trouble,
    parts::Field,
    visit::{Member, Secret, Visit},
};

const USUAL_NAME: &str = "Admin";

#[derive(Deserialize)]
pub(crate) struct Wanted {
    workspace: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct Link {
    secret: Secret,
}

#[derive(Deserialize)]
pub(crate) struct Entry {
    #[serde(default)]
    name: String,
    #[serde(default)]
    token: String,
}

/// Leads to a workspace. Where there are several, it lists none.
pub(crate) async fn lobby(State(console): State<Arc<Console>>, Query(Wanted { workspace }): Query<Wanted>) -> Response {
    let names = console.directory.names();
    let typed = workspace.as_deref().unwrap_or_default();
    let found = names.iter().find(|name| *name == typed);
    if let Some(name) =
        found.or_else(|| names.iter().find(|name| names.len() == 1 || name.eq_ignore_ascii_case(typed.trim())))
    {
        return Redirect::to(&console.base_of(name)).into_response();
    }
    let problem = workspace.as_ref().map(|_| "there is none of that name. It is its file's name, without .toml.");
    let form = html! {
        form.stack {
            (Field { label: "Workspace", name: "workspace", value: typed, problem, ..Field::default() })
            button.primary { "Continue" }
        }
    };
    porch(&console, "Which workspace?", &form).into_response()
}

pub(crate) async fn add_slash(visit: Visit) -> Response {
    visit.redirect("")
}

pub(crate) fn sign_in_page(visit: &Visit, name: &str, problem: Option<&str>) -> Page {
    let lead = html! { "Open the link that " code { "countersign serve" } " printed, or your invitation." };
    token_form(visit, &format!("Sign in to {}", visit.workspace), &lead, name, problem)
}

fn token_form(visit: &Visit, title: &str, lead: &Markup, name: &str, problem: Option<&str>) -> Page {
    let content = html! {
        p.soft { (lead) " An admin can also use the token." }
        form.stack method="post" action=(visit.href("sign-in")) {
            (Field { label: "Your name", name: "name", value: name, example: Some(USUAL_NAME), ..Field::default() })
            (Field { label: "Admin token", name: "token", kind: Some("password"), problem, ..Field::default() })
            button.primary { "Sign in" }
        }
        p.hint { "It is " code { "COUNTERSIGN_ADMIN_TOKEN" } ", or else in the data folder's file " code { "admin-token" } "." }
    };
    porch(&visit.console, title, &content)
}

pub(crate) async fn sign_in(visit: Visit, Form(Entry { name, token }): Form<Entry>) -> Result<Response, Trouble> {
    let Console { attempts, admin_token, .. } = &*visit.console;
    let (status, problem) = match attempts.make(Instant::now(), || is_secret(token.trim().as_bytes(), admin_token)) {
        Ok(true) => return enter(&visit, Proof::AdminToken, &name).await,
        Ok(false) => (StatusCode::UNAUTHORIZED, "that is not it.".into()),
        Err(wait) => (StatusCode::TOO_MANY_REQUESTS, format!("too many wrong tries. Try again in {}.", spelled(wait))),
    };
    Ok((status, sign_in_page(&visit, &name, Some(&problem))).into_response())
}

pub(crate) async fn sign_out(member: Member) -> Result<Response, Trouble> {
    member.gateway.change_sign_ins(Change::End { session: member.visitor.session.id, by: member.identity() }).await?;
    Ok(([(SET_COOKIE, member.cookie(None))], member.redirect("")).into_response())
}

/// Only looks at the link, since a chat app fetches one to show its preview.
pub(crate) async fn welcome(visit: Visit, Path(Link { secret }): Path<Link>) -> Result<Response, Trouble> {
    let (pass, visitor) = (visit.view(move |view| view.pass(&secret.digest())).await?, visit.visitor().await?);
    Ok(match pass {
        Some(pass) => {
            let name = visitor.as_ref().map_or("", |visitor| &visitor.session.name);
            welcome_page(&visit, &pass.opens, visitor.as_ref(), name, None).into_response()
        }
        None if visitor.is_some() => visit.redirect(""),
        None => spent(&visit),
    })
}

pub(crate) async fn join(
    visit: Visit,
    Path(Link { secret }): Path<Link>,
    Form(Entry { name, .. }): Form<Entry>,
) -> Result<Response, Trouble> {
    let Some(pass) = visit.view(move |view| view.pass(&secret.digest())).await? else { return Ok(spent(&visit)) };
    let visitor = visit.visitor().await?;
    if matches!(pass.opens, Opens::Chat { .. }) && (visitor.is_some() || display_name(&name).is_empty()) {
        let page =
            welcome_page(&visit, &pass.opens, visitor.as_ref(), &name, Some("the sponsor needs to know who asks."));
        return Ok((StatusCode::UNPROCESSABLE_ENTITY, page).into_response());
    }
    enter(&visit, Proof::Link(pass.link), &name).await
}

fn welcome_page(visit: &Visit, opens: &Opens, visitor: Option<&Visitor>, name: &str, problem: Option<&str>) -> Page {
    let workspace = &visit.workspace;
    let (title, lead, button) = match opens {
        // Taking it would cost this browser the sign-in that it has.
        Opens::Chat { .. } if visitor.is_some() => {
            let content = html! {
                p.soft { "This invitation is still unused. Send it to your teammate, or open it in a private window." }
                a.button href=(visit.href("")) { "Go to the chat" }
            };
            return porch(&visit.console, "You are already signed in", &content);
        }
        Opens::Chat { role, .. } => (
            format!("Join {workspace}"),
            format!("You have been invited to talk to this team's agent, as a {role}."),
            "Join the chat",
        ),
        Opens::Console { as_sponsor: true } => (
            "Welcome".into(),
            "This link makes you the sponsor: when a teammate asks the agent for more than they may do, you decide."
                .into(),
            "Become the sponsor",
        ),
        Opens::Console { as_sponsor: false } => {
            (format!("Sign in to {workspace}"), "This link signs you in as an admin.".into(), "Open the console")
        }
    };
    let example = matches!(opens, Opens::Console { .. }).then_some(USUAL_NAME);
    let content = html! {
        p.soft { (lead) }
        form.stack method="post" {
            (Field { label: "Your name", name: "name", value: name, example, problem, ..Field::default() })
            button.primary { (button) }
        }
        p.hint { "The link works once, and this browser stays signed in." }
    };
    porch(&visit.console, &title, &content)
}

fn spent(visit: &Visit) -> Response {
    let lead = html! {
        "It has been used or has expired, or a pairing code was used first. Ask for a new invitation, or start "
        code { "countersign serve" } " in a terminal for a new link."
    };
    (StatusCode::GONE, token_form(visit, "This link no longer works", &lead, "", None)).into_response()
}

async fn enter(visit: &Visit, proof: Proof, name: &str) -> Result<Response, Trouble> {
    let (secret, current) = (Secret::fresh(), visit.visitor().await?.map(|visitor| visitor.session.id));
    let name = if display_name(name).is_empty() { USUAL_NAME } else { name }.into();
    let session = secret.digest();
    visit.gateway.change_sign_ins(Change::Enter { proof, session, name, current }).await?;
    // Two browsers may race for one link.
    if visit.view(move |view| view.visitor(&session)).await?.is_none() {
        return Ok(spent(visit));
    }
    Ok(([(SET_COOKIE, visit.cookie(Some(secret)))], visit.redirect("")).into_response())
}
