//! Counting model tokens, and holding turns to their caps.

use countersign_types::Text;

use super::{Workspace, inbound::Heard};
use crate::{Conversation, Observed, TokenCaps, post::Letter, step::Step, usage, wording};

impl Workspace {
    pub(super) fn used(&mut self, step: &mut Step, conversation: &Conversation, tokens: u64) {
        self.count(step, conversation, tokens, self.caps_on(conversation));
    }

    pub(super) fn used_in_review(&mut self, step: &mut Step, conversation: &Conversation, tokens: u64) {
        let (reviews, caps) = usage::for_reviews(conversation, self.caps_on(conversation));
        self.count(step, &reviews, tokens, caps);
    }

    fn caps_on(&self, conversation: &Conversation) -> TokenCaps {
        self.settings.agent(&conversation.agent).map(|agent| agent.caps).unwrap_or_default()
    }

    fn count(&mut self, step: &mut Step, conversation: &Conversation, tokens: u64, caps: TokenCaps) {
        step.observe(None, Observed::Tokens(tokens));
        crate::days::count_tokens(step, tokens, self.settings.timeouts.audit);
        for capped in usage::add(step, conversation, tokens, caps) {
            if let Some(sponsor) = self.sponsor_of(&conversation.agent) {
                self.post.send(step, Letter::new(sponsor.reports, wording::cap_near(&conversation.agent, &capped)));
            }
        }
    }

    /// Why the conversation can have no turn today, if it cannot.
    pub(super) fn over_cap(&self, step: &mut Step, conversation: &Conversation) -> Option<Text> {
        usage::exhausted(step, conversation, self.settings.agent(&conversation.agent)?.caps)
            .as_ref()
            .map(wording::cap_reached)
    }

    pub(super) fn list_usage(&mut self, step: &mut Step, heard: &Heard) -> Option<Text> {
        self.report_on_each_agent(step, heard, |_, step, agent| {
            wording::token_usage(&agent.name, &usage::recent(step, &agent.name))
        })
    }
}
