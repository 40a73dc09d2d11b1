//! The pages: sign-in, the web chat and the admin's console.
//!
//! The server draws each one, and every change is a form. One small script keeps an open page current.
//! A handler says who may use it by taking a [`Member`](visit::Member) or an [`Admin`](visit::Admin).

mod assets;
mod attempts;
mod chart;
mod frame;
mod guard;
mod icon;
mod message;
mod pages;
mod parts;
mod visit;

use std::sync::Arc;

use async_trait::async_trait;
use axum::{
    Router, middleware,
    routing::{get, post},
};
use countersign_channel::{NotStored, http::Refusal};
use countersign_core::sign_in::Change;
use countersign_gateway::Gateway;
use secrecy::SecretString;
use url::{Url, form_urlencoded::byte_serialize};

use crate::{
    attempts::Attempts,
    pages::{audit, channels, chat, entrance, files, people, questions, rules, sign_ins, tasks, trail, usage},
    visit::Secret,
};

/// The workspaces that there are.
#[async_trait]
pub trait Directory: Send + Sync + std::fmt::Debug {
    async fn find(&self, name: &str) -> Result<Arc<Gateway>, Refusal>;

    fn names(&self) -> Vec<String>;
}

#[derive(Debug)]
pub struct Console {
    directory: Arc<dyn Directory>,
    admin_token: SecretString,
    attempts: Attempts,
    /// The public URL's two parts. `root` is empty unless a proxy serves the gateway under a path.
    origin: String,
    root: String,
}

impl Console {
    pub fn new(directory: Arc<dyn Directory>, admin_token: SecretString, public_url: &str) -> Self {
        let parts = |url: Url| (url.origin().ascii_serialization(), url.path().trim_end_matches('/').into());
        let (origin, root) = Url::parse(public_url).map(parts).unwrap_or_default();
        Self { directory, admin_token, attempts: Attempts::default(), origin, root }
    }

    pub fn routes<S>(self) -> Router<S> {
        let console = Arc::new(self);
        Router::new()
            .route("/", get(entrance::lobby))
            .route("/assets/{file}", get(assets::serve))
            .route("/w/{workspace}", get(entrance::add_slash))
            .route("/w/{workspace}/", get(chat::first_page))
            .route("/w/{workspace}/sign-in", post(entrance::sign_in))
            .route("/w/{workspace}/sign-out", post(entrance::sign_out))
            .route("/w/{workspace}/join/{secret}", get(entrance::welcome).post(entrance::join))
            .route("/w/{workspace}/live", get(frame::await_change))
            .route("/w/{workspace}/chat/{seat}", get(chat::earlier).post(chat::say))
            .route("/w/{workspace}/chat/{seat}/files/{position}/{index}", get(files::download))
            .route("/w/{workspace}/questions", get(questions::list).post(questions::answer))
            .route("/w/{workspace}/link", post(questions::link))
            .route("/w/{workspace}/people", get(people::list).post(people::set_role))
            .route("/w/{workspace}/invitations", post(sign_ins::invite))
            .route("/w/{workspace}/invitations/withdraw", post(sign_ins::withdraw))
            .route("/w/{workspace}/sessions/end", post(sign_ins::end))
            .route("/w/{workspace}/rules", get(rules::list))
            .route("/w/{workspace}/rules/revoke", post(rules::revoke))
            .route("/w/{workspace}/tasks", get(tasks::list))
            .route("/w/{workspace}/tasks/cancel", post(tasks::cancel))
            .route("/w/{workspace}/routines", post(tasks::pause))
            .route("/w/{workspace}/channels", get(channels::list))
            .route("/w/{workspace}/usage", get(usage::show))
            .route("/w/{workspace}/audit", get(audit::list))
            .route("/w/{workspace}/audit/verify", get(audit::verify))
            .route("/w/{workspace}/audit/requests/{request}", get(trail::show))
            .route_layer(middleware::from_fn_with_state(Arc::clone(&console), guard::protect))
            .with_state(console)
    }

    /// Where a workspace's pages start, with a closing slash.
    fn base_of(&self, workspace: &str) -> String {
        format!("{}{}", self.root, path_of(workspace))
    }
}

fn path_of(workspace: &str) -> String {
    format!("/w/{}/", byte_serialize(workspace.as_bytes()).collect::<String>())
}

/// A workspace's first page.
pub fn address(public_url: &str, workspace: &str) -> String {
    format!("{public_url}{}", path_of(workspace))
}

/// Makes the link that signs an admin in, and voids the last one.
pub async fn admin_link(gateway: &Gateway, public_url: &str, workspace: &str) -> Result<String, NotStored> {
    let secret = Secret::fresh();
    gateway.change_sign_ins(Change::OfferToAdmin { link: secret.digest() }).await?;
    Ok(format!("{}join/{}", address(public_url, workspace), secret.0))
}
