//! An audit record, for people to read.

use countersign_core::audit::Record;
use countersign_types::{Action, unicode::one_line};
use maud::{Markup, html};
use serde::Deserialize;

use crate::{
    message,
    parts::{Names, capitalised},
};

const SUMMARY_CHARS: usize = 140;

pub(super) struct Reading<'a>(pub(super) &'a Record);

/// `always_allowed` as "Always allowed".
pub(super) fn in_words(name: &str) -> String {
    capitalised(&name.replace('_', " "))
}

impl Reading<'_> {
    pub(super) fn field(&self, name: &str) -> Option<&str> {
        self.0.fields.get(name)?.as_str()
    }

    pub(super) fn time(&self) -> Markup {
        let at = self.0.at;
        html! { time.soft datetime=(format!("{at:.0}")) { (at.strftime("%F %T").to_string()) } }
    }

    /// A closed question goes by its outcome, and a decision by what it was.
    pub(super) fn event(&self) -> Markup {
        let (event, result) =
            (self.field("event").unwrap_or("unreadable"), self.field("outcome").or(self.field("decision")));
        let tone = match result.unwrap_or(event) {
            "approved" | "always_allowed" | "allow" => "good",
            "refused" | "refuse" | "suspected" | "undelivered" | "turned_away" | "unreadable" => "bad",
            "wait" | "asked" | "expired" | "dropped" => "warn",
            _ => "",
        };
        let words = self
            .field("decision")
            .map_or_else(|| in_words(result.unwrap_or(event)), |decision| format!("Decided: {decision}"));
        html! { span.tag.(tone) { (words) } }
    }

    pub(super) fn person(&self, names: &Names) -> Markup {
        self.field("identity").or(self.field("person")).map(|person| names.show(person)).unwrap_or_default()
    }

    fn action(&self) -> Option<String> {
        Action::deserialize(self.0.fields.get("action")?).ok().as_ref().map(Action::quote)
    }

    /// The action and the detail may be cut short.
    pub(super) fn summary(&self, names: &Names) -> Markup {
        html! {
            @if let Some(action) = self.action() { code { (one_line(&action, SUMMARY_CHARS)) } " " }
            (self.remarks(names, SUMMARY_CHARS))
        }
    }

    pub(super) fn in_full(&self, names: &Names) -> Markup {
        html! {
            @if let Some(action) = self.action() { (message::verbatim(&action)) }
            p { (self.remarks(names, usize::MAX)) }
        }
    }

    fn remarks(&self, names: &Names, limit: usize) -> Markup {
        let remarks = [
            self.field("question").map(|id| html! { "#" (id) }),
            self.field("rule").map(|id| html! { "rule " (id) }),
            self.field("detail").map(|detail| html! { bdi { (one_line(detail, limit)) } }),
            self.field("step").map(|step| html! { "at the " (step.replace('_', " ")) " step" }),
            self.field("by").map(|by| html! { "by " bdi { (names.name_of(by).unwrap_or_default()) } " " bdi { (by) } }),
        ];
        html! { span.soft { @for (number, remark) in remarks.iter().flatten().enumerate() { @if number > 0 { " · " } (remark) } } }
    }
}
