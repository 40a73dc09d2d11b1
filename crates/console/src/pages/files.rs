//! The files in a chat. Whatever one holds, a browser never runs it.

use axum::{
    extract::Path,
    http::header::{CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use bytesize::ByteSize;
use countersign_types::unicode::display_name;
use countersign_webchat::Entry;
use maud::{Markup, html};
use serde::Deserialize;
use url::form_urlencoded::byte_serialize;

use super::pane::Seat;
use crate::{guard::Trouble, icon::Icon, visit::Member};

#[derive(Deserialize)]
pub(crate) struct Place {
    seat: Seat,
    position: u64,
    index: usize,
}

/// Only formats that can hold no script.
fn picture_type(name: &str) -> Option<&'static str> {
    match name.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
        "png" => Some("image/png"),
        "jpg" | "jpeg" => Some("image/jpeg"),
        "gif" => Some("image/gif"),
        "webp" => Some("image/webp"),
        _ => None,
    }
}

pub(super) fn list(chat_href: &str, entry: &Entry) -> Markup {
    html! {
        @for (index, file) in entry.files().iter().enumerate() {
            @let href = format!("{chat_href}/files/{}/{index}", entry.position);
            a.file href=(href) download {
                @if picture_type(&file.name).is_some() { img src=(href) alt="" loading="lazy"; }
                (Icon::Download) span { bdi { (display_name(&file.name)) } " (" (ByteSize(file.size).to_string()) ")" }
            }
        }
    }
}

pub(crate) async fn download(
    member: Member,
    Path(Place { seat, position, index }): Path<Place>,
) -> Result<Response, Trouble> {
    let gone = || Trouble::not_found("That file is no longer kept.");
    let entry = seat.transcript(&member)?.entries(position, 1).await?.pop().filter(|entry| entry.position == position);
    let file = entry.as_ref().and_then(|entry| entry.files().get(index)).ok_or_else(gone)?;
    let bytes = tokio::fs::read(&file.path).await.map_err(|_| gone())?;
    let name =
        byte_serialize(display_name(&file.name).as_bytes()).collect::<String>().replace('+', "%20").replace('*', "%2A");
    let headers = [
        (CONTENT_TYPE, picture_type(&file.name).unwrap_or("application/octet-stream")),
        (CONTENT_DISPOSITION, &format!("attachment; filename*=UTF-8''{name}")),
        (CONTENT_SECURITY_POLICY, "default-src 'none'; sandbox"),
        (CACHE_CONTROL, "private, max-age=3600"),
    ];
    Ok((headers, bytes).into_response())
}
