//! One request, from its first decision to its result.

use axum::extract::{Path, Query};
use countersign_core::audit::Filter;
use maud::html;
use serde::Deserialize;

use super::record::Reading;
use crate::{
    frame::{Frame, Page, Section},
    guard::Trouble,
    parts::{Names, heading},
    visit::Admin,
};

#[derive(Deserialize)]
pub(crate) struct Which {
    request: String,
}

#[derive(Deserialize)]
pub(crate) struct Onward {
    after: Option<u64>,
}

pub(crate) async fn show(
    Admin(member): Admin,
    Path(Which { request }): Path<Which>,
    Query(Onward { after }): Query<Onward>,
) -> Result<Page, Trouble> {
    let page =
        member.gateway.admin().audit(Filter { request: Some(request.clone()), after, ..Filter::default() }).await?;
    let first =
        page.records.first().map(Reading).ok_or_else(|| Trouble::not_found("The log holds no such request."))?;
    let names = member.view(Names::of).await?;
    let identity = first.field("identity").unwrap_or_default();
    let lead = html! {
        "Request " (request) ", from " bdi { (names.name_of(identity).unwrap_or_default()) } " " code { (identity) }
        " to " (first.field("agent").unwrap_or_default()) ". Times are UTC."
    };
    let content = html! {
        (heading("Trail", lead, &html! { a.button href=(member.href("audit")) { "Back to the log" } }))
        ol.trail.panel.padded {
            @for record in &page.records {
                @let reading = Reading(record);
                li id={ "record-" (record.seq) } {
                    div.row { (reading.event()) (reading.time()) }
                    (reading.in_full(&names))
                    details {
                        summary.hint { "Record " (record.seq) }
                        pre { (serde_json::to_string_pretty(record).unwrap_or_default()) }
                    }
                }
            }
        }
        @if let Some(next) = page.next { p { a.button href={ "?after=" (next) } { "Later records" } } }
    };
    Frame::new(Section::Audit, "Trail").around(&member, &content).await
}
