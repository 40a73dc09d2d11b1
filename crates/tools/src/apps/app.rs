//! One app over time: started when it is first needed, and again, less and less eagerly, when it has died.

use std::{sync::Arc, time::Duration};

use countersign_types::Digest;
use rmcp::model::Tool;
use secrecy::SecretString;
use tokio::{
    sync::watch,
    time::{Instant, timeout, timeout_at},
};

use super::{
    AppSettings, OAuth, Server,
    account::Account,
    catalog::{Catalog, catalog},
    oauth::Login,
    session::{Failure, Session, Unauthorized},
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
    /// For an app that can be signed in to, whether or not it has been.
    account: Option<Arc<Account>>,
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
    /// The sign-in that all of this rests on.
    login: Option<Digest>,
    /// A call was turned away for its token, or for having none.
    was_turned_away: bool,
    wants_sign_in: bool,
}

impl State {
    /// Says whether the caller is to start the app.
    fn claim_start(&mut self, login: Option<&Login>) -> bool {
        let (now, id) = (Instant::now(), login.map(|login| login.id));
        if self.login != id && !self.is_starting {
            *self = Self { login: id, wants_sign_in: self.wants_sign_in, ..Self::default() };
        }
        if self.session.take_if(|_| login.is_some_and(Login::is_due)).is_some() {
            self.next_start = None;
        }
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
        let account = match &settings.server {
            Server::Url { url, token: None, oauth } => {
                let oauth = OAuth { url: url.clone(), settings: oauth.clone().unwrap_or_default() };
                Some(Arc::new(Account::new(settings.name.clone(), oauth)))
            }
            _ => None,
        };
        Self { settings, account, state: watch::Sender::default() }
    }

    pub(super) fn oauth(&self) -> Option<&OAuth> {
        self.account.as_ref().map(|account| &account.oauth)
    }

    pub(super) fn wants_sign_in(&self) -> bool {
        self.state.borrow().wants_sign_in
    }

    fn login(&self, tools: &Tools) -> Option<Login> {
        self.account.as_ref()?.login(&**tools.vault.get()?)
    }

    /// The next session gets a fresh token, unless another call has seen to that.
    pub(super) fn note_turned_away(&self, session: &Arc<Session>) {
        self.state.send_modify(|state| {
            if state.session.take_if(|current| Arc::ptr_eq(current, session)).is_some() {
                (state.was_turned_away, state.next_start) = (true, None);
            }
        });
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
        let mut changes = self.state.subscribe();
        loop {
            self.wake(tools);
            let state = changes.wait_for(|state| !state.is_starting).await.ok()?;
            // The sponsor may have connected or disconnected while it started.
            if state.login == self.login(tools).map(|login| login.id) {
                return state.session.clone();
            }
        }
    }

    /// The start is a task of its own, so that it goes on when the turn that wanted it ends.
    fn wake(self: &Arc<Self>, tools: &Arc<Tools>) {
        if self.state.send_if_modified(|state| state.claim_start(self.login(tools).as_ref())) {
            tokio::spawn(Arc::clone(self).start(Arc::clone(tools)));
        }
    }

    async fn start(self: Arc<Self>, tools: Arc<Tools>) {
        let started = self.connect_in_time(tools).await;
        self.state.send_modify(|state| {
            state.wants_sign_in =
                self.account.is_some() && started.as_ref().is_err_and(|error| error.is::<Unauthorized>());
            match started {
                Err(_) if state.wants_sign_in => state.catalog = None,
                Ok((session, listed)) => {
                    let catalog = catalog(&self.settings, &listed);
                    state.was_turned_away = false;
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

    pub(super) async fn connect_in_time(&self, tools: Arc<Tools>) -> Result<(Session, Vec<Tool>), Failure> {
        timeout(START_TIME, Box::pin(self.connect(tools))).await?
    }

    async fn connect(&self, tools: Arc<Tools>) -> Result<(Session, Vec<Tool>), Failure> {
        let was_turned_away = self.account.is_some() && self.state.borrow().was_turned_away;
        let (Some(account), Some(vault), Some(login)) = (&self.account, tools.vault.get(), self.login(&tools)) else {
            let is_declared = matches!(self.settings.server, Server::Url { oauth: Some(_), .. });
            return if is_declared || was_turned_away {
                Err(Unauthorized.into())
            } else {
                self.open(&tools, None).await
            };
        };
        if !was_turned_away && !login.is_due() {
            match self.open(&tools, login.bearer()).await {
                Err(error) if error.is::<Unauthorized>() => {}
                opened => return opened,
            }
        }
        let bearer = Arc::clone(account).refresh(Arc::clone(vault)).await?;
        self.open(&tools, Some(bearer)).await
    }

    async fn open(&self, tools: &Arc<Tools>, bearer: Option<SecretString>) -> Result<(Session, Vec<Tool>), Failure> {
        let session = Session::open(Arc::clone(tools), &self.settings, bearer.as_ref()).await?;
        let listed = session.tools().await?;
        Ok((session, listed))
    }
}
