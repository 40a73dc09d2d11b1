//! What stands around every route: the check on where a form came from, the headers, and the page for a failure.

use std::sync::Arc;

use axum::{
    Extension,
    extract::{Request, State},
    http::{
        HeaderMap, HeaderValue, StatusCode,
        header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, HOST, ORIGIN, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS},
    },
    middleware::Next,
    response::{IntoResponse, Response},
};
use countersign_channel::{NotStored, http::Refusal};
use maud::html;

use crate::{Console, frame::porch};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// A request that failed, and what to tell the person who made it.
#[derive(Debug, Clone)]
pub(crate) struct Trouble(pub(crate) StatusCode, pub(crate) String);

impl Trouble {
    pub(crate) fn not_found(words: &str) -> Self {
        Self(StatusCode::NOT_FOUND, words.into())
    }

    pub(crate) fn forbidden(words: &str) -> Self {
        Self(StatusCode::FORBIDDEN, words.into())
    }
}

impl From<Refusal> for Trouble {
    fn from(Refusal { status, error }: Refusal) -> Self {
        Self(status, crate::parts::sentence(&error))
    }
}

impl From<NotStored> for Trouble {
    fn from(error: NotStored) -> Self {
        Refusal::from(error).into()
    }
}

/// [`protect`] draws it.
impl IntoResponse for Trouble {
    fn into_response(self) -> Response {
        Extension(self).into_response()
    }
}

pub(crate) async fn protect(State(console): State<Arc<Console>>, request: Request, next: Next) -> Response {
    let mut response = if request.method().is_safe() || is_from_own_page(request.headers(), &console.origin) {
        next.run(request).await
    } else {
        Trouble::forbidden("That form did not come from this console, so nothing was done.").into_response()
    };
    if let Some(Trouble(status, words)) = response.extensions_mut().remove() {
        let title = if status == StatusCode::NOT_FOUND { "Not found" } else { "That did not work" };
        let body = html! { p role="alert" { (words) } a.button href={ (console.root) "/" } { "Go to the start" } };
        response = (status, porch(&console, title, &body)).into_response();
    }
    // With `no-referrer`, a browser would not name a form's origin either.
    let headers = [
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "same-origin"),
        (CACHE_CONTROL, "no-store"),
    ];
    for (name, value) in headers {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// No page can forge either header. Browsers send the first only to HTTPS and loopback, and the second everywhere.
fn is_from_own_page(headers: &HeaderMap, public_origin: &str) -> bool {
    if let Some(site) = headers.get("sec-fetch-site") {
        return site == "same-origin";
    }
    let text = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let is_asked_host = |origin: &str| origin.strip_prefix("http://").is_some_and(|host| text(HOST) == Some(host));
    text(ORIGIN).is_some_and(|origin| origin == public_origin || is_asked_host(origin))
}
