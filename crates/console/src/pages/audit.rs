//! The audit log: reading, exporting and verifying it.

use std::num::NonZeroUsize;

use axum::{
    extract::{Query, RawQuery},
    http::StatusCode,
    response::{IntoResponse, Response},
};
use countersign_core::audit::{self, Direction, Filter, Kind, Record, Verification};
use countersign_gateway::export::{self, Format};
use countersign_types::Digest;
use jiff::{Timestamp, civil::Date, tz::TimeZone};
use maud::{Markup, html};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::json;
use strum::VariantArray;
use url::form_urlencoded::{self, Serializer};

use super::record::{Reading, in_words};
use crate::{
    frame::{Frame, Page, Section},
    guard::Trouble,
    icon::Icon,
    parts::{Field, Names, empty, grouped, heading, options, panel, sentence, table},
    visit::{Admin, Member},
};

const SHOWN: Option<NonZeroUsize> = NonZeroUsize::new(50);
const OUTCOMES: [&str; 7] = ["approved", "always_allowed", "refused", "answered", "expired", "dropped", "cancelled"];
const DATE_FORM: &str = "write a date such as 2030-01-31.";

/// The filter as it was typed.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Search {
    event: String,
    outcome: String,
    person: String,
    agent: String,
    question: String,
    from: String,
    to: String,
    after: Option<u64>,
    export: Option<Format>,
}

/// A field's name, and what is wrong with it.
type Wrong = (&'static str, &'static str);

#[derive(Deserialize)]
pub(crate) struct Anchor {
    #[serde(default)]
    head: String,
}

fn given(typed: &str) -> Option<&str> {
    Some(typed.trim()).filter(|typed| !typed.is_empty())
}

fn read<T: DeserializeOwned>(typed: &str, wrong: Wrong) -> Result<Option<T>, Wrong> {
    given(typed).map(|typed| T::deserialize(json!(typed.to_lowercase())).map_err(|_| wrong)).transpose()
}

fn start_of(date: Date) -> Option<Timestamp> {
    TimeZone::UTC.to_timestamp(date.into()).ok()
}

impl Search {
    fn filter(&self, names: &Names) -> Result<Filter, Wrong> {
        let (from, to) = (read::<Date>(&self.from, ("from", DATE_FORM))?, read::<Date>(&self.to, ("to", DATE_FORM))?);
        if from.zip(to).is_some_and(|(from, to)| to < from) {
            return Err(("to", "this is before the first day."));
        }
        Ok(Filter {
            event: read(&self.event, ("event", "choose one from the list."))?,
            outcome: read(&self.outcome, ("outcome", "choose one from the list."))?,
            person: given(&self.person).map(|typed| names.id_of(typed).into()),
            agent: given(&self.agent).map(String::from),
            question: given(&self.question).map(String::from),
            since: from.and_then(start_of),
            until: to.and_then(|to| start_of(to.tomorrow().ok()?)),
            ..Filter::default()
        })
    }

    fn form(&self, wrong: Option<Wrong>) -> Markup {
        let problem = |name| wrong.filter(|(field, _)| *field == name).map(|(_, problem)| problem);
        let field = |label, name, value| Field { label, name, value, problem: problem(name), ..Field::default() };
        // A date picker cannot show what is not a date.
        let day =
            |label, name, value| Field { kind: problem(name).is_none().then_some("date"), ..field(label, name, value) };
        let choice = |label, name, values: &[&str], chosen| {
            let labels: Vec<_> = values.iter().map(|value| in_words(value)).collect();
            html! {
                div.field {
                    label for=(name) { (label) }
                    select id=(name) name=(name) {
                        option value="" { "Any" }
                        (options(values.iter().copied().zip(labels.iter().map(String::as_str)), chosen))
                    }
                    @if let Some(problem) = problem(name) { p.problem role="alert" { (label) ": " (problem) } }
                }
            }
        };
        let kinds: Vec<_> = Kind::VARIANTS.iter().map(|kind| json!(kind)).collect();
        let kinds: Vec<_> = kinds.iter().filter_map(|kind| kind.as_str()).collect();
        html! {
            form #search .fields.filters role="search" {
                (choice("Event", "event", &kinds, &self.event))
                (choice("Outcome", "outcome", &OUTCOMES, &self.outcome))
                (field("Person", "person", &self.person))
                (field("Agent", "agent", &self.agent))
                (field("Question", "question", &self.question))
                (day("From", "from", &self.from))
                (day("To", "to", &self.to))
                button.primary { "Filter" }
            }
        }
    }
}

