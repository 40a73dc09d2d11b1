//! Questions that wait for a sponsor, and the memory of those that have closed.

mod answer;
mod id;

use std::time::Duration;

use countersign_types::{
    Action, AgentName, ChannelName, Chat, DeliveryId, Digest, Field, Identity, MessageId, Outcome, ToolCall,
};
use jiff::Timestamp;
use rand::Rng;
use serde::{Deserialize, Serialize};

pub(crate) use self::{
    answer::Answer,
    id::{QuestionId, random_text},
};
use crate::{
    Conversation, Records, Timeouts,
    conversations::{Origin, Scope},
    post::Address,
    review::Doubt,
    settings::days,
    step::Step,
    table::{Aging, Live, Name, Row},
};

const CLOSED: Aging<QuestionId, Closed> = Aging::new(Name::Closed);
/// An id is not used again for this long.
const CLOSED_LIFE: Duration = days(30);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Question {
    pub(crate) id: QuestionId,
    pub(crate) origin: Origin,
    pub(crate) subject: Subject,
    pub(crate) raised_at: Timestamp,
    /// When it expires or, while no card has been shown, is dropped.
    pub(crate) deadline: Timestamp,
    /// When its one reminder is due, until that has gone out.
    pub(crate) remind_at: Option<Timestamp>,
    pub(crate) shown: Vec<Shown>,
    /// Copies of its card that were held for the sponsor's next request.
    pub(crate) held: Vec<(Address, DeliveryId)>,
    /// Whom it was put to in the sponsor's place.
    pub(crate) deputy: Option<Identity>,
}

impl Question {
    /// Whether its card offers `always`.
    pub(crate) fn offers_always(&self) -> bool {
        self.subject.proposal().is_some() && !self.is_asked_each_time() && self.deputy.is_none()
    }

    /// Whether it is about an action that no rule can cover.
    pub(crate) fn is_asked_each_time(&self) -> bool {
        self.subject.proposal().is_some_and(|proposal| !matches!(proposal.ground, Ground::Permission | Ground::Review))
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Subject {
    Action(Box<Proposal>),
    /// The agent wants a judgment, and names no action.
    Decision {
        question: String,
        choices: Vec<String>,
    },
}

/// Why an action is put to the sponsor.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Ground {
    /// The speaker's role does not cover it.
    Permission,
    /// It is the sponsor's own, but what it does depends on its content.
    Review,
    /// Others will see it, so no rule can ever cover it.
    Confirmation,
    /// Its app is not connected. Approving allows nothing, and begins a sign-in.
    Authorization,
}

impl Ground {
    pub(crate) fn grant_life(self, timeouts: &Timeouts) -> Duration {
        if self == Self::Review { timeouts.review_grant } else { timeouts.permission_grant }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Proposal {
    pub(crate) ground: Ground,
    pub(crate) call: ToolCall,
    pub(crate) action: Action,
    pub(crate) digest: Digest,
    /// The agent's own words.
    pub(crate) reason: Option<String>,
    pub(crate) sandbox: Option<String>,
    /// Why a model's review did not let it through.
    pub(crate) doubt: Option<Doubt>,
    /// What the card says beyond the action itself, as things stood when it was raised.
    pub(crate) facts: Vec<Field>,
    /// The tool is an outside agent's own, so the gateway cannot run it.
    pub(crate) runs_outside: bool,
    /// Its card is not for a room's eyes.
    pub(crate) private: bool,
}

impl Proposal {
    /// Whether an approval has the gateway make the call, rather than letting the agent make it again.
    pub(crate) fn is_run_by_gateway(&self) -> bool {
        self.ground == Ground::Confirmation && !self.runs_outside
    }
}

impl From<Proposal> for Subject {
    fn from(proposal: Proposal) -> Self {
        Self::Action(Box::new(proposal))
    }
}

impl Subject {
    pub(crate) fn proposal(&self) -> Option<&Proposal> {
        match self {
            Self::Action(proposal) => Some(proposal),
            Self::Decision { .. } => None,
        }
    }

    /// Whether it may be shown where its request began. Otherwise it is for the reports chat alone.
    pub(crate) fn follows_its_request(&self) -> bool {
        match self {
            Self::Action(proposal) => proposal.ground != Ground::Permission,
            Self::Decision { .. } => false,
        }
    }

    /// The app that an authorization is for.
    pub(crate) fn app_to_connect(&self) -> Option<&str> {
        self.proposal().filter(|proposal| proposal.ground == Ground::Authorization)?.call.app()
    }

    /// Equal for two questions that ask the same thing.
    pub(crate) fn digest(&self) -> Digest {
        match self {
            Self::Action(proposal) => proposal.digest,
            Self::Decision { question, .. } => Digest::of(question),
        }
    }
}

/// One copy of a question's card.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Shown {
    pub(crate) address: Address,
    /// Its pieces, where the channel gives ids.
    pub(crate) messages: Vec<MessageId>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Closed {
    pub(crate) question: Question,
    pub(crate) outcome: Outcome,
    /// Where the sponsor answered, if an answer closed it.
    pub(crate) answered_in: Option<Chat>,
}

#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Tag {
    In(Scope),
    Agent(AgentName),
    About(Conversation, Digest),
    Card(ChannelName, MessageId),
    WithDeputy,
}

impl Row for Question {
    const TABLE: Name = Name::Questions;
    type Id = QuestionId;
    type Tag = Tag;

