//! One caller's way to the gate.

use std::{path::PathBuf, sync::Arc, time::Duration};

use async_trait::async_trait;
use countersign_agent::{Called, Decision, Gate};
use countersign_core::{Caller, Conversation, Event, Intent, Order, Ticket, Verdict, turn_over};
use countersign_tools::{ToolError, Toolbox};
use countersign_types::{Action, AgentName, Described, REDACTED, ToolCall, ToolSpec, review::Opinion};
use serde::Deserialize;
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;

use crate::{
    extra,
    gateway::Shared,
    own_tools::{self, AskPrimary, own_tool_names, wrong_arguments},
};

const NAME_BYTES: usize = 128;
pub(crate) const STORE_DOWN: &str = "Nothing can run while the gateway's store cannot be written.";

#[derive(Clone)]
pub(crate) struct Passage {
    pub(crate) shared: Arc<Shared>,
    pub(crate) agent: AgentName,
    pub(crate) toolbox: Toolbox,
    pub(crate) caller: Caller,
    /// An agent's token has none of its own choosing: it speaks for whoever is the sponsor.
    pub(crate) conversation: Option<Conversation>,
    pub(crate) attachments: PathBuf,
    /// Ends what the caller has under way, even if it came in through a token and runs on another task.
    pub(crate) over: CancellationToken,
}

#[async_trait]
impl Gate for Passage {
    async fn tools(&self) -> Vec<ToolSpec> {
        let given = self.shared.agent_settings(&self.agent);
        let all = self.toolbox.specs().await.into_iter().chain(own_tools::specs().iter().cloned());
        all.filter(|spec| given.as_ref().is_some_and(|agent| agent.has_tool(&spec.name))).collect()
    }

    async fn call(&self, call: ToolCall) -> Called {
        let called = async {
            let verdict = match call.tool.as_str() {
                ToolCall::ASK_PRIMARY => {
                    self.ask_primary(AskPrimary::deserialize(&call.args).map_err(|error| wrong_arguments(&error))?)
                        .await?
                }
                _ => self.judge(Intent::Run, call.clone()).await?,
            };
            match verdict {
                Verdict::Run(permit) => self.run(permit, &call).await.map(Called::Ran),
                Verdict::Wait(note) => Ok(Called::Waiting(note)),
                Verdict::Told(words) => Ok(Called::Told(words)),
                Verdict::Refuse(reason) => Err(reason),
                Verdict::Allow | Verdict::Review(_) => Err(turn_over()),
            }
        };
        self.over
            .run_until_cancelled(called)
            .await
            .unwrap_or_else(|| Err(self.cut_off()))
            .unwrap_or_else(Called::Failed)
    }

    /// Nothing is parked on the question itself: this waits for one to close, and then asks the gate again.
    async fn check(&self, call: ToolCall, id: Option<String>, wait: Duration) -> Decision {
        let deadline = Instant::now() + wait;
        let mut closings = self.shared.closings.subscribe();
        loop {
            let note = match self.judge(Intent::Check { id: id.clone() }, call.clone()).await {
                Ok(Verdict::Allow) => return Decision::Allow,
                Ok(Verdict::Wait(note)) => note,
                Ok(Verdict::Refuse(reason)) | Err(reason) => return Decision::Refuse(reason),
                Ok(Verdict::Run(_) | Verdict::Told(_) | Verdict::Review(_)) => return Decision::Refuse(turn_over()),
            };
            let closed = async { while closings.recv().await.is_ok_and(|conversation| !self.is_in(&conversation)) {} };
            match self.over.run_until_cancelled(timeout_at(deadline, closed)).await {
                Some(Ok(())) => {}
                None if matches!(self.caller, Caller::Turn(_)) => return Decision::Refuse(turn_over()),
                // For an agent's token the gateway is stopping, and the question outlives that.
                None | Some(Err(_)) => return Decision::Wait(note),
            }
        }
    }
}

impl Passage {
    /// `None` if the conversation's agent is not configured.
    pub(crate) fn within(shared: &Arc<Shared>, conversation: &Conversation, caller: Caller) -> Option<Self> {
        Some(Self {
            shared: Arc::clone(shared),
            agent: conversation.agent.clone(),
            toolbox: shared.crew(&conversation.agent)?.toolbox.clone(),
            caller,
            conversation: Some(conversation.clone()),
            attachments: shared.folders.attachments_of(conversation),
            over: CancellationToken::new(),
        })
    }

