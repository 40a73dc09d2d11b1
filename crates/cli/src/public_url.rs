//! The address at which people's browsers reach the gateway.

use std::net::{Ipv4Addr, SocketAddr};

use url::Url;

/// Without its closing slash, so that a route can follow it.
pub(crate) fn parse(text: &str) -> Result<String, &'static str> {
    let is_plain = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && [url.password(), url.query(), url.fragment()] == [None; 3]
    };
    let url = Url::parse(text).ok().filter(is_plain);
    let url = url.ok_or("write it in full, as in https://countersign.example.com, with no user, `?` or `#`")?;
    Ok(url.as_str().trim_end_matches('/').into())
}

/// How a program on this machine reaches a gateway that listens on `address`.
pub(crate) fn local(address: SocketAddr) -> String {
    let reachable =
        if address.ip().is_unspecified() { SocketAddr::from((Ipv4Addr::LOCALHOST, address.port())) } else { address };
    format!("http://{reachable}")
}
