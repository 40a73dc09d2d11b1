//! The world as Discord's JSON.

use std::time::Duration;

use serde_json::{Value, json};

use super::{
    BOT, BOT_ROLE, SERVER,
    world::{Kind, Message, Seat, World, time_of},
};

const VIEW_CHANNEL: &str = "1024";
/// View Channel, Send Messages, Attach Files, Read Message History and Send Messages in Threads.
const EVERYDAY_PERMISSIONS: &str = "274878008320";
const GUEST_FLAG: u32 = 1 << 4;
const CONTENT_INTENT_FLAG: u32 = 1 << 19;
/// How long an attachment's address is good for.
const SIGNED_FOR: Duration = Duration::from_hours(24);

fn timestamp(time: Duration) -> String {
    let time = jiff::Timestamp::UNIX_EPOCH + time;
    time.strftime("%Y-%m-%dT%H:%M:%S%.6f+00:00").to_string()
}

fn merged(mut object: Value, more: Value) -> Value {
    let Value::Object(more) = more else { panic!("only objects merge") };
    object.as_object_mut().unwrap().extend(more);
    object
}

fn nulls(names: &str) -> Value {
    names.split_whitespace().map(|name| (name, Value::Null)).collect()
}

pub(super) fn roles() -> Value {
    let role = |id: u64, name| {
        json!({
            "id": id.to_string(), "name": name, "permissions": EVERYDAY_PERMISSIONS, "position": 0, "color": 0,
            "colors": { "primary_color": 0, "secondary_color": null, "tertiary_color": null }, "hoist": false,
            "managed": id == BOT_ROLE, "mentionable": false, "icon": null, "unicode_emoji": null, "flags": 0,
        })
    };
    let own = merged(role(BOT_ROLE, "Countersign"), json!({ "tags": { "bot_id": BOT.to_string() } }));
    json!([role(SERVER, "@everyone"), own])
}

pub(super) fn server() -> Value {
    let unset = nulls(
        "icon description home_header splash discovery_splash banner application_id afk_channel_id system_channel_id \
         widget_channel_id max_presences vanity_url_code rules_channel_id safety_alerts_channel_id \
         public_updates_channel_id incidents_data",
    );
    let sticker_without_format = json!({
        "id": "3", "name": "wave", "tags": "wave", "type": 2, "format_type": null, "description": null,
        "available": true, "guild_id": SERVER.to_string(),
    });
    let server = json!({
        "id": SERVER.to_string(), "name": "Acme", "features": [], "owner_id": "1", "region": "deprecated",
        "afk_timeout": 300, "system_channel_flags": 0, "widget_enabled": false, "verification_level": 0,
        "roles": roles(), "default_message_notifications": 0, "mfa_level": 0, "explicit_content_filter": 0,
        "max_members": 500_000, "max_stage_video_channel_users": 50, "max_video_channel_users": 25, "premium_tier": 0,
        "premium_subscription_count": 0, "preferred_locale": "en-US", "premium_progress_bar_enabled": false,
        "nsfw": false, "nsfw_level": 0, "emojis": [], "stickers": [sticker_without_format],
    });
    merged(server, unset)
}

impl World {
    pub(super) fn user_json(&self, id: u64) -> Value {
        let account = &self.accounts[&id];
        let user = json!({
            "id": id.to_string(), "username": account.name.to_lowercase(), "global_name": account.name,
            "discriminator": "0", "avatar": null, "public_flags": 0, "flags": 0, "primary_guild": null,
        });
        if account.is_bot { merged(user, json!({ "bot": true })) } else { user }
    }

    /// Without its `user`, as a message carries it.
    fn seat_json(&self, id: u64) -> Option<Value> {
        let seat = self.accounts.get(&id)?.seat?;
        let member = json!({
            "flags": if seat == Seat::Guest { GUEST_FLAG } else { 0 }, "pending": seat == Seat::Pending,
            "roles": if id == BOT { vec![BOT_ROLE.to_string()] } else { vec![] },
            "joined_at": timestamp(self.joined), "mute": false, "deaf": false,
        });
        Some(merged(member, nulls("avatar banner communication_disabled_until nick premium_since")))
    }

