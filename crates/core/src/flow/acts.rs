//! The admin's changes, which take the same paths as the sponsor's commands.

use countersign_types::{AgentName, Identity, Text};
use jiff::Timestamp;

use super::Workspace;
use crate::{
    Order, Records, Role,
    admin::{Act, Declined},
    audit::{Entry, Kind},
    gate::RuleId,
    people::{Sponsor, Stranger},
    post::Letter,
    step::Step,
    wording,
};

/// The admin, as the audit log has it. No channel can be given this name.
fn admin() -> Identity {
    Identity { channel: "(admin)".into(), user: "token".into() }
}

impl Workspace {
    /// Says in a sentence what was done. Unlike an event it passes no deadline.
    pub fn act(
        &mut self,
        act: Act,
        now: Timestamp,
        records: &mut dyn Records,
    ) -> (Result<String, Declined>, Vec<Order>) {
        let step = &mut Step::new(now, records);
        let done = self.act_as(step, act, &admin());
        self.settle_tasks(step);
        self.respond_to_requests(step);
        let done = done.map(wording::unformatted).map_err(|why| Declined(wording::unformatted(why)));
        (done, std::mem::take(&mut step.orders))
    }

    fn act_as(&mut self, step: &mut Step, act: Act, by: &Identity) -> Result<Text, Text> {
        match act {
            Act::By(by, act) => self.act_as(step, *act, &by),
            Act::SetRole { who, role } => self.assign_role(step, who.trim(), role, by),
            Act::RevokeRule { id } => self.revoke_as_admin(step, id.trim().into(), by),
            Act::CancelTask { id } => self.cancel_task_as_admin(step, id, by),
            Act::PauseRoutine { name, paused } => self.pause_routine_as_admin(step, &name, paused, by),
            Act::SetSponsor { agent, who } => self.set_sponsor(step, &agent, who.trim(), by),
        }
    }

    fn revoke_as_admin(&mut self, step: &mut Step, id: String, by: &Identity) -> Result<Text, Text> {
        match RuleId::try_from(id).map_err(|_| wording::not_a_rule())? {
            RuleId::File(_) => Err(wording::rule_in_file()),
            id if self.end_rule(step, id, by) => Ok(wording::revoked(&[(id, true)])),
            RuleId::Chat(_) => Err(wording::no_such_rule()),
        }
    }

    fn set_sponsor(&mut self, step: &mut Step, agent: &AgentName, who: &str, by: &Identity) -> Result<Text, Text> {
        let identity = self.fit_to_sponsor(agent, who)?;
        let name = Stranger::forget(step.records, &identity).map(|stranger| stranger.name).unwrap_or_default();
        let agents = self.make_sponsor(step, &identity, &name);
        let Sponsor { person, reports } = self.sponsor_of(agent).ok_or_else(|| wording::no_such_person(who))?;
        for agent in &agents {
            let entry = Entry { agent: Some(agent), by: Some(by), ..Entry::new(Kind::SponsorSet) };
            Entry { person: Some(&person.id), identity: Some(&identity), ..entry }.record(step);
        }
        self.post.send(step, Letter::new(reports, wording::made_sponsor(&agents)));
        Ok(wording::sponsor_set(&person, &agents))
    }

    fn fit_to_sponsor(&self, agent: &AgentName, who: &str) -> Result<Identity, Text> {
        let names = || self.settings.agents.iter().map(|agent| agent.name.clone()).collect::<Vec<_>>();
        if self.settings.agent(agent).ok_or_else(|| wording::no_such_agent(&names()))?.sponsor.is_some() {
            return Err(wording::sponsor_in_file(agent));
        }
        let identity = self.people.named(who).ok_or_else(|| wording::no_such_person(who))?;
        if identity == Identity::demo_teammate() {
            Err(wording::demo_stays_alone())
        } else if !self.settings.channel(&identity.channel).vouches {
            Err(wording::senders_not_trusted())
        } else if self.people.find(&identity).is_some_and(|person| person.role == Role::Blocked) {
            Err(wording::blocked_cannot_sponsor())
        } else {
            Ok(identity)
        }
    }
}
