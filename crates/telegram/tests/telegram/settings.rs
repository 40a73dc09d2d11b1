//! The channel's keys.

use countersign_channel::Platform;
use countersign_telegram::{Settings, Telegram};
use countersign_testkit::telegram::TelegramEmulator;
use serde_json::json;

use crate::idle;

#[tokio::test]
async fn a_bad_setting_names_its_key() {
    for (changes, key) in [
        (&[("api_url", Some("localhost:8081"))][..], "api_url"),
        (&[("webhook_url", None)], "webhook_secret"),
        (&[("webhook_secret", None)], "webhook_url"),
        (&[("webhook_secret", Some("with spaces"))], "webhook_secret"),
        (&[("api_url", None), ("webhook_url", Some("http://gateway.example/hook"))], "webhook_url"),
    ] {
        let (_, mut rig) = idle(TelegramEmulator::webhook);
        for &(key, value) in changes {
            rig.settings.remove(key);
            rig.settings.extend(value.map(|value| (key.to_owned(), value.into())));
        }
        assert_eq!(rig.bad_setting().map(|bad| bad.key), Some(key), "{changes:?}");
    }
}

#[test]
fn an_unknown_key_is_refused() {
    let refusal = serde_json::from_value::<Settings>(json!({"token": "1:a", "webhook": "x"})).unwrap_err();
    assert!(refusal.to_string().contains("unknown field `webhook`"));
}

#[tokio::test]
async fn debug_output_holds_no_secret() {
    let (_, rig) = idle(TelegramEmulator::webhook);
    let settings: Settings = rig.settings.clone().try_into().unwrap();
    let printed = format!("{settings:?}") + &format!("{:?}", Telegram::new(rig.site.clone(), settings).unwrap());
    assert!(rig.emulator.secrets().iter().all(|secret| !printed.contains(secret)), "{printed}");
}

#[tokio::test]
async fn a_token_that_cannot_be_one_is_refused_and_not_shown() {
    for token in ["no colon", "bot900000001:secret", ":secret", "900000001:", "900000001:a/b", "900000001:secret "] {
        let (_, mut rig) = idle(TelegramEmulator::polling);
        rig.settings.insert("token".into(), token.into());
        let bad = rig.bad_setting().unwrap();
        assert!(bad.key == "token" && bad.fix.contains("@BotFather") && !format!("{bad:?}").contains(token), "{bad:?}");
    }
}

#[test]
fn an_id_is_a_persons_number() {
    assert_eq!(Telegram::check_user_id("100200300"), Ok(()));
    for id in ["@sam", "sam", "-1001", "0", "007", "+7", " 7", ""] {
        assert!(Telegram::check_user_id(id).unwrap_err().contains("/whoami"), "{id:?}");
    }
}
