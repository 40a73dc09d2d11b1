//! Mistakes in setting the app up are named, with their fix.

use countersign_channel::Platform;
use countersign_slack::Slack;
use countersign_testkit::{
    Emulator,
    slack::{SCOPES, SlackEmulator},
};

use crate::{MODES, restart, unstarted};

#[tokio::test]
async fn a_missing_essential_scope_stops_the_channel() {
    for mode in MODES {
        let (slack, mut rig) = unstarted(mode);
        slack.withdraw_scope("chat:write");
        rig.start();
        let reason = rig.inbox.stopped().await;
        assert!(reason.contains("without chat:write") && reason.contains("OAuth & Permissions"), "{reason}");
    }
}

#[tokio::test]
async fn without_a_lesser_scope_the_rest_works_and_the_loss_is_named() {
    let (slack, mut rig) = unstarted(SlackEmulator::socket_mode);
    slack.withdraw_scope("groups:read");
    restart(&mut rig).await;
    assert!(rig.inbox.connected().await.unwrap().starts_with("private channels need groups:read"));

    let (priya, direct) = rig.person("Priya");
    slack.unannounced(|| slack.say(&priya, &direct, "missed"));
    restart(&mut rig).await;
    assert_eq!(rig.inbox.record().texts(), ["missed"]);
}

#[tokio::test]
async fn a_wrong_token_is_named_by_its_key() {
    for key in ["bot_token", "app_token"] {
        let (_, mut rig) = unstarted(SlackEmulator::socket_mode);
        rig.settings.insert(key.into(), "mistyped".into());
        rig.start();
        let reason = rig.inbox.stopped().await;
        assert!(reason.contains(key) && reason.contains("invalid_auth") && !reason.contains("mistyped"), "{reason}");
    }
}

#[tokio::test]
async fn a_revoked_token_is_noticed_without_a_send() {
    for mode in MODES {
        let (slack, rig) = crate::connected(mode).await;
        slack.revoke_token();
        assert!(rig.inbox.stopped().await.contains("token_revoked"));
    }
}

#[tokio::test]
async fn settings_that_cannot_work_are_refused() {
    for (key, value) in [
        ("bot_token", Some("xapp-1")),
        ("bot_token", Some("xoxb-1 ")),
        ("app_token", Some("xoxb-1")),
        ("app_token", None),
        ("signing_secret", Some("as well")),
        ("api_url", Some("slack.com/api")),
    ] {
        let (_, mut rig) = unstarted(SlackEmulator::socket_mode);
        rig.settings.remove(key);
        rig.settings.extend(value.map(|value| (key.to_owned(), toml::Value::from(value))));
        assert_eq!(rig.bad_setting().map(|bad| bad.key), Some(key));
    }
}

#[test]
fn a_name_is_not_a_member_id() {
    assert!(["U012AB3CD", "W012AB3CD"].iter().all(|id| Slack::check_user_id(id).is_ok()));
    assert!(["@sam", "Ursula", "U", "D012AB3CD"].iter().all(|id| Slack::check_user_id(id).is_err()));
}

#[test]
fn the_manifest_asks_for_exactly_the_scopes_that_the_tests_run_with() {
    let manifest = include_str!("../../../../deploy/slack-manifest.yaml");
    let items = manifest.lines().filter_map(|line| line.trim().strip_prefix("- "));
    assert_eq!(items.filter(|item| item.contains(':')).collect::<Vec<_>>(), SCOPES);
}
