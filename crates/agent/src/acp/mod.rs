//! Any agent that speaks the Agent Client Protocol, with a process, a session and a home for each conversation.

mod bookmark;
mod calls;
mod exchange;
mod home;
mod link;
mod pool;
mod profile;
mod session;
mod trouble;

use std::{path::PathBuf, time::Duration};

use async_trait::async_trait;
use countersign_tools::Toolbox;
use countersign_types::Digest;

pub use self::profile::{Profile, ProfileName};
use self::{
    bookmark::Bookmark,
    exchange::Exchange,
    pool::{Place, Pool},
    session::Session,
    trouble::Trouble,
};
use crate::{Agent, Handle, Papers, Reply, Turn, framing};

/// What agents know the gateway's MCP server as.
const SERVER: &str = "countersign";

const SPONSOR_ONLY: &str =
    "This agent has tools of its own that the gateway cannot fully check, so it works only for its sponsor.";
const ONLY_A_WAIT: &str =
    "Your last call was interrupted only so that the sponsor could be asked. That was no refusal.";

#[derive(Debug)]
pub struct AcpSettings {
    pub profile: Profile,
    /// Whether it serves others than its sponsor.
    pub serves_everyone: bool,
    /// The most that run at once.
    pub processes: usize,
    /// How long a process is kept after its turn.
    pub idle: Duration,
    /// How long a process may say nothing in a turn.
    pub silence: Duration,
    pub toolbox: Toolbox,
    pub papers: Papers,
    /// Where it works.
    pub folder: PathBuf,
    /// The folder that holds each conversation's home.
    pub homes: PathBuf,
    /// The gateway's MCP endpoint.
    pub tools_url: String,
}

#[derive(Debug)]
pub struct Acp {
    settings: AcpSettings,
    pool: Pool,
}

#[async_trait]
impl Agent for Acp {
    async fn take_turn(&self, turn: Turn, handle: &dyn Handle) -> Reply {
        if !(self.settings.serves_everyone || turn.speaker.clearance.sponsor) {
            return Reply::failure(SPONSOR_ONLY);
        }
        let mut place = self.pool.place_for(turn.conversation).await;
        let mut bookmark = Bookmark::of(&turn).unwrap_or_default();
        let conversed = self.converse(&mut place, &mut bookmark, &turn, handle).await;
        if let Err(trouble) = &conversed {
            tracing::warn!(agent = %turn.agent, trouble = trouble.to_string(), "the agent was ended");
            place.session = None;
            // After a second failure in a row, the session itself may be what is wrong.
            bookmark.session.take_if(|_| bookmark.failed);
        }
        bookmark.failed = conversed.is_err();
        bookmark.save(handle);
        conversed.map_or_else(|trouble| Reply::failure(trouble.apology()), Reply::from)
    }
}

impl Acp {
    /// No process starts before the first turn.
    pub fn new(settings: AcpSettings) -> Self {
        Self { pool: Pool::new(settings.processes, settings.idle), settings }
    }

    async fn converse(
        &self,
        place: &mut Place<'_>,
        bookmark: &mut Bookmark,
        turn: &Turn,
        handle: &dyn Handle,
    ) -> Result<String, Trouble> {
        let (session, remembers) =
            self.session(place.session.take(), bookmark.session.as_deref(), turn, handle).await?;
        let session = place.session.insert(session);
        if !remembers {
            // Now, so that the session is found again even if this turn never ends.
            (bookmark.session, bookmark.briefing) = (Some(session.id.clone()), None);
            bookmark.save(handle);
        }

        let news = framing::news(turn);
        let briefing = self.settings.papers.briefing(turn);
        let digest = Some(Digest::of(&briefing));
        // The session keeps every prompt, so the instructions and notes are sent again only when they change.
        let mut parts = vec![if bookmark.briefing == digest { framing::briefing(turn) } else { briefing }];
        parts.extend((!remembers).then(|| bookmark.recap()));
        parts.extend(bookmark.waited.then(|| framing::said(ONLY_A_WAIT)));
        parts.push(framing::context(turn) + &news);

        let mut exchange = Exchange::new(handle, self.settings.silence);
        exchange.hold(session, parts.join("\n")).await?;
        (bookmark.briefing, bookmark.waited) = (digest, exchange.waits);
        bookmark.note(&news, &exchange.reply);
        Ok(exchange.reply)
    }

    /// Also returns whether the agent remembers the conversation so far.
    async fn session(
        &self,
        resting: Option<Session>,
        earlier: Option<&str>,
        turn: &Turn,
        handle: &dyn Handle,
    ) -> Result<(Session, bool), Trouble> {
        let running = match resting {
            Some(session) => session.carry_on(earlier, turn, handle).await,
            None => None,
        };
        let home = self.settings.homes.join(turn.conversation.to_string());
        home::enter(&home, earlier.is_none()).await?;
        if let Some(session) = running {
            return Ok((session, true));
        }
        match Session::start(&self.settings, turn, handle, &home, earlier).await {
            Err(trouble) if earlier.is_some() => {
                tracing::warn!(agent = %turn.agent, trouble = trouble.to_string(), "a session could not be resumed");
                Session::start(&self.settings, turn, handle, &home, None).await
            }
            started => started,
        }
    }
}
