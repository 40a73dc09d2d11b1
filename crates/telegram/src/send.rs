//! One attempt to send or edit one piece.

use countersign_channel::{
    SendResult, Target,
    render::{Page, Piece, Upload},
};
use reqwest::multipart::{Form, Part};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;
use teloxide_core::{
    payloads::{EditMessageText, SendMessage},
    types::{LinkPreviewOptions, MessageEntity, MessageEntityKind, ReplyParameters},
};

use crate::{
    Telegram,
    api::Failure,
    ids::{Address, message_id},
    inbound::moved,
    markup,
};

/// A preview makes Telegram fetch the address, which could spend a single-use link.
const NO_PREVIEW: LinkPreviewOptions = LinkPreviewOptions {
    is_disabled: true,
    url: None,
    prefer_small_media: false,
    prefer_large_media: false,
    show_above_text: false,
};

#[derive(Deserialize)]
struct Sent {
    message_id: i32,
}

impl Telegram {
    pub(crate) async fn attempt(&self, target: Target<'_>, piece: &Piece) -> SendResult {
        let Some(mut to) = Address::of(target.chat) else {
            return SendResult::Rejected(format!("{} is not a Telegram chat, whose ids are numbers", target.chat));
        };
        let mut result = self.piece(to, target, piece).await;
        if let Err(Failure::Moved(supergroup)) = result {
            self.moves.send_modify(|moves| moves.push(moved(&self.site.name, to.chat, supergroup)));
            to = Address { chat: supergroup, topic: None };
            result = self.piece(to, target, piece).await;
        }
        // Leave to send without the reply does not hold when its target was in another topic.
        if matches!(&result, Err(Failure::Refused(why)) if why.contains("to be replied not found")) {
            result = self.piece(to, Target { reply_to: None, ..target }, piece).await;
        }
        match result {
            Ok(number) => SendResult::Sent(message_id(to.chat, number)),
            Err(failure) => {
                let reason = failure.to_string();
                match failure {
                    Failure::Limited(wait) => SendResult::Retry { after: Some(wait), reason },
                    Failure::BadToken | Failure::Conflict(_) | Failure::Unreachable(_) => {
                        SendResult::Retry { after: None, reason }
                    }
                    Failure::Refused(_) | Failure::Moved(_) => SendResult::Rejected(reason),
                    Failure::Unanswered(_) => SendResult::Unknown(reason),
                }
            }
        }
    }

    async fn piece(&self, to: Address, target: Target<'_>, piece: &Piece) -> Result<i32, Failure> {
        let page = match piece {
            Piece::Page(page) => page,
            Piece::File(file) => return self.file(to, target, file).await,
        };
        // Code marks are given up last, since they are what keeps a name in the text from pinging someone.
        let fallbacks: [fn(&MessageEntity) -> bool; 2] =
            [|entity| matches!(entity.kind, MessageEntityKind::Code | MessageEntityKind::Pre { .. }), |_| false];
        let mut result = self.page(to, target, page, markup::entities(page)).await;
        for keep in fallbacks {
            let Err(Failure::Refused(why)) = &result else { break };
            if blames_markup(why) {
                tracing::warn!(channel = %self.site.name, why, "sending a message again with less markup");
                result = self.page(to, target, page, markup::entities(page).into_iter().filter(keep).collect()).await;
            }
        }
        result
    }

    /// A message left behind in a group's old id cannot be edited, so its new form is sent afresh.
    async fn page(
        &self,
        to: Address,
        target: Target<'_>,
        page: &Page,
        entities: Vec<MessageEntity>,
    ) -> Result<i32, Failure> {
        let (entities, keyboard) = (Some(entities), markup::keyboard(&page.buttons));
        let Some(number) = target.replaces.and_then(|message| to.number(message)) else {
            let message = SendMessage {
                message_thread_id: to.topic,
                entities,
                link_preview_options: Some(NO_PREVIEW),
                reply_parameters: reply(to, target),
                reply_markup: (!page.buttons.is_empty()).then(|| keyboard.into()),
                ..SendMessage::new(to.chat, page.text())
            };
            return Ok(self.api.call::<Sent>(message).await?.message_id);
        };
        let edit = EditMessageText {
            entities,
            link_preview_options: Some(NO_PREVIEW),
            reply_markup: Some(keyboard),
            ..EditMessageText::new(to.chat, number, page.text())
        };
        match self.api.call::<IgnoredAny>(edit).await {
            Err(Failure::Refused(why)) if why.contains("message is not modified") => Ok(number.0),
            result => result.map(|_| number.0),
        }
    }

    async fn file(&self, to: Address, target: Target<'_>, file: &Upload) -> Result<i32, Failure> {
        let unreadable = |error| Failure::Refused(format!("the file {} cannot be read: {error}", file.name));
        let bytes = file.read().await.map_err(unreadable)?;
        let fields = [
            ("chat_id", Some(json!(to.chat))),
            ("message_thread_id", to.topic.map(|topic| json!(topic))),
            ("reply_parameters", reply(to, target).map(|reply| json!(reply))),
        ];
        let given = fields.into_iter().filter_map(|(name, value)| Some((name, value?.to_string())));
        let form = given.fold(Form::new(), |form, (name, value)| form.text(name, value));
        let document = Part::stream(bytes).file_name(file.name.clone());
        Ok(self.api.send_document::<Sent>(form.part("document", document)).await?.message_id)
    }
}

fn reply(to: Address, target: Target<'_>) -> Option<ReplyParameters> {
    Some(ReplyParameters::new(to.number(target.reply_to?)?).allow_sending_without_reply())
}

/// Such as `can't parse entities`, `ENTITIES_TOO_LONG` and `wrong HTTP URL`.
fn blames_markup(description: &str) -> bool {
    description.to_ascii_lowercase().contains("entit") || description.contains("URL")
}
