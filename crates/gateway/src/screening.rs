//! Checks what an agent is handed for prompt injections.
//!
//! The writer takes events in order, so a conversation is marked before any call that the text could have caused.

use countersign_agent::{Turn, injection};
use countersign_core::Event;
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
        let source = || Source::Tool(tool.into());
        match result {
            Ok(ToolOutput::Command { output: text, .. } | ToolOutput::Text(text)) | Err(text) => {
                self.screen(source, text);
            }
            Ok(ToolOutput::File { bytes, .. }) => self.screen_file(source, bytes),
        }
    }

    /// An outside agent reads text in any encoding, so a byte that is not UTF-8 excuses nothing.
    pub(crate) fn screen_file(&self, source: impl FnOnce() -> Source, bytes: &[u8]) {
        if str::from_utf8(bytes).is_ok() || !bytes.contains(&0) {
            self.screen(source, &String::from_utf8_lossy(bytes));
        }
    }

    /// The speaker's own words are theirs to choose, now and earlier.
    pub(crate) fn screen_turn(&self, turn: &Turn) {
        for prompt in &turn.prompts {
            if let Prompt::Message { text, provenance: Provenance::Secondhand, .. } = prompt {
                self.screen(|| Source::PassedOn, text);
            }
        }
        for remark in &turn.context {
            let is_speakers =
                matches!(&remark.voice, Voice::Person { identity, .. } if *identity == turn.speaker.identity);
            if remark.secondhand || !is_speakers {
                self.screen(|| Source::Remark(remark.voice.clone()), &remark.text);
            }
        }
    }

    /// Any program may hold a token, and it gets the results of its confirmed writes too.
    fn has_a_model(&self) -> bool {
        self.conversation.as_ref().is_none_or(|conversation| conversation.is_token_of(&self.agent))
            || self.shared.agent_settings(&self.agent).is_some_and(|agent| agent.converses)
    }
}
