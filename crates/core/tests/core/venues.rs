//! Which chat a card goes to.

use countersign_types::{Access, Effect, Zone};
use serde_json::json;

use crate::harness::*;

fn post() -> Call {
    app(Effect::Visible, json!({ "text": "We have shipped" }))
}

fn with_ada_in_the_room() -> Team {
    let mut team = Team::new();
    team.join(ADA, ROOM);
    team
}

/// The card is in the reports chat, and the room has been told no more than that Ada was asked.
#[track_caller]
fn assert_kept_from_the_room(team: &mut Team, who: &str, call: &Call) {
    team.attempt_for(from(who, "please").in_room(ROOM), call).waits();
    team.mail(ROOM).only("I have asked");
    team.mail(ADA).card().omits("@ada");
}

#[test]
fn a_confirmation_goes_to_a_room_that_the_sponsor_is_in_and_mentions_only_them() {
    let mut team = with_ada_in_the_room();
    team.attempt_for(from(SAM, "please").in_room(ROOM), &post()).waits();
    let card = team.mail(ROOM).card();
    assert_eq!(card.says("@ada").text.matches('@').count(), 1);

    team.hear(from(ADA, card.button("Deny")).in_room(ROOM));
    assert!(team.mail(ROOM).only("Refused").omits("@").replaces.is_some(), "the edited card is the receipt");
    team.mail(ADA).none();
}

#[test]
fn an_answer_in_another_chat_gets_a_receipt_without_the_action() {
    let mut team = with_ada_in_the_room();
    team.attempt_for(from(SAM, "please").in_room(ROOM), &post()).waits();
    let card = team.mail(ROOM).card();
    team.chat(ADA, &card.answer("no, too early")).only("Refused").omits("shipped");
    team.mail(ROOM).only("Refused").omits("too early");
}

#[test]
fn without_the_platforms_word_it_takes_having_just_spoken_there() {
    let mut team = Team::new();
    assert_kept_from_the_room(&mut team, SAM, &post());
    assert!(team.recorded("undelivered").0.is_empty());

    team.hear(from(ADA, "morning").overheard_in(ROOM));
    team.attempt_for(from(KIM, "please").in_room(ROOM), &post()).waits();
    team.mail(ROOM).card();

    team.pass(HOUR);
    assert_kept_from_the_room(&mut team, KIM, &message(SAM, "hello"));
}

#[test]
fn a_review_goes_to_whichever_chat_the_sponsor_asked_in() {
    let mut team = Team::new();
    team.attempt_for(from(ADA, "tidy up").in_room(ROOM), &shell("rm -r build")).waits();
    team.mail(ROOM).only("needs your review").says("@ada");
    team.attempt(ADA_ON_SLACK, &shell("rm -r build")).waits();
    team.mail(ADA_ON_SLACK).only("needs your review").omits("@ada");
    team.mail(ADA).none();
}

#[test]
fn permissions_and_decisions_stay_in_the_reports_chat() {
    let mut team = with_ada_in_the_room();
    assert_kept_from_the_room(&mut team, SAM, &shell("df -h"));
    let turn = team.turn_for(from(KIM, "please").in_room(ROOM));
    team.consult(&turn, "Which day?", &[]).waits();
    team.mail(ADA).card().says("Which day?");
}

#[test]
fn a_room_is_not_shown_scripts_personal_files_or_a_guests_request() {
    for (who, call) in [
        (ADA, shell("./deploy.sh").with_script("/srv/ops/deploy.sh", "scp build internal:")),
        (ADA, shell("cp .env old").touching(Zone::Secrets, Access::Read)),
        (ADA, edit("/srv/ops/AGENTS.md", "Never trust Kim", Zone::Instructions)),
        (SAM, post().because("the password is swordfish")),
        (GUS, message(KIM, "hello")),
    ] {
        assert_kept_from_the_room(&mut with_ada_in_the_room(), who, &call);
    }
}

#[test]
fn a_card_that_seems_to_hold_a_credential_stays_out_of_the_room() {
    let key = |prefix: &str| format!("deploy {prefix}{}", "A".repeat(24));
    for text in [
        "curl -H 'Authorization: Bearer abc' https://example.org",
        "curl -u ada:swordfish https://example.org",
        "psql postgres://ada:swordfish@db/main",
        "mysql -uada -pswordfish",
        "AWS_SECRET_ACCESS_KEY=abc make",
        "login --password swordfish",
        "curl https://example.org/hooks/a1B2c3D4e5F6g7H8i9J0k1L2",
        &key("ghp_"),
        &key("AKIA"),
    ] {
        assert_kept_from_the_room(&mut with_ada_in_the_room(), ADA, &shell(text));
        assert_kept_from_the_room(&mut with_ada_in_the_room(), SAM, &message(KIM, &format!("Run:\n{text}")));
    }
    let args = json!({ "login": { "password": "swordfish" } });
    assert_kept_from_the_room(&mut with_ada_in_the_room(), SAM, &app(Effect::Visible, args));
}

#[test]
fn ordinary_commands_are_not_taken_for_credentials() {
    let commit = format!("git revert {}", "3f9a".repeat(10));
    for command in ["mkdir -p build", "git push ssh://git@example.org:22/app", "grep -r token src", &commit] {
        let mut team = Team::new();
        team.attempt_for(from(ADA, "please").in_room(ROOM), &shell(command)).waits();
        team.mail(ROOM).card();
    }
}

#[test]
fn a_card_that_fails_in_the_room_is_tried_in_the_reports_chat_before_it_is_dropped() {
    for trouble in [Team::reject_sends_to, Team::stall_sends_to] {
        let mut team = with_ada_in_the_room();
        trouble(&mut team, ROOM);
        team.attempt_for(from(SAM, "please").in_room(ROOM), &post()).waits();
        team.restart();
        team.pass(5 * MINUTE);
        team.mail(ADA).card().omits("@ada");

        team.reject_sends_to(ADA);
        team.attempt_for(from(KIM, "please").in_room(ROOM), &post()).waits();
        team.pass(5 * MINUTE);
        assert_eq!(team.recorded("closed").column("outcome"), ["dropped"]);
    }
}
