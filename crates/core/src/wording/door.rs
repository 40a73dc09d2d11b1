//! What is said about strangers, codes and roles.

use countersign_types::{AgentName, Identity, Outgoing, Text, Tone, spelled, unicode::display_name};

use super::{button, joined, notice, someone};
use crate::{
    Role,
    people::{LINK_CODE_LIFE, Person, WrongCode},
};

pub(crate) fn not_paired() -> Text {
    notice("This bot has no sponsor yet. If you run it, send ")
        .code("/pair")
        .plain(" and the code that it printed, in a direct chat.")
}

/// `limit` is the hourly one, if that kept the sponsor from being told.
pub(crate) fn not_admitted(identity: &Identity, limit: Option<usize>) -> Text {
    notice("You (").code(identity.to_string()).plain(") have not been admitted to this bot. ").plain(match limit {
        None => "I have told its sponsor, and will tell you if they let you in.".into(),
        Some(limit) => format!("Its sponsor is told of at most {limit} newcomers an hour, so write again later."),
    })
}

pub(crate) fn stranger_knocked(name: &str, identity: &Identity) -> Outgoing {
    let command = |role| format!("/role {identity} {role}");
    let text = someone(name, identity).plain(" wrote to the bot, and has not been admitted. Tap a button, or send ");
    let text = text.code(command(Role::Teammate)).plain(" (or guest, or blocked).");
    Outgoing::from(text).with_buttons([
        button("Teammate", command(Role::Teammate), Tone::Primary),
        button("Guest", command(Role::Guest), Tone::Neutral),
        button("Block", command(Role::Blocked), Tone::Danger),
    ])
}

pub(crate) fn admitted(role: Role) -> Text {
    notice(format!("You have been admitted as a {role}. Send your request again, or ")).code("/help").plain(".")
}

pub(crate) fn paired() -> Text {
    notice("You are now the sponsor, and questions will come to this chat. Send ")
        .code("/help")
        .plain(" to see what you can do.")
}

pub(crate) fn link_code(code: &str) -> Text {
    let text = notice("From your other account, send ").code(format!("/pair {code}"));
    text.plain(format!(
        " to the bot in a direct chat, within {}. Whoever sends it can act as you.",
        spelled(LINK_CODE_LIFE)
    ))
}

pub(crate) fn wrong_code(wrong: WrongCode) -> Text {
    notice(match wrong {
        WrongCode::Unknown => "That code is wrong, used or expired.".into(),
        WrongCode::TooManyGuesses(wait) => format!("Too many wrong codes. Try again in {}.", spelled(wait)),
    })
}

pub(crate) fn codes_are_private() -> Text {
    notice("Codes work only in a direct chat with the bot. One that was posted here is void.")
}

pub(crate) fn senders_not_trusted() -> Text {
    notice("That is refused here, because this channel's caller can claim to be anyone. The admin can set ")
        .code("sender")
        .plain(" or ")
        .code("trust_senders")
        .plain(".")
}

pub(crate) fn demo_stays_alone() -> Text {
    notice(
        "Any admin can write as the demonstration teammate, so it can be neither a sponsor nor linked to anyone, and is no deputy.",
    )
}

pub(crate) fn cannot_link() -> Text {
    notice("This account cannot be linked: it already belongs to someone. The code is now void.")
}

pub(crate) fn linked(identity: &Identity, owner: &Person) -> Text {
    let text = Text::default()
        .code(identity.to_string())
        .plain(" is now linked to ")
        .then(someone(&owner.name, &owner.identity));
    text.plain(". To undo that, send ").code(format!("/unlink {identity}")).plain(".")
}

pub(crate) fn unlinked(identity: &Identity, was_linked: bool) -> Text {
    let result = if was_linked { " is no longer linked to you." } else { " was not linked to you from chat." };
    Text::default().code(identity.to_string()).plain(result)
}

fn standing(role: Role, sponsored: &[AgentName]) -> String {
    match sponsored {
        [] => role.to_string(),
        agents => format!("sponsor of {}", agents.iter().map(AgentName::as_str).collect::<Vec<_>>().join(", ")),
    }
}

pub(crate) fn whoami(person: &Person, sponsored: &[AgentName]) -> Text {
    notice("You are ")
        .then(someone(&person.name, &person.identity))
        .plain(format!(": {}.", standing(person.role, sponsored)))
}

/// Takes each person with their identities and the agents that they sponsor.
pub(crate) fn people(everyone: impl Iterator<Item = (Vec<Identity>, Vec<AgentName>, Person)>) -> Text {
    let lines = everyone.map(|(identities, sponsored, person)| {
        let others = identities.iter().filter(|&identity| *identity != person.identity);
        let all =
            others.fold(someone(&person.name, &person.identity), |all, other| all.plain(" ").code(other.to_string()));
        all.plain(format!(": {}", standing(person.role, &sponsored)))
    });
    Text::default().strong("People").plain("\n").then(joined(lines, "\n"))
}

pub(crate) fn role_changed(person: &Person) -> Text {
    let role = if person.role == Role::Blocked { "blocked".into() } else { format!("a {}", person.role) };
    someone(&person.name, &person.identity).plain(format!(" is now {role}."))
}

pub(crate) fn no_such_person(who: &str) -> Text {
    let who = display_name(who);
    notice("I know nobody as ")
        .foreign(who)
        .plain(". Use an identity from ")
        .code("/people")
        .plain(", or a key from the workspace file.")
}

pub(crate) fn doorkeeper_only() -> Text {
    notice("Only the first agent's sponsor admits and blocks people.")
}

pub(crate) fn sponsors_keep_their_role() -> Text {
    notice("A sponsor's role cannot be changed.")
}

pub(crate) fn blocked_in_file() -> Text {
    notice("The workspace file blocks them, so only the admin can let them in, by changing it.")
}
