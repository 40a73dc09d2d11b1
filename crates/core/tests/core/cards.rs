//! How a card shows its action.

use std::collections::HashSet;

use countersign_types::Effect;
use serde_json::{Value, json};

use crate::harness::*;

fn card_for(call: &Call) -> Mail {
    Team::new().ask_for(from(SAM, "please"), call)
}

fn card_with(args: Value) -> Mail {
    card_for(&app(Effect::Visible, args))
}

#[test]
fn a_message_shows_who_gets_it_and_its_text_as_written() {
    card_for(&message(KIM, "Hello,\n\"Kim\"")).says("To: «Kim» `tg:kim`").says("Message:\nHello,\n\"Kim\"\n");
    card_for(&message(ROOM, "Hello")).says("To: the room `tg:lobby`");
}

#[test]
fn an_apps_arguments_are_labelled_and_long_text_has_its_own_block() {
    let args =
        json!({ "to": ["a@example.org"], "mail": { "subject": "Q3", "body": "Dear all,\nsee below" }, "cc": null });
    card_with(args)
        .says("Call to: `app`\n• `cc`: `null`\n• `mail` › `subject`: `Q3`\n• `to`: `[\"a@example.org\"]`\n")
        .says("• `mail` › `body`:\nDear all,\nsee below\n");
    card_with(json!({})).says("with no arguments");
}

#[test]
fn calls_that_differ_never_look_the_same() {
    let values =
        [json!(5), json!("5"), json!("\"5\""), json!([5]), json!("[5]"), json!({}), json!(""), json!({ "b": 5 })];
    let calls: Vec<_> = values.iter().map(|value| json!({ "a": value })).chain([json!({ "a › b": 5 })]).collect();
    let looks: HashSet<_> = calls.iter().map(|args| card_with(args.clone()).text).collect();
    assert_eq!(looks.len(), calls.len());
}

#[test]
fn a_call_with_very_many_arguments_is_shown_whole_as_json() {
    let args: Value = (100..200).map(|number| (format!("k{number}"), json!(number))).collect();
    card_with(args.clone()).says(&args.to_string());
}

#[test]
fn an_edit_is_a_diff_with_every_line() {
    card_for(&patch("[web]\nport = 80\n\ntls = no", "[web]\nport = 443\n\ntls = no\n"))
        .says("The change:\n· [web]\n- port = 80\n+ port = 443\n·\n· tls = no\n+\n");
    card_for(&patch("debug = yes", "")).says("The change:\n- debug = yes\nTo answer");

    let long = card_for(&patch(&"old\n".repeat(9000), &"new\n".repeat(9000))).text;
    assert_eq!((long.matches("- old").count(), long.matches("+ new").count()), (9000, 9000));
}

#[test]
fn a_card_that_closed_while_held_makes_room_for_another() {
    let mut team = setup().reporting_to(ADA_ON_HOOK).limits(|limits| limits.held_messages = 1).start();
    for command in ["df", "du", "ls"] {
        team.say(SAM, "stop");
        team.attempt(SAM, &shell(command)).waits();
    }
    team.collect(ADA_ON_HOOK).only("\nls\n");
}
