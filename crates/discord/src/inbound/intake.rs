//! Stores events in order, each commit together with the progress that it stands for.

use std::{collections::HashSet, mem};

use countersign_channel::Batch;
use countersign_types::{Arrival, Chat, Incoming, Place, RoomId};
use serenity::model::id::{GuildId, UserId};
use tokio::sync::mpsc::Receiver;

use super::{
    Desk,
    progress::{Feed, Progress},
    translate::Translator,
};
use crate::{
    gateway::{Change, Event, Session},
    wire::Post,
};

/// The most events in one commit, and the most that pass without one.
const BATCH: usize = 256;

pub(super) struct Intake<'a> {
    pub(super) desk: Desk<'a>,
    pub(super) progress: Progress,
    bot: UserId,
    /// Servers that the new session has yet to describe.
    awaited: Option<HashSet<GuildId>>,
    arrivals: Vec<Arrival>,
    events_since_commit: usize,
}

impl<'a> Intake<'a> {
    pub(super) fn new(desk: Desk<'a>, progress: Progress) -> Self {
        let bot = progress.session().map(|session| session.bot).unwrap_or_default();
        Self { desk, progress, bot, awaited: None, arrivals: Vec::new(), events_since_commit: 0 }
    }

    pub(super) async fn run(mut self, mut lane: Receiver<(u64, Event)>) {
        let mut events = Vec::new();
        loop {
            tokio::select! {
                biased;
                opened = self.desk.discord.directory.newly_opened() => {
                    for (chat, latest) in opened {
                        let feed = Feed::Direct(chat);
                        self.progress.advance(feed, self.progress.position(feed).unwrap_or(latest));
                    }
                }
                count = lane.recv_many(&mut events, BATCH) => if count == 0 { return },
            }
            for (seq, event) in events.drain(..) {
                self.handle(event).await;
                self.progress.reach(seq);
                self.events_since_commit += 1;
            }
            if !self.arrivals.is_empty() || self.progress.is_pressing() || self.events_since_commit >= BATCH {
                self.commit().await;
            }
            if self.awaited.take_if(|awaited| awaited.is_empty()).is_some() {
                self.desk.status.catching_up(false);
            }
        }
    }

    pub(super) async fn commit(&mut self) {
        self.events_since_commit = 0;
        self.desk
            .store(Batch {
                arrivals: mem::take(&mut self.arrivals),
                marks: self.progress.take_unsaved(),
                ..Batch::default()
            })
            .await;
    }

    pub(super) fn translator(&self) -> Translator<'a> {
        Translator { desk: self.desk, bot: self.bot }
    }

    pub(super) fn keep(&mut self, post: &Post, incoming: Option<Incoming>) {
        let Some(incoming) = incoming else { return };
        if let Some(server) = post.server.filter(|_| incoming.chat.thread.is_some()) {
            self.progress.note_thread(post.channel, server);
        }
        self.arrivals.push(Arrival::Message(Box::new(incoming)));
    }

    async fn handle(&mut self, event: Event) {
        match event {
            Event::Began(session, servers) => self.begin(session, servers).await,
            Event::Change(change) => self.apply(change).await,
            Event::Tapped(stored) => drop(stored.await),
            Event::Skipped => {}
        }
    }

    /// The session is stored only after the direct chats are read, so that a crash meanwhile leads here again.
    async fn begin(&mut self, session: Session, servers: Vec<GuildId>) {
        self.bot = session.bot;
        self.catch_up_directs().await;
        self.progress.begin(session, &servers);
        self.awaited = Some(servers.into_iter().collect());
    }

    async fn apply(&mut self, change: Change) {
        let directory = &self.desk.discord.directory;
        match change {
            Change::Posted(post) => {
                if post.bot.is_some_and(|author| author != self.bot) {
                    let (channel, place) = (self.desk.discord.name.clone(), Place::Room(RoomId::new(post.channel)));
                    self.arrivals.push(Arrival::FromBot(Chat { channel, place, thread: None }));
                }
                let incoming = self.translator().posted(&post).await;
                self.keep(&post, incoming);
                self.progress.advance(post.server.map_or(Feed::Direct(post.channel), Feed::Server), post.id);
            }
            Change::Edited(post) => {
                let incoming = self.translator().edited(&post).await;
                self.keep(&post, incoming);
            }
            Change::ServerDescribed(server) => {
                if !server.unavailable {
                    directory.learn_server(&server, self.bot);
                    self.catch_up_server(&server).await;
                }
                self.stop_awaiting(server.id);
            }
            Change::ServerGone(server) => {
                if !server.unavailable {
                    self.progress.forget(Feed::Server(server.id));
                }
                self.stop_awaiting(server.id);
            }
            Change::ChannelDescribed(listing) => {
                directory.learn(&listing);
                if listing.is_archived() {
                    self.progress.forget_thread(listing.id);
                }
            }
            Change::ChannelGone(listing) => self.progress.forget_thread(listing.id),
        }
    }

    fn stop_awaiting(&mut self, server: GuildId) {
        if let Some(awaited) = &mut self.awaited {
            awaited.remove(&server);
        }
    }
}
