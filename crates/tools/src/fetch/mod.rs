//! The `fetch` tool.

mod address;
mod page;

use std::{error::Error, iter, net::IpAddr, sync::Arc, time::Duration};

use countersign_types::{Action, Described, Effect, ToolCall, ToolOutput, spelled};
use reqwest::{
    Client, Response,
    dns::{Addrs, Name, Resolve, Resolving},
    header::CONTENT_TYPE,
    redirect,
};
use serde::Deserialize;
use serde_json::{Value, json};
use url::{Host, Url};

pub(crate) use self::address::{anywhere, is_public};
use crate::{Limits, ToolError, arguments, toolbox::blocking};

const TIME: Duration = Duration::from_secs(30);
const BODY_BYTES: usize = 5 << 20;
const MOST_REDIRECTS: usize = 5;

/// Says whether an address may be connected to.
pub(crate) type Reach = fn(IpAddr) -> bool;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FetchArgs {
    url: Url,
}

/// It looks up no name, since even a look-up carries text out.
pub(crate) fn describe(args: &Value, reach: Reach) -> Result<Described, ToolError> {
    let action = Action::other(ToolCall::FETCH, json!({ "url": url_in(args, reach)? }));
    Ok(Described { outbound: true, ..Described::new(action, Effect::Open) })
}

pub(crate) async fn run(args: &Value, reach: Reach, limits: Limits) -> Result<ToolOutput, ToolError> {
    let url = url_in(args, reach)?;
    let mut response = client(reach)?.get(url).send().await.map_err(|error| explain(&error))?;
    if !response.status().is_success() {
        return Err(ToolError::Fetch(format!("the server answered {}", response.status())));
    }
    let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or_default().to_owned();
    let body = body_of(&mut response).await?;
    blocking(move || page::text_of(&body, &kind, response.url()).map(|text| limits.keep(text))).await
}

fn url_in(args: &Value, reach: Reach) -> Result<Url, ToolError> {
    let is_plain = |FetchArgs { url }: &FetchArgs| {
        matches!(url.scheme(), "http" | "https") && url.username().is_empty() && url.password().is_none()
    };
    let FetchArgs { url } = arguments::read(args, "an http or https url, with no user or password in it", is_plain)?;
    if may_go_to(&url, reach) { Ok(url) } else { Err(ToolError::PrivateAddress) }
}

/// The parser has already turned every odd spelling of an address into that address. A name is the resolver's affair.
fn may_go_to(url: &Url, reach: Reach) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => reach(address.into()),
        Some(Host::Ipv6(address)) => reach(address.into()),
        host => host.is_some(),
    }
}

fn client(reach: Reach) -> Result<Client, ToolError> {
    let redirects = redirect::Policy::custom(move |attempt| match attempt.previous().len() {
        _ if !may_go_to(attempt.url(), reach) => attempt.error(ToolError::PrivateAddress),
        ..=MOST_REDIRECTS => attempt.follow(),
        _ => attempt.error("too many redirects"),
    });
    // A proxy would look names up by itself, out of the resolver's sight.
    let client = Client::builder().no_proxy().dns_resolver(Arc::new(Resolver(reach))).redirect(redirects);
    let client = client.referer(false).timeout(TIME).user_agent(concat!("Countersign/", env!("CARGO_PKG_VERSION")));
    client.build().map_err(|error| explain(&error))
}

/// The addresses that it checks are the very ones that are connected to, so a name cannot change in between.
struct Resolver(Reach);

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        let reach = self.0;
        Box::pin(async move {
            let found: Vec<_> = tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            if found.iter().all(|address| reach(address.ip())) {
                Ok(Box::new(found.into_iter()) as Addrs)
            } else {
                Err(ToolError::PrivateAddress.into())
            }
        })
    }
}

async fn body_of(response: &mut Response) -> Result<Vec<u8>, ToolError> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|error| explain(&error))? {
        body.extend_from_slice(&chunk);
        if body.len() > BODY_BYTES {
            return Err(ToolError::Fetch(format!("it is over the limit of {} MiB", BODY_BYTES >> 20)));
        }
    }
    Ok(body)
}

/// In the gateway's own words, because the library's can quote the server.
fn explain(error: &reqwest::Error) -> ToolError {
    if iter::successors(error.source(), |&cause| cause.source()).any(<dyn Error>::is::<ToolError>) {
        return ToolError::PrivateAddress;
    }
    ToolError::Fetch(match error {
        _ if error.is_timeout() => format!("it took over {}", spelled(TIME)),
        _ if error.is_redirect() => format!("it redirects more than {MOST_REDIRECTS} times"),
        _ if error.is_connect() => "the server was not found, refused the connection or has a bad certificate".into(),
        _ => "the server's answer broke off or cannot be used".into(),
    })
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use axum::{Router, response::Redirect, routing::get};

    use super::*;

    #[tokio::test]
    async fn a_redirect_is_held_to_the_same_reach() {
        let listener = tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
        let port = listener.local_addr().unwrap().port();
        // Both lead back to this server, but the reach below admits only the first spelling.
        let hop = |host: &str| {
            let target = format!("http://{host}:{port}/end");
            get(async move || Redirect::to(&target))
        };
        let routes = Router::new().route("/in", hop("127.0.0.1")).route("/out", hop("[::ffff:127.0.0.1]"));
        tokio::spawn(axum::serve(listener, routes.route("/end", get("end"))).into_future());

        let client = client(|address| address == Ipv4Addr::LOCALHOST).unwrap();
        let follow = |path| client.get(format!("http://127.0.0.1:{port}/{path}")).send();
        assert_eq!(follow("in").await.unwrap().text().await.unwrap(), "end");
        assert!(matches!(explain(&follow("out").await.unwrap_err()), ToolError::PrivateAddress));
    }
}
