//! One app over time: started when it is first needed, and again, less and less eagerly, when it has died.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::watch,
    time::{Instant, timeout, timeout_at},
};

use super::{
    AppSettings,
    catalog::{Catalog, catalog},
    session::{Failure, Session},
};
use crate::toolbox::Tools;

/// Long enough for `npx` or `uvx` to fetch a package.
const START_TIME: Duration = Duration::from_mins(1);
/// How long the first listing of tools waits for an app. No later one waits at all.
const FIRST_WAIT: Duration = Duration::from_secs(5);
const LONGEST_PAUSE: Duration = Duration::from_mins(1);

#[derive(Debug)]
pub(super) struct App {
    pub(super) settings: AppSettings,
    state: watch::Sender<State>,
}

#[derive(Debug, Default)]
struct State {
    /// Kept while the app is down, so that what a model is offered stays the same.
    catalog: Option<Arc<Catalog>>,
    session: Option<Arc<Session>>,
    is_starting: bool,
    first_start: Option<Instant>,
    next_start: Option<Instant>,
    /// How long to wait after this start before another.
    pause: Duration,
}

impl State {
    /// Says whether the caller is to start the app.
    fn claim_start(&mut self) -> bool {
        let now = Instant::now();
        if self.session.take_if(|session| !session.is_usable()).is_some_and(|old| now - old.opened > LONGEST_PAUSE) {
            self.pause = Duration::ZERO;
        }
        let is_due = self.session.is_none() && !self.is_starting && self.next_start.is_none_or(|next| next <= now);
        self.is_starting |= is_due;
        self.first_start.get_or_insert(now);
        is_due
    }
}

impl App {
    pub(super) fn new(settings: AppSettings) -> Self {
        Self { settings, state: watch::Sender::default() }
    }

    pub(super) fn catalog(&self) -> Option<Arc<Catalog>> {
        self.state.borrow().catalog.clone()
    }

    pub(super) async fn catalog_soon(self: &Arc<Self>, tools: &Arc<Tools>) -> Option<Arc<Catalog>> {
        self.wake(tools);
        let deadline = self.state.borrow().first_start? + FIRST_WAIT;
        let is_known = |state: &State| state.catalog.is_some() || !state.is_starting;
        timeout_at(deadline, self.state.subscribe().wait_for(is_known)).await.ok();
        self.catalog()
    }

    pub(super) async fn session(self: &Arc<Self>, tools: &Arc<Tools>) -> Option<Arc<Session>> {
        self.wake(tools);
        self.state.subscribe().wait_for(|state| !state.is_starting).await.ok()?.session.clone()
    }

    /// The start is a task of its own, so that it goes on when the turn that wanted it ends.
    fn wake(self: &Arc<Self>, tools: &Arc<Tools>) {
        if self.state.send_if_modified(State::claim_start) {
            tokio::spawn(Arc::clone(self).start(Arc::clone(tools)));
        }
    }

    async fn start(self: Arc<Self>, tools: Arc<Tools>) {
        let started = timeout(START_TIME, self.connect(tools)).await.unwrap_or_else(|elapsed| Err(elapsed.into()));
        self.state.send_modify(|state| {
            match started {
                Ok((session, catalog)) => {
                    tracing::info!(app = self.settings.name, tools = catalog.len(), "an app is ready");
                    (state.session, state.catalog) = (Some(session.into()), Some(catalog.into()));
                }
                Err(error) => {
                    tracing::warn!(app = self.settings.name, error = error.to_string(), "an app did not start");
                }
            }
            state.is_starting = false;
            state.next_start = Some(Instant::now() + state.pause);
            state.pause = (state.pause * 2).clamp(Duration::from_secs(1), LONGEST_PAUSE);
        });
    }

    async fn connect(&self, tools: Arc<Tools>) -> Result<(Session, Catalog), Failure> {
        let session = Session::open(tools, &self.settings).await?;
        let catalog = catalog(&self.settings, &session.tools().await?);
        Ok((session, catalog))
    }
}
