//! `countersign audit`.

mod filters;
mod whole;

use std::{num::NonZeroUsize, path::PathBuf};

use anyhow::ensure;
use countersign_core::audit::{Direction, Filter, Kind, Page, Record};
use countersign_gateway::export::Format;
use countersign_types::{Action, Digest};
use serde::Deserialize;
use serde_json::Value;

use self::filters::Filters;
use super::{
    link::Link,
    screen::{Screen, table},
};

/// Of a record's last column in a listing. A trail and an export have it whole.
const LISTED_CHARS: usize = 120;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    #[command(subcommand)]
    command: Option<Command>,
    /// How many of the latest records to list
    #[arg(long, short = 'n', default_value = "50")]
    limit: NonZeroUsize,
    #[command(flatten, next_help_heading = "Filters")]
    filters: Filters,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show all that came of one request
    Trail {
        /// The request's id, or that of one of its questions
        id: String,
    },
    /// Write every record that passes the filters, oldest first
    Export {
        /// The file to write [default: standard output]
        #[arg(long, short, value_name = "PATH")]
        output: Option<PathBuf>,
        /// Write CSV and not JSON, as an output that ends in .csv also does
        #[arg(long, conflicts_with = "json")]
        csv: bool,
    },
    /// Check that no record is missing or altered
    Verify {
        /// A head hash that was noted earlier, which the chain must pass through
        #[arg(long, value_name = "HASH", value_parser = hash)]
        head: Option<Digest>,
    },
}

fn hash(text: &str) -> Result<Digest, &'static str> {
    hex::FromHex::from_hex(text.trim()).map(Digest).map_err(|_| "a hash is 64 hexadecimal digits")
}

impl Options {
    pub(super) async fn run(self, link: &Link, screen: Screen) -> anyhow::Result<()> {
        let filter = self.filters.read()?;
        match self.command {
            None => {
                let records = latest(link, filter, self.limit.get()).await?;
                screen.show(&records, |records| describe(records, LISTED_CHARS))
            }
            Some(Command::Trail { id }) => {
                let request = Some(request_of(link, id).await?);
                let records = latest(link, Filter { request, ..filter }, usize::MAX).await?;
                ensure!(!records.is_empty(), "no record that is still kept has that request or question");
                screen.show(&records, |records| describe(records, usize::MAX))
            }
            Some(Command::Export { output, csv }) => {
                let named_csv = output
                    .as_ref()
                    .and_then(|path| path.extension())
                    .is_some_and(|end| end.eq_ignore_ascii_case("csv"));
                let format = if csv || named_csv && !screen.json { Format::Csv } else { Format::Json };
                whole::export(link, filter, format, output.as_deref()).await
            }
            Some(Command::Verify { head }) => {
                ensure!(self.filters == Filters::default(), "only the whole log can be verified: give no filter");
                whole::verify(link, screen, head).await
            }
        }
    }
}

/// The last `count` records that pass the filter, oldest first.
async fn latest(link: &Link, filter: Filter, count: usize) -> anyhow::Result<Vec<Record>> {
    let mut filter = Filter { order: Direction::Newest, limit: NonZeroUsize::new(count), ..filter };
    let mut records = Vec::new();
    while filter.limit.is_some() {
        let page: Page = link.get("audit", &filter).await?;
        records.extend(page.records);
        filter.after = page.next;
        filter.limit = page.next.and(NonZeroUsize::new(count.saturating_sub(records.len())));
    }
    records.reverse();
    Ok(records)
}

/// A question's id may be used again after a month, so its latest use counts.
async fn request_of(link: &Link, id: String) -> anyhow::Result<String> {
    let asked = Filter { question: Some(id.clone()), event: Some(Kind::Asked), ..Filter::default() };
    Ok(latest(link, asked, 1).await?.first().map_or(id, |record| text(record, "request").into()))
}

fn text<'a>(record: &'a Record, field: &str) -> &'a str {
    record.fields.get(field).and_then(Value::as_str).unwrap_or_default()
}

fn describe(records: &[Record], most_chars: usize) -> String {
    let row = |record: &Record| {
        let field = |name| text(record, name).to_owned();
        let whole = particulars(record);
        let mut particulars: String = whole.chars().take(most_chars).collect();
        particulars.extend((particulars.len() < whole.len()).then_some('…'));
        let who = Some(field("person")).filter(|person| !person.is_empty()).unwrap_or_else(|| field("identity"));
        let time = record.at.strftime("%F %T").to_string();
        [record.seq.to_string(), time, field("event"), field("agent"), who, field("request"), particulars]
    };
    let headings = ["SEQ", "TIME (UTC)", "EVENT", "AGENT", "PERSON", "REQUEST", "WHAT"];
    table(headings, records.iter().map(row), "No record was found.")
}

/// The gateway's own words come first, and then anyone else's.
fn particulars(record: &Record) -> String {
    let leads = [("question", "#"), ("rule", ""), ("decision", ""), ("outcome", ""), ("step", "at "), ("by", "by ")];
    let given = leads.into_iter().filter(|(field, _)| !text(record, field).is_empty());
    let facts = given.map(|(field, lead)| format!("{lead}{}", text(record, field))).collect::<Vec<_>>().join(" ");
    let action = record.fields.get("action").and_then(|action| Action::deserialize(action).ok());
    let parts = [facts, action.map(|action| action.quote()).unwrap_or_default(), text(record, "detail").into()];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
}
