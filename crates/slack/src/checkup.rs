//! The tokens, the scopes, and to whom the app may write.
//!
//! No socket is opened, since Slack would hand it events that are meant for the gateway.

use countersign_channel::{Checkup, Finding};
use countersign_types::{Chat, Place};

use crate::{
    Slack,
    api::Bot,
    directory,
    failure::Failure,
    settings::{APP_TOKEN_FIX, BOT_TOKEN_FIX, Mode},
};

pub(crate) async fn run(slack: &Slack, checkup: Checkup<'_>) -> Vec<Finding> {
    let bot = match slack.api.bot().await {
        Ok(bot) => bot,
        Err(failure) => return vec![failed(&failure, BOT_TOKEN_FIX)],
    };
    let mut findings = vec![Finding::ok(format_args!("the bot token is that of @{} in {}", bot.user, bot.team))];
    findings.push(match bot.scopes.check() {
        Ok(shortfall) => shortfall.map_or_else(|| Finding::ok("no scope is missing"), Finding::warning),
        Err(stopped) => Finding::fault(stopped),
    });
    if let Mode::Socket { app_token } = &slack.mode {
        findings.push(match slack.api.socket_address(app_token).await {
            Ok(_) => Finding::ok("the app token is good for Socket Mode"),
            Err(failure) => failed(&failure, APP_TOKEN_FIX),
        });
    }
    for recipient in checkup.recipients {
        findings.push(recipient.finding(writable(slack, bot, &recipient.chat).await));
    }
    findings
}

fn failed(failure: &Failure, fix: &str) -> Finding {
    match failure {
        Failure::Token(_) | Failure::Refused(_) => Finding::fault(format_args!("{failure}: {fix}")),
        _ => Finding::unanswered(failure),
    }
}

async fn writable(slack: &Slack, bot: &Bot, chat: &Chat) -> Result<(), String> {
    const INVITE: &str = "invite the app to the channel";
    match &chat.place {
        Place::Direct(user) => {
            let opened = slack.directory.direct_chat(&slack.api, user).await;
            let fix = "check the member ID, and that the account is active";
            opened.map(drop).map_err(|failure| failed(&failure, fix).message)
        }
        Place::Room(room) => {
            let is_in = directory::is_in_room(&slack.api, room, &bot.user_id.as_str().into()).await;
            is_in.map_err(|failure| failed(&failure, INVITE).message)?.then_some(()).ok_or_else(|| INVITE.into())
        }
    }
}
