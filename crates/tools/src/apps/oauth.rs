//! The OAuth exchanges with an app. Each starts from what was stored, so that a restart can come between any two.

use std::time::{Duration, SystemTime};

use countersign_types::{Digest, Sealed};
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, CredentialStore, InMemoryCredentialStore, InMemoryStateStore, OAuthClientConfig,
    StateStore, StoredAuthorizationState, StoredCredentials,
};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;

use super::{OAuthSettings, session::Failure};

/// A token is replaced this long before it expires, or halfway through a shorter life.
const MARGIN: Duration = Duration::from_mins(1);

/// An app that a sponsor can sign in to.
#[derive(Debug, Clone)]
pub struct OAuth {
    pub(super) url: SecretString,
    pub(super) settings: OAuthSettings,
}

/// Where to send the browser, what it will come back with, and what to keep until then.
#[derive(Debug)]
pub struct Departure {
    pub address: Sealed,
    pub state: Sealed,
    pub notes: Sealed,
}

/// What the app knows the gateway as.
#[derive(Clone, Serialize, Deserialize)]
struct Client {
    /// Of the app's address, so that no token follows the name to another.
    app: Digest,
    id: String,
    /// One that came with a registration. The admin's own stays in the configuration.
    secret: Option<String>,
    redirect: String,
}

#[derive(Serialize, Deserialize)]
struct Notes {
    client: Client,
    state: StoredAuthorizationState,
}

/// A connected account.
#[derive(Serialize, Deserialize)]
pub(super) struct Login {
    /// The same from one refresh to the next.
    pub(super) id: Digest,
    client: Client,
    credentials: StoredCredentials,
}

#[derive(Deserialize)]
struct Tokens {
    access_token: SecretString,
    refresh_token: Option<SecretString>,
    id_token: Option<SecretString>,
    expires_in: Option<u64>,
}

impl Login {
    fn open(sealed: &Sealed) -> Option<Self> {
        serde_json::from_str(&sealed.0).ok()
    }

    fn tokens(&self) -> Option<Tokens> {
        serde_json::from_value(json!(self.credentials.token_response)).ok()
    }

    pub(super) fn bearer(&self) -> Option<SecretString> {
        self.tokens().map(|tokens| tokens.access_token)
    }

    pub(super) fn is_due(&self) -> bool {
        let life = self.tokens().and_then(|tokens| tokens.expires_in).map(Duration::from_secs);
        life.zip(self.credentials.token_received_at).is_some_and(|(life, received)| {
            let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
            now.saturating_sub(Duration::from_secs(received)) >= life.saturating_sub(MARGIN.min(life / 2))
        })
    }
}

/// Every secret in what was stored of an account.
pub fn secrets_in(account: &Sealed) -> Vec<SecretString> {
    let Some(login) = Login::open(account) else { return Vec::new() };
    let tokens = login.tokens().map(|tokens| [Some(tokens.access_token), tokens.refresh_token, tokens.id_token]);
    tokens.into_iter().flatten().flatten().chain(login.client.secret.map(Into::into)).collect()
}

fn seal(value: &impl Serialize) -> Sealed {
    Sealed(json!(value).to_string())
}

impl OAuth {
    /// Finds the app's authorization server, and registers there unless the admin has.
    pub async fn begin(&self, redirect: &str) -> Result<Departure, Failure> {
        let (mut manager, states) = (self.discover().await?, InMemoryStateStore::new());
        manager.set_state_store(states.clone());
        let scopes = match &self.settings.scopes {
            Some(scopes) => scopes.clone(),
            None => manager.select_initial_scopes(&[]).await,
        };
        let scopes: Vec<_> = scopes.iter().map(String::as_str).collect();
        let id = self.settings.client_id.clone().unwrap_or_default();
        let mut client = Client { app: self.digest(), id, secret: None, redirect: redirect.into() };
        // Before a registration too, which takes the kind of application from it.
        manager.configure_client(self.config(&client))?;
        if self.settings.client_id.is_none() {
            let registered = manager.register_client("Countersign", redirect, &scopes).await;
            let registered =
                registered.map_err(|error| format!("{error} (register by hand, and set oauth.client_id)"))?;
            (client.id, client.secret) = (registered.client_id, registered.client_secret);
        }
        let address = Url::parse(&manager.get_authorization_url(&scopes).await?)?;
        let key = address.query_pairs().filter(|(name, _)| name == "state").last().unwrap_or_default().1.into_owned();
        let state = states.load(&key).await?.ok_or("the sign-in address has no state")?;
        Ok(Departure { address: Sealed(address.into()), state: Sealed(key), notes: seal(&Notes { client, state }) })
    }

    /// Trades the code that the browser brought back for an account.
    pub async fn finish(&self, notes: &Sealed, code: &str, issuer: Option<&str>) -> Result<Sealed, Failure> {
        let notes = serde_json::from_str(&notes.0).ok().filter(|notes: &Notes| notes.client.app == self.digest());
        let Notes { client, state } = notes.ok_or("the app's address has changed since the sign-in began")?;
        let (mut manager, kept) = self.manager_for(&client).await?;
        let (key, states) = (state.csrf_token.clone(), InMemoryStateStore::new());
        states.save(&key, state).await?;
        manager.set_state_store(states);
        manager.exchange_code_for_token_with_issuer(code, &key, issuer).await?;
        let credentials = kept.load().await?.ok_or(AuthError::AuthorizationRequired)?;
        Ok(seal(&Login { id: Digest::of(key), client, credentials }))
    }

    pub(super) async fn refresh(&self, login: Login) -> Result<Sealed, AuthError> {
        let (manager, kept) = self.manager_for(&login.client).await?;
        kept.save(login.credentials).await?;
        manager.refresh_token().await?;
        let credentials = kept.load().await?.ok_or(AuthError::AuthorizationRequired)?;
        Ok(seal(&Login { credentials, ..login }))
    }

    /// `None` if the account was made at another address.
    pub(super) fn login(&self, account: &Sealed) -> Option<Login> {
        Login::open(account).filter(|login| login.client.app == self.digest())
    }

    async fn discover(&self) -> Result<AuthorizationManager, AuthError> {
        let url = self.url.expose_secret();
        let mut manager = if self.settings.private_network {
            AuthorizationManager::new_allowing_private_addresses(url).await?
        } else {
            AuthorizationManager::new(url).await?
        };
        manager.set_metadata(manager.resolve_metadata().await?.metadata);
        Ok(manager)
    }

    /// Also returns where it puts the tokens that it gets.
    async fn manager_for(&self, client: &Client) -> Result<(AuthorizationManager, InMemoryCredentialStore), AuthError> {
        let (mut manager, kept) = (self.discover().await?, InMemoryCredentialStore::new());
        manager.set_credential_store(kept.clone());
        manager.configure_client(self.config(client))?;
        Ok((manager, kept))
    }

    fn config(&self, client: &Client) -> OAuthClientConfig {
        let kind = if client.redirect.starts_with("https:") { "web" } else { "native" };
        let mut config = OAuthClientConfig::new(&client.id, &client.redirect).with_application_type(kind);
        let is_admins = self.settings.client_id.as_ref() == Some(&client.id);
        let admins = self.settings.client_secret.as_ref().filter(|_| is_admins);
        config.client_secret = admins.map(|secret| secret.expose_secret().into()).or_else(|| client.secret.clone());
        config
    }

    fn digest(&self) -> Digest {
        Digest::of(self.url.expose_secret())
    }
}
