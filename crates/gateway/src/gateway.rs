//! Starting, reaching and stopping one workspace.

use std::{collections::HashMap, fmt, path::PathBuf, sync::Arc, time::Duration};

use axum::{extract::Request, response::Response};
use countersign_agent::Gate;
use countersign_channel::{Channel, Inbox, NotStored};
use countersign_core::{Caller, Conversation, Event, Limits, Observation, Settings, sign_in};
use countersign_store::{Store, StoreError, Tenure};
use countersign_types::{AgentName, ChannelName};
use futures_util::FutureExt;
use secrecy::ExposeSecret;
use tokio::{
    sync::{Semaphore, broadcast},
    task::JoinHandle,
};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::{
    Admin, Crew, Fault, Folders, Health, Secrets,
    accounts::{self, Accounts},
    crews::Crews,
    drain::Workload,
    gate::Passage,
    health::Monitor,
    inbox::{ChannelInbox, keep_receiving},
    mailbox::Mailbox,
    tokens::Tokens,
    writer::{self, Neighbourhood, Writer},
};

/// A waiter that falls further behind than this just asks the gate again.
const CLOSINGS_KEPT: usize = 16;

/// Opens the workspace's store, at the start and again after each failure.
pub type OpenStore = Box<dyn Fn() -> Result<Box<dyn Store>, StoreError> + Send>;

/// Is told how long each commit took, and what it made true. It runs on the writer, so it must not wait.
pub type Observer = Box<dyn Fn(Duration, &[Observation]) + Send + Sync>;

/// Everything that a workspace is made from.
pub struct Blueprint {
    pub name: String,
    pub settings: Settings,
    pub channels: HashMap<ChannelName, Arc<dyn Channel>>,
    pub crews: HashMap<AgentName, Crew>,
    pub folders: Folders,
    /// Nothing is received, sent or run while it is not held.
    pub tenure: Tenure,
    pub secrets: Arc<Secrets>,
    pub observer: Observer,
    pub neighbourhood: Neighbourhood,
    pub show_pairing_code: Box<dyn Fn(&str) + Send + Sync>,
}

/// What the writer and every task share.
pub(crate) struct Shared {
    pub(crate) settings: Arc<Settings>,
    pub(crate) channels: HashMap<ChannelName, Arc<dyn Channel>>,
    pub(crate) crews: Crews,
    pub(crate) folders: Folders,
    pub(crate) tenure: Tenure,
    pub(crate) workload: Workload,
    pub(crate) secrets: Arc<Secrets>,
    pub(crate) observer: Observer,
    pub(crate) neighbourhood: Neighbourhood,
    pub(crate) show_pairing_code: Box<dyn Fn(&str) + Send + Sync>,
    pub(crate) mailbox: Mailbox,
    pub(crate) monitor: Monitor,
    pub(crate) tokens: Tokens,
    pub(crate) accounts: Accounts,
    /// Each conversation in which a question closes.
    pub(crate) closings: broadcast::Sender<Conversation>,
    pub(crate) run_slots: Semaphore,
    pub(crate) span: tracing::Span,
}

/// One running workspace.
pub struct Gateway {
    pub(crate) shared: Arc<Shared>,
    writer: Writer,
    stopping: CancellationToken,
    /// Ends earlier, with the start of a drain.
    pub(crate) receiving: CancellationToken,
}

impl Gateway {
    /// Returns once the store is open, and what was under way has been taken up again.
    pub async fn start(blueprint: Blueprint, open_store: OpenStore) -> Result<Self, Fault> {
        let Blueprint {
            name,
            settings,
            channels,
            crews,
            folders,
            tenure,
            secrets,
            observer,
            neighbourhood,
            show_pairing_code,
        } = blueprint;
        folders.create().map_err(Fault::Folders)?;
        let (mailbox, mail) = Mailbox::new();
        let shared = Arc::new(Shared {
            monitor: Monitor::new(channels.keys()),
            run_slots: Semaphore::new(settings.limits.running_commands.min(Semaphore::MAX_PERMITS)),
            span: tracing::info_span!("in", workspace = name),
            settings: Arc::new(settings),
            channels,
            crews: Crews::new(crews),
            folders,
            tenure,
            workload: Workload::default(),
            secrets,
            observer,
            neighbourhood,
            show_pairing_code,
            mailbox,
            tokens: Tokens::default(),
            accounts: Accounts::new(name),
            closings: broadcast::Sender::new(CLOSINGS_KEPT),
        });
        for (agent, crew) in &shared.crews.in_file {
            accounts::lend(&shared, agent, &crew.toolbox);
        }
        let writer = writer::start(Arc::clone(&shared), mail, open_store).await?;
        let stopping = CancellationToken::new();
        let gateway = Self { shared, writer, receiving: stopping.child_token(), stopping };
        for (name, channel) in &gateway.shared.channels {
            let receive = keep_receiving(Arc::clone(channel), gateway.inbox(name));
            gateway.spawn(gateway.receiving.clone().run_until_cancelled_owned(receive).map(drop));
            let channel = Arc::clone(channel);
            gateway.spawn(async move { channel.set_menu(&countersign_core::menu()).await });
        }
        gateway.admit_agents();
        let shared = Arc::clone(&gateway.shared);
        gateway.spawn(async move { shared.folders.keep_pruned(&shared.settings.timeouts).await });
        Ok(gateway)
    }

