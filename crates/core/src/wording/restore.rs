//! What people are told after a restore.

use countersign_types::{Field, Text};
use jiff::Timestamp;

use super::{counted, notice};
use crate::questions::QuestionId;

pub(crate) const TIME_PASSED_BEFORE_RESTORE: &str =
    "its time passed before the workspace was restored from a backup, so it may have run already";

fn backup(taken_at: Timestamp) -> String {
    format!("a backup of {} UTC", taken_at.strftime("%-d %b %Y, %H:%M"))
}

pub(crate) fn restored(taken_at: Timestamp, unsent: usize) -> Text {
    let text = notice(format!(
        "This workspace has been restored from {}. Whatever was changed after that is undone, so a rule that you \
         revoked or a person that you blocked may be back: look through ",
        backup(taken_at)
    ));
    let text = text.code("/rules").plain(", ").code("/people").plain(" and ").code("/routines");
    let text = text.plain(". Apps must be connected again.");
    if unsent == 0 {
        return text;
    }
    text.plain(format!(" {} may not have arrived, and will not be sent again.", counted(unsent, "confirmed message")))
}

pub(crate) fn grant_not_restored(id: &QuestionId) -> Text {
    let text = notice("Your approval of ").code(id.to_string());
    text.plain(" is withdrawn, since it may have been used after the backup was taken. Check whether it took effect.")
}

pub(crate) fn work_not_restored() -> Text {
    notice(
        "This workspace has been restored from a backup, taken while a request of yours was under way. It may have \
         been done since, so I will not take it up. Check, and ask again if you still need it.",
    )
}

pub(crate) fn may_have_been_answered(taken_at: Timestamp) -> Field {
    let warning = format!("from {}. If you approved this since, it may have been done already.", backup(taken_at));
    Field { label: "Restored".into(), value: notice(warning) }
}

pub(crate) fn allowed_before_restore() -> String {
    "This call was allowed before the workspace was restored from a backup, and may have run. If it has not, ask \
     again with a new id."
        .into()
}
