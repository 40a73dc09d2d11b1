//! What counts as an answer, who may give one, and what follows from it.

use countersign_types::{Effect, Outcome};
use serde::Deserialize;
use serde_json::json;

use crate::harness::*;

/// The sponsor sends `text` while one question of this `kind` waits, and `k7mq` stands for its id.
#[derive(Debug, Deserialize)]
struct Case {
    kind: String,
    text: String,
    outcome: String,
    reason: Option<String>,
}

/// `call` is what an approval would let run.
fn check(kind: &str, call: &Call, raise: impl Fn(&mut Team) -> Mail) {
    let mut cases: Vec<Case> = serde_json::from_str(include_str!("answers.json")).unwrap();
    cases.retain(|case| case.kind == kind);
    assert!(!cases.is_empty());
    for case in cases {
        let mut team = Team::new();
        let id = raise(&mut team).word_after("#");
        let text = case.text.replace("k7mq", &id).replace("K7MQ", &id.to_uppercase());
        let told = team.chat(ADA, &text);
        let closed = team.recorded("closed");
        match case.outcome.as_str() {
            "explained" => {
                assert!(closed.0.is_empty() && told.len() == 1, "{case:?}");
                team.no_turn();
            }
            "not_an_answer" => {
                assert!(closed.0.is_empty(), "{case:?}");
                assert_eq!(team.turn().messages(), [text], "{case:?}");
            }
            outcome => {
                assert_eq!(closed.column("outcome"), [outcome], "{case:?}");
                let performed = team.has_write_to_make();
                if performed {
                    team.perform(call);
                }
                let turn = team.turn();
                let words = text.split_once(' ').map(|(_, words)| words).filter(|_| outcome == "answered");
                assert_eq!(turn.outcome().1, case.reason.as_deref().or(words), "{case:?}");
                let allowed = ["approved", "always_allowed"].contains(&outcome);
                assert_eq!(performed ^ team.call(&turn, call).is_run(), allowed, "{case:?}");
            }
        }
    }
}

#[test]
fn the_worked_examples_hold_for_a_permission() {
    check("permission", &shell("df -h"), |team| team.ask(SAM, "df -h"));
}

#[test]
fn the_worked_examples_hold_for_a_decision() {
    check("decision", &shell("df -h"), |team| team.ask_decision(SAM, "Which region?", &[]));
}

#[test]
fn the_worked_examples_hold_for_a_review() {
    check("review", &shell("df -h"), |team| team.ask_for(from(ADA, "please"), &shell("df -h")));
}

#[test]
fn the_worked_examples_hold_for_a_confirmation() {
    let mail = app(Effect::Visible, json!({ "to": "board" }));
    check("confirmation", &mail, |team| team.ask_for(from(SAM, "please"), &mail));
}

#[test]
fn the_worked_examples_hold_for_an_authorization() {
    check("authorization", &unconnected("search"), |team| team.ask_for(from(ADA, "please"), &unconnected("search")));
}

#[test]
fn a_direction_mark_after_the_hash_makes_no_difference() {
    let mut team = Team::new();
    let id = team.ask(SAM, "df -h").word_after("#");
    team.say(ADA, &format!("#\u{200E}{id} approve"));
    assert_eq!(team.turn().outcome().0, Outcome::Approved);
}

#[test]
fn a_reason_keeps_the_punctuation_that_is_its_own() {
    for (words, reason) in [
        ("deny --force is too much", "--force is too much"),
        ("deny .env is private", ".env is private"),
        ("no, ./run is old", "./run is old"),
        ("no... later", "later"),
    ] {
        let mut team = Team::new();
        let card = team.ask(SAM, "df -h");
        team.say(ADA, &card.answer(words));
        assert_eq!(team.turn().outcome(), (Outcome::Refused, Some(reason)));
    }
}

