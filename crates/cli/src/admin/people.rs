//! `countersign people`.

use anyhow::Context;
use countersign_core::{
    Role,
    admin::{AgentView, PersonView, Roster, StrangerView},
};
use serde_json::json;

use super::{
    link::Link,
    screen::{Screen, from_now, listed, table},
};

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List everyone, and the strangers who were turned away [the default]
    List,
    /// Give someone a role, which admits a stranger
    Role {
        /// A key in the workspace file, or an identity such as telegram:100200300
        who: String,
        /// teammate, guest or blocked
        #[arg(value_parser = |text: &str| text.parse::<Role>().map_err(|_| "a role is teammate, guest or blocked"))]
        role: Role,
    },
    /// Replace the sponsor who paired, for every agent that the file gives no sponsor
    SetSponsor {
        /// A key in the workspace file, or an identity such as telegram:100200300
        who: String,
        /// One of those agents [default: the first]
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
    },
}

impl Options {
    pub(super) async fn run(self, link: &Link, screen: Screen) -> anyhow::Result<()> {
        match self.command.unwrap_or(Command::List) {
            Command::List => screen.show(&link.get("people", ()).await?, describe),
            Command::Role { who, role } => {
                screen.confirm(&link.put(&["people", &who, "role"], json!({ "role": role })).await?)
            }
            Command::SetSponsor { who, agent } => {
                let agents: Vec<AgentView> = link.get("agents", ()).await?;
                let first = agents.iter().min_by_key(|agent| agent.sponsor_in_file).map(|agent| agent.name.to_string());
                let agent = agent.or(first).context("there is no agent")?;
                screen.confirm(&link.put(&["agents", &agent, "sponsor"], json!({ "person": who })).await?)
            }
        }
    }
}

fn describe(Roster { people, strangers }: &Roster) -> String {
    let person = |PersonView { id, name, role, identities, sponsors, .. }: &PersonView| {
        let role = if sponsors.is_empty() { role.to_string() } else { format!("sponsor of {}", listed(sponsors)) };
        [id.to_string(), role, listed(identities), name.clone()]
    };
    let stranger = |StrangerView { identity, name, chat, at }: &StrangerView| {
        [identity.to_string(), from_now(*at), chat.clone(), name.clone()]
    };
    let people =
        table(["PERSON", "ROLE", "IDENTITIES", "NAME"], people.iter().map(person), "Nobody has been admitted.");
    let strangers = table(["STRANGER", "TURNED AWAY", "CHAT", "NAME"], strangers.iter().map(stranger), "");
    format!("{people}\n\n{strangers}").trim_end().into()
}
