//! Turns a Discord message into the shared one.

use countersign_channel::without_mentions;
use countersign_types::{self as shared, Author, Chat, Incoming, Place, Provenance, Quoted, RoomId, Sender, ThreadId};
use serenity::{
    http::Route,
    model::{
        channel::{Message, MessageReferenceKind, MessageType},
        id::{ChannelId, GuildId, MessageId, RoleId, UserId},
        user::User,
    },
};

use super::{
    Desk,
    tokens::{self, Token},
};
use crate::{
    directory::Entry,
    files,
    rest::glance,
    wire::{Post, Pruned, Standing, is_person},
};

/// `entry` describes the channel where that is in a server. Anywhere else it is `speaker`'s direct chat.
pub(super) fn chat(desk: Desk<'_>, channel: ChannelId, entry: Option<&Entry>, speaker: UserId) -> Chat {
    let (place, thread) = match entry {
        Some(Entry { room: Some(room), .. }) => (Place::Room(RoomId::new(room)), Some(ThreadId::new(channel))),
        Some(_) => (Place::Room(RoomId::new(channel)), None),
        None => {
            desk.discord.directory.directs.insert(speaker, channel);
            (Place::Direct(shared::UserId::new(speaker)), None)
        }
    };
    Chat { channel: desk.discord.name.clone(), place, thread }
}

pub(super) async fn sender(desk: Desk<'_>, user: &User, seen: Option<(GuildId, Standing)>) -> Sender {
    let team_member = desk.discord.team.includes(&desk.discord.rest, user.id, seen).await;
    Sender { team_member, ..Sender::new(shared::UserId::new(user.id), user.display_name()) }
}

#[derive(Clone, Copy)]
pub(super) struct Translator<'a> {
    pub(super) desk: Desk<'a>,
    pub(super) bot: UserId,
}

impl Translator<'_> {
    /// Nothing, unless a person is speaking.
    pub(super) async fn posted(self, post: &Post) -> Option<Incoming> {
        let message = post.speech.as_deref()?;
        let (entry, room) = self.locate(post).await.unzip();
        let role = self.own_role(post, message).await;
        let names_bot = |token| token == Token::User(self.bot) || Some(token) == role.map(Token::Role);
        let mentions: Vec<_> =
            tokens::find(&message.content).filter(|&(_, token)| names_bot(token)).map(|(range, _)| range).collect();
        let text = self.typed(without_mentions(&message.content, &mentions), message);

        let replied_to = message.referenced_message.as_deref().filter(|_| message.kind == MessageType::InlineReply);
        let addressed = post.server.is_none()
            || !mentions.is_empty()
            || message.mentions_user_id(self.bot)
            || role.is_some_and(|role| message.mention_roles.contains(&role))
            || replied_to.is_some_and(|earlier| earlier.author.id == self.bot);
        let replied_to = match (replied_to, entry.as_ref().and_then(|entry| entry.room)) {
            (Some(earlier), _) => Some(self.quote(earlier)),
            (None, Some(room)) => self.starter(post.channel, room).await,
            (None, None) => None,
        };

        Some(Incoming {
            dedup: Some(message.id.to_string()),
            chat: chat(self.desk, post.channel, entry.as_ref(), message.author.id),
            chat_name: room.and_then(|room| room.name).as_deref().map(str::to_owned),
            sender: sender(self.desk, &message.author, post.server.zip(post.standing)).await,
            id: Some(shared::MessageId::new(message.id)),
            addressed,
            provenance: if is_as_typed(message, &text) { Provenance::Own } else { Provenance::Secondhand },
            text,
            replied_to,
            attachments: files::attachments(message),
            album: None,
        })
    }

    pub(super) async fn edited(self, post: &Post) -> Option<Incoming> {
        let dedup = format!("{}@{}", post.id, post.speech.as_ref()?.edited_timestamp?);
        Some(Incoming {
            dedup: Some(dedup),
            addressed: false,
            provenance: Provenance::Edited,
            ..self.posted(post).await?
        })
    }

    /// The post's own channel and its room, which differ for a thread. Nothing for a direct chat.
    async fn locate(self, post: &Post) -> Option<(Entry, Entry)> {
        post.server?;
        let discord = self.desk.discord;
        // A channel that has gone since still names a chat.
        let look_up = |id| async move {
            self.desk.status.settle(|| discord.directory.channel(&discord.rest, id)).await.unwrap_or_default()
        };
        let own = look_up(post.channel).await;
        let room = match own.room {
            Some(room) => look_up(room).await,
            None => own.clone(),
        };
        Some((own, room))
    }

    /// Looked up only for a message that names some role.
    async fn own_role(self, post: &Post, message: &Message) -> Option<RoleId> {
        let names_role = !message.mention_roles.is_empty()
            || tokens::find(&message.content).any(|(_, token)| matches!(token, Token::Role(_)));
        let (server, discord) = (post.server.filter(|_| names_role)?, self.desk.discord);
        self.desk.status.settle(|| discord.directory.own_role(&discord.rest, server, self.bot)).await.ok()?
    }

    /// A thread has the id of the message that began it, which is in the room or, in a forum, in the thread itself.
    async fn starter(self, thread: ChannelId, room: ChannelId) -> Option<Quoted> {
        let discord = self.desk.discord;
        let look_up = async {
            for channel_id in [room, thread] {
                let route = Route::ChannelMessage { channel_id, message_id: MessageId::new(thread.get()) };
                match discord.rest.get::<Pruned<Message>>(route).await {
                    Ok(Pruned(first)) if first.kind != MessageType::ThreadCreated => {
                        return Ok(Some(self.quote(&first)));
                    }
                    Err(passing) if !passing.is_final() => return Err(passing),
                    _ => {}
                }
            }
            Ok(None)
        };
        glance(discord.directory.starters.get_or_insert_async(&thread, look_up)).await.ok()?
    }

    fn quote(self, message: &Message) -> Quoted {
        let author = match &message.author {
            author if author.id == self.bot => Author::ThisBot,
            author if is_person(author) && message.webhook_id.is_none() => {
                Author::Person(shared::UserId::new(author.id))
            }
            _ => Author::Nobody,
        };
        Quoted { id: shared::MessageId::new(message.id), author, text: self.typed(&message.content, message) }
    }

    /// `content` as it was typed, followed by whatever its message forwards.
    fn typed(self, content: &str, message: &Message) -> String {
        let forwards = message.message_snapshots.iter().map(|forward| (forward.content.as_str(), &forward.mentions));
        let parts = [(content, &message.mentions)].into_iter().chain(forwards).filter(|(text, _)| !text.is_empty());
        let spelled = parts.map(|(text, people)| {
            tokens::undo(text, |token| match token {
                Token::User(id) => people.iter().find(|user| user.id == id).map(|user| format!("@{}", user.name)),
                Token::Channel(id) => Some(format!("#{}", self.desk.discord.directory.channels.get(&id)?.name?)),
                Token::Emoji(name) => Some(format!(":{name}:")),
                Token::Role(_) => None,
            })
        });
        spelled.collect::<Vec<_>>().join("\n")
    }
}

/// History shows only a message's latest text. One that was edited before the bot saw it deserves a reply, but can
/// no more answer a question than a forward or a quotation can.
fn is_as_typed(message: &Message, text: &str) -> bool {
    let forwards = message.message_reference.as_ref().is_some_and(|to| to.kind == MessageReferenceKind::Forward);
    let quotes = text.lines().map(str::trim_start).any(|line| line.starts_with("> ") || line.starts_with(">>> "));
    !forwards && !quotes && message.edited_timestamp.is_none()
}
