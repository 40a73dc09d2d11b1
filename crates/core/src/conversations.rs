//! Each conversation's queue, and the one turn that it runs at a time.

use std::time::Duration;

use countersign_types::{
    AgentName, Chat, Digest, Identity, MessageId, PersonId, Place, Prompt, Remark, Resolution, RoutineName, TaskId,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Records,
    post::Address,
    settings::days,
    step::Step,
    table::{Live, Name, Row},
};

/// No channel can be given this name.
const TOKEN_CHANNEL: &str = "(token)";
/// How long an outcome waits for a token's next call.
const UNCOLLECTED_LIFE: Duration = days(7);

/// Whether this stands for an agent's token. Its conversation has no turns, and nothing can be sent there.
pub(crate) fn is_token(chat: &Chat) -> bool {
    chat.channel.as_str() == TOKEN_CHANNEL
}

pub(crate) fn token_chat(agent: &AgentName) -> Chat {
    Chat { channel: TOKEN_CHANNEL.into(), place: Place::Room(agent.as_str().into()), thread: None }
}

/// One agent, one chat, one speaker.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Conversation {
    pub agent: AgentName,
    pub chat: Chat,
    pub person: PersonId,
    /// A task is a conversation of its own, in the chat that started it.
    pub task: Option<TaskId>,
}

impl Conversation {
    pub fn is_token_of(&self, agent: &AgentName) -> bool {
        is_token(&self.chat) && self.agent == *agent
    }

    /// Names it without saying who or where.
    pub fn digest(&self) -> Digest {
        Digest::of_json(serde_json::json!(self))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TurnId(u64);

impl TurnId {
    /// A serial keeps up with the clock, in microseconds.
    pub(crate) fn began(self) -> Timestamp {
        Timestamp::from_microsecond(self.0.cast_signed()).unwrap_or(Timestamp::MAX)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct InputId(u64);

/// Links a message to everything that comes of it, through approvals and restarts.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct RequestId(pub(crate) u64);

impl From<RequestId> for String {
    fn from(id: RequestId) -> Self {
        id.0.to_string()
    }
}

impl TryFrom<String> for RequestId {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(Self)
    }
}

/// Who made a request and where, which is also where its outcome goes.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub(crate) request: RequestId,
    pub(crate) conversation: Conversation,
    pub(crate) identity: Identity,
    pub(crate) name: String,
    pub(crate) chat_name: Option<String>,
    pub(crate) message: Option<MessageId>,
    /// The routine that this is a run of.
    pub(crate) routine: Option<RoutineName>,
}

impl Origin {
    pub(crate) fn address(&self) -> Address {
        Address { chat: self.conversation.chat.clone(), user: self.identity.user.clone() }
    }
}

/// Which work a `stop`, a `/new` or a block applies to.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Scope {
    Conversation(Conversation),
    Chat(Chat),
    Person(PersonId),
}

impl Scope {
    pub(crate) fn all_of(conversation: &Conversation) -> [Self; 3] {
        let Conversation { chat, person, .. } = conversation;
        [Self::Conversation(conversation.clone()), Self::Chat(chat.clone()), Self::Person(person.clone())]
    }
}

/// Something for an agent to act on. It stays here until its turn has ended.
#[derive(Serialize, Deserialize)]
pub(crate) struct Input {
    pub(crate) id: InputId,
    pub(crate) origin: Origin,
    pub(crate) prompt: Prompt,
    pub(crate) replied_to: Option<Remark>,
    /// For an outcome, what its question was about.
    about: Option<Digest>,
    expires_at: Option<Timestamp>,
}

#[derive(PartialEq, Eq, Hash)]
pub(crate) enum InputTag {
    In(Scope),
    Resuming(Conversation),
}

impl Row for Input {
    const TABLE: Name = Name::Inputs;
    type Id = InputId;
    type Tag = InputTag;

    fn id(&self) -> InputId {
        self.id
    }

    fn tags(&self) -> Vec<InputTag> {
        let conversation = &self.origin.conversation;
        let resuming = matches!(self.prompt, Prompt::Resolved(_)).then(|| InputTag::Resuming(conversation.clone()));
        Scope::all_of(conversation).into_iter().map(InputTag::In).chain(resuming).collect()
    }

