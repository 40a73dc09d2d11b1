//! Reaching a running gateway with an agent's token.

use std::{env, fs, path::PathBuf, time::Duration};

use anyhow::{Context, anyhow, bail, ensure};
use countersign_channel::http;
use reqwest::{Client, header::ACCEPT};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use url::Url;

const TOKEN_VARIABLE: &str = "COUNTERSIGN_TOKEN";
/// Room for the largest file that a tool returns, as JSON.
const RESPONSE_BYTES: u64 = 256 << 20;
/// Only a backstop: the gateway limits each call, and a caller can give up sooner.
const TIMEOUT: Duration = Duration::from_hours(24);

/// The token is never a flag, since any process can read a command line.
#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    #[arg(
        long,
        env = "COUNTERSIGN_URL",
        value_parser = http_url,
        help = "The workspace's address, such as http://127.0.0.1:8787/w/acme"
    )]
    pub(crate) url: Url,
    #[arg(
        long,
        env = "COUNTERSIGN_TOKEN_FILE",
        value_name = "PATH",
        help = "A file that holds the agent's token [default: the variable COUNTERSIGN_TOKEN]"
    )]
    pub(crate) token_file: Option<PathBuf>,
}

/// The error says how to fix it.
pub(crate) fn http_url(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    url.ok_or("write a whole address that starts with `http://` or `https://`")
}

impl Options {
    fn token(&self) -> anyhow::Result<SecretString> {
        let text = match &self.token_file {
            Some(path) => fs::read_to_string(path).with_context(|| format!("{} cannot be read", path.display()))?,
            None => env::var(TOKEN_VARIABLE)
                .map_err(|_| anyhow!("there is no token: set {TOKEN_VARIABLE}, or give --token-file"))?,
        };
        let token = text.trim_start_matches('\u{FEFF}').trim();
        ensure!(!token.is_empty() && !token.contains(char::is_control), "the token is empty, or is more than one line");
        Ok(token.into())
    }
}

pub(crate) struct Remote {
    workspace: Url,
    token: SecretString,
    client: Client,
}

#[derive(Deserialize)]
struct Refusal {
    error: String,
}

impl Remote {
    pub(crate) fn new(options: &Options) -> anyhow::Result<Self> {
        Ok(Self { workspace: options.url.clone(), token: options.token()?, client: http::client(TIMEOUT)? })
    }

    /// `route` is under the workspace's address.
    pub(crate) async fn post<T: DeserializeOwned>(&self, route: &str, body: &Value) -> anyhow::Result<T> {
        let mut url = self.workspace.clone();
        url.set_path(&format!("{}/{route}", self.workspace.path().trim_end_matches('/')));
        let gateway = format!("the gateway at {}{}", url.origin().ascii_serialization(), self.workspace.path());

        // MCP requires a client to accept both, though the gateway only ever sends JSON.
        let request = self.client.post(url).header(ACCEPT, "application/json, text/event-stream");
        let response = request.bearer_auth(self.token.expose_secret()).json(body).send().await;
        let response = response.map_err(|error| anyhow!("{gateway} did not answer: {}", http::cause(&error)))?;
        let status = response.status();
        let body = http::read_response(response, RESPONSE_BYTES).await;
        let body = body.with_context(|| format!("the answer from {gateway} cannot be read"))?;
        if !status.is_success() {
            let detail = serde_json::from_slice(&body).map(|Refusal { error }| format!(": {error}"));
            bail!("{gateway} answered {status}{}", detail.unwrap_or_default());
        }
        serde_json::from_slice(&body).with_context(|| format!("the answer from {gateway} makes no sense"))
    }
}

/// Runs a short-lived command's work on this thread. It does not wait for a read of standard input to end.
pub(crate) fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(work);
    runtime.shutdown_background();
    result
}
