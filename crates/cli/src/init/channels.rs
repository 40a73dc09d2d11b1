//! Choosing the platforms, and checking their tokens.

use std::env;

use anyhow::ensure;
use countersign_channel::Checkup;
use futures_util::future::join_all;

use super::{
    Interview, ask,
    draft::{ChannelDraft, Draft},
};
use crate::{
    platforms::{KINDS, Kind},
    say,
};

/// The kinds of channel that need nothing but their tokens.
pub(super) fn platforms() -> impl Iterator<Item = &'static Kind> {
    KINDS.iter().filter(|kind| !kind.variables.is_empty())
}

fn is_in_environment(kind: &Kind) -> bool {
    kind.variables.iter().any(|(_, variable)| env::var_os(variable).is_some())
}

impl Interview<'_> {
    pub(super) fn channels(&mut self) -> anyhow::Result<Vec<ChannelDraft>> {
        let named = &self.options.channels;
        if self.asks && named.is_empty() {
            return self.ask_for_channels();
        }
        let is_named = |kind: &Kind| named.iter().any(|name| name.eq_ignore_ascii_case(kind.name));
        let is_wanted = |kind: &&Kind| if named.is_empty() { is_in_environment(kind) } else { is_named(kind) };
        let kinds: Vec<_> = platforms().filter(is_wanted).collect();
        ensure!(
            self.options.api_url.is_none() || kinds.len() == 1,
            "--api-url is for one platform: name it with --channel"
        );
        kinds.into_iter().map(|kind| self.channel(kind)).collect()
    }

    fn ask_for_channels(&mut self) -> anyhow::Result<Vec<ChannelDraft>> {
        let mut left: Vec<_> = platforms().collect();
        left.sort_by_key(|kind| !is_in_environment(kind));
        let mut channels = Vec::new();
        while !left.is_empty() && (channels.is_empty() || self.options.api_url.is_none()) {
            let offers = left.iter().enumerate().map(|(place, kind)| (kind.name.to_owned(), Some(place)));
            let chosen = if channels.is_empty() {
                ask::which("Where does your team chat?", offers.chain([("only in the web chat".into(), None)]))?
            } else {
                ask::which("Anywhere else?", [("no".into(), None)].into_iter().chain(offers))?
            };
            let Some(place) = chosen else { break };
            channels.push(self.channel(left.remove(place))?);
        }
        Ok(channels)
    }

    fn channel(&mut self, kind: &'static Kind) -> anyhow::Result<ChannelDraft> {
        if kind.variables.iter().any(|(_, variable)| env::var_os(variable).is_none()) {
            say(format_args!("\n{}\n", kind.guide));
        }
        let channel = ChannelDraft { kind, api_url: self.options.api_url.clone() };
        let alone = Draft { channels: vec![channel.clone()], ..Draft::default() };
        let mut afresh = false;
        loop {
            kind.variables.iter().try_for_each(|(_, variable)| self.secret(variable, afresh))?;
            let passes = self.passes(kind.name, &alone, async |config| {
                join_all(config.channels.values().map(|channel| channel.examine(Checkup::default()))).await.concat()
            });
            if passes? {
                return Ok(channel);
            }
            self.again()?;
            afresh = true;
        }
    }
}
