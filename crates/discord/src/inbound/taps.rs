//! Stores each tap on a button or a command, and then tells Discord that it arrived.

use countersign_types::{Arrival, Incoming};
use futures_util::{StreamExt, stream::FuturesUnordered};
use secrecy::ExposeSecret;
use serenity::{
    builder::{CreateInteractionResponse, CreateInteractionResponseMessage},
    http::Route,
};
use tokio::sync::{
    mpsc::{self, Receiver, UnboundedReceiver},
    oneshot,
};

use super::{Desk, translate};
use crate::{
    directory::Entry,
    rest::{Rest, glance},
    wire::{Tap, TapData, is_person},
};

const BATCH: usize = 256;

pub(super) async fn run(desk: Desk<'_>, mut lane: Receiver<(Box<Tap>, oneshot::Sender<()>)>) {
    // Each acknowledgement is given up within seconds, so these cannot pile up.
    let (stored, unacknowledged) = mpsc::unbounded_channel();
    let store = async move {
        let mut taps = Vec::new();
        while lane.recv_many(&mut taps, BATCH).await > 0 {
            let mut arrivals = Vec::new();
            for (tap, _) in &taps {
                arrivals.extend(incoming(desk, tap).await.map(|incoming| Arrival::Message(Box::new(incoming))));
            }
            desk.store(arrivals.into()).await;
            for (tap, done) in taps.drain(..) {
                done.send(()).ok();
                stored.send(tap).ok();
            }
        }
    };
    tokio::join!(store, acknowledge_each(&desk.discord.rest, unacknowledged));
}

async fn incoming(desk: Desk<'_>, tap: &Tap) -> Option<Incoming> {
    let user = tap.user().filter(|user| is_person(user))?;
    let directory = &desk.discord.directory;
    // A tap describes its own channel, so nothing needs looking up.
    let entry = tap.channel.as_ref().map(Entry::from).or_else(|| directory.channels.get(&tap.channel_id));
    let entry = tap.guild_id.map(|_| entry.unwrap_or_default());
    let room_name = match &entry {
        Some(Entry { room: Some(room), .. }) => directory.channels.get(room).and_then(|room| room.name),
        own => own.as_ref().and_then(|own| own.name.clone()),
    };
    let chat = translate::chat(desk, tap.channel_id, entry.as_ref(), user.id);
    let sender = translate::sender(desk, user, tap.guild_id.zip(tap.standing())).await;
    Some(Incoming {
        dedup: Some(tap.id.to_string()),
        chat_name: room_name.as_deref().map(str::to_owned),
        ..Incoming::new(chat, sender, tap.data.text())
    })
}

async fn acknowledge_each(rest: &Rest, mut stored: UnboundedReceiver<Box<Tap>>) {
    let mut under_way = FuturesUnordered::new();
    loop {
        tokio::select! {
            Some(tap) = stored.recv() => under_way.push(acknowledge(rest, tap)),
            Some(()) = under_way.next() => {}
            else => return,
        }
    }
}

/// If this fails or is late, the person is shown an error and the tap still counts.
async fn acknowledge(rest: &Rest, tap: Box<Tap>) {
    let route = Route::InteractionResponse { interaction_id: tap.id, token: tap.token.expose_secret() };
    let response = match &tap.data {
        TapData::Button { .. } => CreateInteractionResponse::Acknowledge,
        // Discord insists on a message. The real reply goes through the outbox, so this one is for the sender alone.
        TapData::Command { name, .. } => CreateInteractionResponse::Message(
            CreateInteractionResponseMessage::new().content(format!("`/{name}`")).ephemeral(true),
        ),
    };
    if let Err(failure) = glance(rest.post(route, &response)).await {
        tracing::debug!(%failure, "a tap was not acknowledged");
    }
}
