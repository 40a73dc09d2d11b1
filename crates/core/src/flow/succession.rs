//! What follows when an agent gets another sponsor, or a deputy's time ends.

use countersign_types::{AgentName, Identity};

use super::Workspace;
use crate::{conversations::Scope, gate::Grant, people::Sponsor, post::Letter, step::Step, wording};

impl Workspace {
    /// Makes someone the sponsor of every agent that the file gives none. Returns those agents.
    pub(super) fn make_sponsor(&mut self, step: &mut Step, identity: &Identity, name: &str) -> Vec<AgentName> {
        let paired = self.settings.agents.iter().filter(|agent| agent.sponsor.is_none());
        let agents: Vec<_> = paired.map(|agent| agent.name.clone()).collect();
        let before = agents.first().and_then(|agent| self.sponsor_of(agent));
        self.people.pair(step.records, identity, name);
        self.codes.void_pairing();
        if let Some(before) = before.filter(|before| before.person.id != self.people.id_of(identity)) {
            self.depose(step, before, &agents);
        }
        agents
    }

    /// Their account may be why they are replaced, so nothing more runs on their word.
    fn depose(&mut self, step: &mut Step, sponsor: Sponsor, agents: &[AgentName]) {
        self.call_off(step, &Scope::Person(sponsor.person.id), |conversation| agents.contains(&conversation.agent));
        self.post.send(step, Letter::new(sponsor.reports, wording::no_longer_sponsor(agents)));
        self.review_approvers(step);
        self.review_accounts(step);
    }

    /// Takes back the unspent approvals, and the cards, of whoever has lost their say. It looks at every grant.
    pub(super) fn review_approvers(&mut self, step: &mut Step) {
        let baseless = self.grants.all().filter(|grant| !self.giver_has_say(grant));
        for id in baseless.map(|grant| grant.id).collect::<Vec<_>>() {
            if let Some(grant) = self.grants.spend(step.records, id) {
                self.void(step, &grant, "whoever gave it may no longer approve");
            }
        }
        self.recall_from_deputies(step);
    }

    fn giver_has_say(&self, grant: &Grant) -> bool {
        let agent = &grant.origin.conversation.agent;
        let approvers = [self.sponsor_of(agent).map(|sponsor| sponsor.person), self.deputy_at(agent)];
        let giver = self.people.find(&grant.given_by);
        giver.is_some_and(|giver| approvers.iter().flatten().any(|approver| approver.id == giver.id))
    }
}
