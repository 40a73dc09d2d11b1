//! The small pieces that pages are made of.

use std::{collections::BTreeMap, fmt::Display, time::Duration};

use countersign_core::admin::{PersonView, View};
use countersign_types::spelled;
use jiff::Timestamp;
use maud::{Markup, Render, html};

use crate::icon::Icon;

pub(crate) fn heading(title: &str, lead: impl Render, aside: &Markup) -> Markup {
    html! { div.heading { div { h1 { (title) } p { (lead) } } (aside) } }
}

pub(crate) fn panel(title: &str, content: &Markup) -> Markup {
    html! { section.panel id=(title.to_lowercase().replace(' ', "-") + "-panel") { header { h2 { (title) } } (content) } }
}

pub(crate) fn empty(icon: Icon, title: &str, words: impl Render) -> Markup {
    html! { div.empty { (icon) strong { (title) } p { (words) } } }
}

/// A name is never shown without its identity, since anyone can choose any name.
pub(crate) fn who(name: &str, identity: impl Display) -> Markup {
    html! { div.who { bdi { (name) } small { bdi { (identity.to_string()) } } } }
}

/// Each row has a key that stays with it. On a phone, each cell is shown beside its column's name.
pub(crate) fn table<const N: usize>(columns: [&str; N], rows: impl Iterator<Item = (String, [Markup; N])>) -> Markup {
    html! {
        table {
            thead { tr { @for column in columns {
                th scope="col" { @if column.is_empty() { span.unseen { "Actions" } } @else { (column) } }
            } } }
            tbody { @for (key, cells) in rows {
                tr id=(key) { @for (column, cell) in columns.iter().zip(cells) { td data-label=(column) { div { (cell) } } } }
            } }
        }
    }
}

/// A form that is one button.
pub(crate) fn act(action: &str, label: &str, name: &str, value: impl Display) -> Markup {
    html! { form method="post" action=(action) { button.danger name=(name) value=(value.to_string()) { (label) } } }
}

/// A labelled input that keeps what was typed, and says what is wrong with it.
#[derive(Default)]
pub(crate) struct Field<'a> {
    pub(crate) label: &'a str,
    pub(crate) name: &'a str,
    pub(crate) value: &'a str,
    pub(crate) kind: Option<&'a str>,
    pub(crate) example: Option<&'a str>,
    pub(crate) problem: Option<&'a str>,
}

impl Render for Field<'_> {
    fn render(&self) -> Markup {
        let problem_id = self.problem.map(|_| format!("{}-problem", self.name));
        html! {
            div.field {
                label for=(self.name) { (self.label) }
                input id=(self.name) name=(self.name) value=(self.value) type=[self.kind] placeholder=[self.example]
                    aria-invalid=[self.problem.map(|_| "true")] aria-describedby=[&problem_id] autofocus[self.problem.is_some()];
                @if let Some(problem) = self.problem { p.problem id=[&problem_id] role="alert" { (self.label) ": " (problem) } }
            }
        }
    }
}

pub(crate) fn options<'a>(choices: impl IntoIterator<Item = (&'a str, &'a str)>, chosen: &str) -> Markup {
    html! { @for (value, label) in choices { option value=(value) selected[value == chosen] { (label) } } }
}

pub(crate) fn distance(a: Timestamp, b: Timestamp) -> Duration {
    a.duration_since(b).unsigned_abs()
}

/// "3 hours ago", or "in 2 days".
pub(crate) fn relative(moment: Timestamp) -> Markup {
    let now = Timestamp::now();
    let gap = distance(moment, now);
    let words = match spelled(gap) {
        gap if moment > now => format!("in {gap}"),
        _ if gap < Duration::from_mins(2) => "just now".into(),
        gap => format!("{gap} ago"),
    };
    html! { time datetime=(format!("{moment:.0}")) title=(moment.strftime("%F %T UTC").to_string()) { (words) } }
}

pub(crate) fn capitalised(words: &str) -> String {
    let mut chars = words.chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect()
}

pub(crate) fn sentence(words: &str) -> String {
    capitalised(words.trim_end_matches('.')) + "."
}

/// 1234567 as "1,234,567".
pub(crate) fn grouped(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

/// Each person's id and name, under that id and each of their identities.
pub(crate) struct Names(BTreeMap<String, (String, String)>);

impl Names {
    pub(crate) fn of(view: &mut View) -> Self {
        let mut names = BTreeMap::new();
        for PersonView { id, name, identities, .. } in view.people().people {
            let keys = identities.iter().map(ToString::to_string).chain([id.to_string()]);
            names.extend(keys.map(|key| (key, (id.to_string(), name.clone()))));
        }
        Self(names)
    }

    pub(crate) fn name_of(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(|(_, name)| name.as_str())
    }

    /// The id of whoever has this identity or, if they alone have it, this name.
    pub(crate) fn id_of<'a>(&'a self, typed: &'a str) -> &'a str {
        let lower = typed.to_lowercase();
        let mut named = self.0.values().filter(|(_, name)| name.to_lowercase() == lower);
        let by_name = named.next().filter(|first| named.all(|other| other == *first));
        self.0.get(typed).or(by_name).map_or(typed, |(id, _)| id)
    }

    pub(crate) fn show(&self, key: &str) -> Markup {
        self.name_of(key).map_or_else(|| html! { bdi { (key) } }, |name| who(name, key))
    }
}
