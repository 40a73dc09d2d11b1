//! The gateway, as one channel's adapter sees it.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use async_trait::async_trait;
use countersign_channel::{Backoff, Batch, Channel, ChannelState, ExchangeError, Inbox, Marks, NotStored};
use countersign_core::{Event, Order, Ticket};
use countersign_types::{Arrival, ChannelName, Incoming, Parcel};
use futures_util::FutureExt;

use crate::{gateway::Shared, mailbox::Mailbox};

/// Receives until the channel stops. An adapter that panics is started again, or it would be deaf and look healthy.
pub(crate) async fn keep_receiving(channel: Arc<dyn Channel>, inbox: Arc<dyn Inbox>) {
    let mut backoff = Backoff::default();
    while AssertUnwindSafe(channel.receive(Arc::clone(&inbox))).catch_unwind().await.is_err() {
        inbox.report(ChannelState::Retrying { reason: "the adapter met a bug, and is starting again".into() });
        backoff.wait().await;
    }
}

pub(crate) struct ChannelInbox {
    pub(crate) channel: ChannelName,
    pub(crate) shared: Arc<Shared>,
}

impl ChannelInbox {
    /// A secret that someone pastes goes no further than this.
    fn scrub(&self, message: &mut Incoming) {
        let quoted = message.replied_to.as_mut().map(|quoted| &mut quoted.text);
        let file_names = message.attachments.iter_mut().map(|attachment| &mut attachment.name);
        let names = file_names.chain([&mut message.sender.name]).chain(&mut message.chat_name);
        for text in names.chain([&mut message.text]).chain(quoted) {
            self.shared.secrets.scrub(text);
        }
    }
}

#[async_trait]
impl Inbox for ChannelInbox {
    async fn accept(&self, Batch { mut arrivals, marks, mut filings }: Batch) -> Result<(), NotStored> {
        // What is filed with a message is a person's words. The bot's own stay as sent, or a sign-in link would be lost.
        if !arrivals.is_empty() {
            for filing in &mut filings {
                self.shared.secrets.scrub(&mut filing.text);
            }
        }
        for arrival in &mut arrivals {
            if let Arrival::Message(message) = arrival {
                self.scrub(message);
            }
        }
        let marked =
            marks.into_iter().map(|(name, value)| Event::Marked { channel: self.channel.clone(), name, value });
        let filed = filings.into_iter().map(|filing| Event::Filed { channel: self.channel.clone(), filing });
        self.shared.mailbox.store(arrivals.into_iter().map(Event::Arrived).chain(marked).chain(filed).collect()).await
    }

    async fn exchange(&self, mut message: Incoming, wait: Option<Duration>) -> Result<Vec<Parcel>, ExchangeError> {
        self.scrub(&mut message);
        let mailbox = &self.shared.mailbox;
        let mut request = OpenRequest { mailbox, ticket: mailbox.ticket(), ending: Ending::HungUp };
        let repeatable = message.dedup.is_some();
        let event = Event::Requested { ticket: request.ticket, message: Box::new(message), wait };
        let response = mailbox.ask(request.ticket, event);
        let _lull = self.shared.workload.lull();
        let Order::Respond(_, response) = response.await? else {
            return Err(NotStored.into());
        };
        let is_only_copy = !repeatable && response.as_ref().is_ok_and(|parcels| !parcels.is_empty());
        request.ending = if is_only_copy { Ending::HandedOver } else { Ending::Settled };
        response.map_err(ExchangeError::Busy)
    }

    async fn marks(&self) -> Result<Marks, NotStored> {
        let channel = self.channel.clone();
        self.shared.mailbox.read(move |view| countersign_core::marks(view.records(), &channel)).await
    }

    async fn filed(&self, drawer: &str, latest: u64, limit: usize) -> Result<Vec<String>, NotStored> {
        let (channel, drawer) = (self.channel.clone(), drawer.to_owned());
        self.shared
            .mailbox
            .read(move |view| countersign_core::filed(view.records(), &channel, &drawer, latest, limit))
            .await
    }

    fn report(&self, mut state: ChannelState) {
        if let ChannelState::Retrying { reason } | ChannelState::Stopped { reason } = &mut state {
            self.shared.secrets.scrub(reason);
        }
        self.shared.monitor.channel_changed(&self.channel, state);
    }
}

/// Tells the writer how a request ended, even if its caller hangs up and the future is dropped.
struct OpenRequest<'a> {
    mailbox: &'a Mailbox,
    ticket: Ticket,
    ending: Ending,
}

enum Ending {
    HungUp,
    /// The store still holds the response, and would give it out again after a crash.
    HandedOver,
    Settled,
}

impl Drop for OpenRequest<'_> {
    fn drop(&mut self) {
        let ticket = self.ticket;
        match self.ending {
            Ending::HungUp => self.mailbox.tell(Event::RequestEnded { ticket, responded: false }),
            Ending::HandedOver => drop(self.mailbox.store(vec![Event::RequestEnded { ticket, responded: true }])),
            Ending::Settled => {}
        }
    }
}