#[test]
fn an_approval_runs_the_command_once_and_the_asker_gets_its_output() {
    let mut team = Team::new();
    let card = team.ask(SAM, "df -h");
    team.say(ADA, card.button("Approve once"));

    let turn = team.turn();
    assert_eq!(turn.conversation(), "ops tg:sam sam");
    assert_eq!(turn.resolution().unwrap().call, Some(shell("df -h").made));
    assert!(!team.call(&turn, &shell("df -h")).runs().sponsor, "the turn has the asker's rights");
    team.reply(&turn, "42% used");
    team.mail(SAM).only("42% used");

    team.attempt(SAM, &shell("df -h")).waits();
}

#[test]
fn the_sponsor_may_answer_from_any_chat_and_needs_no_mention() {
    for answer_from in [|text: &str| from(ADA_ON_SLACK, text), |text: &str| from(ADA, text).overheard_in(ROOM)] {
        let mut team = Team::new();
        let card = team.ask(SAM, "df -h");
        team.hear(answer_from(&card.answer("approve")));
        team.work(&shell("df -h")).runs();
    }
}

#[test]
fn an_answer_by_anyone_else_changes_nothing() {
    for who in [SAM, KIM, GUS, EVE] {
        let mut team = setup().agent("docs", "kim").start();
        let card = team.ask(SAM, "df -h");
        team.hear(from(who, card.button("Always allow")).overheard_in(ROOM));
        team.mail(ROOM).only("Only the agent's sponsor");
        team.no_turn();

        team.say(ADA, card.button("Deny"));
        assert_eq!(team.turn().outcome(), (Outcome::Refused, None));
    }
}

#[test]
fn edited_and_forwarded_text_is_never_an_answer() {
    let mut team = Team::new();
    let card = team.ask(SAM, "df -h");
    team.hear(from(ADA, &card.answer("approve")).editing("7"));
    team.all_mail().none();
    let turn = team.turn_for(from(ADA, &card.answer("approve")).forwarded());
    assert_eq!(turn.conversation(), "ops tg:ada ada");
    assert!(team.recorded("closed").0.is_empty());
}

#[test]
fn approving_the_second_card_twice_runs_only_that_and_once() {
    let mut team = Team::new();
    team.ask(SAM, "df -h");
    let second = team.ask(SAM, "uptime");
    team.say(ADA, &second.answer("approve"));
    team.work(&shell("uptime")).runs();

    team.chat(ADA, &second.answer("approve")).only("already closed: Approved");
    team.no_turn();
    team.attempt(SAM, &shell("df -h")).waits();
    team.attempt(SAM, &shell("uptime")).waits();
}

#[test]
fn a_late_approval_does_not_undo_a_no() {
    let mut team = Team::new();
    let card = team.ask(SAM, "df -h");
    team.say(ADA, &card.answer("no"));
    team.restart();
    team.chat(ADA, &card.answer("approve")).only("already closed: Refused");
    assert!(!team.work(&shell("df -h")).is_run());
}

#[test]
fn an_answer_waits_for_no_turn() {
    let mut team = Team::new();
    let card = team.ask(SAM, "df -h");
    let _slow = team.turn_for(from(ADA, "run sleep 600"));
    team.say(ADA, card.button("Deny"));
    assert_eq!(team.turn().outcome(), (Outcome::Refused, None));
}

#[test]
fn an_answer_stands_though_its_receipt_is_rejected_and_the_gateway_dies() {
    let mut team = Team::new();
    let card = team.ask(SAM, "df -h");
    team.reject_sends_to(ADA);
    team.say(ADA, &card.answer("approve"));
    team.restart();
    team.work(&shell("df -h")).runs();
}

#[test]
fn an_outcome_goes_ahead_of_the_askers_queue() {
    let mut team = Team::new();
    let card = team.ask(SAM, "df -h");
    let busy = team.turn_for(from(SAM, "first"));
    team.say(SAM, "second");
    team.say(ADA, &card.answer("no, use staging"));
    team.no_turn();

    team.reply(&busy, "done");
    let resumed = team.turn();
    assert_eq!(resumed.outcome(), (Outcome::Refused, Some("use staging")));
    team.reply(&resumed, "refused");
    assert_eq!(team.turn().messages(), ["second"]);
}

