//! The workspace that `serve` runs when it is given nothing at all.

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

    /// A sponsor who pairs over its webhook lapses with that channel, so a later start with a real token pairs again.
    pub(crate) fn source(&self, agent: &UsualAgent) -> Source {
        Source::built_in(format!(
            r#"
            people.priya = {{ name = "Priya", identities = ["demo:priya"] }}
            channels.demo = {{ kind = "webhook", secret = "{}", trust_senders = true }}
            channels.web.kind = "web"
            {}
            "#,
            self.secret,
            agent.toml()
        ))
    }

    /// `code` is the pairing code, while there is no sponsor.
    pub(crate) fn instructions(&self, url: &str, code: Option<&str>) -> String {
        let secret = &self.secret;
        let steps = code.map_or_else(String::new, |code| {
            format!(
                r#"
    say sam '/pair {code}'; say priya 'run df -h'; CARD=$(say sam); printf '%s\n\n' "$CARD"
    say sam "$(echo "$CARD" | grep -o '#[a-z0-9]* approve' | tail -n 1)"; say priya"#
            )
        });
        let aim = if code.is_some() { "take a command through its approval" } else { "write to the agent" };
        format!(
            r#"Or, with no browser, {aim} from another terminal:

    say() {{ curl -sS {url}/w/default/hooks/demo -H 'Authorization: Bearer {secret}' -H 'Accept: text/plain' \
      -d "{{\"from\":{{\"id\":\"$1\"}},\"text\":\"$2\",\"wait_s\":30}}"; }}{steps}
"#
        )
    }
}
