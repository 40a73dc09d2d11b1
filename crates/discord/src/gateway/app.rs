//! What has been set for the bot's application in the Developer Portal.

use countersign_channel::Finding;
use serde::Deserialize;
use serenity::{
    http::Route,
    model::{application::ApplicationFlags, id::ApplicationId},
};

use crate::rest::{Rest, glance};

const NO_CONTENT: &str = "in servers the bot can read only messages that mention it; turn on Message Content Intent \
                          on the Bot page of Discord's Developer Portal, and restart";
const TAPS_DIVERTED: &str = "taps on buttons go to another program; clear Interactions Endpoint URL on the General \
                             Information page of Discord's Developer Portal";

#[derive(Debug, Default, Deserialize)]
pub(crate) struct App {
    pub(crate) id: ApplicationId,
    #[serde(default)]
    pub(crate) name: String,
    flags: Option<ApplicationFlags>,
    interactions_endpoint_url: Option<String>,
}

impl App {
    /// This is only advice, so not getting it stops nothing.
    pub(super) async fn look_up(rest: &Rest) -> Self {
        glance(rest.get(Route::Oauth2ApplicationCurrent)).await.unwrap_or_default()
    }

    pub(crate) fn may_read_content(&self) -> Option<bool> {
        let granted = ApplicationFlags::GATEWAY_MESSAGE_CONTENT | ApplicationFlags::GATEWAY_MESSAGE_CONTENT_LIMITED;
        self.flags.map(|flags| flags.intersects(granted))
    }

    /// What works less well than it could, and how to fix that.
    pub(crate) fn flaws(&self, reads_content: bool) -> impl Iterator<Item = Finding> {
        let diverts_taps = self.interactions_endpoint_url.as_ref().is_some_and(|url| !url.is_empty());
        let content = (!reads_content).then(|| Finding::warning(NO_CONTENT));
        content.into_iter().chain(diverts_taps.then(|| Finding::fault(TAPS_DIVERTED)))
    }

    pub(super) fn shortcomings(&self, reads_content: bool) -> Option<String> {
        self.flaws(reads_content).map(|flaw| flaw.message).reduce(|first, second| format!("{first}. Also, {second}"))
    }
}
