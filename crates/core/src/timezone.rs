//! Whose clock a time of day is read by.

use std::{fmt, ops::Deref, str::FromStr};

use jiff::tz::{TimeZone, TimeZoneDatabase};
use serde::{Deserialize, Serialize};

/// A named zone. Its rules come from the database in the program, so that no file is read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Timezone(TimeZone);

#[derive(Debug, thiserror::Error)]
#[error("expected a time zone such as `Europe/Berlin`, `America/New_York` or `UTC`")]
pub struct UnknownTimezone;

impl Default for Timezone {
    fn default() -> Self {
        Self(TimeZone::UTC)
    }
}

impl Deref for Timezone {
    type Target = TimeZone;

    fn deref(&self) -> &TimeZone {
        &self.0
    }
}

impl FromStr for Timezone {
    type Err = UnknownTimezone;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let found = TimeZoneDatabase::bundled().get(&name.trim().replace(' ', "_"));
        found.ok().filter(|zone| zone.iana_name().is_some()).map(Self).ok_or(UnknownTimezone)
    }
}

impl TryFrom<String> for Timezone {
    type Error = UnknownTimezone;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        name.parse()
    }
}

impl From<Timezone> for String {
    fn from(zone: Timezone) -> Self {
        zone.to_string()
    }
}

impl fmt::Display for Timezone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.iana_name().unwrap_or_default())
    }
}
