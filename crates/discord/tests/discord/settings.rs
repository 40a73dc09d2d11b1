//! The channel's keys.

use countersign_channel::Platform;
use countersign_discord::{Discord, Settings};
use serde_json::json;

use crate::unstarted;

#[tokio::test]
async fn a_bad_value_is_refused_with_its_key_and_a_fix() {
    for (key, value, fix) in [
        ("token", "Bot abc.def", "no `Bot ` in front"),
        ("api_url", "https://discord.com/api/v10", "no `/api`"),
        ("api_url", "wss://gateway.discord.gg", "https://discord.com"),
        ("server", "Acme", "Copy Server ID"),
        ("server", "0", "Copy Server ID"),
    ] {
        let (_, mut rig) = unstarted();
        rig.settings.insert(key.into(), value.into());
        let bad = rig.bad_setting().unwrap();
        assert!(bad.key == key && bad.fix.contains(fix) && !bad.problem.contains(value), "{bad:?}");
    }
}

#[tokio::test]
async fn admitting_members_takes_a_server() {
    let (_, mut rig) = unstarted();
    rig.settings.remove("server");
    assert_eq!(rig.bad_setting(), None);
    rig.site.admits_members = true;
    assert!(rig.bad_setting().unwrap().fix.contains("add `server = \"ID\"`"));
}

#[test]
fn unknown_keys_are_refused_and_the_token_is_not_shown() {
    assert!(serde_json::from_value::<Settings>(json!({ "token": "t", "guild": "1" })).is_err());
    let site = countersign_channel::Site {
        name: "discord".into(),
        admits_members: false,
        body_limit: 0,
        attachment_limit: 0,
        spool: "spool".into(),
    };
    let discord = Discord::new(site, serde_json::from_value(json!({ "token": "hush-hush" })).unwrap()).unwrap();
    assert!(!format!("{discord:?}").contains("hush"));
}

#[test]
fn an_identity_is_a_number_spelled_as_discord_spells_it() {
    assert_eq!(Discord::check_user_id("1000000000000000100"), Ok(()));
    for id in ["sam", "@sam", "sam#1234", "<@100>", "0", "+100", "0100", ""] {
        assert!(Discord::check_user_id(id).unwrap_err().contains("Copy User ID"), "{id}");
    }
}
