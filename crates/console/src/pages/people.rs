//! People and their roles, and those who have knocked.

use axum::{Form, response::Response};
use countersign_core::{
    Role,
    admin::{Act, PersonView, Roster, StrangerView},
};
use countersign_types::{AgentName, Identity};
use maud::{Markup, html};
use serde::Deserialize;

use super::sign_ins;
use crate::{
    frame::{Frame, Page, Section},
    guard::Trouble,
    icon::Icon,
    parts::{capitalised, empty, heading, options, panel, relative, table, who},
    visit::{Admin, Member},
};

const ROLES: [(&str, &str); 3] = [("teammate", "Teammate"), ("guest", "Guest"), ("blocked", "Blocked")];

#[derive(Deserialize)]
pub(crate) struct NewRole {
    who: String,
    role: Role,
}

pub(crate) async fn list(Admin(member): Admin) -> Result<Page, Trouble> {
    page(&member, None).await
}

/// `invitation` is a link that has just been made, and cannot be shown again.
pub(super) async fn page(member: &Member, invitation: Option<&str>) -> Result<Page, Trouble> {
    let (Roster { people, strangers }, invitations, sessions) =
        member.view(|view| (view.people(), view.invitations(), view.sessions())).await?;
    let everyone = if people.is_empty() {
        empty(
            Icon::People,
            "Nobody is here yet",
            "People appear once they are in the workspace's file, admitted or invited.",
        )
    } else {
        table(["Person", "Role", "Comes from", ""], people.iter().map(|one| person(member, one)))
    };
    let content = html! {
        (heading("People", "Teammates may ask and read what is shared. Guests may only talk. The rest takes a sponsor's leave.", &html! {}))
        @if let Some(link) = invitation { (sign_ins::fresh_invitation(link)) }
        @if !strangers.is_empty() {
            (panel("Waiting at the door", &table(["Person", "Wrote", ""], strangers.iter().map(|one| stranger(member, one)))))
        }
        (panel("Admitted", &everyone))
        @if member.has_chat() { (sign_ins::invitations(member, &invitations)) }
        (sign_ins::sessions(member, sessions))
    };
    Frame { live: invitation.is_none(), ..Frame::new(Section::People, "People") }.around(member, &content).await
}

fn person(member: &Member, person: &PersonView) -> (String, [Markup; 4]) {
    let identities: Vec<_> = person.identities.iter().map(Identity::to_string).collect();
    let agents: Vec<_> = person.sponsors.iter().map(AgentName::as_str).collect();
    let role = person.role.to_string();
    let standing = html! {
        @if agents.is_empty() { span.tag.bad[person.role == Role::Blocked] { (capitalised(&role)) } }
        @else { span.tag.accent { "Sponsor of " (agents.join(", ")) } }
    };
    let change = html! {
        @if agents.is_empty() {
            form method="post" action=(member.href("people")) {
                input type="hidden" name="who" value=(person.id.as_str());
                select name="role" aria-label={ "Role of " (person.id.as_str()) } { (options(ROLES, &role)) }
                button { "Set role" }
            }
        }
    };
    let source = html! { span.soft { @if person.in_file { "The file" } @else { "Chat" } } };
    (format!("person-{}", person.id), [who(&person.name, identities.join(", ")), standing, source, change])
}

fn stranger(member: &Member, StrangerView { identity, name, at, .. }: &StrangerView) -> (String, [Markup; 3]) {
    let admit = html! {
        form method="post" action=(member.href("people")) {
            input type="hidden" name="who" value=(identity.to_string());
            button name="role" value="teammate" { "Teammate" }
            button name="role" value="guest" { "Guest" }
            button.danger name="role" value="blocked" { "Block" }
        }
    };
    (format!("stranger-{identity}"), [who(name, identity), relative(*at), admit])
}

pub(crate) async fn set_role(
    Admin(member): Admin,
    Form(NewRole { who, role }): Form<NewRole>,
) -> Result<Response, Trouble> {
    member.act(Act::SetRole { who, role }).await?;
    Ok(member.redirect("people"))
}
