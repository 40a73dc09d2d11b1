//! Slack's client: what becomes of the things that people type and tap.

use std::fmt::Write;

use countersign_types::{ThreadId, UserId};
use serde_json::json;

use super::{
    APP, BOT, TEAM,
    world::{Seat, World, extend},
};
use crate::{Handle, Manner, Say};

impl World {
    pub(super) fn compose(&mut self, say: Say) -> Handle {
        let (channel, author) = (self.channel_at(&say.spot), say.from.as_str());
        assert!(self.chats[&channel].members.contains(author), "{author} cannot write in {}", say.spot);
        let (encoded, mention) = (self.encode(&say.text), format!("<@{BOT}>"));
        let mut message = match say.manner {
            Manner::Typed => json!({ "text": say.spelled(&encoded, &mention) }),
            Manner::Quoted => {
                json!({ "text": say.spelled(&format!("&gt; {}", encoded.replace('\n', "\n&gt; ")), &mention) })
            }
            Manner::Forwarded => json!({
                "text": say.spelled("", &mention).trim(),
                "attachments": [{ "is_share": true, "is_msg_unfurl": true, "author_id": "U0SOMEBODY", "text": encoded }],
            }),
        };
        if message["text"].as_str().unwrap().starts_with('/') {
            // The client takes it for a slash command, and posts nothing.
            return Handle { spot: say.spot, id: self.new_ts() };
        }
        message["user"] = author.into();
        if self.accounts[author].seat == Seat::Bot {
            message["bot_id"] = author.replace('U', "B").into();
        }
        if let Some(file) = say.file {
            let id = self.keep_file(file);
            let files = json!([self.file_json(&id)]);
            match say.manner {
                Manner::Forwarded => message["attachments"][0]["files"] = files,
                Manner::Typed | Manner::Quoted => {
                    extend(&mut message, json!({ "subtype": "file_share", "files": files }));
                }
            }
        }
        let thread = say.spot.thread.as_ref().map(ThreadId::as_str).or(say.reply_to.as_ref().map(|root| &*root.id));
        let message = self.publish(&channel, thread, message);
        Handle { spot: self.spot_of(&channel, &message), id: message["ts"].as_str().unwrap().into() }
    }

    pub(super) fn tap(&mut self, user: &UserId, on: &Handle, payload: &str) {
        let (channel, now) = (self.channel_at(&on.spot), self.new_ts());
        let chat = &self.chats[&channel];
        assert!(chat.members.contains(user.as_str()), "{user} cannot see that message");
        let message = &chat.messages[&on.id];
        let mut container = json!({ "type": "message", "message_ts": on.id, "channel_id": channel });
        if let Some(root) = message.get("thread_ts") {
            container["thread_ts"] = root.clone();
        }
        let tap = json!({
            "type": "block_actions",
            "api_app_id": APP,
            "team": { "id": TEAM },
            "user": { "id": user, "username": "someone", "team_id": TEAM },
            "container": container,
            "channel": { "id": channel, "name": chat.name.as_deref().unwrap_or("directmessage") },
            "message": message,
            "actions": [{ "type": "button", "action_id": "a", "block_id": "b", "value": payload, "action_ts": now }],
        });
        self.latest = Some((channel.clone(), tap.clone()));
        self.courier.dispatch(&channel, tap);
    }

    /// Escapes `typed`, and wraps each word that the client takes for an address, a crowd or a channel.
    pub(super) fn encode(&self, typed: &str) -> String {
        let escaped = typed.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let mut encoded = String::new();
        for word_and_gap in escaped.split_inclusive(char::is_whitespace) {
            let (word, gap) = word_and_gap.split_at(word_and_gap.trim_end().len());
            match self.token_for(word) {
                Some(token) => write!(encoded, "<{token}>{gap}").unwrap(),
                None => encoded.push_str(word_and_gap),
            }
        }
        encoded
    }

    fn token_for(&self, word: &str) -> Option<String> {
        let is_domain = matches!(word.rsplit_once('.'), Some((name, "com" | "org" | "example")) if !name.is_empty());
        match word.split_at_checked(1)? {
            ("@", crowd @ ("here" | "channel" | "everyone")) => Some(format!("!{crowd}")),
            ("#", name) => {
                let (id, _) = self.chats.iter().find(|(_, chat)| chat.name.as_deref() == Some(name))?;
                Some(format!("#{id}|"))
            }
            _ if word.starts_with("https://") || word.starts_with("http://") => Some(word.into()),
            _ if is_domain && word.contains('@') => Some(format!("mailto:{word}|{word}")),
            _ if is_domain => Some(format!("http://{word}|{word}")),
            _ => None,
        }
    }
}
