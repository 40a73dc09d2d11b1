//! Checks what an agent is handed for prompt injections.
//!
//! The writer takes events in order, so a conversation is marked before any call that the text could have caused.

use countersign_agent::{Turn, injection};
use countersign_core::{Caller, Event};
use countersign_types::{Prompt, Provenance, Source, Suspicion, ToolOutput, Voice};

use crate::gate::Passage;

impl Passage {
    pub(crate) fn screen(&self, source: impl FnOnce() -> Source, text: &str) {
        if let Some(phrase) = self.has_a_model().then(|| injection::sign_in(text)).flatten() {
            let suspicion = Suspicion { source: source(), phrase };
            self.shared.mailbox.tell(Event::Suspected { caller: self.caller.clone(), suspicion });
        }
    }

    /// An error counts too, since an app or a site writes its own.
    pub(crate) fn screen_result(&self, tool: &str, result: &Result<ToolOutput, String>) {
        let text = match result {
            Ok(ToolOutput::Command { output: text, .. } | ToolOutput::Text(text)) | Err(text) => text,
            Ok(ToolOutput::File { bytes, .. }) => str::from_utf8(bytes).unwrap_or_default(),
        };
        self.screen(|| Source::Tool(tool.into()), text);
    }

    /// The speaker's own words are theirs to choose, now and earlier.
    pub(crate) fn screen_turn(&self, turn: &Turn) {
        for prompt in &turn.prompts {
            if let Prompt::Message { text, provenance: Provenance::Secondhand, .. } = prompt {
                self.screen(|| Source::PassedOn, text);
            }
        }
        for remark in &turn.context {
            if !matches!(&remark.voice, Voice::Person { identity, .. } if *identity == turn.speaker.identity) {
                self.screen(|| Source::Remark(remark.voice.clone()), &remark.text);
            }
        }
    }

    /// Any program may hold a token.
    fn has_a_model(&self) -> bool {
        matches!(self.caller, Caller::Token(_))
            || self.shared.agent_settings(&self.agent).is_some_and(|agent| agent.converses)
    }
}
