//! One turn: its attachments in, the handle that its agent acts through, and its reply out.

use std::{io, path::PathBuf, sync::Arc, time::Duration};

use async_trait::async_trait;
use countersign_agent::{Called, Decision, Gate, Handle, Reply, Turn};
use countersign_channel::spool;
use countersign_core::{Caller, Conversation, Event, TurnEnd, TurnId, TurnStart, signed};
use countersign_types::{Attachment, Content, Memory, Outgoing, Prompt, Source, StoredFile, ToolCall, ToolSpec};

use crate::{files, gate::Passage, gateway::Shared, progress::Progress};

pub(crate) async fn take(shared: &Arc<Shared>, start: TurnStart) -> io::Result<TurnEnd> {
    let TurnStart { id, conversation, message, speaker, prompts, context, history } = start;
    let Conversation { agent, chat, .. } = conversation.clone();
    let passage = Passage::within(shared, &conversation, Caller::Turn(id));
    let (crew, passage) =
        shared.crew(&agent).zip(passage).ok_or_else(|| io::Error::other("its agent is not configured"))?;
    let attachments = passage.attachments.clone();
    let mut handle = TurnHandle { id, progress: Progress::show(shared, &conversation, message), conversation, passage };

    let (mut files, mut apologies) = (Vec::new(), String::new());
    for attachment in prompts.iter().flat_map(attachments_in) {
        match handle.take_in(attachment).await {
            Ok(path) => files.push(path),
            Err(reason) => {
                apologies.extend(["I could not take `", &files::safe_name(&attachment.name), "`: ", &reason, ".\n\n"]);
            }
        }
    }
    let conversation = handle.conversation.digest();
    let instructions = shared.crews.instructions_of(&agent);
    let turn = Turn { agent, instructions, conversation, chat, speaker, prompts, context, history, attachments, files };
    handle.passage.screen_turn(&turn);
    let Reply { markdown, files, failed } = crew.agent.take_turn(turn, &handle).await;

    let mut stored = Vec::new();
    for (name, bytes) in files {
        let size = bytes.len() as u64;
        stored.push(StoredFile { name, size, path: spool::keep(&shared.folders.spool(), bytes).await? });
    }
    let mut markdown = apologies + &markdown;
    shared.secrets.scrub(&mut markdown);
    // With the name that it may be given, so that it still fits in the place of its draft.
    let draft = handle
        .progress
        .finish(|| Outgoing {
            files: stored.clone(),
            ..Content::Markdown(signed(&handle.conversation.agent, &markdown)).into()
        })
        .await;
    Ok(TurnEnd::Replied { markdown, files: stored, draft, failed })
}

fn attachments_in(prompt: &Prompt) -> &[Attachment] {
    match prompt {
        Prompt::Message { attachments, .. } => attachments,
        Prompt::Resolved(_) => &[],
    }
}

/// Nothing about a turn is kept anywhere else.
struct TurnHandle {
    id: TurnId,
    conversation: Conversation,
    passage: Passage,
    progress: Progress,
}

impl TurnHandle {
    /// The error is for the sender.
    async fn take_in(&self, attachment: &Attachment) -> Result<PathBuf, String> {
        let Passage { shared, attachments, .. } = &self.passage;
        let channel =
            shared.channels.get(&self.conversation.chat.channel).ok_or("its channel is no longer configured")?;
        let fetched = channel.fetch(attachment, shared.settings.limits.attachment.as_u64()).await;
        let mut bytes = fetched.map_err(|error| error.to_string())?;
        shared.secrets.scrub_bytes(&mut bytes);
        self.passage.screen_file(|| Source::Attachment(attachment.name.clone()), &bytes);
        let saved = files::save(attachments, &attachment.name, &bytes).await;
        saved
            .inspect_err(|error| tracing::error!(%error, "an attachment could not be saved"))
            .map_err(|_| "it could not be saved".into())
    }
}

#[async_trait]
impl Gate for TurnHandle {
    async fn tools(&self) -> Vec<ToolSpec> {
        self.passage.tools().await
    }

    async fn call(&self, call: ToolCall) -> Called {
        self.passage.call(call).await
    }

    async fn check(&self, call: ToolCall, id: Option<String>, wait: Duration) -> Decision {
        self.passage.check(call, id, wait).await
    }
}

impl Handle for TurnHandle {
    fn stream(&self, text: &str) {
        self.progress.extend(text);
    }

    fn remember(&self, memory: Memory) {
        self.passage.shared.mailbox.tell(Event::Remembered { turn: self.id, memory });
    }

    fn count_tokens(&self, tokens: u64) {
        self.passage.shared.mailbox.tell(Event::Used { conversation: self.conversation.clone(), tokens });
    }

    fn screen(&self, source: Source, text: &str) {
        self.passage.screen(|| source, text);
    }

    fn admit(&self, token: &str) {
        self.passage.shared.tokens.admit(token, self.passage.clone());
    }
}

impl Drop for TurnHandle {
    fn drop(&mut self) {
        self.passage.over.cancel();
        self.passage.shared.tokens.forget_expired();
    }
}
