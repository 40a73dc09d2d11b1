//! The links that a conversation has been shown. The agent put nothing into them, so following one carries nothing out.

use std::time::Duration;

use countersign_types::{Action, Digest, ToolCall};
use linkify::{LinkFinder, LinkKind};
use serde_json::json;
use url::Url;

use crate::{
    Conversation, Records,
    settings::days,
    step::Step,
    table::{Aging, Name},
};

/// By the digest of the action that follows the link.
const LINKS: Aging<(Conversation, Digest), Digest> = Aging::new(Name::SeenLinks);
const LIFE: Duration = days(1);
const MOST_IN_A_TEXT: usize = 200;

/// Leaves out links to any host that `prompted_by` names.
pub(crate) fn find(text: &str, prompted_by: &str) -> Vec<Digest> {
    let prompted_by = prompted_by.to_lowercase();
    let found = LinkFinder::new().kinds(&[LinkKind::Url]).links(text).take(MOST_IN_A_TEXT);
    let urls = found.filter_map(|link| Url::parse(link.as_str()).ok());
    urls.filter(|url| url.host_str().is_some_and(|host| !prompted_by.contains(host)))
        .map(|url| Action::other(ToolCall::FETCH, json!({ "url": url })).digest())
        .collect()
}

pub(crate) fn note(step: &mut Step, conversation: &Conversation, links: &[Digest]) {
    for link in links {
        if !include(step.records, conversation, *link) {
            LINKS.keep(step, &(conversation.clone(), *link), link, LIFE);
        }
    }
}

pub(crate) fn include(records: &mut dyn Records, conversation: &Conversation, action: Digest) -> bool {
    LINKS.get(records, &(conversation.clone(), action)).is_some()
}

pub(crate) fn clear(records: &mut dyn Records, conversation: &Conversation) {
    for link in LINKS.under(records, conversation, usize::MAX) {
        LINKS.remove(records, &(conversation.clone(), link));
    }
}

pub(crate) fn prune(step: &mut Step) -> bool {
    LINKS.prune(step)
}
