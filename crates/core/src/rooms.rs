//! What is known about a chat: what was said there lately, and who is talking in a thread.

use std::time::Duration;

use countersign_types::{AgentName, Author, Chat, Incoming, MessageId, Remark, UserId, Voice};
use serde::{Deserialize, Serialize};

use crate::{
    Records,
    settings::days,
    step::Step,
    table::{Aging, Name},
};

/// Newest first within a chat.
const REMARKS: Aging<(Chat, [u8; 8]), Said> = Aging::new(Name::Remarks);
const THREADS: Aging<Chat, Company> = Aging::new(Name::Threads);

const RECENT: usize = 20;
const REMARK_CHARS: usize = 2000;
const REMARK_LIFE: Duration = days(2);
const THREAD_LIFE: Duration = days(30);

#[derive(Serialize, Deserialize)]
struct Said {
    place: [u8; 8],
    message: Option<MessageId>,
    /// Whose reply it is.
    agent: Option<AgentName>,
    remark: Remark,
}

/// Who has spoken in a thread.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Company {
    One { user: UserId, with_bot: bool },
    Several,
}

/// Notes who spoke, and says whether this is a thread in which they talk with the bot alone.
pub(crate) fn is_alone_with_bot(step: &mut Step, message: &Incoming) -> bool {
    if message.chat.is_direct() || message.chat.thread.is_none() {
        return false;
    }
    let sender = &message.sender.id;
    let before = THREADS.get(step.records, &message.chat);
    let after = match (&before, message.replied_to.as_ref().map(|quoted| &quoted.author)) {
        (Some(Company::Several), _) => Company::Several,
        (Some(Company::One { user, .. }), _) | (_, Some(Author::Person(user))) if user != sender => Company::Several,
        (Some(Company::One { with_bot: true, .. }), _) | (_, Some(Author::ThisBot)) => {
            Company::One { user: sender.clone(), with_bot: true }
        }
        _ => Company::One { user: sender.clone(), with_bot: message.addressed },
    };
    if before.as_ref() != Some(&after) {
        THREADS.keep(step, &message.chat, &after, THREAD_LIFE);
    }
    matches!(after, Company::One { with_bot: true, .. })
}

pub(crate) fn excerpt(text: &str) -> String {
    text.chars().take(REMARK_CHARS).collect()
}

pub(crate) fn note(step: &mut Step, chat: &Chat, message: Option<MessageId>, remark: Remark) {
    keep(step, chat, message, None, remark);
}

pub(crate) fn note_reply(step: &mut Step, chat: &Chat, agent: &AgentName, markdown: &str) {
    keep(
        step,
        chat,
        None,
        Some(agent.clone()),
        Remark { voice: Voice::Agent, text: excerpt(markdown), secondhand: false },
    );
}

fn keep(step: &mut Step, chat: &Chat, message: Option<MessageId>, agent: Option<AgentName>, remark: Remark) {
    let place = (u64::MAX - step.serial()).to_be_bytes();
    REMARKS.keep(step, &(chat.clone(), place), &Said { place, message, agent, remark }, REMARK_LIFE);
}

pub(crate) fn amend(records: &mut dyn Records, edit: &Incoming) {
    let mut recent = REMARKS.under(records, &edit.chat, RECENT).into_iter();
    if let Some(mut said) = recent.find(|said| said.message.is_some() && said.message == edit.id) {
        said.remark.text = excerpt(&edit.text);
        REMARKS.put(records, &(edit.chat.clone(), said.place), &said);
    }
}

/// What was said lately, oldest first, without the messages in `except`. No other agent's reply passes for `reader`'s.
pub(crate) fn recent(records: &mut dyn Records, chat: &Chat, reader: &AgentName, except: &[&MessageId]) -> Vec<Remark> {
    let recent = REMARKS.under(records, chat, RECENT).into_iter().rev();
    let remark = |said: Said| match said.agent {
        Some(agent) if agent != *reader => Remark { voice: Voice::OtherAgent(agent), ..said.remark },
        _ => said.remark,
    };
    recent.filter(|said| said.message.as_ref().is_none_or(|id| !except.contains(&id))).map(remark).collect()
}

pub(crate) fn prune(step: &mut Step) -> bool {
    REMARKS.prune(step) | THREADS.prune(step)
}