    pub(super) fn member_json(&self, id: u64) -> Option<Value> {
        Some(merged(self.seat_json(id)?, json!({ "user": self.user_json(id) })))
    }

    pub(super) fn thread_member_json(&self, thread: u64, user: u64) -> Value {
        let joined = timestamp(self.joined);
        json!({ "id": thread.to_string(), "user_id": user.to_string(), "join_timestamp": joined, "flags": 0 })
    }

    pub(super) fn channel_json(&self, id: u64) -> Value {
        let channel = &self.channels[&id];
        let (server, name) = (SERVER.to_string(), &channel.name);
        let own = match &channel.kind {
            Kind::Direct { person } => json!({ "type": 1, "recipients": [self.user_json(*person)] }),
            Kind::Room { members } => {
                let admit = |id: &u64| json!({ "id": id.to_string(), "type": 1, "allow": VIEW_CHANNEL, "deny": "0" });
                let shut = json!({ "id": server, "type": 0, "allow": "0", "deny": VIEW_CHANNEL });
                let overwrites: Vec<_> = members.iter().map(admit).chain([shut]).collect();
                // The parent is a category.
                json!({
                    "type": if self.voice_rooms.contains(&id) { 2 } else { 0 }, "guild_id": server, "name": name,
                    "position": 0, "parent_id": "2", "permission_overwrites": overwrites,
                    "default_reaction_emoji": nulls("emoji_id emoji_name"),
                })
            }
            Kind::Thread { room, archived, locked, invited } => json!({
                "type": if invited.is_some() { 12 } else { 11 }, "guild_id": server, "name": name,
                "parent_id": room.to_string(), "owner_id": "1", "member_count": 2,
                "message_count": channel.messages.len(), "total_message_sent": channel.messages.len(),
                "thread_metadata": {
                    "archived": archived, "locked": locked, "auto_archive_duration": 1440,
                    "archive_timestamp": timestamp(time_of(id)),
                },
            }),
        };
        let last = channel.last_message.map(|last| last.to_string());
        merged(json!({ "id": id.to_string(), "flags": 0, "last_message_id": last }), own)
    }

    /// As history has it, with no server and no member.
    pub(super) fn message_json(&self, message: &Message, has_intent: bool) -> Value {
        let mut json = self.bare_message(message, has_intent);
        let channel = message.channel.to_string();
        let reference = |kind, id: u64| json!({ "type": kind, "channel_id": channel, "message_id": id.to_string() });
        if let Some(earlier) = message.reply_to {
            json["message_reference"] = reference(0, earlier);
            json["referenced_message"] = json!(self.replied_to(message).map(|it| self.bare_message(it, has_intent)));
        }
        if let Some(content) = &message.forwarded {
            let mut copy = self.bare_message(&Message { content: content.clone(), ..message.clone() }, has_intent);
            copy.as_object_mut().unwrap().retain(|name, _| !["id", "author", "channel_id"].contains(&name.as_str()));
            json["message_reference"] = reference(1, message.id - 1);
            json["message_snapshots"] = json!([{ "message": copy }]);
            json["attachments"] = json!([]);
        }
        json
    }

    pub(super) fn live_message(&self, message: &Message, has_intent: bool) -> Value {
        let json = self.message_json(message, has_intent);
        let Some(server) = self.server(message.channel) else { return json };
        merged(json, json!({ "guild_id": server, "member": self.seat_json(message.author) }))
    }

    fn bare_message(&self, message: &Message, has_intent: bool) -> Value {
        let readable = has_intent || !self.hides(message);
        let attachment = message.file.iter().filter(|_| readable).map(|file| {
            let expires = (self.now() + SIGNED_FOR).as_secs();
            let url = format!("{}/attachments/{}/{}?ex={expires}", self.origin, message.channel, message.id);
            let (id, size) = (message.id.to_string(), file.bytes.len());
            json!({ "id": id, "filename": file.name, "size": size, "url": url, "proxy_url": url })
        });
        let roles = Self::mentions_bot_role(message).then(|| BOT_ROLE.to_string());
        json!({
            "id": message.id.to_string(), "channel_id": message.channel.to_string(),
            "type": if message.reply_to.is_some() { 19 } else { 0 }, "author": self.user_json(message.author),
            "content": if readable { message.content.as_str() } else { "" },
            "attachments": attachment.collect::<Vec<_>>(), "embeds": [], "components": message.rows,
            "mentions": self.mentioned(message).into_iter().map(|user| self.user_json(user)).collect::<Vec<_>>(),
            "mention_roles": Vec::from_iter(roles), "mention_everyone": false, "pinned": false, "tts": false,
            "timestamp": timestamp(time_of(message.id)), "edited_timestamp": message.edited.map(timestamp),
            "flags": message.flags,
        })
    }

