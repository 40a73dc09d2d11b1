//! The workspace file.

use countersign_core::{
    AgentSettings, Allowances, ChannelSettings, Limits, PersonSettings, Review, Role, Settings, Timeouts, TokenCaps,
    Who,
};

use super::{
    ADA, ADA_ON_CALLBACK, ADA_ON_HOOK, ADA_ON_SLACK, GUS, KIM, KIM_ON_HOOK, SAM, SAM_ON_CALLBACK, SAM_ON_HOOK, Team,
    message::{identity, name_of},
};

#[derive(Clone)]
pub(crate) struct Setup(pub(crate) Settings);

/// One agent with no model, `ops`, which works for Ada.
///
/// `tg` and `slack` are chat platforms. The webhooks are `hook` (reply-only), `callback`, and `open` (reply-only, and
/// its caller can claim to be anyone).
pub(crate) fn setup() -> Setup {
    let channel = ChannelSettings::new;
    let channels = [
        ("tg", channel(true, true, true)),
        ("slack", channel(true, true, true)),
        ("callback", channel(true, false, true)),
        ("hook", channel(false, false, true)),
        ("open", channel(false, false, false)),
    ];
    let channels = channels.map(|(name, channel)| (name.into(), channel)).into();
    Setup(Settings { channels, ..Settings::default() })
        .person("ada", Role::Teammate, &[ADA, ADA_ON_SLACK, ADA_ON_HOOK, ADA_ON_CALLBACK])
        .person("sam", Role::Teammate, &[SAM, SAM_ON_HOOK, SAM_ON_CALLBACK])
        .person("kim", Role::Teammate, &[KIM, KIM_ON_HOOK])
        .person("gus", Role::Guest, &[GUS])
        .agent("ops", "ada")
}

impl Setup {
    pub(crate) fn start(self) -> Team {
        Team::start(self)
    }

    /// Adds someone, or replaces them.
    pub(crate) fn person(mut self, key: &str, role: Role, identities: &[&str]) -> Self {
        let identities = identities.iter().copied().map(identity).collect();
        self.0.people.insert(key.into(), PersonSettings { name: name_of(key), role, identities });
        self
    }

    pub(crate) fn without(mut self, key: &str) -> Self {
        self.0.people.remove(&key.into());
        self
    }

    pub(crate) fn agent(mut self, name: &str, sponsor: &str) -> Self {
        self.0.agents.push(AgentSettings {
            name: name.into(),
            sponsor: Some(sponsor.into()),
            reports_to: None,
            tools: ["shell", "read_file", "edit_file", "fetch", "paint", "app", "wiki__*", "send_message"]
                .map(String::from)
                .into(),
            review: Review::Ask,
            caps: TokenCaps::default(),
            converses: false,
            allow: Allowances::default(),
            deny: Vec::new(),
        });
        self
    }

    fn first_agent(mut self, change: impl FnOnce(&mut AgentSettings)) -> Self {
        change(&mut self.0.agents[0]);
        self
    }

    /// The agent uses a model.
    pub(crate) fn conversing(self) -> Self {
        self.first_agent(|agent| agent.converses = true)
    }

    pub(crate) fn unreviewed(self) -> Self {
        self.first_agent(|agent| agent.review = Review::Off)
    }

    /// A model reviews, within this many tokens a day.
    pub(crate) fn reviewed(self, tokens: u64) -> Self {
        self.conversing().first_agent(|agent| (agent.review, agent.caps.review) = (Review::Model, Some(tokens)))
    }

    pub(crate) fn capped(self, whole: Option<u64>, person: Option<u64>) -> Self {
        self.first_agent(|agent| agent.caps = TokenCaps { agent: whole, person, review: None })
    }

    pub(crate) fn with_web_chat(mut self) -> Self {
        self.0.channels.insert("web".into(), self.0.channels[&"tg".into()].clone());
        self
    }

    pub(crate) fn sponsored_by(self, key: &str) -> Self {
        self.first_agent(|agent| agent.sponsor = Some(key.into()))
    }

    pub(crate) fn unpaired(self) -> Self {
        self.without("ada").first_agent(|agent| agent.sponsor = None)
    }

    pub(crate) fn reporting_to(self, who: &str) -> Self {
        self.first_agent(|agent| agent.reports_to = Some(identity(who).direct_chat()))
    }

    pub(crate) fn without_tool(self, tool: &str) -> Self {
        self.first_agent(|agent| agent.tools.retain(|given| given != tool))
    }

    /// `who` is a role or a person's key.
    pub(crate) fn allowing(self, who: &str, pattern: &str) -> Self {
        let who = who.parse().map_or_else(|_| Who::Person(who.into()), Who::Role);
        self.first_agent(|agent| agent.allow.extend([(who, pattern.parse().unwrap())]))
    }

    pub(crate) fn denying(self, pattern: &str) -> Self {
        self.first_agent(|agent| agent.deny.push(pattern.parse().unwrap()))
    }

    pub(crate) fn slack_members_are(mut self, role: Role) -> Self {
        self.0.channels.get_mut(&"slack".into()).unwrap().members_are = Some(role);
        self
    }

    pub(crate) fn channel(mut self, name: &str, change: impl FnOnce(&mut ChannelSettings)) -> Self {
        change(self.0.channels.get_mut(&name.into()).unwrap());
        self
    }

    pub(crate) fn all_conversing(mut self) -> Self {
        self.0.agents.iter_mut().for_each(|agent| agent.converses = true);
        self
    }

    pub(crate) fn with_tools(self, tools: &[&str]) -> Self {
        self.first_agent(|agent| agent.tools.extend(tools.iter().map(ToString::to_string)))
    }

    pub(crate) fn in_zone(mut self, zone: &str) -> Self {
        self.0.timezone = zone.parse().unwrap();
        self
    }

    pub(crate) fn limits(mut self, change: impl FnOnce(&mut Limits)) -> Self {
        change(&mut self.0.limits);
        self
    }

    pub(crate) fn timeouts(mut self, change: impl FnOnce(&mut Timeouts)) -> Self {
        change(&mut self.0.timeouts);
        self
    }
}