    /// Passes a platform's request to its channel, if there is one of that name.
    pub async fn hook(&self, channel: &ChannelName, request: Request) -> Option<Response> {
        let _errand = self.shared.workload.errand();
        let served = self.shared.channels.get(channel)?.hook(self.inbox(channel), request);
        Some(served.instrument(self.shared.span.clone()).await)
    }

    /// The gate as an agent's token, or a running turn's, reaches it. It has no way to answer a question.
    pub fn gate_for(&self, token: &str) -> Option<Arc<dyn Gate>> {
        Some(Arc::new(self.shared.tokens.find(token)?))
    }

    /// The way in for a channel whose messages the server takes itself, if there is one of that name.
    pub fn inbox_of(&self, channel: &ChannelName) -> Option<Arc<dyn Inbox>> {
        self.shared.channels.contains_key(channel).then(|| self.inbox(channel))
    }

    pub fn spool(&self) -> PathBuf {
        self.shared.folders.spool()
    }

    /// Returns once the change is durable.
    pub async fn change_sign_ins(&self, mut change: sign_in::Change) -> Result<(), NotStored> {
        if let sign_in::Change::Enter { name: typed, .. } | sign_in::Change::Invite { note: typed, .. } = &mut change {
            self.shared.secrets.scrub(typed);
        }
        self.shared.mailbox.store(vec![Event::SignIn(change)]).await
    }

    pub fn is_turns_token(&self, token: &str) -> bool {
        self.shared.tokens.find(token).is_some_and(|passage| matches!(passage.caller, Caller::Turn(_)))
    }

    /// Puts what came of a reload in the audit log.
    pub async fn record_reload(&self, result: &str) -> Result<(), NotStored> {
        self.shared.mailbox.store(vec![Event::Reloaded(result.into())]).await
    }

    pub fn limits(&self) -> &Limits {
        &self.shared.settings.limits
    }

    pub fn health(&self) -> Health {
        self.shared.monitor.report()
    }

    pub fn admin(&self) -> Admin {
        Admin { mailbox: self.shared.mailbox.clone(), health: self.shared.monitor.watch() }
    }

    /// Resolves if the workspace can never serve again, unless it is started afresh.
    pub async fn broken(&self) -> Fault {
        self.writer.broken().await
    }

    /// Stops receiving, ends running turns, lets sends in flight finish, and commits.
    pub async fn stop(&self) {
        self.stopping.cancel();
        self.shared.mailbox.stop();
        self.writer.ended().await;
    }

    fn admit_agents(&self) {
        for (agent, crew) in &self.shared.crews.in_file {
            let Crew { toolbox, token, .. } = &**crew;
            let Some(token) = token else { continue };
            let passage = Passage {
                shared: Arc::clone(&self.shared),
                agent: agent.clone(),
                toolbox: toolbox.clone(),
                caller: Caller::Token(agent.clone()),
                conversation: None,
                attachments: self.shared.folders.no_attachments(),
                over: self.stopping.clone(),
            };
            self.shared.tokens.admit(token.expose_secret(), passage);
        }
    }

    fn inbox(&self, channel: &ChannelName) -> Arc<dyn Inbox> {
        Arc::new(ChannelInbox { channel: channel.clone(), shared: Arc::clone(&self.shared) })
    }

    /// The task runs only while the lease is held, and comes to `None` if the workspace stops first.
    pub(crate) fn spawn<T: Send + 'static>(
        &self,
        task: impl Future<Output = T> + Send + 'static,
    ) -> JoinHandle<Option<T>> {
        let task = self.shared.tenure.guard(task);
        tokio::spawn(self.stopping.clone().run_until_cancelled_owned(task).instrument(self.shared.span.clone()))
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        self.stopping.cancel();
        self.shared.tokens.forget_expired();
        self.shared.mailbox.stop();
    }
}

impl fmt::Debug for Blueprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Blueprint").field("name", &self.name).finish_non_exhaustive()
    }
}

impl fmt::Debug for Gateway {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gateway").finish_non_exhaustive()
    }
}
