//! The workspace that `serve` runs when it is given nothing at all.

use std::net::SocketAddr;

use crate::{
    admin_token::random_secret,
    config::{Source, UsualAgent},
};

pub(crate) struct Demo {
    secret: String,
}

impl Demo {
    pub(crate) fn new() -> Self {
        Self { secret: random_secret() }
    }

    /// Nothing of it is stored as a sponsor, so a later start with a real token still pairs.
    pub(crate) fn source(&self, agent: &UsualAgent) -> Source {
        Source::built_in(format!(
            r#"
            people.sam = {{ name = "Sam", identities = ["demo:sam"] }}
            people.priya = {{ name = "Priya", identities = ["demo:priya"] }}
            channels.demo = {{ kind = "webhook", secret = "{}", trust_senders = true }}
            agents.ops.sponsor = "sam"
            {}
            "#,
            self.secret,
            agent.toml()
        ))
    }

    pub(crate) fn instructions(&self, address: SocketAddr) -> String {
        let secret = &self.secret;
        let curl = format!(
            "curl -sS http://{address}/w/default/hooks/demo -H 'Authorization: Bearer {secret}' -H 'Accept: text/plain'"
        );
        format!(
            r#"
This is a demonstration. Paste these four lines into another terminal. With them, Priya asks for a
command; Sam, the sponsor, reads the card; Sam approves it; and Priya collects the output.

{curl} -d '{{"from":{{"id":"priya"}},"text":"run df -h"}}'
CARD=$({curl} -d '{{"from":{{"id":"sam"}}}}'); printf '%s\n\n' "$CARD"
{curl} -d '{{"from":{{"id":"sam"}},"text":"'"$(echo "$CARD" | grep -o '#[a-z0-9]* approve' | tail -n 1)"'"}}'
{curl} -d '{{"from":{{"id":"priya"}},"wait_s":30}}'

A card is given out once. To start over, send "/new" as Priya's text.

For a real bot, set TELEGRAM_BOT_TOKEN, DISCORD_BOT_TOKEN, or SLACK_BOT_TOKEN and SLACK_APP_TOKEN, and start again.
"#
        )
    }
}
