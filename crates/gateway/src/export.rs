//! The audit log as a file, written a page at a time.

use std::{io, num::NonZeroUsize};

use axum::{
    BoxError,
    body::Body,
    http::header::{CONTENT_DISPOSITION, CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use countersign_core::audit::{Filter, Page, Record};
use countersign_types::unicode::escape_hidden;
use futures_util::stream;
use serde::Deserialize;
use serde_json::Value;

use crate::Admin;

/// A record's other fields share one last column, as JSON.
const COLUMNS: [&str; 18] = [
    "seq", "at", "event", "request", "agent", "person", "identity", "chat", "by", "question", "rule", "decision",
    "step", "outcome", "action", "detail", "previous", "hash",
];
/// What a spreadsheet takes for the start of a formula.
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Csv,
    /// One array, with a record to a line. Only this can be verified again.
    Json,
}

/// An export under way. Its filter's `limit` is for the whole of it.
#[derive(Debug)]
pub struct Export {
    format: Format,
    wanted: Option<Filter>,
    begun: bool,
    written: usize,
}

impl Export {
    pub fn new(filter: Filter, format: Format) -> Self {
        Self { format, wanted: Some(filter), begun: false, written: 0 }
    }

    /// The page that `encode` wants next, until the export is whole.
    pub fn wanted(&self) -> Option<Filter> {
        self.wanted.clone()
    }

    /// The next part of the file.
    pub fn encode(&mut self, page: Page) -> io::Result<Vec<u8>> {
        let count = page.records.len();
        self.wanted = self.wanted.take().and_then(|filter| {
            let limit = match filter.limit {
                Some(limit) => Some(NonZeroUsize::new(limit.get().saturating_sub(count))?),
                None => None,
            };
            Some(Filter { after: Some(page.next?), limit, ..filter })
        });
        let part = match self.format {
            Format::Csv => self.csv(page.records)?,
            Format::Json => self.json(&page.records)?.into_bytes(),
        };
        (self.begun, self.written) = (true, self.written + count);
        Ok(part)
    }

    fn json(&self, records: &[Record]) -> io::Result<String> {
        let mut part = String::from(if self.begun { "" } else { "[" });
        for (place, record) in (self.written..).zip(records) {
            part.extend([if place == 0 { "\n" } else { ",\n" }, &escape_hidden(&serde_json::to_string(record)?)]);
        }
        Ok(part + if self.wanted.is_some() { "" } else { "\n]\n" })
    }

    fn csv(&self, records: Vec<Record>) -> io::Result<Vec<u8>> {
        let mut rows = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Always).from_writer(Vec::new());
        if !self.begun {
            rows.write_record(COLUMNS.iter().chain(&["other"]))?;
        }
        for record in records {
            let Value::Object(mut fields) = serde_json::to_value(record)? else { continue };
            let known = COLUMNS.map(|name| fields.remove(name));
            rows.write_record(known.into_iter().chain([(!fields.is_empty()).then(|| fields.into())]).map(cell))?;
        }
        rows.into_inner().map_err(csv::IntoInnerError::into_error)
    }
}

fn cell(value: Option<Value>) -> String {
    let text = match value {
        None => String::new(),
        Some(Value::String(text)) => escape_hidden(&text),
        Some(other) => escape_hidden(&other.to_string()),
    };
    if text.trim_start().starts_with(FORMULA_STARTS) { format!("'{text}") } else { text }
}

/// A page is read only when the one before has gone out. A failure cuts the response short, which a client can tell.
pub fn download(admin: Admin, filter: Filter, format: Format) -> Response {
    let parts = stream::try_unfold((admin, Export::new(filter, format)), async |(admin, mut export)| {
        let Some(wanted) = export.wanted() else { return Ok::<_, BoxError>(None) };
        let page = admin.audit(wanted).await?;
        let (part, export) = tokio::task::spawn_blocking(move || (export.encode(page), export)).await?;
        Ok(Some((part?, (admin, export))))
    });
    let (media_type, disposition) = match format {
        Format::Csv => ("text/csv; charset=utf-8", r#"attachment; filename="audit.csv""#),
        Format::Json => ("application/json", r#"attachment; filename="audit.json""#),
    };
    ([(CONTENT_TYPE, media_type), (CONTENT_DISPOSITION, disposition)], Body::from_stream(parts)).into_response()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn exported(format: Format, pages: &[&[&str]]) -> String {
        let record = |detail: &&str| Record {
            fields: [("detail".into(), json!(detail))].into_iter().collect(),
            ..Record::default()
        };
        let mut export = Export::new(Filter::default(), format);
        let parts = (1..).zip(pages).flat_map(|(number, details)| {
            let next = (number < pages.len()).then_some(1);
            export.encode(Page { records: details.iter().map(record).collect(), next, ..Page::default() }).unwrap()
        });
        String::from_utf8(parts.collect()).unwrap()
    }

    #[test]
    fn pages_of_any_size_join_into_one_array_of_the_same_text() {
        let text = "\u{1b}[2J\u{9b}\u{202E}\u{E0041}";
        for pages in [&[&[][..]][..], &[&[], &[text], &[text, text], &[]]] {
            let file = exported(Format::Json, pages);
            let records: Vec<Value> = serde_json::from_str(&file).unwrap();
            assert!(
                records.iter().map(|record| &record["detail"]).eq(pages
                    .concat()
                    .iter()
                    .map(|text| json!(text))
                    .collect::<Vec<_>>()
                    .iter())
            );
            assert!(file.is_ascii());
        }
    }

    #[test]
    fn no_cell_is_a_formula() {
        let file = exported(Format::Csv, &[&["=1+1", " @SUM(A1)", "\n-2"], &["\t=1", "a,\"b\""]]);
        let rows = csv::Reader::from_reader(file.as_bytes()).into_records();
        let details: Vec<_> = rows.map(|row| row.unwrap()[15].to_owned()).collect();
        assert_eq!(details, ["'=1+1", "' @SUM(A1)", "'\n-2", "\\u0009=1", "a,\"b\""]);
    }
}
