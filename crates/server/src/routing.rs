//! Holds a workspace's requests while it starts or reloads, and forwards them if another node has it.

use std::{
    sync::{Arc, Mutex, OnceLock},
    time::Duration,
};

use axum::{
    RequestExt,
    body::{Body, HttpBody},
    extract::{RawPathParams, Request, State},
    http::{HeaderMap, StatusCode, header::CONNECTION, request::Parts},
    middleware::Next,
    response::Response,
};
use countersign_channel::http::{Refusal, open_with_bearer};
use countersign_gateway::Gateway;
use futures_util::{StreamExt, stream};
use reqwest::{Client, redirect::Policy};
use tokio::time::{Instant, sleep, timeout};

use crate::{Server, Standing, workspaces::PATIENCE};

const HOPS: &str = "countersign-hops";
/// The second is for a node that has just handed the workspace over.
const MOST_HOPS: u8 = 2;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
/// Under the time for which a node keeps an idle connection.
const IDLE_TIMEOUT: Duration = Duration::from_secs(15);
/// A node that forwards may have learnt of a move a moment before the new owner has.
const NEWS: Duration = Duration::from_secs(2);
const RETRY: Duration = Duration::from_millis(200);
const FOR_ONE_CONNECTION: [&str; 7] =
    ["connection", "expect", "keep-alive", "proxy-authorization", "te", "transfer-encoding", "upgrade"];

/// The body stays here until a connection asks for it, so a request that found no owner can still be tried again.
type Unsent = Arc<Mutex<Option<Body>>>;

pub(crate) async fn route(
    State(server): State<Arc<Server>>,
    mut request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let Some(name) = workspace_of(&mut request).await else { return Ok(next.run(request).await) };
    let (head, body) = request.into_parts();
    let (unsent, began) = (Arc::new(Mutex::new(Some(body))), Instant::now());
    // A running turn needs its own calls answered in order to finish.
    let is_wanted = |gateway: &Gateway| {
        !gateway.is_draining()
            || open_with_bearer(&head.headers, |token| gateway.is_turns_token(token).then_some(())).is_ok()
    };
    if head.headers.contains_key(HOPS)
        && let Some(Standing::Elsewhere(owner)) = server.workspaces.standing(&name)
    {
        timeout(NEWS, server.workspaces.leaves(&name, &owner)).await.ok();
    }
    while let Some(Standing::Elsewhere(owner)) = server.workspaces.settled(&name, is_wanted).await? {
        let moved = async {
            server.workspaces.leaves(&name, &owner).await;
            // A node that hands over answers what it has. One that is frozen never will.
            sleep(PATIENCE).await;
        };
        tokio::select! {
            forwarded = forward(&head, &unsent, &owner) => if let Some(response) = forwarded? {
                return Ok(response);
            },
            () = moved => return Err(unreachable()),
        }
        if began.elapsed() > PATIENCE {
            return Err(unreachable());
        }
        sleep(RETRY).await;
    }
    let body = take(&unsent).ok_or_else(unreachable)?;
    Ok(next.run(Request::from_parts(head, body)).await)
}

async fn workspace_of(request: &mut Request) -> Option<String> {
    request.uri().path().strip_prefix("/w/")?;
    let parameters = request.extract_parts::<RawPathParams>().await.ok()?;
    parameters.iter().next().map(|(_, name)| name.into())
}

/// `None` if no connection could be made, so that nothing was sent.
async fn forward(head: &Parts, unsent: &Unsent, owner: &str) -> Result<Option<Response>, Refusal> {
    let hops = head.headers.get(HOPS).and_then(|hops| hops.to_str().ok()?.parse().ok()).unwrap_or(0);
    if hops >= MOST_HOPS {
        let error = "the nodes pass this request round in a circle: give each its own --node-url";
        return Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, error));
    }
    let mut headers = head.headers.clone();
    strip(&mut headers);
    headers.insert(HOPS, u16::from(hops + 1).into());
    let path = head.uri.path_and_query().map_or("/", |path| path.as_str());
    let mut request = client()?.request(head.method.clone(), format!("{owner}{path}")).headers(headers);
    if unsent.lock().is_ok_and(|body| body.as_ref().is_some_and(|body| !body.is_end_stream())) {
        let unsent = Arc::clone(unsent);
        let body = stream::once(async move { take(&unsent).unwrap_or_default().into_data_stream() });
        request = request.body(reqwest::Body::wrap_stream(body.flatten()));
    }
    match request.send().await {
        Ok(response) => {
            let mut response = Response::<reqwest::Body>::from(response).map(Body::new);
            strip(response.headers_mut());
            Ok(Some(response))
        }
        Err(error) if error.is_connect() => Ok(None),
        Err(_) => Err(unreachable()),
    }
}

fn take(unsent: &Unsent) -> Option<Body> {
    unsent.lock().ok()?.take()
}

fn strip(headers: &mut HeaderMap) {
    let named = headers.get(CONNECTION).and_then(|names| names.to_str().ok()).unwrap_or_default().to_owned();
    for name in named.split(',').map(str::trim).chain(FOR_ONE_CONNECTION) {
        headers.remove(name);
    }
}

fn client() -> Result<&'static Client, Refusal> {
    static CLIENT: OnceLock<Option<Client>> = OnceLock::new();
    let builder = || Client::builder().no_proxy().redirect(Policy::none()).connect_timeout(CONNECT_TIMEOUT);
    CLIENT.get_or_init(|| builder().pool_idle_timeout(IDLE_TIMEOUT).build().ok()).as_ref().ok_or_else(unreachable)
}

fn unreachable() -> Refusal {
    Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "the node that has this workspace did not answer: try again shortly")
}
