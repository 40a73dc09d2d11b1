//! The sponsor's browser on its way from a link to an app's own sign-in, and back.

use std::{error::Error, sync::Arc};

use countersign_core::{Connection, Event, NotSignedIn, Order, SignInPage, Visit};
use countersign_tools::{Departure, OAuth};
use countersign_types::{Sealed, unicode::one_line};
use serde::Deserialize;

use crate::{Gateway, gateway::Shared};

const REASON_CHARS: usize = 500;

/// The query that an authorization server sends the browser back with.
#[derive(Debug, Deserialize)]
pub struct Callback {
    state: Sealed,
    code: Option<Sealed>,
    iss: Option<String>,
    error: Option<String>,
}

impl Gateway {
    /// Spends nothing, so that a program which only fetches the link does no harm.
    pub async fn show_link(&self, code: &Sealed) -> SignInPage {
        let found = visit(&self.shared, code, Visit::Looked).await;
        found.map_or_else(|page| page, |(connection, _)| SignInPage::Ready(connection))
    }

    /// Spends the link, and returns the address of the app's own sign-in.
    pub async fn follow_link(&self, code: &Sealed) -> Result<Sealed, SignInPage> {
        let shared = &self.shared;
        let (connection, _) = visit(shared, code, Visit::Looked).await?;
        let redirect = format!("{}/oauth/callback", shared.settings.public_url);
        let begun = async { oauth(shared, &connection)?.begin(&redirect).await };
        let Departure { address, state, notes } = Box::pin(begun).await.map_err(|error| {
            shared.span.in_scope(|| log(&connection, &*error));
            SignInPage::Unreachable
        })?;
        visit(shared, code, Visit::Left { state, notes }).await.map(|_| address)
    }

    /// It goes on if the browser hangs up, and a drain waits for it, since the state is spent by then.
    pub async fn finish_sign_in(&self, callback: Callback) -> SignInPage {
        match self.spawn(finish(Arc::clone(&self.shared), callback)).await {
            Ok(Some(page)) => page.map_or_else(|page| page, SignInPage::Connected),
            Ok(None) | Err(_) => SignInPage::Failed,
        }
    }
}

async fn finish(shared: Arc<Shared>, Callback { state, code, iss, error }: Callback) -> Result<Connection, SignInPage> {
    let _errand = shared.workload.errand();
    let (connection, notes) = visit(&shared, &state, Visit::Returned).await?;
    let traded = async {
        let (notes, code) = notes.zip(code).ok_or_else(|| error.as_deref().unwrap_or("no code came back"))?;
        oauth(&shared, &connection)?.finish(&notes, &code.0, iss.as_deref()).await
    };
    let (failure, page) = match Box::pin(traded).await {
        Ok(tokens) => return visit(&shared, &state, Visit::Ended(Ok(tokens))).await.map(|_| connection),
        Err(_) if error.as_deref() == Some("access_denied") => (NotSignedIn::Declined, SignInPage::Declined),
        Err(error) => {
            log(&connection, &*error);
            (NotSignedIn::Failed, SignInPage::Failed)
        }
    };
    visit(&shared, &state, Visit::Ended(Err(failure))).await?;
    Err(page)
}

async fn visit(shared: &Shared, key: &Sealed, visit: Visit) -> Result<(Connection, Option<Sealed>), SignInPage> {
    let ticket = shared.mailbox.ticket();
    match shared.mailbox.ask(ticket, Event::Visited { ticket, key: key.clone(), visit }).await {
        Ok(Order::Onward(_, found)) => found.ok_or(SignInPage::Spent),
        _ => Err(SignInPage::StoreDown),
    }
}

fn oauth(shared: &Arc<Shared>, Connection { agent, app }: &Connection) -> Result<OAuth, &'static str> {
    shared.crew(agent).and_then(|crew| crew.toolbox.oauth(app)).ok_or("the app no longer takes a sign-in")
}

fn log(Connection { agent, app }: &Connection, error: &(dyn Error + Send + Sync)) {
    tracing::warn!(%agent, app, error = one_line(&error.to_string(), REASON_CHARS), "a sign-in failed");
}