    fn id(&self) -> QuestionId {
        self.id.clone()
    }

    fn tags(&self) -> Vec<Tag> {
        let conversation = &self.origin.conversation;
        let mut tags = Vec::from(Scope::all_of(conversation).map(Tag::In));
        tags.extend([Tag::Agent(conversation.agent.clone()), Tag::About(conversation.clone(), self.subject.digest())]);
        tags.extend(self.deputy.as_ref().map(|_| Tag::WithDeputy));
        for Shown { address, messages } in &self.shown {
            tags.extend(messages.iter().map(|message| Tag::Card(address.chat.channel.clone(), message.clone())));
        }
        tags
    }

    fn deadline(&self) -> Option<Timestamp> {
        self.remind_at.or(Some(self.deadline))
    }
}

pub(crate) struct Questions(Live<Question>);

impl Questions {
    pub(crate) fn load(records: &mut dyn Records) -> Self {
        Self(Live::load(records))
    }

    pub(crate) fn waiting(&self, id: &QuestionId) -> Option<&Question> {
        self.0.get(id)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Question> {
        self.0.all()
    }

    pub(crate) fn about(&self, conversation: &Conversation, digest: Digest) -> Option<&Question> {
        self.0.tagged(&Tag::About(conversation.clone(), digest)).next()
    }

    pub(crate) fn on_card(&self, channel: &ChannelName, message: &MessageId) -> Option<&Question> {
        self.0.tagged(&Tag::Card(channel.clone(), message.clone())).next()
    }

    pub(crate) fn total(&self) -> usize {
        self.0.total(None)
    }

    pub(crate) fn count_in(&self, scope: Scope) -> usize {
        self.0.count(&Tag::In(scope))
    }

    pub(crate) fn oldest_in(&self, scope: Scope) -> Vec<&Question> {
        oldest_first(self.0.tagged(&Tag::In(scope)))
    }

    pub(crate) fn oldest_for(&self, agent: &AgentName) -> Vec<&Question> {
        oldest_first(self.0.tagged(&Tag::Agent(agent.clone())))
    }

    pub(crate) fn oldest(&self) -> Vec<&Question> {
        oldest_first(self.0.all())
    }

    pub(crate) fn count_for(&self, agent: &AgentName) -> usize {
        self.0.count(&Tag::Agent(agent.clone()))
    }

    /// Adds a question, which is dropped unless it is shown within `patience`.
    pub(crate) fn raise(
        &mut self,
        step: &mut Step,
        rng: &mut impl Rng,
        origin: Origin,
        subject: Subject,
        deputy: Option<Identity>,
        patience: Duration,
    ) -> Question {
        let id = QuestionId::draw(rng, |id| self.0.get(id).is_some() || CLOSED.get(step.records, id).is_some());
        let question = Question {
            id,
            origin,
            subject,
            raised_at: step.now,
            deadline: step.after(patience),
            remind_at: None,
            shown: Vec::new(),
            held: Vec::new(),
            deputy,
        };
        self.0.put(step.records, question.clone());
        question
    }

    /// Notes a copy of the card. The first starts the question's `life`.
    pub(crate) fn show(&mut self, step: &mut Step, id: &QuestionId, copy: Shown, life: Duration) {
        let (expires_at, remind_at) = (step.after(life), step.after(life / 4 * 3));
        self.0.update(step.records, id, |question| {
            if question.shown.is_empty() {
                (question.deadline, question.remind_at) = (expires_at, Some(remind_at));
            }
            question.shown.push(copy);
        });
    }

    /// Puts back a question that was taken because its reminder was due.
    pub(crate) fn reminded(&mut self, records: &mut dyn Records, question: Question) {
        self.0.put(records, Question { remind_at: None, ..question });
    }

    pub(crate) fn with_deputies(&self) -> impl Iterator<Item = &Question> {
        self.0.tagged(&Tag::WithDeputy)
    }

    /// Makes it a question for the sponsor that has not been shown. Returns the copies that it had.
    pub(crate) fn start_over(&mut self, step: &mut Step, id: &QuestionId, patience: Duration) -> Vec<Shown> {
        let (deadline, mut copies) = (step.after(patience), Vec::new());
        self.0.update(step.records, id, |question| {
            (question.deadline, question.remind_at, question.deputy) = (deadline, None, None);
            copies.append(&mut question.shown);
        });
        copies
    }

    pub(crate) fn note_held(&mut self, records: &mut dyn Records, id: &QuestionId, copy: (Address, DeliveryId)) {
        self.0.update(records, id, |question| question.held.push(copy));
    }

    pub(crate) fn take(&mut self, records: &mut dyn Records, id: &QuestionId) -> Option<Question> {
        self.0.take(records, id)
    }

    pub(crate) fn take_in(
        &mut self,
        records: &mut dyn Records,
        scope: Scope,
        wanted: impl Fn(&Origin) -> bool,
    ) -> Vec<Question> {
        self.0.take_tagged(records, &Tag::In(scope), |question| wanted(&question.origin))
    }

    pub(crate) fn take_due(&mut self, step: &mut Step) -> Option<Question> {
        self.0.take_due(step.records, step.now)
    }

    pub(crate) fn next_deadline(&self) -> Option<Timestamp> {
        self.0.next_deadline()
    }

    /// `text` without the ids of waiting questions, so that no agent can dress one up with a false story.
    pub(crate) fn mask(&self, text: &str) -> String {
        let is_waiting = |word| QuestionId::parse(word).is_some_and(|id| self.0.get(&id).is_some());
        let mut masked = String::with_capacity(text.len());
        for piece in text.split_inclusive(|c: char| !c.is_ascii_alphanumeric()) {
            let (word, separator) = piece.split_at(piece.bytes().take_while(u8::is_ascii_alphanumeric).count());
            masked.extend([if is_waiting(word) { "[id]" } else { word }, separator]);
        }
        masked
    }
}

fn oldest_first<'a>(questions: impl Iterator<Item = &'a Question>) -> Vec<&'a Question> {
    let mut questions: Vec<_> = questions.collect();
    questions.sort_by_cached_key(|question| question.raised_at);
    questions
}

impl Closed {
    pub(crate) fn recall(records: &mut dyn Records, id: &QuestionId) -> Option<Self> {
        CLOSED.get(records, id)
    }

    pub(crate) fn remember(&self, step: &mut Step) {
        CLOSED.keep(step, &self.question.id, self, CLOSED_LIFE);
    }

    pub(crate) fn prune(step: &mut Step) -> bool {
        CLOSED.prune(step)
    }
}
