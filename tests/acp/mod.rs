//! Agents that speak the Agent Client Protocol.

mod configuration;
mod fake;
mod permissions;
mod processes;
mod real;
mod sessions;

use countersign_testkit::program::{Line, Plan, Team, Via};

/// The usual cast on Telegram, with an `acp` agent that has these keys besides.
async fn team(plan: Plan, keys: &str) -> Team {
    let line = Line::open(Via::TelegramPolling);
    let (sam, priya) = (line.person("Sam"), line.person("Priya"));
    Team { program: with_agent(plan.person(&sam).person(&priya), keys).serve().await, sam, priya }
}

fn with_agent(plan: Plan, keys: &str) -> Plan {
    plan.toml(&format!("[agents.ops]\nkind = 'acp'\nsponsor = 'sam'\nfolder = 'work'\n{keys}"))
}
