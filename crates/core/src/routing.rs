//! Which agent a message is for: the one that it names, the one that it replies to, or the chat's own.

use std::time::Duration;

use countersign_types::{AgentName, ChannelName, Chat, Incoming, MessageId, Provenance, typed::first_word};

use crate::{
    AgentSettings, Records, Settings,
    settings::days,
    step::Step,
    table::{Aging, Name},
};

const CHOSEN: Aging<Chat, AgentName> = Aging::new(Name::ChatAgents);
/// There is no end to threads. A room's or a direct chat's choice stays.
const THREAD_CHOICE_LIFE: Duration = days(400);
/// Who said each reply, and where. Kept only where there are several agents.
const SPOKEN: Aging<(ChannelName, MessageId), (AgentName, Chat)> = Aging::new(Name::Spoken);
const SPOKEN_LIFE: Duration = days(30);

/// Takes a leading `@name`, `name:` or `name,` off a message to the bot.
pub(crate) fn take_name<'a>(settings: &'a Settings, message: &mut Incoming) -> Option<&'a AgentSettings> {
    let (word, rest) = first_word(&message.text);
    let name = word.trim_start_matches('@').trim_end_matches([':', ',', '：', '，']);
    let is_marked = name != word && message.addressed && message.provenance == Provenance::Own;
    let agent = settings.agent_called(name).filter(|_| is_marked)?;
    message.text = rest.into();
    Some(agent)
}

/// The agent for a message that names none.
pub(crate) fn implied<'a>(
    records: &mut dyn Records,
    settings: &'a Settings,
    message: &Incoming,
) -> Option<&'a AgentSettings> {
    let chat = &message.chat;
    let served = || settings.agents_on(&chat.channel);
    if served().nth(1).is_none() {
        return served().next();
    }
    let spoken =
        message.replied_to.as_ref().and_then(|quoted| SPOKEN.get(records, &(chat.channel.clone(), quoted.id.clone())));
    // Every message in a thread replies to its first, which must not outweigh a choice made in the thread.
    let (replied_to, began_thread) = match spoken {
        Some((agent, said_in)) if said_in == *chat => (Some(agent), None),
        spoken => (None, spoken.map(|(agent, _)| agent)),
    };
    let in_room = chat.thread.as_ref().and_then(|_| CHOSEN.get(records, &Chat { thread: None, ..chat.clone() }));
    let mut wanted = [replied_to, CHOSEN.get(records, chat), began_thread, in_room].into_iter().flatten();
    wanted.find_map(|name| served().find(|agent| agent.name == name)).or_else(|| served().next())
}

pub(crate) fn choose(step: &mut Step, chat: &Chat, agent: &AgentName) {
    if chat.thread.is_some() && CHOSEN.get(step.records, chat).is_none() {
        CHOSEN.keep(step, chat, agent, THREAD_CHOICE_LIFE);
    } else {
        CHOSEN.put(step.records, chat, agent);
    }
}

pub(crate) fn note_reply(step: &mut Step, agent: &AgentName, chat: &Chat, pieces: &[MessageId]) {
    for piece in pieces {
        SPOKEN.keep(step, &(chat.channel.clone(), piece.clone()), &(agent.clone(), chat.clone()), SPOKEN_LIFE);
    }
}

pub(crate) fn prune(step: &mut Step) -> bool {
    SPOKEN.prune(step) | CHOSEN.prune(step)
}
