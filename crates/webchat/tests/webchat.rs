//! The web chat, on a stand-in for the gateway.

#![allow(clippy::indexing_slicing, clippy::unwrap_used, reason = "a panic here is how a test fails")]

use std::sync::Arc;

use countersign_channel::{Channel, Platform, Site};
use countersign_testkit::{RecordingInbox, eventually};
use countersign_types::{Chat, Content, Delivered, Delivery, DeliveryId, Identity, MessageId, Outgoing};
use countersign_webchat::{Said, Settings, Transcript, WebChat};
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

struct Rig {
    channel: Arc<dyn Channel>,
    inbox: Arc<RecordingInbox>,
    spool: TempDir,
}

impl Rig {
    fn start() -> Self {
        let (inbox, spool) = (Arc::new(RecordingInbox::default()), TempDir::new().unwrap());
        let folder = spool.path().into();
        let site =
            Site { name: "web".into(), admits_members: false, body_limit: 1, attachment_limit: 1, spool: folder };
        let channel = <dyn Channel>::new(WebChat::new(site, Settings {}).unwrap(), true);
        let (receiver, its_inbox) = (Arc::clone(&channel), Arc::clone(&inbox));
        tokio::spawn(async move { receiver.receive(its_inbox).await });
        Self { channel, inbox, spool }
    }

    fn transcript(&self, user: &str) -> Transcript {
        Transcript::new(self.inbox.clone(), user.into())
    }

    async fn send(&self, id: u64, replaces: Option<MessageId>, text: &str) -> Option<MessageId> {
        let (id, message) = (DeliveryId(id), markdown(text));
        let delivery = Delivery { id, chat: sams_chat(), reply_to: None, replaces, urgent: false, message };
        match self.channel.deliver(&delivery).await {
            Delivered::Sent(mut ids) => ids.pop(),
            Delivered::Rejected(_) => None,
        }
    }

    async fn said_to(&self, user: &str) -> Vec<Said> {
        self.transcript(user).entries(u64::MAX, 10).await.unwrap().into_iter().rev().map(|entry| entry.said).collect()
    }
}

fn sams_chat() -> Chat {
    "web:sam".parse::<Identity>().unwrap().direct_chat()
}

fn markdown(text: &str) -> Outgoing {
    Content::Markdown(text.into()).into()
}

#[tokio::test]
async fn an_edit_or_a_repeated_delivery_takes_the_place_of_the_first() {
    let rig = Rig::start();
    let draft = rig.send(9, None, "draft").await;
    rig.send(2, None, "next").await;
    rig.send(2, None, "next").await;
    rig.send(3, draft, "whole").await;
    assert_eq!(rig.said_to("sam").await, ["whole", "next"].map(|text| Said::ByBot(markdown(text))));
    assert_eq!(rig.said_to("sa").await, []);
}

#[tokio::test]
async fn a_message_arrives_as_it_was_typed_and_is_kept_in_the_same_commit() {
    let rig = Rig::start();
    rig.transcript("sam").say("Sam", "run a\r\n  b", Vec::new(), rig.spool.path()).await.unwrap();
    let message = rig.inbox.next().await;
    assert_eq!((message.chat, message.text.as_str()), (sams_chat(), "run a\n  b"));
    assert_eq!(rig.said_to("sam").await, [Said::ByPerson { text: message.text, files: Vec::new() }]);
}

#[tokio::test]
async fn a_long_reply_is_attached_whole() {
    let (rig, reply) = (Rig::start(), "字".repeat(50_000));
    rig.send(1, None, &reply).await;
    let entry = rig.transcript("sam").entries(u64::MAX, 1).await.unwrap().remove(0);
    assert_eq!(std::fs::read_to_string(&entry.files()[0].path).unwrap(), reply);
    assert!(serde_json::to_string(&entry).unwrap().len() < reply.len() / 2);
}

#[tokio::test]
async fn work_shows_until_it_is_done() {
    let (rig, done, chat) = (Rig::start(), CancellationToken::new(), sams_chat());
    let transcript = rig.transcript("sam");
    let watch = async {
        eventually(async || transcript.bot_is_at_work().await.unwrap().then_some(())).await.unwrap();
        done.cancel();
    };
    tokio::join!(rig.channel.show_work(&chat, None, done.clone()), watch);
    assert!(!transcript.bot_is_at_work().await.unwrap());
}
