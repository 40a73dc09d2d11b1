//! A caller's part in the review: having one done when the gate orders it, and reporting what tools say.

use std::{path::Path, sync::Arc};

use countersign_core::{Event, Referral, Testimony};
use countersign_types::{
    Action, ToolCall, ToolOutput,
    review::{Opinion, Source, Unassessed},
};

use crate::{Reviewer, gate::Passage};

impl Passage {
    fn reviewer(&self) -> Option<Arc<Reviewer>> {
        self.shared.crew(&self.agent)?.reviewer.clone()
    }

    pub(crate) async fn review(&self, referral: &Referral) -> Opinion {
        let Some(reviewer) = self.reviewer() else { return referral.answer(Err(Unassessed::Failed)) };
        let count_tokens = |tokens| {
            self.shared.mailbox.tell(Event::UsedInReview { conversation: referral.conversation.clone(), tokens });
        };
        let mut finding = reviewer.review(&referral.case, count_tokens).await;
        if let Ok(found) = &mut finding {
            self.shared.secrets.scrub(&mut found.reason);
        }
        referral.answer(finding)
    }

    /// A link counts as seen only in a page or a remote app's answer: an agent can make anything here say anything.
    pub(crate) fn witness(&self, call: &ToolCall, action: &Action, output: &ToolOutput) {
        let text = match output {
            ToolOutput::Command { output: text, .. } | ToolOutput::Text(text) => text,
            ToolOutput::File { bytes, .. } => str::from_utf8(bytes).unwrap_or("(not text)"),
        };
        let testimony = match action {
            Action::Other { tool, .. } if tool == ToolCall::FETCH => {
                Testimony::with_links(Source::ToolResult, text, "")
            }
            Action::Other { tool, .. } | Action::Paths { tool, .. } if self.toolbox.is_remote(tool) => {
                Testimony::with_links(Source::ToolResult, text, &call.args.to_string())
            }
            _ if self.reviewer().is_none() => return,
            Action::Read { path, .. } if Path::new(path).starts_with(&self.attachments) => {
                Testimony::new(Source::Attachment, text)
            }
            _ => Testimony::new(Source::ToolResult, text),
        };
        self.shared.mailbox.tell(Event::Witnessed { caller: self.caller.clone(), testimony });
    }
}
