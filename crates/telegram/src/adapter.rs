//! Telegram as a [`Platform`].

use std::{borrow::Cow, sync::Arc, time::Duration};

use axum::{
    extract::Request,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use countersign_channel::{
    Adapter, BadSetting, Checkup, FetchError, Finding, Inbox, Pace, Platform, Rate, SendResult, Site, Stopped, Target,
    Traits,
    render::{self, Piece},
};
use countersign_types::{
    Arrival, Attachment, Chat, Content, Membership, MenuItem, MessageId, Outgoing, Place, Span, UserId,
};
use serde::{Deserialize, de::IgnoredAny};
use teloxide_core::{
    payloads::{GetChatMember, SendChatAction, SetMyCommands},
    types::{self as tg, BotCommand, ChatAction},
};
use tokio::sync::{OnceCell, watch};
use tokio_util::sync::CancellationToken;

use crate::{
    Settings,
    api::{Api, Failure},
    checkup,
    ids::Address,
    markup::Entities,
    poll::Poller,
    update::Me,
    webhook::Webhook,
};

/// About one a second. Telegram allows short bursts, so a card's edit need not hold up the result behind it.
const IN_ONE_CHAT: Rate = Rate { count: 3, period: Duration::from_secs(3) };
const PACE: Pace = Pace {
    overall: &[Rate { count: 30, period: Duration::from_secs(1) }],
    direct: &[IN_ONE_CHAT],
    room: &[IN_ONE_CHAT, Rate { count: 20, period: Duration::from_mins(1) }],
};
/// Typing shows for five seconds.
const TYPING_EVERY: Duration = Duration::from_secs(4);
/// Privacy mode keeps other typed answers from the bot.
const REPLY_TO_BE_HEARD: &str = "\nA typed answer must be a reply to this message.";

/// One Telegram bot.
#[derive(Debug)]
pub struct Telegram {
    pub(crate) site: Site,
    pub(crate) api: Arc<Api>,
    pub(crate) me: OnceCell<Me>,
    /// Moves that a send has run into, on their way to the inbox.
    pub(crate) moves: watch::Sender<Vec<Arrival>>,
    pub(crate) webhook: Option<Webhook>,
}

impl Platform for Telegram {
    const KIND: &str = "telegram";
    const SECRETS: &[&str] = &["token", "webhook_secret"];
    const VARIABLES: &[(&str, &str)] = &[("token", "TELEGRAM_BOT_TOKEN")];
    const GUIDE: &str = "\
1. In Telegram, open https://t.me/BotFather and send /newbot.
2. Give the bot a name, then a username that ends in `bot`. BotFather replies with the token.";
    const HAS_TEAM: bool = false;

    type Settings = Settings;

    fn new(site: Site, settings: Settings) -> Result<Self, BadSetting> {
        let api = Api::new(settings.token()?, settings.api_url()?)?;
        let webhook = settings.webhook()?;
        Ok(Self { site, api: Arc::new(api), me: OnceCell::new(), moves: watch::Sender::default(), webhook })
    }

    fn check_user_id(id: &str) -> Result<(), &'static str> {
        if id.parse().is_ok_and(|number: i64| number > 0 && number.to_string() == id) {
            return Ok(());
        }
        Err("a Telegram id is a number such as 100200300, not a @username. Each person gets theirs by sending \
             /whoami to the bot")
    }

    fn check_room_id(id: &str) -> Result<(), &'static str> {
        let fits = id.parse().is_ok_and(|number: i64| number < 0 && number.to_string() == id);
        fits.then_some(())
            .ok_or("a group's id is a negative number such as -1001234567890. A card asked for there shows it")
    }
}

impl Adapter for Telegram {
    type Piece = Piece;

    fn traits(&self) -> Traits {
        Traits { pushes: true, edits: true, vouches: true, pace: PACE }
    }

    async fn receive(&self, inbox: Arc<dyn Inbox>) -> Stopped {
        let receiving = async {
            match &self.webhook {
                Some(webhook) => self.receive_from(webhook, &*inbox).await,
                None => self.receive_from(Poller::default(), &*inbox).await,
            }
        };
        tokio::select! {
            stopped = receiving => stopped,
            never = self.report_moves(&*inbox) => match never {},
        }
    }

    async fn hook(&self, inbox: Arc<dyn Inbox>, request: Request) -> Response {
        match &self.webhook {
            Some(webhook) => webhook.serve(self, &*inbox, request).await.into_response(),
            None => StatusCode::NOT_FOUND.into_response(),
        }
    }

    async fn set_menu(&self, menu: &[MenuItem]) -> Result<(), String> {
        let commands = menu.iter().map(|item| BotCommand::new(item.name, &item.purpose));
        self.api.call(SetMyCommands::new(commands)).await.map(|IgnoredAny| ()).map_err(|failure| failure.to_string())
    }

    fn render(&self, chat: &Chat, message: &Outgoing) -> Vec<Piece> {
        let hears_everything = chat.is_direct() || self.me.get().is_some_and(|me| me.can_read_all_group_messages);
        let mut message = Cow::Borrowed(message);
        if !hears_everything
            && !message.buttons.is_empty()
            && let Content::Card(card) = &mut message.to_mut().content
        {
            card.footer.0.push(Span::Plain(REPLY_TO_BE_HEARD.into()));
        }
        render::pieces(&Entities, &message)
    }

    async fn send(&self, target: Target<'_>, piece: &Piece) -> SendResult {
        self.attempt(target, piece).await
    }

    async fn show_work(&self, chat: &Chat, _message: Option<&MessageId>, done: CancellationToken) {
        let Some(to) = Address::of(chat) else { return };
        let typing = SendChatAction { message_thread_id: to.topic, ..SendChatAction::new(to.chat, ChatAction::Typing) };
        let keep_typing = async {
            loop {
                let wait = match self.api.call::<IgnoredAny>(typing.clone()).await {
                    Err(Failure::Limited(wait)) => wait.max(TYPING_EVERY),
                    _ => TYPING_EVERY,
                };
                tokio::time::sleep(wait).await;
            }
        };
        done.run_until_cancelled(keep_typing).await;
    }

    async fn fetch(&self, attachment: &Attachment, limit: u64) -> Result<Bytes, FetchError> {
        self.api.download(&attachment.source, attachment.size, limit).await
    }

    async fn examine(&self, checkup: Checkup<'_>) -> Vec<Finding> {
        checkup::run(self, checkup).await
    }

    async fn membership(&self, chat: &Chat, user: &UserId) -> Membership {
        let is_member = match &chat.place {
            Place::Direct(owner) => Some(owner == user),
            Place::Room(_) => self.is_in_group(chat, user).await,
        };
        is_member.map_or(Membership::Unknown, Membership::from)
    }
}

impl Telegram {
    /// Telegram promises an answer only to a bot that is an admin, so an error proves nothing.
    async fn is_in_group(&self, group: &Chat, user: &UserId) -> Option<bool> {
        #[derive(Deserialize)]
        struct Member {
            status: String,
            is_member: Option<bool>,
        }

        let question = GetChatMember::new(Address::of(group)?.chat, tg::UserId(user.as_str().parse().ok()?));
        let member: Member = self.api.call(question).await.ok()?;
        match member.status.as_str() {
            "creator" | "administrator" | "member" => Some(true),
            "restricted" => member.is_member,
            "left" | "kicked" => Some(false),
            _ => None,
        }
    }
}
