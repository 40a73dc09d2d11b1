//! `countersign doctor --chat`: why the bot does not answer.

use anyhow::ensure;
use countersign_channel::Finding;
use countersign_core::admin::IgnoredView;
use countersign_gateway::{Health, Secrets};
use countersign_types::Unheard;

use super::{
    Options,
    gateways::{Gateways, connection},
    report::Report,
};
use crate::admin::{link::Link, screen::from_now};

const NOT_RUNNING: &str = "none is running on this data folder, so nothing hears any message: start `countersign \
                           serve`. If one runs elsewhere, give its --data-dir or --url";
const NEVER_ARRIVED: &str = "one that got no answer has most likely not arrived: put right whatever its channel shows, \
                             add the bot to the room, and mention it or reply to it. If the bot shows a sign of work \
                             and then stays silent, it may not write there, and the gateway's log says why";

pub(super) async fn explain(options: &Options, place: &str) -> anyhow::Result<Report> {
    let Options { target, deadline, .. } = options;
    let Gateways { mut serving, mut troubles } = Gateways::find(target, &target.config.data_dir()?, *deadline).await;
    if serving.is_empty() && troubles.is_empty() {
        troubles.push(Finding::fault(NOT_RUNNING));
    }
    serving.retain(|name, _| target.wanted().is_none_or(|wanted| wanted == name));
    ensure!(!serving.is_empty() || !troubles.is_empty(), "no running gateway has that workspace");

    let mut report = Report::new(Secrets::new([])?);
    report.add(None, "gateway", troubles);
    for (name, link) in &serving {
        let mut add = |subject: &str, finding| report.add(Some(name), subject, [finding]);
        let (health, ignored) = match deadline.meet(ask(link)).await.flatten() {
            Ok(answers) => answers,
            Err(trouble) => {
                add("gateway", trouble);
                continue;
            }
        };
        let place = place.trim();
        let channel = place.split(':').next().unwrap_or_default();
        let is_channel = |name: &str| name.eq_ignore_ascii_case(channel);
        let names_one = health.channels.keys().any(|name| is_channel(name.as_str()));
        for (name, state) in health.channels.iter().filter(|(name, _)| !names_one || is_channel(name.as_str())) {
            add(&format!("channel {name}"), connection(state, &[]));
        }
        let mut cases: Vec<_> = ignored.iter().filter(|case| is_at(case, place)).collect();
        cases.sort_by_key(|case| &case.chat);
        for case in &cases {
            add(&format!("chat {}", case.chat), why(case));
        }
        if cases.is_empty() {
            add("messages", Finding::warning(format_args!("none was ignored lately, so {NEVER_ARRIVED}")));
        } else {
            add("messages", Finding::ok(format_args!("no other was ignored lately, so {NEVER_ARRIVED}")));
        }
    }
    Ok(report)
}

async fn ask(link: &Link) -> Result<(Health, Vec<IgnoredView>), Finding> {
    tokio::try_join!(link.get("health", ()), link.get("ignored", ())).map_err(Finding::fault)
}

/// `place` is a channel, a chat with its threads, an identity, or the bare id of either.
fn is_at(case: &IgnoredView, place: &str) -> bool {
    let identity = case.identity.as_ref().map(ToString::to_string).unwrap_or_default();
    let whole = [case.chat.as_str(), case.chat.split('/').next().unwrap_or_default(), &identity];
    let bare = whole.iter().filter_map(|name| Some(name.split_once(':')?.1));
    place.is_empty() || bare.chain(whole).chain([case.channel.as_str()]).any(|name| name.eq_ignore_ascii_case(place))
}

fn why(IgnoredView { at, identity, reason, explanation, times, .. }: &IgnoredView) -> Finding {
    let identity = identity.as_ref().map(ToString::to_string);
    let from = identity.as_ref().map(|identity| format!(" from {identity}")).unwrap_or_default();
    let what = if *times == 1 {
        format!("a message{from} was ignored")
    } else {
        format!("{times} messages{from} were ignored, the last")
    };
    let command = identity.as_deref().filter(|_| matches!(reason, Unheard::Stranger | Unheard::Blocked));
    let command = command.and_then(|identity| shlex::try_quote(identity).ok());
    let command = command.map(|identity| format!(" Run: countersign people role {identity} teammate"));
    Finding::warning(format_args!("{what} {}. {explanation}{}", from_now(*at), command.unwrap_or_default()))
}
