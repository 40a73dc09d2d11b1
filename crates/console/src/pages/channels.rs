//! Channels and their health, the agents behind them, and what was lately ignored.

use countersign_channel::ChannelState;
use countersign_core::admin::{AgentView, IgnoredView};
use countersign_types::ChannelName;
use maud::{Markup, html};

use crate::{
    frame::{Frame, Page, Section},
    guard::Trouble,
    parts::{heading, panel, relative, sentence, table, who},
    visit::Admin,
};

pub(crate) async fn list(Admin(member): Admin) -> Result<Page, Trouble> {
    let health = member.gateway.admin().health();
    let (agents, unheard) = member.view(|view| (view.agents(), view.ignored())).await?;
    let content = html! {
        (heading("Channels", "Where people reach the agents, and whether each way is open.", &html! {}))
        (panel("Connections", &table(["Channel", "State", "Detail"], health.channels.iter().map(channel))))
        (panel("Agents", &table(["Agent", "Sponsor", "Reports to", "Waiting"], agents.iter().map(agent))))
        @if !unheard.is_empty() {
            (panel("Recently ignored", &table(["Chat", "Why", "Times", "Last"], unheard.iter().enumerate().map(ignored))))
        }
    };
    Frame::new(Section::Channels, "Channels").around(&member, &content).await
}

fn channel((name, state): (&ChannelName, &ChannelState)) -> (String, [Markup; 3]) {
    let (tone, label, reason) = match state {
        ChannelState::Connecting => ("warn", "Connecting", None),
        ChannelState::Connected { reason } => ("good", "Connected", reason.as_ref()),
        ChannelState::Retrying { reason } => ("warn", "Retrying", Some(reason)),
        ChannelState::Stopped { reason } => ("bad", "Stopped", Some(reason)),
    };
    let detail = html! { @if let Some(reason) = reason { bdi { (sentence(reason)) } } };
    (format!("channel-{name}"), [html! { strong { (name.as_str()) } }, html! { span.tag.(tone) { (label) } }, detail])
}

fn agent(agent: &AgentView) -> (String, [Markup; 4]) {
    let cells = [
        html! { strong { (agent.name.as_str()) } },
        html! { @if let Some(sponsor) = &agent.sponsor { (who(&sponsor.name, &sponsor.identity)) } @else { span.tag.warn { "None yet" } } },
        html! { @if let Some(chat) = &agent.reports_to { code { (chat) } } },
        html! { (agent.waiting) },
    ];
    (format!("agent-{}", agent.name), cells)
}

fn ignored((number, ignored): (usize, &IgnoredView)) -> (String, [Markup; 4]) {
    let IgnoredView { chat, explanation, times, at, .. } = ignored;
    (
        format!("ignored-{number}"),
        [html! { code { (chat) } }, html! { (sentence(explanation)) }, html! { (times) }, relative(*at)],
    )
}
