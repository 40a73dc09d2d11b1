//! The gateways that are running, and what they say of their channels.

use std::{collections::BTreeMap, path::Path};

use countersign_channel::{ChannelState, Finding};
use futures_util::future::join_all;

use super::Deadline;
use crate::{
    admin::{
        Target,
        link::{Http, Link},
    },
    whereabouts,
};

#[derive(Default)]
pub(super) struct Gateways {
    pub(super) serving: BTreeMap<String, Link>,
    /// Of those that run but could not be asked.
    pub(super) troubles: Vec<Finding>,
}

impl Gateways {
    pub(super) async fn find(target: &Target, data_dir: &Path, deadline: Deadline) -> Self {
        let origins = target.url.clone().map_or_else(|| whereabouts::all(data_dir), |url| [url].into());
        let ask = async |origin| {
            let gateway = Http::new(origin, data_dir, target.url.is_none())?;
            anyhow::Ok((gateway.workspaces().await?, gateway))
        };
        let mut found = Self::default();
        for answer in join_all(origins.into_iter().map(|origin| deadline.meet(ask(origin)))).await {
            match answer.and_then(|answer| answer.map_err(|error| Finding::fault(format_args!("{error:#}")))) {
                Ok((names, gateway)) => found
                    .serving
                    .extend(names.into_iter().map(|name| (name.clone(), Link::over_http(gateway.clone(), name)))),
                Err(trouble) => found.troubles.push(trouble),
            }
        }
        found
    }
}

/// What a gateway says of a channel, leaving out what is `known` already.
pub(super) fn connection(state: &ChannelState, known: &[Finding]) -> Finding {
    let is_news = |reason: &str| known.iter().all(|finding| !reason.contains(&finding.message));
    match state {
        ChannelState::Connected { reason: Some(reason) } if is_news(reason) => {
            Finding::warning(format_args!("the gateway found on connecting that {reason}"))
        }
        ChannelState::Connected { .. } => Finding::ok("the gateway is connected"),
        ChannelState::Connecting => Finding::warning("the gateway is still connecting: ask again in a moment"),
        ChannelState::Retrying { reason } => Finding::fault(format_args!("the gateway keeps retrying: {reason}")),
        ChannelState::Stopped { reason } if is_news(reason) => {
            Finding::fault(format_args!("the gateway has stopped it, until it is restarted: {reason}"))
        }
        ChannelState::Stopped { .. } => Finding::fault("the gateway has stopped it for that: restart after the fix"),
    }
}
