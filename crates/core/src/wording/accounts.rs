//! What a sponsor reads about connecting an app, in chat and in the browser.

use std::time::Duration;

use countersign_types::{AgentName, Content, Text, spelled};

use super::{joined, notice};
use crate::{Connection, command::Command};

/// As Markdown, which alone can carry a link. Nothing in it is an agent's or a person's text.
pub(crate) fn sign_in_link(Connection { agent, app }: &Connection, link: &str, life: Duration) -> Content {
    Content::Markdown(format!(
        "To let `{agent}` use your `{app}` account, sign in here:\n\n<{link}>\n\nThe link works once, within {}. \
         Do not pass it on: whoever opens it chooses the account.",
        spelled(life)
    ))
}

pub(crate) fn connected(Connection { agent, app }: &Connection) -> Text {
    let text = Text::default().code(app).plain(format!(" is now connected for {agent}. "));
    text.code(format!("/disconnect {app}")).plain(" undoes that.")
}

pub(crate) fn disconnected(Connection { agent, app }: &Connection) -> Text {
    let text = Text::default().code(app).plain(format!(" is no longer connected for {agent}."));
    text.plain(" I have deleted its tokens. The app may list the access until you remove it there too.")
}

pub(crate) fn connections(agent: &AgentName, all: &[Connection]) -> Text {
    if all.is_empty() {
        return notice(format!("No account is connected for {agent}."));
    }
    let apps = joined(all.iter().map(|connection| Text::default().code(&connection.app)), ", ");
    notice(format!("Connected for {agent}: ")).then(apps).plain(".\n").then(super::usage(Command::Disconnect))
}

/// A page that the browser is shown on the way.
#[derive(Debug)]
pub enum SignInPage {
    Ready(Connection),
    Connected(Connection),
    Spent,
    Declined,
    /// The link has not been spent.
    Unreachable,
    Failed,
    StoreDown,
}

impl SignInPage {
    pub const BUTTON: &str = "Sign in";

    /// Its title and its text.
    pub fn words(&self) -> (String, String) {
        let (title, text) = match self {
            Self::Ready(Connection { agent, app }) => {
                let text = format!(
                    "The agent {agent} will act in the account that you sign in to. \
                     Go on only if you have just tapped Connect yourself."
                );
                return (format!("Connect {app}"), text);
            }
            Self::Connected(Connection { agent, app }) => {
                return (
                    format!("{app} is connected"),
                    format!("You can close this page. {agent} goes on in the chat."),
                );
            }
            Self::Spent => (
                "This link does not work",
                "It has been used, has expired or is incomplete, and nothing has changed. \
                 Ask the agent again to get a new one.",
            ),
            Self::Declined => ("Not connected", "The sign-in was declined. Ask the agent again to get a new link."),
            Self::Unreachable => (
                "The sign-in could not begin",
                "The app could not be reached, or does not accept this gateway. The gateway's log has the reason. \
                 Your link still works.",
            ),
            Self::Failed => (
                "Not connected",
                "The app did not complete the sign-in. The gateway's log has the reason. \
                 Ask the agent again to get a new link.",
            ),
            Self::StoreDown => ("Try again shortly", "The gateway's store cannot be written just now."),
        };
        (title.into(), text.into())
    }
}
