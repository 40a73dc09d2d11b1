//! The token, the application's switches, the bot's servers, and to whom it may write. No session is started.

use countersign_channel::{Checkup, Finding};
use countersign_types::{Chat, Place};
use serde::Deserialize;
use serde_json::json;
use serenity::{
    http::Route,
    model::{Permissions, id::GuildId},
};

use crate::{
    Discord,
    gateway::{self, App},
    rest::{DISCORD, Failure, code},
};

const NEEDED: Permissions = Permissions::VIEW_CHANNEL
    .union(Permissions::SEND_MESSAGES)
    .union(Permissions::SEND_MESSAGES_IN_THREADS)
    .union(Permissions::READ_MESSAGE_HISTORY)
    .union(Permissions::ATTACH_FILES);

#[derive(Deserialize)]
struct Joined {
    id: GuildId,
    name: String,
    permissions: Permissions,
}

pub(crate) async fn run(discord: &Discord, checkup: Checkup<'_>) -> Vec<Finding> {
    let rest = &discord.rest;
    let asked = tokio::try_join!(
        rest.get::<App>(Route::Oauth2ApplicationCurrent),
        rest.get::<Vec<Joined>>(Route::UserMeGuilds)
    );
    let (app, servers) = match asked {
        Ok(answers) => answers,
        Err(Failure::BadToken) => return vec![Finding::fault(gateway::bad_token())],
        Err(failure) => return vec![Finding::unanswered(failure)],
    };
    let mut findings = vec![Finding::ok(format_args!("the token is that of {}", app.name))];
    let reads_content = app.may_read_content();
    findings.extend((reads_content == Some(true)).then(|| Finding::ok("Message Content Intent is on")));
    findings.extend(app.flaws(reads_content != Some(false)));
    let invite = format!("{DISCORD}/oauth2/authorize?client_id={}&scope=bot&permissions={}", app.id, NEEDED.bits());
    findings.push(standing(&servers, discord.team.server, &invite));
    for recipient in checkup.recipients {
        let writable = writable(discord, &recipient.chat).await;
        findings.push(recipient.finding(writable.map_err(|failure| failure.explained())));
    }
    findings
}

fn standing(servers: &[Joined], teams: Option<GuildId>, invite: &str) -> Finding {
    let lacks = |server: &&Joined| !server.permissions.administrator() && !server.permissions.contains(NEEDED);
    if teams.is_some_and(|teams| servers.iter().all(|server| server.id != teams)) {
        Finding::fault(format_args!("the bot is not in `server`; check the id, or add it there with {invite}"))
    } else if let Some(Joined { name, permissions, .. }) = servers.iter().find(lacks) {
        let lacking = NEEDED.difference(*permissions);
        Finding::warning(format_args!("in {name} the bot lacks {lacking}; authorize it again with {invite}"))
    } else if servers.is_empty() {
        Finding::warning(format_args!("the bot is in no server, so nobody can reach it yet; add it with {invite}"))
    } else {
        Finding::ok(format_args!("it has its permissions; to add it to another server, open {invite}"))
    }
}

/// Discord has no call for this. But it never posts an empty message, and first says if the chat is closed to the bot.
async fn writable(discord: &Discord, chat: &Chat) -> Result<(), Failure> {
    let malformed = |_| Failure::Impossible("Discord's ids are numbers".into());
    let channel_id = match &chat.place {
        Place::Direct(user) => {
            discord.directory.direct(&discord.rest, user.as_str().parse().map_err(malformed)?).await?
        }
        Place::Room(room) => room.as_str().parse().map_err(malformed)?,
    };
    match discord.rest.post(Route::ChannelMessages { channel_id }, &json!({})).await {
        Err(failure) if !failure.is(code::EMPTY_MESSAGE) => Err(failure),
        _ => Ok(()),
    }
}
