//! `countersign rules`.

use countersign_core::admin::RuleView;

use super::{
    link::Link,
    screen::{Screen, from_now, table},
};

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List every rule, with its last use [the default]
    List,
    /// Remove a rule that was made in chat
    Revoke {
        /// Its id, such as r7
        rule: String,
    },
}

impl Options {
    pub(super) async fn run(self, link: &Link, screen: Screen) -> anyhow::Result<()> {
        match self.command.unwrap_or(Command::List) {
            Command::List => screen.show(&link.get("rules", ()).await?, |rules: &Vec<RuleView>| {
                let headings = ["RULE", "AGENT", "WHO", "LAST USED", "ENDS", "ALLOWS"];
                table(headings, rules.iter().map(row), "There are no rules.")
            }),
            Command::Revoke { rule } => screen.confirm(&link.delete(&["rules", &rule]).await?),
        }
    }
}

fn row(rule: &RuleView) -> [String; 6] {
    let lasts = if rule.in_file { "with the file" } else { "when revoked" };
    [
        rule.id.clone(),
        rule.agent.to_string(),
        rule.who.clone(),
        rule.last_used_at.map(from_now).unwrap_or_default(),
        rule.expires_at.map_or_else(|| lasts.into(), from_now),
        format!("{} {}", rule.how, rule.covers),
    ]
}
