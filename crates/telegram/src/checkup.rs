//! The token, privacy mode, who gets the bot's updates, and to whom it may write.

use countersign_channel::{Checkup, Finding};
use countersign_types::Chat;
use serde::de::IgnoredAny;
use teloxide_core::{
    payloads::{GetUpdates, GetWebhookInfo, SendChatAction},
    types::ChatAction,
};
use url::Url;

use crate::{
    Telegram,
    api::Failure,
    ids::Address,
    receive::{PRIVACY_MODE, SHARED_TOKEN},
    webhook::Status,
};

/// Long enough for a rival whose poll was ended to start another.
const LISTEN_SECONDS: u32 = 5;

pub(crate) async fn run(telegram: &Telegram, checkup: Checkup<'_>) -> Vec<Finding> {
    let me = match telegram.me().await {
        Ok(me) => me,
        Err(failure) => return vec![failed(&failure)],
    };
    let updates = updates(telegram, checkup.may_listen).await.unwrap_or_else(|failure| failed(&failure));
    let mut findings = vec![
        Finding::ok(format_args!("the token is that of https://t.me/{}", me.username)),
        if me.can_read_all_group_messages {
            Finding::ok("privacy mode is off")
        } else {
            Finding::warning(PRIVACY_MODE)
        },
        updates,
    ];
    for recipient in checkup.recipients {
        findings.push(recipient.finding(writable(telegram, &recipient.chat).await));
    }
    findings
}

fn failed(failure: &Failure) -> Finding {
    match failure {
        Failure::BadToken => Finding::fault(failure),
        Failure::Conflict(_) => Finding::fault(SHARED_TOKEN),
        _ => Finding::unanswered(failure),
    }
}

async fn updates(telegram: &Telegram, may_listen: bool) -> Result<Finding, Failure> {
    let status: Status = telegram.api.call(GetWebhookInfo::new()).await?;
    if telegram.webhook.as_ref().is_some_and(|own| own.url.as_str() == status.url) {
        return Ok(status.undeliverable().map_or_else(|| Finding::ok("its webhook is set"), Finding::fault));
    }
    if !status.url.is_empty() {
        // The rest of the address may be another program's secret.
        let url = Url::parse(&status.url).ok();
        return Ok(Finding::warning(format_args!(
            "a webhook sends this bot's updates to {}, and the gateway takes them over when it starts. If another \
             program needs them, give each its own bot",
            url.as_ref().and_then(Url::host_str).unwrap_or("another address")
        )));
    }
    // Updates that wait show that nobody is taking them.
    if !may_listen || status.pending_update_count > 0 {
        return Ok(Finding::ok("no other program has set a webhook"));
    }
    // With no offset it confirms nothing, and with no list of kinds it changes no setting.
    let poll = GetUpdates { offset: None, limit: Some(1), timeout: Some(LISTEN_SECONDS), allowed_updates: None };
    telegram.api.poll(poll).await?;
    Ok(Finding::ok("no other program is taking its updates"))
}

/// A sign of typing is refused just as a message would be, and leaves nothing behind.
async fn writable(telegram: &Telegram, chat: &Chat) -> Result<(), String> {
    let to = Address::of(chat).ok_or("Telegram's ids are numbers")?;
    match telegram.api.call(SendChatAction::new(to.chat, ChatAction::Typing)).await {
        // A send follows a group that has moved.
        Ok(IgnoredAny) | Err(Failure::Moved(_)) => Ok(()),
        Err(Failure::Refused(why)) if chat.is_direct() => {
            Err(format!("{why}. Have them open the bot's chat and press Start or Restart"))
        }
        Err(Failure::Refused(why)) => Err(format!("{why}. Add the bot to that group, and let it send messages")),
        Err(failure) => Err(failed(&failure).message),
    }
}
