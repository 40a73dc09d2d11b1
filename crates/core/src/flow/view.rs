//! The workspace as its admin sees it.

use std::{cmp::Reverse, fmt};

use countersign_types::{Content, Outgoing, unicode::one_line};
use jiff::Timestamp;

use super::Workspace;
use crate::{
    AgentSettings, Records,
    admin::{
        AgentView, Day, IgnoredView, PersonView, QuestionFilter, QuestionPage, QuestionView, Roster, RuleView, Someone,
        StrangerView, UsageView,
    },
    days,
    gate::{Rule, RuleId},
    people::{Person, Stranger},
    questions::{Question, Subject},
    step::Step,
    usage, wording,
};

const PAGE_QUESTIONS: usize = 100;
const SUMMARY_CHARS: usize = 200;
/// Anyone can be a stranger, so there may be any number.
const MOST_STRANGERS: usize = 500;
const MOST_DAYS: usize = 400;

/// It changes nothing.
pub struct View<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) step: Step<'a>,
}

impl Workspace {
    pub fn view<'a>(&'a self, now: Timestamp, records: &'a mut dyn Records) -> View<'a> {
        View { workspace: self, step: Step::new(now, records) }
    }
}

impl From<Person> for Someone {
    fn from(Person { id, name, identity, .. }: Person) -> Self {
        Self { person: id, name, identity }
    }
}

impl View<'_> {
    pub fn records(&mut self) -> &mut dyn Records {
        self.step.records
    }

    pub fn questions(&self, filter: &QuestionFilter) -> QuestionPage {
        let questions = &self.workspace.questions;
        let waiting = filter.agent.as_ref().map_or_else(|| questions.oldest(), |agent| questions.oldest_for(agent));
        let limit = filter.limit.unwrap_or(PAGE_QUESTIONS).min(PAGE_QUESTIONS);
        QuestionPage {
            questions: waiting.iter().skip(filter.offset).take(limit).filter_map(|one| self.question(one)).collect(),
            total: waiting.len(),
            next: filter.offset.checked_add(limit).filter(|&next| next < waiting.len()),
        }
    }

    fn question(&self, question: &Question) -> Option<QuestionView> {
        let Outgoing { content: Content::Card(card), buttons, .. } = self.workspace.card_of(&self.step, question, None)
        else {
            return None;
        };
        let (kind, summary) = match &question.subject {
            Subject::Action(proposal) => (proposal.ground.into(), proposal.action.quote()),
            Subject::Decision { question, .. } => ("decision", question.clone()),
        };
        let (origin, conversation) = (&question.origin, &question.origin.conversation);
        Some(QuestionView {
            id: question.id.to_string().trim_start_matches('#').into(),
            request: origin.request.into(),
            kind: kind.into(),
            agent: conversation.agent.clone(),
            asker: Someone {
                person: conversation.person.clone(),
                name: origin.name.clone(),
                identity: origin.identity.clone(),
            },
            chat: origin.address().chat.to_string(),
            sponsor: self.workspace.sponsor_of(&conversation.agent).map(|sponsor| sponsor.person.into()),
            raised_at: question.raised_at,
            deadline: question.deadline,
            shown: !question.shown.is_empty(),
            summary: one_line(&summary, SUMMARY_CHARS),
            card,
            buttons,
        })
    }

    pub fn people(&mut self) -> Roster {
        let Workspace { people, settings, .. } = self.workspace;
        let person = |Person { id, name, role, .. }| PersonView {
            identities: people.identities_of(&id),
            sponsors: self.workspace.sponsored_by(&id),
            in_file: settings.people.contains_key(&id),
            id,
            name,
            role,
        };
        let stranger = |Stranger { name, address, at, .. }| StrangerView {
            identity: address.identity(),
            name,
            chat: address.chat.to_string(),
            at,
        };
        let mut strangers: Vec<_> =
            Stranger::some(self.step.records, MOST_STRANGERS).into_iter().map(stranger).collect();
        strangers.retain(|stranger| people.find(&stranger.identity).is_none());
        strangers.sort_by_key(|stranger| Reverse(stranger.at));
        Roster { people: people.everyone().map(person).collect(), strangers }
    }

    pub fn rules(&self) -> Vec<RuleView> {
        let Workspace { rules, settings, .. } = self.workspace;
        let view = |rule: Rule| {
            let (how, covers) = wording::coverage(&rule.cover);
            RuleView {
                id: rule.id.into(),
                who: wording::grantee(&rule.who),
                how: how.into(),
                covers,
                in_file: matches!(rule.id, RuleId::File(_)),
                expires_at: rule.expires_at,
                last_used_at: rules.uses.last_of(&rule),
                agent: rule.agent,
            }
        };
        settings.agents.iter().flat_map(|agent| rules.of(agent)).map(view).collect()
    }

    pub fn agents(&self) -> Vec<AgentView> {
        let view = |agent: &AgentSettings| {
            let sponsor = self.workspace.sponsor_of(&agent.name);
            AgentView {
                name: agent.name.clone(),
                reports_to: sponsor.as_ref().map(|sponsor| sponsor.reports.chat.to_string()),
                sponsor: sponsor.map(|sponsor| sponsor.person.into()),
                sponsor_in_file: agent.sponsor.is_some(),
                tools: agent.tools.clone(),
                creator: self.workspace.roster.get(&agent.name).map(|created| created.creator.clone()),
                paused: self.workspace.pauses.holds(&agent.name),
                waiting: self.workspace.questions.count_for(&agent.name),
            }
        };
        self.workspace.settings.agents.iter().map(view).collect()
    }

    /// Each agent's last 30 days, the latest first.
    pub fn usage(&mut self) -> Vec<UsageView> {
        let mut rows = Vec::new();
        for AgentSettings { name, .. } in &self.workspace.settings.agents {
            for (date, tallies) in days::backwards(&self.step).zip(usage::recent(&mut self.step, name)) {
                let row = |usage::Tally { person, tokens }| UsageView { date, agent: name.clone(), person, tokens };
                rows.extend(tallies.into_iter().map(row));
            }
        }
        rows
    }

    /// The last `count` days up to 400, oldest first, with none left out.
    pub fn days(&mut self, count: usize) -> Vec<Day> {
        days::recent(&mut self.step, count.min(MOST_DAYS))
    }

    /// Since the gateway started, the latest first.
    pub fn ignored(&self) -> Vec<IgnoredView> {
        self.workspace.ignored.recent()
    }
}

impl fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View").finish_non_exhaustive()
    }
}
