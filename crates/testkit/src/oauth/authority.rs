//! The authorization server. It insists on PKCE and the resource, and each code and refresh token works once.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use axum::{
    Form, Json, Router,
    extract::{Query, State},
    http::{HeaderMap, StatusCode, header},
    response::Redirect,
    routing::{get, post},
};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::Url;

use super::{GuardedApp, Shared};

pub(super) const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource/mcp";

type Fields = HashMap<String, String>;
type Refusal = (StatusCode, Json<Value>);

/// What the server holds, for a test to read and to change.
#[derive(Debug, Default)]
pub struct Authority {
    pub access_tokens: HashSet<String>,
    /// Each with the client that it was issued to.
    pub refresh_tokens: HashMap<String, String>,
    /// In seconds, as it is announced. A token works until the test removes it.
    pub token_life: Option<u64>,
    /// Whoever signs in says no.
    pub declines: bool,
    /// Registering and getting tokens fail, for no fault of the client's.
    pub is_failing: bool,
    /// Every code, token and client secret so far.
    pub issued: Vec<String>,
    /// The scopes that each sign-in asked for.
    pub scopes: Vec<String>,
    pub refreshes: usize,
    pub token_requests: usize,
    /// A request for tokens waits while a test holds this.
    pub token_desk: Arc<tokio::sync::Mutex<()>>,
    /// The tools that have run.
    pub calls: Vec<String>,
    pub(super) origin: String,
    /// Each one's secret and redirect address.
    clients: HashMap<String, (String, String)>,
    /// Each with the request that it answered.
    codes: HashMap<String, Fields>,
}

pub(super) fn routes(origin: &str) -> Router<Shared> {
    let resource = json!({
        "resource": format!("{origin}/mcp"),
        "authorization_servers": [origin],
        "scopes_supported": ["pages"],
    });
    let server = json!({
        "issuer": origin,
        "authorization_endpoint": format!("{origin}/authorize"),
        "token_endpoint": format!("{origin}/token"),
        "registration_endpoint": format!("{origin}/register"),
        "response_types_supported": ["code"],
        "code_challenge_methods_supported": ["S256"],
        "authorization_response_iss_parameter_supported": true,
    });
    Router::new()
        .route(RESOURCE_METADATA, get(Json(resource)))
        .route("/.well-known/oauth-authorization-server", get(Json(server)))
        .route("/register", post(register))
        .route("/authorize", get(authorize))
        .route("/token", post(token))
}

fn refusal(error: &str) -> Refusal {
    (StatusCode::BAD_REQUEST, Json(json!({ "error": error })))
}

fn require(holds: bool, error: &str) -> Result<(), Refusal> {
    holds.then_some(()).ok_or_else(|| refusal(error))
}

impl Authority {
    fn issue(&mut self, kind: &str) -> String {
        let secret = format!("{kind}-{:04}-of-the-app", self.issued.len());
        self.issued.push(secret.clone());
        secret
    }

    fn check_resource(&self, fields: &Fields) -> Result<(), Refusal> {
        require(fields.get("resource") == Some(&format!("{}/mcp", self.origin)), "invalid_target")
    }

    fn authenticate(&self, headers: &HeaderMap) -> Option<String> {
        let basic = headers.get(header::AUTHORIZATION)?.to_str().ok()?.strip_prefix("Basic ")?;
        let pair = String::from_utf8(BASE64_STANDARD.decode(basic).ok()?).ok()?;
        let (id, secret) = pair.split_once(':')?;
        let is_registered = self.clients.get(id).is_some_and(|(known, _)| known == secret);
        (is_registered || (id, secret) == GuardedApp::CLIENT).then(|| id.into())
    }
}

/// It gives a secret even to a client that wants none, as some servers do.
async fn register(State(authority): State<Shared>, Json(request): Json<Value>) -> Result<Json<Value>, Refusal> {
    let mut authority = authority.lock().unwrap();
    require(!authority.is_failing, "temporarily_unavailable")?;
    let (id, secret) = (format!("client-{}", authority.clients.len()), authority.issue("secret"));
    authority.clients.insert(id.clone(), (secret.clone(), request["redirect_uris"][0].as_str().unwrap().into()));
    Ok(Json(json!({ "client_id": id, "client_secret": secret, "redirect_uris": request["redirect_uris"] })))
}

async fn authorize(State(authority): State<Shared>, Query(fields): Query<Fields>) -> Result<Redirect, Refusal> {
    let mut authority = authority.lock().unwrap();
    let (client, redirect) = (&fields["client_id"], &fields["redirect_uri"]);
    let is_registered = authority.clients.get(client).is_some_and(|(_, known)| known == redirect);
    require(is_registered || client == GuardedApp::CLIENT.0, "invalid_client")?;
    require(fields["response_type"] == "code" && fields["code_challenge_method"] == "S256", "invalid_request")?;
    authority.check_resource(&fields)?;
    authority.scopes.extend(fields.get("scope").cloned());
    let answer = if authority.declines {
        ("error", "access_denied".into())
    } else {
        let code = authority.issue("code");
        authority.codes.insert(code.clone(), fields.clone());
        ("code", code)
    };
    let query = [answer, ("state", fields["state"].clone()), ("iss", authority.origin.clone())];
    Ok(Redirect::to(Url::parse_with_params(redirect, query).unwrap().as_str()))
}

async fn token(
    State(authority): State<Shared>,
    headers: HeaderMap,
    Form(fields): Form<Fields>,
) -> Result<Json<Value>, Refusal> {
    authority.lock().unwrap().token_requests += 1;
    let desk = Arc::clone(&authority.lock().unwrap().token_desk);
    let _turn = desk.lock().await;
    let mut authority = authority.lock().unwrap();
    require(!authority.is_failing, "temporarily_unavailable")?;
    let client = authority.authenticate(&headers).ok_or_else(|| refusal("invalid_client"))?;
    authority.check_resource(&fields)?;
    let is_granted = if fields["grant_type"] == "refresh_token" {
        authority.refreshes += 1;
        authority.refresh_tokens.remove(&fields["refresh_token"]).as_ref() == Some(&client)
    } else {
        authority.codes.remove(&fields["code"]).is_some_and(|asked| {
            asked["code_challenge"] == BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&fields["code_verifier"]))
                && (&asked["client_id"], &asked["redirect_uri"]) == (&client, &fields["redirect_uri"])
        })
    };
    require(is_granted, "invalid_grant")?;
    let (access, refresh, life) = (authority.issue("access"), authority.issue("refresh"), authority.token_life);
    authority.access_tokens.insert(access.clone());
    authority.refresh_tokens.insert(refresh.clone(), client);
    Ok(Json(json!({ "access_token": access, "refresh_token": refresh, "token_type": "Bearer", "expires_in": life })))
}
