//! Reply-only channels, where what is owed waits for the person's next request.

use countersign_types::Outcome;

use crate::harness::*;

/// Sam's request ends unanswered, and then the agent replies.
fn owe_sam(team: &mut Team, reply: &str) {
    let ticket = team.request(from(SAM_ON_HOOK, "hello"));
    team.hang_up(ticket);
    let turn = team.turn();
    team.reply(&turn, reply);
}

#[test]
fn a_reply_only_asker_collects_the_result_of_an_approval() {
    let mut team = Team::new();
    let ticket = team.request(from(SAM_ON_HOOK, "run df -h"));
    team.work(&shell("df -h")).waits();
    team.response(ticket).only("will be held");
    let card = team.mail(ADA).card();
    card.says("held until they next write");

    team.chat(ADA, &card.answer("approve")).only("held until the asker next writes");
    team.work(&shell("df -h")).runs();
    team.pass(SECOND);
    team.restart();
    team.all_mail().none();
    team.collect(SAM_ON_HOOK).only("output");
    team.collect(SAM_ON_HOOK).none();
}

#[test]
fn what_is_held_goes_out_oldest_first_with_the_next_response() {
    let mut team = Team::new();
    owe_sam(&mut team, "one");
    owe_sam(&mut team, "two");
    let ticket = team.request(from(SAM_ON_HOOK, "hello"));
    let turn = team.turn();
    team.reply(&turn, "three");
    assert_eq!(team.response(ticket).texts(), ["one", "two", "three"]);
}

#[test]
fn a_large_backlog_goes_out_over_several_responses_which_say_so() {
    let mut team = Team::new();
    for digit in ["1", "2", "3", "4", "5"] {
        owe_sam(&mut team, &digit.repeat(1 << 20));
    }
    let mut collect =
        || team.collect(SAM_ON_HOOK).texts().iter().map(|text| text.split_at(4).0.to_owned()).collect::<Vec<_>>();
    assert_eq!(collect(), ["1111", "2222", "3333", "4444", "More"]);
    assert_eq!(collect(), ["5555"]);
    assert!(collect().is_empty());
}

#[test]
fn only_that_person_in_that_chat_collects_it() {
    let mut team = Team::new();
    let in_room = |who, text| from(who, text).in_room("hook:lobby");
    let ticket = team.request(in_room(SAM_ON_HOOK, "hello"));
    team.hang_up(ticket);
    let turn = team.turn();
    team.reply(&turn, "for Sam");

    team.post(in_room(KIM_ON_HOOK, "")).none();
    team.collect(SAM_ON_HOOK).none();
    team.post(in_room(SAM_ON_HOOK, "")).only("for Sam");
}

fn held_card() -> Team {
    let mut team = setup().reporting_to(ADA_ON_HOOK).start();
    team.attempt(SAM, &shell("df -h")).waits();
    team.all_mail().only("when they next write");
    team
}

#[test]
fn a_reply_only_sponsor_collects_the_card_and_has_a_day_from_then() {
    let mut team = held_card();
    team.pass(3 * DAY);
    let card = team.collect(ADA_ON_HOOK).card();
    team.pass(nearly(DAY));
    team.post(from(ADA_ON_HOOK, &card.answer("approve"))).one("Approved").says("at once");
    team.work(&shell("df -h")).runs();
}

#[test]
fn asking_again_does_not_promise_a_card_that_was_already_collected() {
    let mut team = held_card();
    team.collect(ADA_ON_HOOK).card();
    team.attempt(SAM, &shell("df -h")).waits();
    assert!(!team.mail(SAM).only("already asked").text.contains("next write"));
}

#[test]
fn a_collected_card_expires_and_the_sponsor_hears_of_it() {
    let mut team = held_card();
    team.collect(ADA_ON_HOOK).card();
    team.pass(DAY);
    assert_eq!(team.turn().outcome().0, Outcome::Expired);
    team.collect(ADA_ON_HOOK).one("Expired");
}

#[test]
fn a_card_that_is_never_collected_is_dropped_and_then_left_out() {
    let mut team = held_card();
    team.pass(7 * DAY);
    assert_eq!(team.turn().outcome().0, Outcome::Dropped);
    team.collect(ADA_ON_HOOK).none();
}

#[test]
fn held_messages_are_kept_for_thirty_days_and_their_loss_is_recorded() {
    let mut team = setup().limits(|limits| limits.held_messages = 2).start();
    owe_sam(&mut team, "old");
    team.pass(2 * DAY);
    owe_sam(&mut team, "newer");
    team.pass(29 * DAY);
    owe_sam(&mut team, "newest");
    assert_eq!(team.collect(SAM_ON_HOOK).texts(), ["newer", "newest"]);
    assert_eq!(team.recorded("undelivered").column("chat"), [SAM_ON_HOOK]);
}

#[test]
fn past_the_limit_the_person_is_told_what_could_not_be_held() {
    let mut team = setup().limits(|limits| limits.held_messages = 2).start();
    for reply in ["one", "two", "three"] {
        owe_sam(&mut team, reply);
    }
    let mail = team.post(from(SAM_ON_HOOK, "/whoami"));
    assert_eq!(mail.texts()[..2], ["one", "two"]);
    mail.one("You are");
    mail.one("1 message for you").says("limit of 2 held messages");

    owe_sam(&mut team, "four");
    team.collect(SAM_ON_HOOK).only("four");
}

#[test]
fn a_card_that_cannot_be_held_drops_its_question() {
    let mut team = setup().reporting_to(ADA_ON_HOOK).limits(|limits| limits.held_messages = 1).start();
    team.attempt(SAM, &shell("df -h")).waits();
    assert!(!team.attempt(KIM, &shell("df -h")).is_run());
    assert_eq!(team.turn().outcome().0, Outcome::Dropped);
    team.mail(KIM).none();
}
