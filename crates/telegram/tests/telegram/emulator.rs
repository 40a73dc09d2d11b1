//! The emulator refuses what Telegram refuses. Otherwise the other tests would prove nothing.

use std::time::Duration;

use countersign_testkit::{Emulator, Fault, Op, Ping, Spot, specs, telegram::TelegramEmulator};
use serde_json::{Value, json};

struct Bot {
    telegram: TelegramEmulator,
    direct: Spot,
    client: reqwest::Client,
}

impl Bot {
    fn new() -> Self {
        let telegram = TelegramEmulator::polling();
        Self { direct: Spot::direct(&telegram.person("Priya")), telegram, client: reqwest::Client::new() }
    }

    fn request(&self, method: &str) -> reqwest::RequestBuilder {
        self.client.post(format!("{}/bot{}/{method}", self.telegram.api_url(), TelegramEmulator::TOKEN))
    }

    /// Calls a method for the direct chat, and returns the description of its refusal, or nothing.
    async fn call(&self, method: &str, mut params: Value) -> String {
        params["chat_id"] = self.direct.id().into();
        let answer: Value = self.request(method).json(&params).send().await.unwrap().json().await.unwrap();
        answer["description"].as_str().unwrap_or_default().into()
    }

    fn violations(&self) -> String {
        self.telegram.stage().violations.take().join("\n")
    }
}

#[tokio::test]
async fn limits_are_refused_as_violations() {
    let bot = Bot::new();
    let keyboard = json!({"inline_keyboard": [[{"text": "A", "callback_data": "é".repeat(33)}]]});
    for (params, why) in [
        (json!({"text": "a".repeat(4097)}), "message is too long"),
        (json!({"text": " \t\r\n"}), "message text is empty"),
        (json!({"text": "😀", "entities": [{"type": "bold", "offset": 0, "length": 1}]}), "can't parse entities"),
        (json!({"text": "😀", "entities": [{"type": "bold", "offset": 0, "length": 3}]}), "can't parse entities"),
        (json!({"text": "a", "reply_markup": keyboard}), "BUTTON_DATA_INVALID"),
        (json!({"text": "a", "reply_parameters": {"message_id": 99}}), "message to be replied not found"),
    ] {
        assert!(bot.call("sendMessage", params).await.contains(why), "{why}");
        assert!(bot.violations().contains(why), "{why}");
    }
    assert!(bot.telegram.screen().everything().is_empty());
}

#[tokio::test]
async fn text_is_rewritten_and_comes_alive_outside_code() {
    let bot = Bot::new();
    let text = " a\tb\r\u{202e}c @quiet @loud https://example.com/once\n";
    let code = json!([{"type": "pre", "offset": 2, "length": 12}]);
    assert_eq!(bot.call("SENDMESSAGE", json!({"text": text, "entities": code})).await, "");
    let seen = bot.telegram.screen().next_saying(&bot.direct, "").await;
    assert_eq!(
        (seen.text.as_str(), &seen.code[..]),
        ("a bc @quiet @loud https://example.com/once", &[" bc @quiet".into()][..])
    );
    assert_eq!(seen.pings, [Ping::Others("@loud".into())]);
    assert_eq!(seen.previews, ["https://example.com/once"]);
}

#[tokio::test]
async fn a_form_is_as_good_as_json_and_an_edit_must_change_something() {
    let bot = Bot::new();
    let form = [("chat_id", bot.direct.id()), ("text", "42")];
    assert!(bot.request("sendMessage").form(&form).send().await.unwrap().status().is_success());
    assert!(bot.call("editMessageText", json!({"message_id": 1, "text": "42"})).await.contains("not modified"));
    assert_eq!(bot.call("editMessageText", json!({"message_id": 1, "text": "43"})).await, "");
}

#[tokio::test]
async fn haste_is_a_violation() {
    let bot = Bot::new();
    let send = async || bot.call("sendMessage", json!({"text": "a"})).await;
    let limit = Fault::RateLimit(Duration::from_hours(1));
    bot.telegram.stage().faults.inject(Op::Send(bot.direct.place.clone()), limit);
    assert_eq!((send().await.as_str(), bot.violations().as_str()), ("Too Many Requests: retry after 3600", ""));
    assert!(send().await.contains("Too Many Requests") && bot.violations().contains("before the wait was over"));

    bot.telegram.stage().clock.advance(Duration::from_hours(1));
    bot.telegram.enforce_rates();
    let burst = futures_util::future::join_all((0..10).map(|_| send())).await;
    assert!(burst.contains(&String::new()) && bot.violations().contains("Too Many Requests"));
}

#[tokio::test]
async fn dropping_waiting_updates_is_a_violation() {
    let bot = Bot::new();
    for (method, params) in
        [("getUpdates", json!({"offset": -1})), ("deleteWebhook", json!({"drop_pending_updates": true}))]
    {
        bot.request(method).json(&params).send().await.unwrap();
        assert!(bot.violations().contains("waiting updates"), "{method}");
    }
}

#[tokio::test]
#[should_panic(expected = "message text is empty")]
async fn a_violation_that_nobody_takes_fails_the_test() {
    Bot::new().call("sendMessage", json!({"text": ""})).await;
}

#[tokio::test]
#[ignore = "needs COUNTERSIGN_SPECS"]
async fn requests_are_checked_against_the_reference() {
    assert!(specs::available());
    let bot = Bot::new();
    for (method, params, problem) in [
        ("sendMessage", json!({"text": "a", "colour": "red"}), "colour is unknown"),
        ("sendMessage", json!({"text": "a", "message_thread_id": "4"}), "message_thread_id is not"),
        ("sendMessage", json!({"text": "a", "reply_markup": {"inline_keyboard": [[{}]]}}), "reply_markup is not"),
        ("sendChatAction", json!({}), "action is missing"),
        ("sendHologram", json!({}), "no method"),
    ] {
        bot.call(method, params).await;
        assert!(bot.violations().contains(problem), "{problem}");
    }
}
