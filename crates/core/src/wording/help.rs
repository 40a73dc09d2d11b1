//! How each command is typed and what it does: for `/help`, for a mistyped command, and for the platforms' menus.

use countersign_types::{MenuItem, Text};
use strum::IntoEnumIterator;

use super::{joined, notice};
use crate::{AgentSettings, command::Command};

/// Its arguments, and its purpose. Discord's menu takes 100 characters of each.
fn manual(command: Command) -> (&'static str, &'static str) {
    match command {
        Command::Help => ("", "lists the commands"),
        Command::Status => ("", "shows your requests that are waiting"),
        Command::Stop => ("", "ends what is running for you here, and cancels your requests"),
        Command::New => ("", "starts the conversation afresh"),
        Command::Whoami => ("", "shows your identity and role"),
        Command::Agent => ("NAME", "chooses this chat's agent"),
        Command::Link => ("", "gives a code that links another account to you"),
        Command::Unlink => ("IDENTITY", "undoes a link"),
        Command::Pair => ("CODE", "uses a pairing or linking code"),
        Command::Pending => ("", "shows the questions that wait for you"),
        Command::Again => ("ID", "raises a closed question afresh"),
        Command::Rules => ("", "lists what is always allowed"),
        Command::Allow => {
            ("WHO PATTERN [for 2h]", "lets a person or a role run matching commands, as in /allow teammate df *")
        }
        Command::Revoke => ("RULE", "removes a rule"),
        Command::Tasks => ("[cancel ID]", "lists background work, or cancels some"),
        Command::Routines => ("[add WHEN, WHAT]", "lists, adds, pauses, runs and removes scheduled work"),
        Command::Disconnect => ("APP", "forgets your account in an app"),
        Command::Usage => ("", "shows the model tokens used"),
        Command::People => ("", "lists who is admitted"),
        Command::Away => {
            ("until DATE [deputy WHO]", "tells askers when you are back, as in /away until friday deputy kim")
        }
        Command::Pause => ("", "keeps your agents from running anything"),
        Command::Resume => ("", "ends a pause"),
        Command::Role => ("WHO ROLE", "makes someone a teammate, a guest or blocked"),
    }
}

/// Every command. A menu is the same for everyone, so it says which are a sponsor's.
pub fn menu() -> Vec<MenuItem> {
    let item = |command: Command| {
        let (arguments, purpose) = manual(command);
        let audience = if command.is_for_sponsors() { " (sponsors)" } else { "" };
        MenuItem { name: command.into(), arguments, purpose: format!("{purpose}{audience}") }
    };
    Command::iter().map(item).collect()
}

pub(crate) fn usage(command: Command) -> Text {
    let (name, (arguments, purpose)): (&str, _) = (command.into(), manual(command));
    Text::default().code(format!("/{name} {arguments}").trim_end()).plain(format!(" {purpose}."))
}

pub(crate) fn help(agent: &AgentSettings, is_sponsor: bool) -> Text {
    let mut text = notice(format!("I am {}. ", agent.name));
    if !agent.converses {
        text = text
            .plain("Send ")
            .code("run df -h")
            .plain(" to run a command, or ")
            .code("get shared/FILE")
            .plain(" to get a file. ");
    }
    let commands = Command::iter().filter(|command| is_sponsor || !command.is_for_sponsors());
    let text = text
        .plain("What your role does not cover goes to my sponsor first.\n\n")
        .then(joined(commands.map(usage), "\n"));
    text.plain("\n\nEach also works with ").code("!").plain(" for ").code("/").plain(".")
}
