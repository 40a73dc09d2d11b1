//! The pages of a sign-in. Holding the link, or the state that it led to, is all the proof there is.

use std::sync::Arc;

use axum::{
    Router,
    extract::{Path, Query, State, rejection::QueryRejection},
    http::{HeaderName, StatusCode, header},
    response::{Html, IntoResponse, Response},
    routing::get,
};
use countersign_channel::http::Refusal;
use countersign_core::SignInPage;
use countersign_gateway::Callback;
use countersign_types::Sealed;
use maud::{DOCTYPE, html};

use crate::Server;

/// These addresses hold secrets, which no cache, frame or next page is to get.
const HEADERS: [(HeaderName, &str); 3] = [
    (header::CACHE_CONTROL, "no-store"),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::CONTENT_SECURITY_POLICY, "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"),
];
const STYLE: &str = ":root{color-scheme:light dark}\
    body{font:1.1rem/1.5 system-ui,sans-serif;max-width:32rem;margin:15vh auto;padding:0 1rem}\
    button{font:inherit;padding:.5rem 1.5rem}";

pub(crate) fn routes() -> Router<Arc<Server>> {
    Router::new()
        .route("/w/{workspace}/connect/{code}", get(show).post(follow))
        .route("/w/{workspace}/oauth/callback", get(finish))
}

async fn show(
    State(server): State<Arc<Server>>,
    Path((workspace, code)): Path<(String, Sealed)>,
) -> Result<Response, Refusal> {
    Ok(render(&server.workspace(&workspace).await?.show_link(&code).await))
}

async fn follow(
    State(server): State<Arc<Server>>,
    Path((workspace, code)): Path<(String, Sealed)>,
) -> Result<Response, Refusal> {
    Ok(match server.workspace(&workspace).await?.follow_link(&code).await {
        Ok(address) => (StatusCode::SEE_OTHER, HEADERS, [(header::LOCATION, address.0)]).into_response(),
        Err(page) => render(&page),
    })
}

async fn finish(
    State(server): State<Arc<Server>>,
    Path(workspace): Path<String>,
    query: Result<Query<Callback>, QueryRejection>,
) -> Result<Response, Refusal> {
    let Ok(Query(callback)) = query else { return Ok(render(&SignInPage::Spent)) };
    Ok(render(&server.workspace(&workspace).await?.finish_sign_in(callback).await))
}

fn render(page: &SignInPage) -> Response {
    let status = match page {
        SignInPage::Ready(_) | SignInPage::Connected(_) | SignInPage::Declined => StatusCode::OK,
        SignInPage::Spent => StatusCode::BAD_REQUEST,
        SignInPage::Unreachable | SignInPage::Failed => StatusCode::BAD_GATEWAY,
        SignInPage::StoreDown => StatusCode::SERVICE_UNAVAILABLE,
    };
    let (title, text) = page.words();
    let markup = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (STYLE) }
            }
            body {
                h1 { (title) }
                p { (text) }
                @if matches!(page, SignInPage::Ready(_) | SignInPage::Unreachable) {
                    form method="post" { button { (SignInPage::BUTTON) } }
                }
            }
        }
    };
    (status, HEADERS, Html(markup.into_string())).into_response()
}
