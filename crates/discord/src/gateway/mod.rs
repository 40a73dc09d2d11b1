//! Stays connected to Discord's gateway, and passes on what it dispatches.
//!
//! Nothing here waits for the store or for a look-up, so heartbeats go on whatever the intake is doing. What has been
//! passed on outlives a connection, so a resume asks only for what came after it.

mod allowance;
mod app;
mod end;
mod event;
mod socket;

use std::convert::Infallible;

use countersign_channel::{Backoff, ChannelState, Stopped};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use serde_json::json;
use serenity::{
    constants::Opcode,
    http::Route,
    model::{
        gateway::{BotGateway, GatewayIntents},
        id::{GuildId, UserId},
    },
};
use tokio::{
    sync::{mpsc::Sender, oneshot},
    time::{Instant, sleep, sleep_until},
};

pub(crate) use self::{app::App, event::Change};
use self::{end::End, event::Dispatch, socket::Socket};
use crate::{rest::Rest, status::Status, wire::Tap};

/// After this many resumes in a row that lead nowhere, a new session is started.
const RESUME_ATTEMPTS: u32 = 3;

pub(crate) fn bad_token() -> Stopped {
    Stopped(
        "Discord refused the bot's token; press Reset Token on the Bot page of Discord's Developer Portal, \
         and put the new one in this channel's `token`"
            .into(),
    )
}

/// All that a resume needs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Session {
    id: String,
    url: String,
    pub(crate) bot: UserId,
    reads_content: bool,
    pub(crate) seq: u64,
}

/// What the intake is told, in order.
#[derive(Debug)]
pub(crate) enum Event {
    /// A new session, which will go on to describe each of these servers.
    Began(Session, Vec<GuildId>),
    Change(Change),
    /// A tap went its own way. This resolves once it is stored.
    Tapped(oneshot::Receiver<()>),
    Skipped,
}

/// Where events go. Taps have three seconds, so they queue behind nothing else.
#[derive(Debug)]
pub(crate) struct Lanes {
    /// Each with its number in the session.
    pub(crate) events: Sender<(u64, Event)>,
    pub(crate) taps: Sender<(Box<Tap>, oneshot::Sender<()>)>,
}

pub(crate) struct Gateway<'a> {
    rest: &'a Rest,
    token: &'a SecretString,
    status: &'a Status<'a>,
    session: Option<Session>,
    content_refused: bool,
    next_identify: Instant,
    /// Connections that were tried since the last one that worked.
    attempts: u32,
    backoff: Backoff,
}

impl<'a> Gateway<'a> {
    pub(crate) fn new(rest: &'a Rest, token: &'a SecretString, status: &'a Status, session: Option<Session>) -> Self {
        let (next_identify, backoff) = (Instant::now(), Backoff::default());
        Self { rest, token, status, session, content_refused: false, next_identify, attempts: 0, backoff }
    }

    pub(crate) async fn run(mut self, lanes: Lanes) -> Stopped {
        loop {
            let Err(end) = self.connect(&lanes).await;
            let resume_failed = self.session.is_some() && self.attempts > 0;
            let reason = match end {
                End::Fatal(reason) => return Stopped(reason),
                // The stored session may be another bot's.
                End::TokenRefused if resume_failed => self.end_session(),
                End::TokenRefused => return bad_token(),
                End::IntentRefused if self.content_refused => {
                    return Stopped("Discord refused intents that every bot has; upgrade Countersign".into());
                }
                End::IntentRefused => {
                    self.content_refused = true;
                    self.end_session()
                }
                End::SessionOver => self.end_session(),
                End::Interrupted(reason) => reason,
            };
            self.status.connection(ChannelState::Retrying { reason });
            self.backoff.wait().await;
        }
    }

    fn end_session(&mut self) -> String {
        self.session = None;
        "Discord ended the session".into()
    }

    /// Makes one connection and uses it until it ends.
    async fn connect(&mut self, lanes: &Lanes) -> Result<Infallible, End> {
        let app = App::look_up(self.rest).await;
        let content_granted = if self.content_refused { Some(false) } else { app.may_read_content() };
        // A session keeps the intents that it began with.
        self.session.take_if(|session| !session.reads_content && content_granted == Some(true));
        let resumable = self.session.clone().filter(|_| self.attempts < RESUME_ATTEMPTS);
        let reads_content = resumable.as_ref().map(|session| session.reads_content).or(content_granted).unwrap_or(true);
        let socket = match resumable {
            Some(session) => self.resume(&session).await?,
            None => self.identify(reads_content).await?,
        };
        self.relay(socket, lanes, reads_content, app.shortcomings(reads_content)).await
    }