    fn cut_off(&self) -> String {
        match self.caller {
            Caller::Turn(_) | Caller::Confirmed(_) => turn_over(),
            Caller::Token(_) => "The gateway is stopping. The call may or may not have taken effect.".into(),
        }
    }

    fn is_in(&self, conversation: &Conversation) -> bool {
        self.conversation.as_ref().map_or_else(|| conversation.is_token_of(&self.agent), |own| own == conversation)
    }

    async fn ask_primary(
        &self,
        AskPrimary { mut question, tool, args, choices }: AskPrimary,
    ) -> Result<Verdict, String> {
        self.shared.secrets.scrub(&mut question);
        if let Some(tool) = tool.filter(|tool| !tool.is_empty()) {
            return self
                .judge(Intent::Ask { reason: question }, ToolCall { tool, args: args.unwrap_or_default() })
                .await;
        }
        let mut choices = choices.unwrap_or_default();
        for choice in &mut choices {
            self.shared.secrets.scrub(choice);
        }
        self.ask(|ticket, caller| Event::Consulted { ticket, caller, question, choices }).await
    }

    /// After a review the call is described and put to the gate afresh, so that whatever has changed meanwhile counts.
    async fn judge(&self, intent: Intent, call: ToolCall) -> Result<Verdict, String> {
        let mut opinion = None;
        loop {
            match self.put_to_gate(intent.clone(), call.clone(), opinion).await? {
                Verdict::Review(referral) => {
                    let reviewed =
                        self.over.run_until_cancelled(self.shared.tenure.guard(self.review(&referral))).await;
                    opinion = Some(reviewed.ok_or_else(|| self.cut_off())?);
                }
                verdict => return Ok(verdict),
            }
        }
    }

    async fn put_to_gate(&self, intent: Intent, call: ToolCall, opinion: Option<Opinion>) -> Result<Verdict, String> {
        let mut described = Box::new(Described { opinion, ..self.describe(&intent, &call).await? });
        let limit = self.shared.settings.limits.action.as_u64();
        if self.redact(&mut described.action, &call) > limit {
            return Err(ToolError::ActionTooLarge(limit).to_string());
        }
        self.ask(|ticket, caller| Event::Called { ticket, caller, intent, call, described }).await
    }

    /// Leaves a mark, which the guard refuses, in the place of each of the gateway's secrets. Returns the bytes left.
    fn redact(&self, action: &mut Action, call: &ToolCall) -> u64 {
        // The app gets the arguments that such an action leaves out, so the guard must learn of a secret in them.
        if let Action::Paths { paths, .. } = action {
            let mut whole = call.args.to_string();
            self.shared.secrets.scrub(&mut whole);
            paths.extend(whole.contains(REDACTED).then(|| REDACTED.into()));
        }
        let mut bytes = 0;
        for text in action.contents_mut() {
            self.shared.secrets.scrub(text);
            bytes += text.len() as u64;
        }
        bytes
    }

    async fn ask(&self, event: impl FnOnce(Ticket, Caller) -> Event) -> Result<Verdict, String> {
        let ticket = self.shared.mailbox.ticket();
        match self.shared.mailbox.ask(ticket, event(ticket, self.caller.clone())).await {
            Ok(Order::Verdict(_, verdict)) => Ok(verdict),
            _ => Err(STORE_DOWN.into()),
        }
    }

    async fn describe(&self, intent: &Intent, call: &ToolCall) -> Result<Described, String> {
        if !(1..=NAME_BYTES).contains(&call.tool.len()) {
            return Err(format!("A tool's name is 1 to {NAME_BYTES} bytes."));
        }
        let runs_outside = matches!(intent, Intent::Check { .. });
        if !runs_outside && own_tool_names().any(|name| name == call.tool) {
            return own_tools::describe(call);
        }
        if !runs_outside {
            self.toolbox.prepare(&call.tool).await.map_err(|error| error.to_string())?;
        }
        let (toolbox, attachments, mut owned) = (self.toolbox.clone(), self.attachments.clone(), call.clone());
        let extra = if runs_outside { extra::take(&mut owned) } else { None };
        let describe = if runs_outside { Toolbox::describe_outside } else { Toolbox::describe };
        match tokio::task::spawn_blocking(move || describe(&toolbox, &owned, &attachments)).await {
            Ok(Err(ToolError::UnknownTool)) if runs_outside => Ok(extra::tool(call)),
            Ok(described) => {
                described.map(|plain| extra::add(plain, &call.tool, extra)).map_err(|error| error.to_string())
            }
            Err(_panic) => Err("That call could not be read.".into()),
        }
    }
}