pub(crate) async fn list(
    Admin(member): Admin,
    Query(search): Query<Search>,
    RawQuery(query): RawQuery,
) -> Result<Response, Trouble> {
    let (admin, names) = (member.gateway.admin(), member.view(Names::of).await?);
    let filter = search.filter(&names);
    let wrong = filter.as_ref().err().copied();
    let page = match (filter, search.export) {
        (Ok(filter), Some(format)) => return Ok(export::download(admin, filter, format)),
        (Ok(filter), None) => {
            admin.audit(Filter { order: Direction::Newest, limit: SHOWN, after: search.after, ..filter }).await?
        }
        (Err(_), _) => audit::Page::default(),
    };
    let query = query.unwrap_or_default();
    let with = |name: &str, value: &str| {
        let kept = form_urlencoded::parse(query.as_bytes()).filter(|(key, _)| key != "after" && key != "export");
        format!("?{}", Serializer::new(String::new()).extend_pairs(kept).append_pair(name, value).finish())
    };
    let tools = html! {
        div.row {
            a.button href=(with("export", "csv")) { (Icon::Download) "CSV" }
            a.button href=(with("export", "json")) { (Icon::Download) "JSON" }
            a.button href=(member.href("audit/verify")) { (Icon::Rule) "Verify the chain" }
        }
    };
    let content = html! {
        (heading("Audit log", "Every decision, answer and run, newest first. Each record holds the hash of the one before.", &tools))
        (search.form(wrong))
        div #records .panel {
            @if page.records.is_empty() { (empty(Icon::Log, "No record matches", "Loosen a filter to see more.")) }
            @else { (table(["When (UTC)", "Event", "Who", "What", ""], page.records.iter().map(|record| row(&member, record, &names)))) }
        }
        @if let Some(next) = page.next { p #more { a.button href=(with("after", &next.to_string())) { "Older records" } } }
    };
    let frame = Frame { live: wrong.is_none(), ..Frame::new(Section::Audit, "Audit log") };
    Ok((status(wrong), frame.around(&member, &content).await?).into_response())
}

fn status(wrong: Option<Wrong>) -> StatusCode {
    wrong.map_or(StatusCode::OK, |_| StatusCode::UNPROCESSABLE_ENTITY)
}

fn row(member: &Member, record: &Record, names: &Names) -> (String, [Markup; 5]) {
    let reading = Reading(record);
    let trail = html! {
        @if let Some(request) = reading.field("request") { p.end { a href=(member.href(&format!("audit/requests/{request}"))) { "Trail" } } }
    };
    (
        format!("record-{}", record.seq),
        [reading.time(), reading.event(), reading.person(names), reading.summary(names), trail],
    )
}

pub(crate) async fn verify(
    Admin(member): Admin,
    Query(Anchor { head }): Query<Anchor>,
) -> Result<(StatusCode, Page), Trouble> {
    let anchor = read::<Digest>(&head, ("head", "a hash is 64 hexadecimal digits."));
    let result = match anchor {
        Ok(anchor) => Some(member.gateway.admin().verify(anchor).await?),
        Err(_) => None,
    };
    let problem = anchor.err().map(|(_, problem)| problem);
    let against = html! {
        div.padded.stack {
            p.soft { "Someone who can write to the store could rewrite the whole chain. A hash that you kept elsewhere shows whether they have." }
            form.fields {
                (Field { label: "An earlier hash", name: "head", value: &head, problem, ..Field::default() })
                button.primary { "Verify" }
            }
        }
    };
    let back = html! { a.button href=(member.href("audit")) { "Back to the log" } };
    let content = html! {
        (heading("Verify the chain", "Each record was hashed again, and checked against the next.", &back))
        @if let Some(result) = result { (verdict(&result, anchor.is_ok_and(|anchor| anchor.is_some()))) }
        (panel("Check against a hash", &against))
    };
    let frame = Frame { live: false, ..Frame::new(Section::Audit, "Verify the chain") };
    Ok((status(anchor.err()), frame.around(&member, &content).await?))
}

fn verdict(Verification { verified_to, problem, .. }: &Verification, anchored: bool) -> Markup {
    html! {
        div.panel.padded.stack {
            @match problem {
                Some(problem) => p.note.bad role="alert" { strong { "The check failed. " } (sentence(problem)) },
                None => p.note.good { strong { "The chain is intact" @if anchored { ", and passes through your hash" } "." } },
            }
            p { "It is sound up to record " (grouped(verified_to.seq)) ", whose hash is:" }
            pre { (verified_to.hash.to_string()) }
        }
    }
}
