//! Every word that the gateway says, to people and to agents.

mod accounts;
mod actions;
mod admin;
mod agents;
mod away;
mod cards;
mod commands;
mod door;
mod help;
mod injection;
mod pause;
mod progress;
mod restore;
mod review;
mod routines;
mod schedules;
mod tasks;
mod usage;
mod verdicts;
mod when;

use countersign_types::{Button, Identity, Text, Tone};

pub use self::{
    accounts::SignInPage,
    agents::signed,
    help::menu,
    progress::{reply_follows, time_at_work},
    review::objection,
    verdicts::turn_over,
};
pub(crate) use self::{
    accounts::*, actions::recipient, admin::*, agents::*, away::*, cards::*, commands::*, door::*, help::*,
    injection::*, pause::*, progress::*, restore::*, review::*, routines::*, tasks::*, usage::*, verdicts::*, when::*,
};

/// How a message gets to a chat.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    AtOnce,
    /// With the response to the person's next request.
    Held,
}

pub(crate) fn notice(words: impl Into<String>) -> Text {
    Text::from(words)
}

/// A name is never shown without its identity, since anyone can choose any name.
fn someone(name: &str, identity: &Identity) -> Text {
    let name = if name.is_empty() { Text::default() } else { Text::default().foreign(name).plain(" ") };
    name.code(identity.to_string())
}

fn button(label: &str, text: String, tone: Tone) -> Button {
    Button { label: label.into(), text, tone }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn joined(items: impl IntoIterator<Item = Text>, separator: &str) -> Text {
    items.into_iter().reduce(|all, item| all.plain(separator).then(item)).unwrap_or_default()
}