    fn deadline(&self) -> Option<Timestamp> {
        self.expires_at
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Turn {
    pub(crate) id: TurnId,
    pub(crate) origin: Origin,
    pub(crate) inputs: Vec<InputId>,
    /// How often a crash has made it start again.
    pub(crate) restarts: u8,
    pub(crate) calls: usize,
    pub(crate) questions: usize,
    /// The speaker has been told that a question waits.
    pub(crate) told_to_wait: bool,
    /// Permitted calls that have not reported their end.
    pub(crate) running: usize,
    /// Every call that it started, reads aside.
    pub(crate) started: Vec<String>,
}

impl Row for Turn {
    const TABLE: Name = Name::Turns;
    type Id = TurnId;
    type Tag = Scope;

    fn id(&self) -> TurnId {
        self.id
    }

    fn tags(&self) -> Vec<Scope> {
        Scope::all_of(&self.origin.conversation).into()
    }
}

pub(crate) struct Conversations {
    inputs: Live<Input>,
    turns: Live<Turn>,
}

impl Conversations {
    pub(crate) fn load(records: &mut dyn Records) -> Self {
        Self { inputs: Live::load(records), turns: Live::load(records) }
    }

    pub(crate) fn enqueue(
        &mut self,
        step: &mut Step,
        origin: Origin,
        prompt: Prompt,
        replied_to: Option<Remark>,
    ) -> InputId {
        let id = InputId(step.serial());
        self.inputs.put(step.records, Input { id, origin, prompt, replied_to, about: None, expires_at: None });
        id
    }

    pub(crate) fn enqueue_outcome(&mut self, step: &mut Step, origin: Origin, about: Digest, resolution: Resolution) {
        let expires_at = is_token(&origin.conversation.chat).then(|| step.after(UNCOLLECTED_LIFE));
        let (id, prompt) = (InputId(step.serial()), Prompt::Resolved(resolution));
        self.inputs.put(step.records, Input { id, origin, prompt, replied_to: None, about: Some(about), expires_at });
    }

    /// Takes the outcome of a question about this very thing, so that it starts no turn.
    pub(crate) fn collect(
        &mut self,
        records: &mut dyn Records,
        conversation: &Conversation,
        about: Digest,
    ) -> Option<Resolution> {
        let in_hand = self.running_in(conversation).map(|turn| turn.inputs.clone()).unwrap_or_default();
        let wanted = |input: &Input| input.about == Some(about) && !in_hand.contains(&input.id);
        match self.inputs.take_tagged(records, &InputTag::Resuming(conversation.clone()), wanted).pop()?.prompt {
            Prompt::Resolved(resolution) => Some(resolution),
            Prompt::Message { .. } => None,
        }
    }

    /// Nobody hears of this, so it can wait for the next event.
    pub(crate) fn drop_uncollected(&mut self, step: &mut Step) {
        while self.inputs.take_due(step.records, step.now).is_some() {}
    }

    /// How many inputs wait behind the running turn.
    pub(crate) fn queued(&self, conversation: &Conversation) -> usize {
        let all = self.inputs.count(&InputTag::In(Scope::Conversation(conversation.clone())));
        all - self.running_in(conversation).map_or(0, |turn| turn.inputs.len())
    }

    pub(crate) fn is_pending(&self, input: InputId) -> bool {
        self.inputs.get(&input).is_some()
    }

    pub(crate) fn turn(&self, id: TurnId) -> Option<&Turn> {
        self.turns.get(&id)
    }

    pub(crate) fn running_in(&self, conversation: &Conversation) -> Option<&Turn> {
        self.turns.tagged(&Scope::Conversation(conversation.clone())).next()
    }

    /// Oldest first, the running turn's included.
    pub(crate) fn inputs_in(&self, conversation: &Conversation) -> impl Iterator<Item = &Input> + use<'_> {
        self.inputs.tagged(&InputTag::In(Scope::Conversation(conversation.clone())))
    }

    pub(crate) fn inputs_of<'a>(&'a self, turn: &'a Turn) -> impl Iterator<Item = &'a Input> {
        turn.inputs.iter().filter_map(|id| self.inputs.get(id))
    }

    pub(crate) fn all_inputs(&self) -> impl Iterator<Item = &Input> {
        self.inputs.all()
    }

    /// Removes a turn, and leaves its inputs for another.
    pub(crate) fn put_back(&mut self, records: &mut dyn Records, id: TurnId) {
        self.turns.take(records, &id);
    }

    /// How many inputs there are, and how many turns.
    pub(crate) fn totals(&self) -> (usize, usize) {
        (self.inputs.total(None), self.turns.total(None))
    }

    pub(crate) fn has_turns(&self) -> bool {
        self.turns.all().next().is_some()
    }

    pub(crate) fn all_turns(&self) -> Vec<Turn> {
        self.turns.all().cloned().collect()
    }

    /// Begins a turn, if the conversation is idle and has input. Outcomes go ahead of messages, one to a turn.
    pub(crate) fn begin(&mut self, step: &mut Step, conversation: &Conversation, together: bool) -> Option<Turn> {
        if is_token(&conversation.chat) || self.running_in(conversation).is_some() {
            return None;
        }
        let inputs: Vec<&Input> = match self.inputs.tagged(&InputTag::Resuming(conversation.clone())).next() {
            Some(outcome) => vec![outcome],
            None => self.inputs_in(conversation).take(if together { usize::MAX } else { 1 }).collect(),
        };
        let turn = Turn {
            origin: inputs.last()?.origin.clone(),
            id: TurnId(step.serial()),
            inputs: inputs.iter().map(|input| input.id).collect(),
            restarts: 0,
            calls: 0,
            questions: 0,
            told_to_wait: false,
            running: 0,
            started: Vec::new(),
        };
        self.turns.put(step.records, turn.clone());
        Some(turn)
    }

    pub(crate) fn update(&mut self, records: &mut dyn Records, id: TurnId, change: impl FnOnce(&mut Turn)) {
        self.turns.update(records, &id, change);
    }

    /// Removes a turn with its inputs.
    pub(crate) fn end(&mut self, records: &mut dyn Records, id: TurnId) -> Option<Turn> {
        let turn = self.turns.take(records, &id)?;
        for input in &turn.inputs {
            self.inputs.take(records, input);
        }
        Some(turn)
    }

    /// Removes the turns and all the inputs in `scope` whose conversations `wanted` picks.
    pub(crate) fn clear(
        &mut self,
        records: &mut dyn Records,
        scope: &Scope,
        wanted: impl Fn(&Conversation) -> bool,
    ) -> (Vec<Turn>, Vec<Input>) {
        let turns = self.turns.take_tagged(records, scope, |turn| wanted(&turn.origin.conversation));
        let tag = InputTag::In(scope.clone());
        (turns, self.inputs.take_tagged(records, &tag, |input| wanted(&input.origin.conversation)))
    }
}