#[test]
fn other_words_allow_nothing_and_the_sponsor_can_ask_again() {
    let mut team = Team::new();
    let card = team.ask(SAM, "df -h");
    let receipt = team.chat(ADA, &card.answer("yes")).one("That was not an approval");
    receipt.says("`approve` or `always`").says("Nothing will run");
    let turn = team.turn();
    assert_eq!(turn.outcome(), (Outcome::Answered, Some("yes")));
    team.reply(&turn, "not approved");

    let fresh = team.chat(ADA, receipt.button("Ask again")).card();
    assert_ne!(fresh.id(), card.id());
    team.say(ADA, fresh.button("Approve once"));
    team.work(&shell("df -h")).runs();
}

#[test]
fn after_other_words_the_agent_may_ask_again() {
    let mut team = Team::new();
    let card = team.ask(SAM, "df -h");
    team.chat(ADA, &card.answer("which disk?"));
    team.work(&shell("df -h")).waits();
    assert_ne!(team.mail(ADA).card().id(), card.id());
}

#[test]
fn in_its_own_chat_the_edited_card_is_the_receipt() {
    for (words, outcome) in [("approve", "Approved"), ("no", "Refused")] {
        let mut team = Team::new();
        let card = team.ask(SAM, "df -h");
        let edit = team.chat(ADA, &card.answer(words)).only(outcome);
        edit.says("at once").says("df -h");
        assert_eq!((edit.replaces, edit.buttons, edit.urgent), (Some(card.message_id()), vec![], true));
    }
}

#[test]
fn a_receipt_in_another_chat_never_repeats_the_action() {
    for words in ["approve", "always", "no", "maybe"] {
        let mut team = Team::new();
        let card = team.ask(SAM, "cat payroll");
        team.hear(from(ADA, &card.answer(words)).in_room(ROOM));
        team.mail(ROOM).only("at once").omits("payroll");
        assert_eq!(team.mail(ADA).only("payroll").replaces, Some(card.message_id()));
    }
}

#[test]
fn a_reply_to_a_card_without_its_id_earns_a_hint_and_carries_nothing_of_the_card() {
    let mut team = setup().conversing().start();
    let card = team.ask(SAM, "cat payroll");
    let turn = team.turn_for(from(ADA, "approve").replying_to_bot(&card.message_id(), &card.text));
    team.mail(ADA).only(&card.answer("approve"));
    assert_eq!((turn.messages(), turn.context()), (vec!["approve".into()], vec![]));
    assert!(team.recorded("closed").0.is_empty());
}

#[test]
fn nothing_that_an_agent_emits_is_an_answer() {
    let mut team = setup().conversing().start();
    let card = team.ask(SAM, "df -h");
    let turn = team.turn_for(from(ADA, "hello"));
    assert!(!team.call(&turn, &shell(&card.answer("approve"))).is_run());
    team.reply(&turn, &card.answer("approve"));
    assert!(team.recorded("closed").0.is_empty());
}

#[test]
fn a_grant_that_expires_unused_is_reported_to_both() {
    let mut team = Team::new();
    let card = team.leave_grant_unspent(from(SAM, "please"), "df -h");
    team.pass(nearly(15 * MINUTE));
    team.all_mail().none();
    team.pass(SECOND);
    team.mail(ADA).only("expired unused").says(&card.id());
    team.mail(SAM).only("expired unused").says("df -h");
    team.attempt(SAM, &shell("df -h")).waits();
}

#[test]
fn the_agent_is_told_how_its_retry_differs() {
    let mut team = Team::new();
    team.leave_grant_unspent(from(SAM, "please"), "ls --page-size 3");
    let told = team.attempt(SAM, &shell("ls --page-size 5")).waits();
    assert!(told.contains("--page-size 3") && told.contains("--page-size 5"), "{told}");
    let told = team.attempt(SAM, &shell("ls --page-size 3").in_folder("/tmp")).waits();
    assert!(told.contains("its folder"), "{told}");
}
