//! The sponsor's account in one app: where its tokens are kept, and keeping them fresh.

use std::{fmt, sync::Arc};

use async_trait::async_trait;
use countersign_types::Sealed;
use rmcp::transport::AuthError;
use secrecy::SecretString;
use tokio::sync::Mutex;

use super::{
    OAuth,
    oauth::Login,
    session::{Failure, Unauthorized},
};

/// Keeps one agent's accounts, by the names of their apps.
#[async_trait]
pub trait Vault: fmt::Debug + Send + Sync {
    /// Only what is durable.
    fn account(&self, app: &str) -> Option<Sealed>;

    /// Like `account`, but waits while another machine may have taken the account over.
    async fn account_to_refresh(&self, app: &str) -> Option<Sealed>;

    /// Replaces or removes an account, if it is still `old`. Returns once that is durable, or never can be.
    async fn replace(&self, app: &str, old: Sealed, new: Option<Sealed>);
}

#[derive(Debug)]
pub(super) struct Account {
    app: String,
    pub(super) oauth: OAuth,
    /// A server that rotates refresh tokens takes a second use of one for theft.
    refreshing: Mutex<()>,
}

impl Account {
    pub(super) fn new(app: String, oauth: OAuth) -> Self {
        Self { app, oauth, refreshing: Mutex::default() }
    }

    pub(super) fn login(&self, vault: &dyn Vault) -> Option<Login> {
        self.oauth.login(&vault.account(&self.app)?)
    }

    /// A task of its own, since a rotated token that nobody waits for any more must still be stored.
    pub(super) async fn refresh(self: Arc<Self>, vault: Arc<dyn Vault>) -> Result<SecretString, Failure> {
        tokio::spawn(async move { self.refresh_alone(&*vault).await }).await?
    }

    async fn refresh_alone(&self, vault: &dyn Vault) -> Result<SecretString, Failure> {
        let _alone = self.refreshing.lock().await;
        let old = vault.account_to_refresh(&self.app).await.ok_or(Unauthorized)?;
        let error = match self.oauth.refresh(self.oauth.login(&old).ok_or(Unauthorized)?).await {
            Ok(new) => {
                vault.replace(&self.app, old, Some(new)).await;
                return Ok(self.login(vault).and_then(|login| login.bearer()).ok_or(Unauthorized)?);
            }
            Err(error) => error,
        };
        tracing::warn!(app = self.app, error = error.to_string(), "an account's token was not refreshed");
        match error {
            AuthError::TokenRefreshRejected(_) => vault.replace(&self.app, old, None).await,
            // The fault may pass, so the tokens are kept and tried again, while the sponsor is offered a new sign-in.
            AuthError::TokenRefreshFailed(_) | AuthError::AuthorizationRequired => {}
            // Signing in could not work either.
            unreachable => return Err(unreachable.into()),
        }
        Err(Unauthorized.into())
    }
}
