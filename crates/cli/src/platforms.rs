//! The kinds of channel that this build has.

use std::sync::Arc;

use countersign_channel::{BadSetting, Channel, Platform, Site};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;
use toml::de::ValueDeserializer;

pub(crate) const KINDS: &[Kind] = &[
    #[cfg(feature = "telegram")]
    Kind::of::<countersign_telegram::Telegram>(),
    #[cfg(feature = "discord")]
    Kind::of::<countersign_discord::Discord>(),
    #[cfg(feature = "slack")]
    Kind::of::<countersign_slack::Slack>(),
    Kind::of::<countersign_webchat::WebChat>(),
    Kind::of::<countersign_webhook::Webhook>(),
];

/// A [`Platform`] with its type erased.
pub(crate) struct Kind {
    pub(crate) name: &'static str,
    pub(crate) secrets: &'static [&'static str],
    pub(crate) variables: &'static [(&'static str, &'static str)],
    pub(crate) guide: &'static str,
    pub(crate) has_team: bool,
    pub(crate) check_user_id: fn(&str) -> Result<(), &'static str>,
    pub(crate) check_room_id: fn(&str) -> Result<(), &'static str>,
    pub(crate) schema: fn(&mut SchemaGenerator) -> Schema,
    pub(crate) build: fn(Site, ValueDeserializer, bool) -> Built,
}

type Built = Result<Arc<dyn Channel>, Unbuildable>;

pub(crate) enum Unbuildable {
    Unreadable(toml::de::Error),
    Refused(BadSetting),
}

impl Kind {
    const fn of<P: Platform>() -> Self {
        Self {
            name: P::KIND,
            secrets: P::SECRETS,
            variables: P::VARIABLES,
            guide: P::GUIDE,
            has_team: P::HAS_TEAM,
            check_user_id: P::check_user_id,
            check_room_id: P::check_room_id,
            schema: P::Settings::json_schema,
            build: |site, keys, paced| {
                let settings = P::Settings::deserialize(keys).map_err(Unbuildable::Unreadable)?;
                Ok(<dyn Channel>::new(P::new(site, settings).map_err(Unbuildable::Refused)?, paced))
            },
        }
    }
}
