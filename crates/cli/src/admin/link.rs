//! Calls to one workspace's admin routes: over HTTP, or in this process.

use std::{collections::BTreeMap, io::Write, path::Path, time::Duration};

use anyhow::{Context, anyhow, bail};
use axum::{
    body::{Body, Bytes, to_bytes},
    http::{Method, Request},
};
use countersign_channel::http;
use countersign_gateway::Admin;
use countersign_types::unicode::escape_hidden;
use reqwest::{Client, redirect::Policy};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;
use url::Url;

use crate::{admin_token, remote::block_on, stores::Stores};

const TIMEOUT: Duration = Duration::from_mins(2);
/// Room for a page of the largest actions.
const RESPONSE_BYTES: u64 = 256 << 20;

#[derive(Clone)]
pub(crate) struct Http {
    origin: String,
    token: SecretString,
    client: Client,
}

impl Http {
    /// The token for a gateway on this machine goes through no proxy.
    pub(crate) fn new(origin: String, data_dir: &Path, is_local: bool) -> anyhow::Result<Self> {
        let token = admin_token::find(data_dir);
        let token = token.with_context(|| format!("set {} to the gateway's admin token", admin_token::VARIABLE))?;
        // A connection that was kept would not outlast the runtime that made it.
        let client = Client::builder().read_timeout(TIMEOUT).pool_max_idle_per_host(0).redirect(Policy::none());
        Ok(Self { origin, token, client: if is_local { client.no_proxy() } else { client }.build()? })
    }

    pub(crate) async fn workspaces(&self) -> anyhow::Result<Vec<String>> {
        #[derive(Deserialize)]
        struct Readiness {
            workspaces: BTreeMap<String, Value>,
        }
        let Readiness { workspaces } = understood(&self.send(Method::GET, "/readyz", String::new()).await?)?;
        Ok(workspaces.into_keys().collect())
    }

    pub(super) async fn reload<T: DeserializeOwned>(&self) -> anyhow::Result<T> {
        understood(&self.send(Method::POST, "/v1/reload", String::new()).await?)
    }

    async fn send(&self, method: Method, path: &str, body: String) -> anyhow::Result<Bytes> {
        Ok(http::read_response(self.open(method, path, body).await?, RESPONSE_BYTES).await?)
    }

    async fn open(&self, method: Method, path: &str, body: String) -> anyhow::Result<reqwest::Response> {
        let Self { origin, token, client } = self;
        let request = client.request(method, format!("{origin}{path}")).bearer_auth(token.expose_secret());
        let response = request.body(body).send().await;
        let response =
            response.map_err(|error| anyhow!("the gateway at {origin} did not answer: {}", http::cause(&error)))?;
        if response.status() == reqwest::StatusCode::UNAUTHORIZED {
            bail!("the gateway at {origin} has another admin token: set {} to it", admin_token::VARIABLE);
        }
        Ok(response)
    }
}

enum Way {
    Http(Http),
    Direct(Admin),
}

pub(crate) struct Link {
    way: Way,
    workspace: String,
}

#[derive(Deserialize)]
struct Refusal {
    error: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Done {
    pub(super) done: String,
}

impl Link {
    pub(crate) fn over_http(gateway: Http, workspace: String) -> Self {
        Self { way: Way::Http(gateway), workspace }
    }

    /// Opens the store of a workspace that no gateway serves, and blocks until `work` is done.
    pub(crate) fn at_rest<T: Send>(
        stores: &Stores,
        workspace: &str,
        work: impl AsyncFnOnce(&Self) -> anyhow::Result<T> + Send,
    ) -> anyhow::Result<T> {
        let store = stores.open(workspace).with_context(|| unusable(workspace))?;
        let directly = |admin| block_on(work(&Self { way: Way::Direct(admin), workspace: workspace.into() }));
        Admin::at_rest(store, directly).with_context(|| unusable(workspace))?
    }

    pub(crate) async fn get<T: DeserializeOwned>(&self, route: &str, query: impl Serialize) -> anyhow::Result<T> {
        let path = format!("{}?{}", self.path(&[route])?, serde_urlencoded::to_string(query)?);
        self.call(Method::GET, &path, String::new()).await
    }

    pub(super) async fn put(&self, route: &[&str], body: Value) -> anyhow::Result<Done> {
        self.call(Method::PUT, &self.path(route)?, body.to_string()).await
    }

    pub(super) async fn delete(&self, route: &[&str]) -> anyhow::Result<Done> {
        self.call(Method::DELETE, &self.path(route)?, String::new()).await
    }

    /// For an answer that may be of any size.
    pub(super) async fn download(&self, route: &str, to: &mut impl Write) -> anyhow::Result<()> {
        let Way::Http(gateway) = &self.way else { bail!("no gateway is running") };
        let mut response = gateway.open(Method::GET, &self.path(&[route])?, String::new()).await?;
        if !response.status().is_success() {
            return understood(&http::read_response(response, RESPONSE_BYTES).await?);
        }
        let cut_short = |error| anyhow!("the gateway's answer was cut short: {}", http::cause(&error));
        while let Some(chunk) = response.chunk().await.map_err(cut_short)? {
            to.write_all(&chunk)?;
        }
        Ok(())
    }

    /// Each part is escaped, since an identity can hold anything.
    fn path(&self, route: &[&str]) -> anyhow::Result<String> {
        let mut url = Url::parse("http://gateway/w")?;
        let parts = [self.workspace.as_str(), "v1"].into_iter().chain(route.iter().copied());
        url.path_segments_mut().ok().context("an address has a path")?.extend(parts);
        Ok(url.path().into())
    }

    async fn call<T: DeserializeOwned>(&self, method: Method, path: &str, body: String) -> anyhow::Result<T> {
        understood(&match &self.way {
            Way::Http(gateway) => gateway.send(method, path, body).await?,
            Way::Direct(admin) => {
                let request = Request::builder().method(method).uri(path).body(Body::from(body))?;
                to_bytes(countersign_server::answer_directly(admin.clone(), request).await.into_body(), usize::MAX)
                    .await?
            }
        })
    }
}

pub(super) fn unusable(workspace: &str) -> String {
    format!("the workspace {workspace} cannot be opened")
}

/// No answer but a refusal has an `error`, and `/readyz` tells of the workspaces whatever its status.
fn understood<T: DeserializeOwned>(answer: &[u8]) -> anyhow::Result<T> {
    serde_json::from_slice(answer).map_err(|_| match serde_json::from_slice(answer) {
        Ok(Refusal { error }) => anyhow!(escape_hidden(&error)),
        Err(_) => anyhow!("the answer makes no sense: check the address, and that the gateway is of this release"),
    })
}
