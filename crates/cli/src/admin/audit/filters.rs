//! The flags that pick audit records.

use anyhow::Context;
use countersign_core::audit::Filter;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;

#[derive(clap::Args, Default, PartialEq, Serialize)]
#[group(skip)]
pub(super) struct Filters {
    /// Such as asked, closed, decided, run-ended or role-changed
    #[arg(long, global = true, value_parser = snake_case)]
    event: Option<String>,
    /// approved, always-allowed, refused, answered, expired, dropped or cancelled
    #[arg(long, global = true, value_parser = snake_case)]
    outcome: Option<String>,
    /// An agent's name
    #[arg(long, global = true, value_name = "NAME")]
    agent: Option<String>,
    /// A key in the workspace file, or the identity under which they were admitted
    #[arg(long, global = true, value_name = "WHO")]
    person: Option<String>,
    /// A request's id, as a listing shows it
    #[arg(long, global = true, value_name = "ID")]
    request: Option<String>,
    /// A question's id, as its card shows it
    #[arg(long, global = true, value_name = "ID")]
    question: Option<String>,
    /// From this time on: a date or a time in UTC, or how long ago, such as 2h or 7d
    #[arg(long, global = true, value_name = "TIME", value_parser = moment)]
    since: Option<String>,
    /// Before this time
    #[arg(long, global = true, value_name = "TIME", value_parser = moment)]
    until: Option<String>,
}

impl Filters {
    pub(super) fn read(&self) -> anyhow::Result<Filter> {
        serde_json::from_value(json!(self)).context("a filter cannot be used")
    }
}

#[expect(clippy::unnecessary_wraps, reason = "clap takes a parser that can fail")]
fn snake_case(text: &str) -> Result<String, String> {
    Ok(text.trim().to_lowercase().replace(['-', ' '], "_"))
}

/// Anything but a duration is left for the filter to read.
fn moment(text: &str) -> anyhow::Result<String> {
    let text = text.trim();
    match humantime::parse_duration(text.to_lowercase().trim_end_matches(" ago")) {
        Ok(ago) => Ok(Timestamp::now().checked_sub(ago).ok().context("that is too long ago")?.to_string()),
        Err(_) => Ok(text.into()),
    }
}
