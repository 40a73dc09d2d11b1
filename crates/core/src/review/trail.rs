//! The gateway's own record of who said what in a conversation.
//!
//! An agent's history is no evidence: the agent writes it, and may have put a summary in the place of what was said.

use std::time::Duration;

use countersign_types::review::{Source, Statement};
use serde::{Deserialize, Serialize};

use crate::{
    Conversation, Records,
    conversations::Origin,
    settings::days,
    step::Step,
    table::{Aging, Name},
};

/// Newest first within a lane.
const TRAIL: Aging<(Conversation, Lane, [u8; 8]), Noted> = Aging::new(Name::Trail);
const LIFE: Duration = days(2);
/// How many of each lane a reviewer is shown.
const RECENT: usize = 30;

/// Kept apart, so that no amount of work pushes out the words that asked for it.
#[derive(Clone, Copy, Serialize)]
enum Lane {
    Requests,
    Work,
}

#[derive(Serialize, Deserialize)]
struct Noted {
    place: u64,
    statement: Statement,
}

impl Noted {
    fn key(&self, conversation: &Conversation) -> (Conversation, Lane, [u8; 8]) {
        let source = self.statement.source;
        let is_request = source.can_authorize() || source.can_withdraw() || source == Source::Task;
        (conversation.clone(), if is_request { Lane::Requests } else { Lane::Work }, (!self.place).to_be_bytes())
    }
}

pub(crate) fn note(step: &mut Step, conversation: &Conversation, statement: Statement) {
    let noted = Noted { place: step.serial(), statement };
    TRAIL.keep(step, &noted.key(conversation), &noted, LIFE);
}

/// A task also goes by what its sponsor asks where it began. A routine's run has only its instruction.
fn requests(records: &mut dyn Records, origin: &Origin, limit: usize) -> Vec<Noted> {
    let conversation = &origin.conversation;
    let is_task = conversation.task.is_some() && origin.routine.is_none();
    let parent = is_task.then(|| Conversation { task: None, ..conversation.clone() });
    parent.iter().chain([conversation]).flat_map(|of| TRAIL.under(records, &(of, Lane::Requests), limit)).collect()
}

/// Oldest first.
pub(crate) fn recent(records: &mut dyn Records, origin: &Origin) -> Vec<Statement> {
    let mut all = requests(records, origin, RECENT);
    all.extend(TRAIL.under(records, &(&origin.conversation, Lane::Work), RECENT));
    all.sort_by_key(|noted| noted.place);
    all.into_iter().map(|noted| noted.statement).collect()
}

/// Changes whenever the sponsor says more.
pub(crate) fn last_request(records: &mut dyn Records, origin: &Origin) -> Option<u64> {
    requests(records, origin, 1).iter().map(|noted| noted.place).max()
}

pub(crate) fn clear(records: &mut dyn Records, conversation: &Conversation) {
    for noted in TRAIL.under(records, conversation, usize::MAX) {
        TRAIL.remove(records, &noted.key(conversation));
    }
}

pub(crate) fn prune(step: &mut Step) -> bool {
    TRAIL.prune(step)
}
