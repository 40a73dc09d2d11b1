//! Which workspace a request is for, and who makes it.

use std::{ops::Deref, sync::Arc, time::Duration};

use axum::{
    extract::{FromRequestParts, Path},
    http::{StatusCode, header::COOKIE, request::Parts},
    response::{IntoResponse, Redirect, Response},
};
use cookie::{Cookie, SameSite};
use countersign_channel::NotStored;
use countersign_core::{
    Role,
    admin::{Act, Declined, View},
    sign_in::{Change, Visitor},
};
use countersign_gateway::Gateway;
use countersign_types::{Digest, Identity, UserId, WEB};
use countersign_webchat::Transcript;
use jiff::Timestamp;
use serde::Deserialize;

use crate::{Console, guard::Trouble, pages::entrance, parts::distance};

const COOKIE_NAME: &str = "countersign";
/// The longest that browsers allow. It is the stored session that expires.
const COOKIE_LIFE: cookie::time::Duration = cookie::time::Duration::days(400);
const RENEW_AFTER: Duration = Duration::from_hours(24);

/// What a link or a cookie holds. Only its hash is stored.
#[derive(Deserialize)]
pub(crate) struct Secret(pub(crate) String);

impl Secret {
    pub(crate) fn fresh() -> Self {
        Self(hex::encode(rand::random::<[u8; 16]>()))
    }

    pub(crate) fn digest(&self) -> Digest {
        Digest::of(&self.0)
    }
}

/// A request to one workspace, by anyone.
pub(crate) struct Visit {
    pub(crate) console: Arc<Console>,
    pub(crate) workspace: String,
    pub(crate) gateway: Arc<Gateway>,
    session: Option<Digest>,
}

/// A request by someone who is signed in.
pub(crate) struct Member {
    visit: Visit,
    pub(crate) visitor: Visitor,
    /// How many commits there had been before anything was read for this request.
    pub(crate) seen: u64,
}

pub(crate) struct Admin(pub(crate) Member);

impl Visit {
    pub(crate) fn href(&self, page: &str) -> String {
        self.console.base_of(&self.workspace) + page
    }

    pub(crate) fn redirect(&self, page: &str) -> Response {
        Redirect::to(&self.href(page)).into_response()
    }

    /// `None` if the workspace has no web chat.
    pub(crate) fn transcript(&self, user: &UserId) -> Option<Transcript> {
        Some(Transcript::new(self.gateway.inbox_of(&WEB.into())?, user.clone()))
    }

    pub(crate) fn has_chat(&self) -> bool {
        self.gateway.inbox_of(&WEB.into()).is_some()
    }

    pub(crate) async fn visitor(&self) -> Result<Option<Visitor>, NotStored> {
        let Some(session) = self.session else { return Ok(None) };
        self.view(move |view| view.visitor(&session)).await
    }

    pub(crate) async fn view<T: Send + 'static>(
        &self,
        look: impl FnOnce(&mut View) -> T + Send + 'static,
    ) -> Result<T, NotStored> {
        self.gateway.admin().view(look).await
    }

    /// The `Set-Cookie` that gives this browser a session, or takes it away.
    pub(crate) fn cookie(&self, session: Option<Secret>) -> String {
        let life = if session.is_some() { COOKIE_LIFE } else { cookie::time::Duration::ZERO };
        let cookie = Cookie::build((COOKIE_NAME, session.map(|secret| secret.0).unwrap_or_default()));
        let cookie = cookie.path(self.href("")).max_age(life).http_only(true).same_site(SameSite::Lax);
        cookie.secure(self.console.origin.starts_with("https:")).to_string()
    }
}

impl Member {
    pub(crate) fn identity(&self) -> Identity {
        self.visitor.session.identity.clone()
    }

    pub(crate) async fn act(&self, act: Act) -> Result<String, Trouble> {
        self.gateway
            .admin()
            .act(Act::By(self.identity(), act.into()))
            .await?
            .map_err(|Declined(why)| Trouble(StatusCode::CONFLICT, why))
    }

    pub(crate) async fn questions_waiting(&self) -> Result<usize, NotStored> {
        self.view(|view| view.agents().iter().map(|agent| agent.waiting).sum()).await
    }
}

impl Deref for Member {
    type Target = Visit;

    fn deref(&self) -> &Visit {
        &self.visit
    }
}

impl FromRequestParts<Arc<Console>> for Visit {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, console: &Arc<Console>) -> Result<Self, Response> {
        #[derive(Deserialize)]
        struct Route {
            workspace: String,
        }
        let Path(Route { workspace }) =
            Path::from_request_parts(parts, &()).await.map_err(IntoResponse::into_response)?;
        let gateway = console.directory.find(&workspace).await.map_err(failure)?;
        let lines = parts.headers.get_all(COOKIE).iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
        let cookie = lines.flat_map(Cookie::split_parse).flatten().find(|cookie| cookie.name() == COOKIE_NAME);
        let session = cookie.map(|cookie| Digest::of(cookie.value()));
        Ok(Self { console: Arc::clone(console), workspace, gateway, session })
    }
}

impl FromRequestParts<Arc<Console>> for Member {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, console: &Arc<Console>) -> Result<Self, Response> {
        let visit = Visit::from_request_parts(parts, console).await?;
        let seen = visit.gateway.admin().health().commits;
        let Some(visitor) = visit.visitor().await.map_err(failure)? else {
            return Err((StatusCode::UNAUTHORIZED, entrance::sign_in_page(&visit, "", None)).into_response());
        };
        if visitor.role == Some(Role::Blocked) && !visitor.session.admin {
            return Err(Trouble::forbidden("You have been blocked from this workspace.").into_response());
        }
        if distance(visitor.session.renewed_at, Timestamp::now()) > RENEW_AFTER {
            visit.gateway.change_sign_ins(Change::Renew { session: visitor.session.id }).await.map_err(failure)?;
        }
        Ok(Self { visit, visitor, seen })
    }
}

impl FromRequestParts<Arc<Console>> for Admin {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, console: &Arc<Console>) -> Result<Self, Response> {
        let member = Member::from_request_parts(parts, console).await?;
        if member.visitor.session.admin {
            return Ok(Self(member));
        }
        Err(Trouble::forbidden("This page is for admins. Your invitation is to the chat.").into_response())
    }
}

fn failure(trouble: impl Into<Trouble>) -> Response {
    trouble.into().into_response()
}
