//! Starting and ending turns, and taking them up after a crash.

use countersign_types::{
    Clearance, Content, Memory, MessageId, Outgoing, Prompt, Remark, Resolution, Speaker, Voice, WriteResult,
    review::Source,
};

use super::Workspace;
use crate::{
    Conversation, Observed, Order, Role, TaskState, Testimony, TurnEnd, TurnId, TurnStart,
    audit::{Entry, Kind},
    conversations::{Input, Origin, Scope, Turn},
    history,
    people::Person,
    post::Letter,
    rooms,
    step::Step,
    wording::{self, Reach},
};

/// A turn that keeps taking the gateway down with it is not tried for ever.
const MOST_RESTARTS: u8 = 3;

/// A message to whoever made a request. In a room it points at their message.
pub(super) fn to_asker(origin: &Origin, message: impl Into<Outgoing>) -> Letter {
    let reply_to = origin.message.clone().filter(|_| !origin.conversation.chat.is_direct());
    Letter { reply_to, ..Letter::new(origin.address(), wording::from_task(origin, message.into())) }
}

/// Accounts for calls whose end will never be reported.
pub(super) fn record_cut_short(step: &mut Step, turn: &Turn, result: &str) {
    for _ in 0..turn.running {
        Entry { detail: Some(result), ..Entry::about(Kind::RunEnded, &turn.origin) }.record(step);
    }
}

impl Workspace {
    /// The asker as they stand now, unless they or their agent have no place here any more. Only a sponsor has tasks.
    pub(super) fn asker(&self, origin: &Origin) -> Option<Person> {
        let Conversation { agent, person, task, .. } = &origin.conversation;
        let agent = self.settings.agent(agent)?;
        let asker = self.people.find(&origin.identity).filter(|it| it.role != Role::Blocked && it.id == *person)?;
        (task.is_none() || self.people.sponsors(person, agent)).then_some(asker)
    }

    /// Starts the conversation's next turn, if it is idle and has one.
    pub(super) fn advance(&mut self, step: &mut Step, conversation: &Conversation) {
        if !self.pauses.holds(&conversation.agent)
            && self.takes_place(step, conversation)
            && let Some(turn) = self.conversations.begin(step, conversation, self.converses(conversation))
        {
            self.launch(step, &turn);
        }
    }

    pub(super) fn converses(&self, conversation: &Conversation) -> bool {
        self.settings.agent(&conversation.agent).is_some_and(|agent| agent.converses)
    }

    pub(super) fn clearance(&self, conversation: &Conversation) -> Clearance {
        let agent = self.settings.agent(&conversation.agent);
        let sponsor = agent.is_some_and(|agent| self.people.sponsors(&conversation.person, agent));
        Clearance { sponsor, notes: sponsor && conversation.chat.is_direct(), read_only: false }
    }

    fn launch(&mut self, step: &mut Step, turn: &Turn) {
        let Origin { conversation, message, .. } = turn.origin.clone();
        let Some(Person { name, identity, .. }) = self.asker(&turn.origin) else {
            self.halt(step, &Scope::Conversation(conversation), |_| true);
            self.post.send(step, to_asker(&turn.origin, wording::settings_changed()));
            return;
        };
        self.tasks.foresee(step.records, &conversation, TaskState::Failed);
        if let Some(refusal) = self.over_cap(step, &conversation) {
            return self.finish(step, turn.id, Some(to_asker(&turn.origin, refusal)));
        }
        let speaker = Speaker { name, identity, clearance: self.clearance(&conversation) };
        let inputs: Vec<&Input> = self.conversations.inputs_of(turn).collect();
        let mut prompts: Vec<Prompt> = inputs.iter().map(|input| input.prompt.clone()).collect();
        let (mut context, mut history) = (Vec::new(), Vec::new());
        // An agent with no model tells no stories, and must get a command exactly as it was typed.
        if self.converses(&conversation) {
            context = self.context_for(step, &conversation, &inputs);
            history = history::of(step.records, &conversation);
            let texts = prompts.iter_mut().filter_map(|prompt| match prompt {
                Prompt::Message { text, .. } => Some(text),
                Prompt::Resolved(Resolution { result: Some(WriteResult::Done(output)), .. }) => Some(output),
                Prompt::Resolved(Resolution { words, .. }) => words.as_mut(),
            });
            for text in texts.chain(context.iter_mut().map(|remark| &mut remark.text)) {
                *text = self.questions.mask(text);
            }
        }
        let start = TurnStart { id: turn.id, conversation, message, speaker, prompts, context, history };
        self.witness_start(step, &start);
        step.orders.push(Order::StartTurn(Box::new(start)));
    }