    pub(super) fn tap_json(&self, id: u64, user: u64, message: &Message, payload: &str) -> Value {
        let data = json!({ "component_type": 2, "custom_id": payload });
        let tap = json!({ "type": 3, "data": data, "message": self.message_json(message, true) });
        self.interaction_json(id, user, message.channel, tap)
    }

    pub(super) fn interaction_json(&self, id: u64, user: u64, channel: u64, particulars: Value) -> Value {
        let common = json!({
            "id": id.to_string(), "application_id": BOT.to_string(), "version": 1, "token": tap_token(id),
            "channel_id": channel.to_string(), "channel": self.channel_json(channel),
            "locale": "en-US", "entitlements": [], "attachment_size_limit": 10 << 20,
        });
        let whose = match self.server(channel) {
            Some(server) => json!({ "guild_id": server, "member": self.member_json(user) }),
            None => json!({ "user": self.user_json(user) }),
        };
        merged(merged(common, particulars), whose)
    }

    /// It lists every room, hidden or not, and only the active threads that the bot can see.
    pub(super) fn server_description(&self) -> Value {
        let list = |is_listed: &dyn Fn(u64, &Kind) -> bool| {
            let listed = self.channels.iter().filter(|(id, channel)| is_listed(**id, &channel.kind));
            listed.map(|(id, _)| self.channel_json(*id)).collect::<Vec<_>>()
        };
        let rooms = list(&|_, kind| matches!(kind, Kind::Room { .. }));
        let threads = list(&|id, kind| matches!(kind, Kind::Thread { archived: false, .. }) && self.sees(BOT, id));
        let description = json!({
            "joined_at": timestamp(self.joined), "large": false, "unavailable": false, "channels": rooms,
            "threads": threads, "members": [self.member_json(BOT)], "member_count": self.accounts.len(),
        });
        merged(server(), description)
    }

    /// The servers that the bot is in.
    pub(super) fn joined_json(&self) -> Value {
        let everyday: u64 = EVERYDAY_PERMISSIONS.parse().unwrap();
        let permissions = self.withheld.iter().fold(everyday, |left, &withheld| left & !(1 << withheld as u8));
        let server = json!({
            "id": SERVER.to_string(), "name": "Acme", "icon": null, "banner": null, "owner": false, "features": [],
            "permissions": permissions.to_string(),
        });
        self.member_json(BOT).map(|_| server).into_iter().collect()
    }

    pub(super) fn application_json(&self) -> Value {
        let flags = if self.claims_content_intent { CONTENT_INTENT_FLAG } else { 0 };
        json!({
            "id": BOT.to_string(), "name": "Countersign", "icon": null, "description": "", "type": null,
            "verify_key": "00", "flags": flags, "flags_new": flags.to_string(), "redirect_uris": [],
            "interactions_endpoint_url": self.interactions_url, "role_connections_verification_url": null,
            "owner": self.user_json(BOT), "approximate_guild_count": 1, "approximate_user_install_count": 0,
            "approximate_user_authorization_count": 0, "explicit_content_filter": 0, "team": null,
            "eligible_oauth2_scopes": [],
        })
    }
}

pub(super) const TAP_TOKEN_PREFIX: &str = "interaction-secret-";

pub(super) fn tap_token(id: u64) -> String {
    format!("{TAP_TOKEN_PREFIX}{id}")
}

pub(super) fn command(given: &Value) -> Value {
    let id = BOT.to_string();
    merged(given.clone(), json!({ "id": id, "application_id": id, "version": id, "default_member_permissions": null }))
}
