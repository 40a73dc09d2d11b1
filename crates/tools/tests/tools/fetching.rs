//! `fetch`, against a server of the test's own.

use std::{
    convert::Infallible,
    future::pending,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use axum::{
    Router,
    body::Body,
    response::{Html, Redirect},
    routing::get,
};
use countersign_tools::{Limits, SandboxChoice, ToolError};
use futures_util::stream;
use serde_json::json;

use crate::site::{LIMITS, SPONSOR, Site, serve, skip};

async fn fetch_within(limits: Limits, routes: Router) -> String {
    let site = Site::with(SandboxChoice::Off, limits, |grounds| grounds.fetch_private = true);
    site.make("fetch", json!({ "url": format!("http://127.0.0.1:{}/", serve(routes).await) }), SPONSOR).await
}

async fn fetch(routes: Router) -> String {
    fetch_within(LIMITS, routes).await
}

#[tokio::test]
async fn a_page_comes_back_as_text() {
    let page = "<title>Menu</title><style>p{}</style><script>if (a<b) '<p>no'</script><h2>Fish &amp;\n chips</h2>\
                <ul><li>See <a href='https://example.test/a'>this</a><li>b</ul><pre>x\n  y</pre><!-- no -->";
    let routes = Router::new().route("/", get(async || Redirect::to("/page"))).route("/page", get(Html(page)));
    assert_eq!(fetch(routes).await, "Menu\n## Fish & chips\n- See this <https://example.test/a>\n- b\nx\n  y");
    let latin = ([("content-type", "text/plain; charset=ISO-8859-1")], &b"caf\xe9 <b>"[..]);
    assert_eq!(fetch(Router::new().route("/", get(latin))).await, "café <b>");
    let deep = Html("<div><b>".repeat(50_000) + "bottom");
    assert_eq!(fetch(Router::new().route("/", get(deep))).await, "bottom");
}

#[tokio::test]
async fn a_long_page_is_cut_between_words() {
    let text = fetch_within(Limits { output_bytes: 7, ..LIMITS }, Router::new().route("/", get("one second"))).await;
    assert_eq!(text, "one \n[6 more bytes were left out.]");
}

#[tokio::test]
async fn what_cannot_be_fetched_is_refused_with_the_reason() {
    let endless = async || Body::from_stream(stream::repeat(Ok::<_, Infallible>(vec![b'a'; 1 << 16])));
    let silent = async || {
        skip(Duration::from_secs(30)).await;
        pending::<()>().await;
    };
    for (route, reason) in [
        (get(axum::http::StatusCode::NOT_FOUND), "404 Not Found"),
        (get(&b"\x89PNG\0"[..]), "not text"),
        (get(async || Redirect::to("/")), "redirects more than 5 times"),
        (get(endless), "limit of 5 MiB"),
        (get(silent), "took over 30 seconds"),
    ] {
        let said = fetch(Router::new().route("/", route)).await;
        assert!(said.contains(reason), "{said}");
    }
}

#[tokio::test]
async fn no_spelling_of_loopback_is_reached_unless_the_admin_allows_it() {
    let visits = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&visits);
    let port = serve(Router::new().fallback(async move || counter.fetch_add(1, Ordering::SeqCst).to_string())).await;
    let site = Site::new(SandboxChoice::Off);
    for host in
        ["127.0.0.1", "localhost", "127.1", "2130706433", "0x7f.1", "0177.0.0.1", "[::ffff:7f00:1]", "①②⑦.0.0.1"]
    {
        let said = site.make("fetch", json!({ "url": format!("http://{host}:{port}/") }), SPONSOR).await;
        assert!(said.contains("fetch_private = true"), "{host}: {said}");
    }
    assert_eq!(visits.load(Ordering::SeqCst), 0);
}

#[test]
fn only_a_plain_web_address_is_taken() {
    let site = Site::new(SandboxChoice::Off);
    for url in ["file://ROOT/acme.toml", "ftp://localhost/", "http://sam:word@localhost/", "localhost", ""] {
        assert!(
            matches!(site.describe(&site.call("fetch", &json!({ "url": url }))), Err(ToolError::Arguments(_))),
            "{url}"
        );
    }
}