    fn context_for(&self, step: &mut Step, conversation: &Conversation, inputs: &[&Input]) -> Vec<Remark> {
        // Nobody watches a task, so nobody else's words go into it.
        if conversation.task.is_some() {
            return Vec::new();
        }
        let own: Vec<&MessageId> = inputs.iter().filter_map(|input| input.origin.message.as_ref()).collect();
        let mut context = rooms::recent(step.records, &conversation.chat, &conversation.agent, &own);
        context.retain(|remark| match &remark.voice {
            Voice::Person { identity, .. } => {
                self.people.find(identity).is_some_and(|person| person.role != Role::Blocked)
            }
            Voice::Agent | Voice::OtherAgent(_) | Voice::Unknown => true,
        });
        context.extend(inputs.iter().filter_map(|input| input.replied_to.clone()));
        context
    }

    /// A turn that was stopped leaves nothing behind, so that nothing of it can enter a fresh conversation.
    pub(super) fn remembered(&mut self, step: &mut Step, id: TurnId, memory: Memory) {
        if let Some(conversation) = self.conversations.turn(id).map(|turn| turn.origin.conversation.clone()) {
            history::change(step, &conversation, memory, self.settings.timeouts.history);
            self.prolong_suspicion(step, &conversation);
        }
    }

    pub(super) fn turn_ended(&mut self, step: &mut Step, id: TurnId, end: TurnEnd) {
        let Some(Turn { origin, told_to_wait, .. }) = self.conversations.turn(id) else { return };
        let conversation = &origin.conversation;
        if matches!(end, TurnEnd::Replied { failed: false, .. }) {
            self.tasks.foresee(step.records, conversation, TaskState::Completed);
        } else if matches!(end, TurnEnd::Failed) || self.converses(conversation) {
            // With no model, a reply that says so is only a command's own bad news.
            step.observe(Some(origin.request), Observed::Failure);
        }
        let last_word = match end {
            TurnEnd::Failed => Some(to_asker(origin, wording::turn_failed())),
            TurnEnd::Replied { markdown, files, .. } if markdown.trim().is_empty() && files.is_empty() => {
                (!told_to_wait).then(|| to_asker(origin, wording::turn_empty()))
            }
            TurnEnd::Replied { markdown, files, draft, .. } => {
                self.witness(step, conversation, || Testimony::new(Source::Agent, &markdown));
                // Where replies are held, only the asker sees theirs.
                let room_sees_it = !conversation.chat.is_direct() && self.reach(&conversation.chat) == Reach::AtOnce;
                if room_sees_it && self.converses(conversation) {
                    rooms::note_reply(step, &conversation.chat, &conversation.agent, &markdown);
                }
                let speaker =
                    self.settings.agents_on(&conversation.chat.channel).nth(1).map(|_| conversation.agent.clone());
                let markdown = speaker.iter().fold(markdown, |markdown, agent| wording::signed(agent, &markdown));
                let reply = Outgoing { files, ..Content::Markdown(markdown).into() };
                Some(Letter { replaces: draft, speaker, ..to_asker(origin, reply) })
            }
        };
        self.finish(step, id, last_word);
    }

    /// Ends a turn, and moves on to the next.
    pub(super) fn finish(&mut self, step: &mut Step, id: TurnId, last_word: Option<Letter>) {
        let Some(turn) = self.conversations.end(step.records, id) else { return };
        step.observe_since(id.began(), Some(turn.origin.request), Observed::Turn);
        record_cut_short(step, &turn, "outcome unknown");
        self.post.touch(&turn.origin.address());
        self.tasks.stir(&turn.origin.conversation);
        if let Some(letter) = last_word {
            self.post.send(step, letter);
        }
        self.advance(step, &turn.origin.conversation);
    }

    pub fn has_running_turns(&self) -> bool {
        self.conversations.has_turns()
    }

    /// Says now what the next start would find. A turn that has only read is left for that start to take up.
    pub(super) fn cut_turns_off(&mut self, step: &mut Step) {
        for turn in self.conversations.all_turns() {
            step.orders.push(Order::CancelTurn(turn.id));
            if turn.started.is_empty() {
                self.post.send(step, to_asker(&turn.origin, wording::put_off()));
            } else {
                self.finish(step, turn.id, Some(to_asker(&turn.origin, wording::interrupted(&turn.started))));
            }
        }
    }

    pub(super) fn recover_turns(&mut self, step: &mut Step) {
        for turn in self.conversations.all_turns() {
            if !turn.started.is_empty() {
                self.finish(step, turn.id, Some(to_asker(&turn.origin, wording::interrupted(&turn.started))));
            } else if self.pauses.holds(&turn.origin.conversation.agent) {
                record_cut_short(step, &turn, "interrupted");
                self.conversations.put_back(step.records, turn.id);
            } else if turn.restarts >= MOST_RESTARTS {
                self.finish(step, turn.id, Some(to_asker(&turn.origin, wording::interrupted_too_often())));
            } else {
                record_cut_short(step, &turn, "interrupted");
                self.conversations
                    .update(step.records, turn.id, |turn| (turn.restarts, turn.running) = (turn.restarts + 1, 0));
                self.launch(step, &turn);
            }
        }
    }
}
