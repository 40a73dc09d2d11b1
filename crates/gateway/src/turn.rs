//! One turn: its attachments in, its calls through the gate, its reply out.

use std::{io, path::PathBuf, sync::Arc};

use async_trait::async_trait;
use countersign_agent::{Called, Handle, Reply, Turn};
use countersign_channel::{Channel, spool};
use countersign_core::{Event, Order, Permit, TurnEnd, TurnId, TurnStart, Verdict};
use countersign_tools::Toolbox;
use countersign_types::{Attachment, Described, Prompt, StoredFile, ToolCall, ToolOutput};

use crate::{files, gateway::Shared, progress};

pub(crate) async fn take(shared: &Shared, start: TurnStart) -> io::Result<TurnEnd> {
    let TurnStart { id, conversation, message, prompts, context } = start;
    let crew = shared.crews.get(&conversation.agent).ok_or_else(|| io::Error::other("its agent is not configured"))?;
    let channel = shared.channels.get(&conversation.chat.channel);
    let _at_work = channel.map(|channel| progress::show(Arc::clone(channel), conversation.chat.clone(), message));
    let gate =
        Gate { shared, turn: id, toolbox: &crew.toolbox, attachments: shared.folders.attachments_of(&conversation) };

    let (mut files, mut apologies) = (Vec::new(), String::new());
    for attachment in prompts.iter().flat_map(attachments_in) {
        match gate.take_in(channel, attachment).await {
            Ok(path) => files.push(path),
            Err(reason) => {
                apologies.extend(["I could not take `", &files::safe_name(&attachment.name), "`: ", &reason, ".\n\n"])
            }
        }
    }
    let Reply { markdown, files } = crew.agent.take_turn(Turn { prompts, context, files }, &gate).await;

    let mut stored = Vec::new();
    for (name, bytes) in files {
        let size = bytes.len() as u64;
        stored.push(StoredFile { name, size, path: spool::keep(&shared.folders.spool(), bytes).await? });
    }
    let mut markdown = apologies + &markdown;
    shared.secrets.scrub(&mut markdown);
    Ok(TurnEnd::Replied { markdown, files: stored })
}

fn attachments_in(prompt: &Prompt) -> &[Attachment] {
    match prompt {
        Prompt::Message { attachments, .. } => attachments,
        Prompt::Resolved(_) => &[],
    }
}

/// The handle that an agent is given. Nothing about a turn is kept anywhere else.
struct Gate<'a> {
    shared: &'a Shared,
    turn: TurnId,
    toolbox: &'a Toolbox,
    attachments: PathBuf,
}

#[async_trait]
impl Handle for Gate<'_> {
    async fn call(&self, call: ToolCall) -> Called {
        let described = match self.describe(call.clone()).await {
            Ok(described) => Box::new(described),
            Err(reason) => return Called::Failed(reason),
        };
        let (mailbox, turn) = (&self.shared.mailbox, self.turn);
        let ticket = mailbox.ticket();
        match mailbox.ask(ticket, Event::Called { ticket, turn, call, described, reason: None }).await {
            Ok(Order::Verdict(_, Verdict::Run(permit))) => self.run(permit).await,
            Ok(Order::Verdict(_, Verdict::Wait(note))) => Called::Waiting(note),
            Ok(Order::Verdict(_, Verdict::Refuse(reason))) => Called::Failed(reason),
            _ => Called::Failed("Nothing can run while the gateway's store cannot be written.".into()),
        }
    }
}

impl Gate<'_> {
    async fn describe(&self, call: ToolCall) -> Result<Described, String> {
        let (toolbox, attachments) = (self.toolbox.clone(), self.attachments.clone());
        let described = tokio::task::spawn_blocking(move || toolbox.describe(&call, &attachments)).await;
        let mut described =
            described.map_err(|_| "That call could not be read.")?.map_err(|error| error.to_string())?;
        for text in described.action.contents_mut() {
            self.shared.secrets.scrub(text);
        }
        Ok(described)
    }

    /// The one place where a tool is run.
    async fn run(&self, permit: Permit) -> Called {
        let (action, clearance) = permit.spend();
        let _slot = self.shared.run_slots.acquire().await;
        let mut ran = self.toolbox.run(&action, clearance, &self.attachments).await;
        let result = match &mut ran {
            Ok(ToolOutput::Command { exit, output, .. }) => {
                self.shared.secrets.scrub(output);
                exit.to_string()
            }
            Ok(ToolOutput::File { bytes, .. }) => {
                self.shared.secrets.scrub_bytes(bytes);
                format!("read {} bytes", bytes.len())
            }
            Err(error) => error.to_string(),
        };
        self.shared.mailbox.tell(Event::Ran { turn: self.turn, result });
        ran.map_or_else(|error| Called::Failed(error.to_string()), Called::Ran)
    }

    /// The error is for the sender.
    async fn take_in(&self, channel: Option<&Arc<dyn Channel>>, attachment: &Attachment) -> Result<PathBuf, String> {
        let limit = self.shared.settings.limits.attachment.as_u64();
        let fetched = channel.ok_or("its channel is no longer configured")?.fetch(attachment, limit).await;
        let saved =
            files::save(&self.attachments, &attachment.name, &fetched.map_err(|error| error.to_string())?).await;
        saved
            .inspect_err(|error| tracing::error!(%error, "an attachment could not be saved"))
            .map_err(|_| "it could not be saved".into())
    }
}
