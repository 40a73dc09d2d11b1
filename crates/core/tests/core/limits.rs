//! Each limit at its default, and what keeps the store and the cost of an event from growing.

use countersign_types::Zone;

use crate::harness::*;

fn numbered(number: usize) -> Call {
    shell(&format!("echo {number}"))
}

#[test]
fn an_asker_has_ten_questions_waiting_at_most_over_all_chats() {
    let mut team = Team::new();
    let cards: Vec<_> = (0..10).map(|number| team.ask_for(from(SAM, "please"), &numbered(number))).collect();
    team.attempt_for(from(SAM, "please").in_room(ROOM), &numbered(10)).is_refused("10 waiting questions");
    team.attempt(SAM, &numbered(0)).waits();
    team.mail(ADA).none();
    team.ask(KIM, "df -h");

    team.say(ADA, &cards[0].answer("which?"));
    team.work(&numbered(10)).waits();
}

#[test]
fn the_sponsor_may_have_more_waiting() {
    let mut team = Team::new();
    for number in 0..11 {
        team.ask_decision(ADA, &format!("Is {number} enough?"), &[]);
    }
    team.chat(ADA, "/pending").one("11 questions");
}

#[test]
fn a_turn_raises_five_questions_at_most_even_if_it_starts_again() {
    let mut team = setup().conversing().start();
    let turn = team.turn_for(from(SAM, "please"));
    for number in 0..5 {
        team.call(&turn, &numbered(number)).waits();
    }
    team.restart();
    let turn = team.turn();
    team.call(&turn, &numbered(5)).is_refused("5 questions");
    team.consult(&turn, "May I?", &[]).is_refused("5 questions");
    assert_eq!(team.mail(ADA).len(), 5);
}

#[test]
fn strangers_and_guests_disturb_a_sponsor_twenty_times_an_hour_at_most() {
    let mut team = Team::new();
    team.ask(GUS, "df -h");
    for number in 0..19 {
        team.say(&format!("tg:stranger{number}"), "hello");
    }
    team.chat(EVE, "hello").only("at most 20");
    team.attempt(GUS, &shell("uptime")).is_refused("20 questions an hour");
    assert_eq!(team.mail(ADA).len(), 19);
    team.ask(SAM, "df -h");

    team.pass(HOUR);
    team.say(EVE, "hello");
    team.mail(ADA).only("tg:eve");
}

#[test]
fn a_hundred_messages_queue_and_stop_still_gets_through() {
    let mut team = Team::new();
    for _ in 0..=100 {
        team.chat(SAM, "hello").none();
    }
    team.chat(SAM, "hello").only("100 queued messages");
    team.chat(SAM, "stop").only("Stopped");
}

#[test]
fn a_request_that_meets_a_full_queue_is_refused_and_can_be_retried() {
    let mut team = setup().limits(|limits| limits.queued_messages = 1).start();
    for text in ["one", "two"] {
        team.request(from(SAM_ON_HOOK, text));
    }
    let third = from(SAM_ON_HOOK, "three").id("3");
    let ticket = team.request(third.clone());
    assert!(team.try_response(ticket).unwrap_err().contains("1 queued message"));

    for _ in 0..2 {
        let turn = team.turn();
        team.reply(&turn, "done");
    }
    team.request(third);
    assert_eq!(team.turn().messages(), ["three"]);
}

#[test]
fn a_turn_makes_a_hundred_calls_and_then_offers_to_continue() {
    let mut team = Team::new();
    let turn = team.turn_for(from(SAM, "please"));
    for _ in 0..100 {
        team.call(&turn, &read(Zone::Shared)).runs();
    }
    let decision = team.call(&turn, &read(Zone::Shared));
    decision.is_refused("100 tool calls");
    decision.is_refused("can continue");
}

#[test]
fn a_decision_must_have_words_and_fit_on_a_card() {
    let mut team = Team::new();
    let turn = team.turn_for(from(SAM, "please"));
    team.consult(&turn, " ", &[]).is_refused("needs some text");
    team.consult(&turn, &"x".repeat(256 * 1024 + 1), &[]).is_refused("256");
    team.consult(&turn, "Which?", &["this"; 11]).is_refused("10 choices");
    team.mail(ADA).none();
}

#[test]
fn timeouts_can_be_configured() {
    let mut team = setup().timeouts(|timeouts| (timeouts.question, timeouts.permission_grant) = (HOUR, MINUTE)).start();
    team.leave_grant_unspent(from(SAM, "please"), "df -h").says("within 1 minute").says("Expires in 1 hour");
    team.pass(MINUTE);
    team.ask(SAM, "df -h");
    team.pass(HOUR);
    team.mail(ADA).one("Expired");
}

#[test]
fn a_closed_question_is_remembered_for_thirty_days() {
    let mut team = Team::new();
    let card = team.ask(SAM, "df -h");
    team.say(SAM, "stop");
    team.pass(nearly(30 * DAY));
    team.chat(ADA, &card.answer("approve")).only("already closed");
    team.pass(DAY);
    assert_eq!(team.turn_for(from(ADA, &card.answer("approve"))).conversation(), "ops tg:ada ada");
}

#[test]
fn in_time_the_store_is_no_larger_for_having_been_busy() {
    let size_after = |rounds: usize| {
        let mut team = setup().conversing().start();
        for number in 0..rounds {
            let thread = format!("{ROOM}/{number}");
            let card = team.ask_for(from(SAM, "please").in_room(&thread).id(&thread), &numbered(number));
            team.say(ADA, &card.answer("no"));
            team.work(&numbered(number)).is_refused("did not approve");
            team.say(&format!("tg:stranger{number}"), "hello");
            team.say(SAM_ON_HOOK, "/help");
        }
        // Twice, since pruning a held message is itself recorded.
        for _ in 0..2 {
            team.restart_after(401 * DAY);
            team.pass(2 * MINUTE);
        }
        team.store.len()
    };
    assert_eq!(size_after(300), size_after(1));
}

#[test]
fn an_answer_does_as_much_work_with_many_questions_waiting_as_with_one() {
    let work_with = |waiting: usize| {
        let mut team = setup().limits(|limits| limits.waiting_questions = waiting).start();
        let cards: Vec<_> = (0..waiting).map(|number| team.ask_for(from(SAM, "please"), &numbered(number))).collect();
        team.store.work = 0;
        team.say(ADA, &cards[0].answer("approve"));
        team.work(&numbered(0)).runs();
        team.store.work
    };
    assert_eq!(work_with(200), work_with(1));
}
