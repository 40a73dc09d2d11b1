//! Marking a conversation whose agent has read what looks like a prompt injection, and clearing the mark.

use countersign_types::Suspicion;

use super::{Workspace, turns::to_asker};
use crate::{
    Caller, Conversation,
    audit::{Entry, Kind},
    conversations::{is_token, token_chat},
    post::Letter,
    step::Step,
    wording,
};

impl Workspace {
    /// A turn that is over has remembered nothing of what it read.
    pub(super) fn suspected(&mut self, step: &mut Step, caller: &Caller, Suspicion { source, phrase }: &Suspicion) {
        let Some(origin) = self.origin_of(step, caller) else { return };
        let conversation = &origin.conversation;
        if !self.suspects.has(conversation) {
            Entry { detail: Some(phrase), ..Entry::about(Kind::Suspected, &origin) }.record(step);
            let letter = if is_token(&conversation.chat) {
                let warning = wording::token_suspected(&conversation.agent, source);
                self.sponsor_of(&conversation.agent).map(|sponsor| Letter::new(sponsor.reports, warning))
            } else {
                Some(to_asker(&origin, wording::suspected(source)))
            };
            if let Some(letter) = letter {
                self.post.send(step, letter);
            }
        }
        self.suspects.mark(step, conversation, self.settings.timeouts.history);
    }

    /// What the agent read lives on in its later words and summaries, so the mark lasts as long as any of them.
    pub(super) fn prolong_suspicion(&mut self, step: &mut Step, conversation: &Conversation) {
        if self.suspects.has(conversation) {
            self.suspects.mark(step, conversation, self.settings.timeouts.history);
        }
    }

    /// A token has no chat to say `/new` in, so its sponsor's direct one stands in for it.
    pub(super) fn clear_suspicion(&mut self, step: &mut Step, conversation: &Conversation) {
        self.suspects.clear(step.records, conversation);
        if conversation.chat.is_direct() {
            let tokens = Conversation { chat: token_chat(&conversation.agent), ..conversation.clone() };
            self.suspects.clear(step.records, &tokens);
        }
    }
}