    /// Passes on each event. `shortcomings` are reported once the session is in use.
    async fn relay(
        &mut self,
        mut socket: Socket,
        lanes: &Lanes,
        reads_content: bool,
        shortcomings: Option<String>,
    ) -> Result<Infallible, End> {
        loop {
            // Room is found first, so that nothing is read and then dropped.
            let room = socket.idle_until(async { (lanes.events.reserve().await, lanes.taps.reserve().await) });
            let (Ok(event_lane), Ok(tap_lane)) = room.await? else {
                return Err(End::interrupted("the channel is shutting down"));
            };
            let frame = socket.dispatch().await?;
            let seq = frame.s.or(self.session.as_ref().map(|session| session.seq)).unwrap_or(0);
            let event = match Dispatch::read(frame.name(), frame.data()) {
                Ok(Dispatch::Ready(ready)) => {
                    let (id, url, bot) = (ready.session_id, ready.resume_gateway_url, ready.user.id);
                    let session = self.session.insert(Session { id, url, bot, reads_content, seq }).clone();
                    self.status.catching_up(true);
                    self.connected(shortcomings.clone());
                    Event::Began(session, ready.guilds.iter().map(|server| server.id).collect())
                }
                Ok(Dispatch::Resumed) => {
                    self.connected(shortcomings.clone());
                    Event::Skipped
                }
                Ok(Dispatch::Tap(tap)) => {
                    let (stored, when_stored) = oneshot::channel();
                    tap_lane.send((tap, stored));
                    Event::Tapped(when_stored)
                }
                Ok(Dispatch::Change(change)) => Event::Change(change),
                Ok(Dispatch::Skipped) => Event::Skipped,
                Err(error) if frame.name() == "READY" => {
                    return Err(End::Interrupted(format!("Discord's new session could not be read: {error}")));
                }
                Err(error) => {
                    tracing::warn!(event = frame.name(), %error, "a Discord event could not be read and is skipped");
                    Event::Skipped
                }
            };
            event_lane.send((seq, event));
            if let Some(session) = &mut self.session {
                session.seq = seq;
            }
        }
    }

    fn connected(&mut self, reason: Option<String>) {
        (self.attempts, self.backoff) = (0, Backoff::default());
        self.status.connection(ChannelState::Connected { reason });
    }

    async fn resume(&mut self, session: &Session) -> Result<Socket, End> {
        self.attempts += 1;
        let mut socket = Socket::open(&session.url, Some(session.seq)).await?;
        let resume = json!({ "token": self.token.expose_secret(), "session_id": session.id, "seq": session.seq });
        socket.send(Opcode::Resume, resume).await?;
        Ok(socket)
    }

    async fn identify(&mut self, reads_content: bool) -> Result<Socket, End> {
        let found = self.rest.get::<BotGateway>(Route::GatewayBot).await;
        let BotGateway { url, session_start_limit: limit, .. } = found.map_err(|failure| {
            // With all of Discord out of reach, the failed resumes say nothing about the session.
            self.attempts = 0;
            End::Interrupted(failure.to_string())
        })?;
        self.session = None;

        let wait = allowance::wait(&limit);
        if !wait.is_zero() {
            let (left, seconds) = (limit.remaining, wait.as_secs());
            let reason = format!(
                "Discord allows this bot only {left} more sessions for now, so the next starts in {seconds} s; \
                 look for a restart loop, or another program that uses the token"
            );
            self.status.connection(ChannelState::Retrying { reason });
            sleep(wait).await;
        }
        sleep_until(self.next_identify).await;

        let mut intents = GatewayIntents::GUILDS | GatewayIntents::GUILD_MESSAGES | GatewayIntents::DIRECT_MESSAGES;
        intents.set(GatewayIntents::MESSAGE_CONTENT, reads_content);
        let properties = json!({ "os": std::env::consts::OS, "browser": "countersign", "device": "countersign" });
        let identify = json!({ "token": self.token.expose_secret(), "intents": intents, "properties": properties });
        let mut socket = Socket::open(&url, None).await?;
        self.next_identify = Instant::now() + allowance::SPACING;
        socket.send(Opcode::Identify, identify).await?;
        Ok(socket)
    }
}
