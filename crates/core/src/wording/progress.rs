//! What an asker hears from the gateway about their request.

use std::time::Duration;

use countersign_types::{Action, Text, spelled};

use super::{Reach, counted, notice, someone};
use crate::{Limits, people::Person};

pub(crate) fn asked(sponsor: &Person, again: bool, to_sponsor: Reach, to_asker: Reach) -> Text {
    let opening = if again { "I have already asked " } else { "I have asked " };
    let seen = match to_sponsor {
        // By the second time, they may have collected the card.
        Reach::Held if !again => ", who will see it when they next write.",
        Reach::Held | Reach::AtOnce => ".",
    };
    let outcome = match to_asker {
        Reach::AtOnce => " You will hear the outcome here.",
        Reach::Held => " The outcome will be held for your next message here.",
    };
    notice(opening).then(someone(&sponsor.name, &sponsor.identity)).plain(format!("{seen}{outcome}"))
}

/// The status line of a long turn.
pub fn time_at_work(elapsed: Duration, finished: bool) -> Text {
    let elapsed = spelled(elapsed);
    notice(if finished { format!("Worked for {elapsed}.") } else { format!("Still working, after {elapsed}…") })
}

/// Takes the place of a draft that the whole reply cannot.
pub fn reply_follows() -> Text {
    notice("The reply follows.")
}

pub(crate) fn turn_failed() -> Text {
    notice("That failed on my side. Try again, and if it keeps failing, ask the admin to look at the log.")
}

pub(crate) fn turn_empty() -> Text {
    notice("The agent finished without saying anything.")
}

pub(crate) fn interrupted(started: &[String]) -> Text {
    let opening = notice(
        "The gateway was interrupted while working on your request. This had started, so its outcome is unknown and it will not be run again:",
    );
    started.iter().fold(opening, Text::verbatim)
}

pub(crate) fn put_off() -> Text {
    notice(
        "The gateway has to stop before your request is done. Nothing was changed, and I will start on it again when it is back.",
    )
}

pub(crate) fn interrupted_too_often() -> Text {
    notice(
        "The gateway was interrupted several times while working on your request, so I have given up. Nothing was changed.",
    )
}

pub(crate) fn settings_changed() -> Text {
    notice("Your request was cancelled, because your access or the agent has changed.")
}

pub(crate) fn nothing_to_take() -> Text {
    notice("I can take only text and files, and that had neither. Send ").code("/help").plain(" to see what I can do.")
}

pub(crate) fn queue_full(limits: &Limits) -> String {
    let limit = counted(limits.queued_messages, "queued message");
    format!("That message was not taken: this conversation is at its limit of {limit}. Wait, or send \"stop\".")
}

pub(crate) fn held_overflow(lost: usize, limit: usize) -> Text {
    notice(format!(
        "{} for you could not be kept, because of the limit of {}.",
        counted(lost, "message"),
        counted(limit, "held message")
    ))
}

pub(crate) fn more_held() -> Text {
    notice("More is held for you here than fits in one response. The rest comes with your next request.")
}

pub(crate) fn grant_expired_for_asker(action: &Action) -> Text {
    notice("The approval for this expired unused, so it did not run:").verbatim(action.quote())
}

pub(crate) fn grant_voided_for_asker() -> Text {
    notice("The sponsor has withdrawn an approval of yours before it was used.")
}

pub(crate) fn stopped(anything: bool) -> Text {
    notice(if anything { "Stopped." } else { "There was nothing to stop." })
}

pub(crate) fn stopped_by_sponsor() -> Text {
    notice("The sponsor has stopped your request.")
}

pub(crate) fn started_afresh(cancelled: bool) -> Text {
    notice("This is a new conversation.").plain(if cancelled {
        " What was under way or waiting is cancelled."
    } else {
        ""
    })
}
