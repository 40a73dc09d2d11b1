//! What is said about a sponsor's absence, to them, to askers and to a deputy.

use countersign_types::{PersonId, Text};

use super::{notice, someone};
use crate::{BadMoment, absences::Absence, people::Person, questions::QuestionId};

pub(crate) fn away(until: &str, deputy: Option<&Person>) -> Text {
    let text = notice(format!("You are away until {until}, and askers are told so. "));
    let text = match deputy {
        Some(deputy) => {
            text.plain("Others' new permission questions go to ").then(someone(&deputy.name, &deputy.identity))
        }
        None => text.plain("You have no deputy, so questions still come to you"),
    };
    text.plain(". To end it sooner, send ").code("/away off").plain(".")
}

pub(crate) fn not_away() -> Text {
    let text = notice("You are not away. To say that you are, send ").code("/away until friday");
    text.plain(" or ").code("/away for 2 weeks deputy WHO").plain(".")
}

pub(crate) fn bad_absence(mistake: BadMoment) -> Text {
    notice(format!("Nothing has changed. {mistake}"))
}

pub(crate) fn deputies_are_teammates() -> Text {
    notice("Nothing has changed. A deputy must be a teammate other than you: not a guest, and not blocked.")
}

/// An absence as the audit log has it.
pub(crate) fn absence_summary(Absence { until, deputy, .. }: &Absence) -> String {
    deputy.iter().fold(format!("until {until}"), |summary, deputy| format!("{summary}, deputy {deputy}"))
}

pub(crate) fn deputised(sponsor: &Person, until: &str) -> Text {
    someone(&sponsor.name, &sponsor.identity).plain(format!(
        " is away until {until}, and has made you their deputy. When others need their permission, the card comes here, \
         and you can approve it once or deny it."
    ))
}

pub(crate) fn relieved(sponsor: &PersonId) -> Text {
    notice("You are no longer the deputy of ").code(sponsor.as_str()).plain(".")
}

pub(crate) fn sponsor_is_away(sponsor: &Person, until: &str) -> Text {
    notice(" The sponsor, ").then(someone(&sponsor.name, &sponsor.identity)).plain(format!(", is away until {until}."))
}

pub(crate) fn deputies_approve_or_deny(id: &QuestionId) -> Text {
    let text = notice("A deputy can only approve once or deny, so nothing has changed. Send ");
    text.code(format!("{id} approve")).plain(" or ").code(format!("{id} no")).plain(".")
}

pub(crate) fn handed_back(id: &QuestionId) -> Text {
    Text::default().code(id.to_string()).plain(" has gone back to the sponsor, who gets a new card.")
}
