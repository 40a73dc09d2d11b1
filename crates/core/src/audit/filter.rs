//! Which records to read.

use std::num::NonZeroUsize;

use countersign_types::Outcome;
use jiff::{Timestamp, civil::DateTime, tz::TimeZone};
use serde::{Deserialize, Deserializer, Serialize, de::Error};
use serde_json::json;
use strum::VariantArray;
use utoipa::{
    IntoParams, ToSchema,
    openapi::{KnownFormat, ObjectBuilder, SchemaFormat, Type, schema::AnyOfBuilder},
};

use super::{
    Kind, Record,
    index::{Column, Condition},
};

/// Every condition that is given must hold.
#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    /// The `next` of the page before.
    pub after: Option<u64>,
    /// At most 1,000, which is also the default.
    #[param(value_type = Option<usize>, minimum = 1)]
    pub limit: Option<NonZeroUsize>,
    #[param(inline)]
    pub order: Direction,
    /// From this time on: RFC 3339, or a date in UTC.
    #[serde(deserialize_with = "moment")]
    #[param(schema_with = moments)]
    pub since: Option<Timestamp>,
    /// Before this time: RFC 3339, or a date in UTC.
    #[serde(deserialize_with = "moment")]
    #[param(schema_with = moments)]
    pub until: Option<Timestamp>,
    #[param(inline)]
    pub event: Option<Kind>,
    /// A request's id, which gives its whole trail.
    pub request: Option<String>,
    /// A question's id, with or without its `#`.
    pub question: Option<String>,
    pub agent: Option<String>,
    /// A key in the workspace file, or the identity under which they were admitted.
    pub person: Option<String>,
    /// How a question closed, such as `approved` or `refused`.
    #[param(schema_with = outcomes)]
    pub outcome: Option<Outcome>,
}

/// Which records come first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    #[default]
    Oldest,
    Newest,
}

fn outcomes() -> ObjectBuilder {
    ObjectBuilder::new().schema_type(Type::String).enum_values(Some(Outcome::VARIANTS.iter().map(<&str>::from)))
}

fn moments() -> AnyOfBuilder {
    let written =
        |format| ObjectBuilder::new().schema_type(Type::String).format(Some(SchemaFormat::KnownFormat(format)));
    AnyOfBuilder::new().item(written(KnownFormat::DateTime)).item(written(KnownFormat::Date))
}

fn moment<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Timestamp>, D::Error> {
    let read = |text: String| {
        let in_utc = |_| TimeZone::UTC.to_timestamp(text.parse::<DateTime>()?);
        let example = "expected a date or a time, such as 2030-01-31 or 2030-01-31T09:00:00Z";
        text.parse().or_else(in_utc).map_err(|_| D::Error::custom(example))
    };
    Option::deserialize(deserializer)?.map(read).transpose()
}

impl Filter {
    /// The text that each field must hold. Letter case makes no difference.
    fn terms(&self) -> Vec<(Column, String)> {
        // An id is recorded without its `#`, and people copy it from a card.
        let question = self.question.as_ref().map(|id| id.trim().trim_start_matches('#'));
        let wanted = [
            (Column::Request, json!(self.request)),
            (Column::Question, json!(question)),
            (Column::Person, json!(self.person)),
            (Column::Outcome, json!(self.outcome)),
            (Column::Event, json!(self.event)),
            (Column::Agent, json!(self.agent)),
        ];
        wanted.into_iter().filter_map(|(column, text)| Some((column, text.as_str()?.trim().into()))).collect()
    }

    pub(super) fn conditions(&self) -> Vec<Condition> {
        let span = || Condition::between(self.since.unwrap_or(Timestamp::MIN), self.until.unwrap_or(Timestamp::MAX));
        let terms = self.terms().into_iter().map(|(column, text)| Condition::equals(column, &text));
        terms.chain(self.since.or(self.until).map(|_| span())).collect()
    }

    /// The exact test, which the index only comes close to.
    pub(super) fn admits(&self) -> impl Fn(&Record) -> bool {
        let terms = self.terms();
        move |record| {
            let has = |(column, text): &(Column, String)| {
                column.text_in(record).is_some_and(|found| found.eq_ignore_ascii_case(text))
            };
            self.since.is_none_or(|since| record.at >= since)
                && self.until.is_none_or(|until| record.at < until)
                && terms.iter().all(has)
        }
    }
}
