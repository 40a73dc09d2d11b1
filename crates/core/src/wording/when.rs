//! Dates and times as people read them.

use std::fmt;

use jiff::{
    Timestamp,
    civil::{DateTime, Time},
};

use crate::{BadMoment, Timezone};

/// Written so that it can be typed back.
pub(crate) fn local_time(local: DateTime) -> String {
    local.strftime(if local.time() == Time::midnight() { "%a %-d %b %Y" } else { "%a %-d %b %Y, %H:%M" }).to_string()
}

pub(crate) fn zoned_time(moment: Timestamp, zone: &Timezone) -> String {
    format!("{} ({zone})", local_time(zone.to_datetime(moment)))
}

impl fmt::Display for BadMoment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Unreadable => f.write_str(
                r#"I cannot read that as a date or a time. Write it like "friday", "tomorrow 9am", "12 Jan" or "in 3 days"."#,
            ),
            Self::Ambiguous(one, other) => {
                write!(f, r#"Do you mean "{}" or "{}"? Write it in one of those ways."#, local_time(one), local_time(other))
            }
            Self::Past(local) => {
                write!(f, r#"{} has passed. Name a later time, such as "tomorrow 9am"."#, local_time(local))
            }
        }
    }
}
