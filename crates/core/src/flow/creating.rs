//! Creating, changing and removing agents from chat.

use std::time::Duration;

use countersign_types::{AgentName, Described, Effect};

use super::{Workspace, calls::Calling, turns::to_asker};
use crate::{
    AgentDraft, CreatedAgent, OwnCall,
    audit::{Entry, Kind},
    command::begins_with_stop_word,
    conversations::{Origin, Scope},
    roster::can_pass_on,
    settings::days,
    step::Step,
    wording::{self, BadAgent},
};

const NAME_BYTES: usize = 32;
/// For this long a blank agent counts as new.
const NEW_FOR: Duration = days(1);
/// Closed questions and replies are remembered for this long, whatever the file says of history.
const SHORTEST_REST: Duration = days(30);

impl Workspace {
    /// A sponsor who is in the room sees an agent being created and filled in there, and so needs no card for it.
    pub(super) fn waive_confirmation(&self, step: &Step, calling: &Calling, described: &mut Described) {
        let conversation = &calling.origin.conversation;
        let chat = &conversation.chat;
        if !described.delegates || calling.turn.is_none() || conversation.task.is_some() || chat.is_direct() {
            return;
        }
        let is_blank_and_new_here = |agent: &CreatedAgent| {
            (&agent.created_in.channel, &agent.created_in.place) == (&chat.channel, &chat.place)
                && agent.instructions.is_empty()
                && step.distance_to(agent.created_at) < NEW_FOR
        };
        let waived = match OwnCall::of(&described.action) {
            Some(OwnCall::CreateAgent(_)) => true,
            Some(OwnCall::ChangeAgent(draft)) => {
                self.own_creation(&calling.origin, &draft.name).is_ok_and(is_blank_and_new_here)
            }
            _ => false,
        };
        if waived {
            described.effect = Effect::Own;
        }
    }

    /// The agent that creating this one would give.
    pub(super) fn as_created(
        &self,
        step: &mut Step,
        origin: &Origin,
        draft: &AgentDraft,
    ) -> Result<CreatedAgent, BadAgent> {
        let creator = self.roster.file.agent(&origin.conversation.agent).ok_or(BadAgent::NotACreator)?;
        let (name, limit) = (tidy(&draft.name), self.settings.limits.created_agents);
        if !is_fit_name(name.as_str()) {
            return Err(BadAgent::Name(NAME_BYTES));
        } else if self.roster.is_taken(step.records, &name) {
            return Err(BadAgent::Taken);
        } else if self.roster.active().count() >= limit {
            return Err(BadAgent::TooMany(limit));
        }
        let blank = CreatedAgent {
            name,
            serial: step.serial(),
            creator: creator.name.clone(),
            instructions: String::new(),
            tools: creator.tools.iter().filter(|tool| can_pass_on(creator, tool)).cloned().collect(),
            created_in: origin.conversation.chat.clone(),
            created_at: step.now,
        };
        self.filled_in(blank, draft)
    }

    pub(super) fn as_changed(&self, origin: &Origin, draft: &AgentDraft) -> Result<CreatedAgent, BadAgent> {
        let agent = self.own_creation(origin, &draft.name)?;
        if draft.instructions.is_none() && draft.tools.is_none() {
            return Err(BadAgent::NoChange);
        }
        self.filled_in(agent.clone(), draft)
    }

    fn filled_in(&self, mut agent: CreatedAgent, draft: &AgentDraft) -> Result<CreatedAgent, BadAgent> {
        let creator = self.roster.file.agent(&agent.creator).ok_or(BadAgent::NotACreator)?;
        if let Some(tools) = &draft.tools {
            if let Some(beyond) = tools.iter().find(|tool| !can_pass_on(creator, tool)) {
                return Err(BadAgent::Tool(beyond.clone()));
            }
            agent.tools.clone_from(tools);
        }
        if let Some(instructions) = &draft.instructions {
            agent.instructions = instructions.trim().into();
        }
        Ok(agent)
    }

    pub(super) fn own_creation(&self, origin: &Origin, name: &str) -> Result<&CreatedAgent, BadAgent> {
        let is_own = |agent: &&CreatedAgent| agent.creator == origin.conversation.agent;
        let others =
            || BadAgent::NotItsOwn(self.roster.active().filter(is_own).map(|agent| agent.name.clone()).collect());
        self.roster.get(&tidy(name)).filter(is_own).ok_or_else(others)
    }

    /// Returns what to tell the agent that asked.
    pub(super) fn save_agent(&mut self, step: &mut Step, origin: &Origin, agent: CreatedAgent) -> String {
        let event = if self.roster.get(&agent.name).is_some() { Kind::AgentChanged } else { Kind::AgentCreated };
        record(step, event, origin, &agent.name);
        // No card may have shown it, and the agent's own word is not enough.
        self.post.send(step, to_asker(origin, wording::agent_saved(&agent)));
        let told = wording::agent_is_ready(&agent);
        self.roster.put(step.records, agent);
        self.muster(step);
        told
    }

    pub(super) fn remove_agent(&mut self, step: &mut Step, origin: &Origin, name: &str) -> Result<String, BadAgent> {
        let name = self.own_creation(origin, name)?.name.clone();
        record(step, Kind::AgentRemoved, origin, &name);
        let inputs = self.conversations.all_inputs().map(|input| &input.origin);
        let questions = self.questions.oldest_for(&name).into_iter().map(|question| &question.origin);
        let askers: Vec<_> = inputs
            .chain(questions)
            .chain(self.grants.all().map(|grant| &grant.origin))
            .chain(self.tasks.unfinished().all().map(|task| &task.origin))
            .filter(|asker| asker.conversation.agent == name)
            .cloned()
            .collect();
        for asker in askers {
            if self.call_off(step, &Scope::Conversation(asker.conversation.clone()), |_| true) {
                self.post.send(step, to_asker(&asker, wording::settings_changed()));
            }
        }
        let rules = self.settings.agent(&name).map(|agent| self.rules.of(agent)).unwrap_or_default();
        for rule in rules {
            self.end_rule(step, rule.id, &origin.identity);
        }
        for routine in self.routines.tagged(&name).cloned().collect::<Vec<_>>() {
            self.remove_routine(step, &routine, &origin.identity);
        }
        let timeouts = &self.settings.timeouts;
        self.roster.remove(step, &name, timeouts.history.max(timeouts.held).max(SHORTEST_REST));
        self.muster(step);
        self.review_accounts(step);
        Ok(wording::agent_is_removed(&name))
    }

    /// Makes the roster count, here and in the driver.
    fn muster(&mut self, step: &mut Step) {
        self.settings = self.roster.settings();
        step.orders.push(self.roster.muster());
    }
}

fn record(step: &mut Step, event: Kind, origin: &Origin, name: &AgentName) {
    Entry { agent: Some(name), by: Some(&origin.identity), ..Entry::about(event, origin) }.record(step);
}

fn tidy(name: &str) -> AgentName {
    AgentName::new(name.trim().trim_start_matches('@').to_lowercase())
}

/// It names a folder and starts messages. Plain letters keep it from looking like another agent's.
fn is_fit_name(name: &str) -> bool {
    name.len() <= NAME_BYTES
        && name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
        && !begins_with_stop_word(name)
}
