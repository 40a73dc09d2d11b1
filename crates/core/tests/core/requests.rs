//! Callers who wait for a response, and who may lose it or try again.

use crate::harness::*;

fn hello() -> Message {
    from(SAM_ON_HOOK, "hello")
}

fn answer_with(team: &mut Team, reply: &str) {
    let turn = team.turn();
    team.reply(&turn, reply);
}

#[test]
fn a_response_waits_for_its_own_turn() {
    let mut team = Team::new();
    let (first, second) = (team.request(hello()), team.request(hello()));
    assert!(!team.has_response(first));
    answer_with(&mut team, "one");
    team.response(first).only("one");
    assert!(!team.has_response(second));
    answer_with(&mut team, "two");
    team.response(second).only("two");
}

#[test]
fn a_slow_turns_reply_is_held_or_goes_to_the_callback() {
    let mut team = Team::new();
    let tickets = [team.request(hello()), team.request(from(SAM_ON_CALLBACK, "hello"))];
    team.pass(MINUTE);
    for ticket in tickets {
        team.response(ticket).none();
        answer_with(&mut team, "late");
    }
    team.collect(SAM_ON_HOOK).only("late");
    team.mail(SAM_ON_CALLBACK).only("late");
}

#[test]
fn a_quick_reply_rides_the_response_and_is_not_sent_to_the_callback_too() {
    let mut team = Team::new();
    let ticket = team.request(from(SAM_ON_CALLBACK, "hello"));
    answer_with(&mut team, "hi");
    team.response(ticket).only("hi");
    team.restart();
    team.all_mail().none();
}

#[test]
fn an_empty_request_can_wait_for_mail() {
    let mut team = setup().reporting_to(ADA_ON_HOOK).start();
    let ticket = team.request_waiting(from(ADA_ON_HOOK, ""), Some(MINUTE));
    team.pass(MINUTE);
    team.response(ticket).none();

    let ticket = team.request_waiting(from(ADA_ON_HOOK, ""), Some(MINUTE));
    team.attempt(SAM, &shell("df -h")).waits();
    team.response(ticket).card();
}

#[test]
fn a_waiting_collector_does_not_take_another_requests_reply() {
    let mut team = Team::new();
    team.request_waiting(from(SAM_ON_HOOK, ""), Some(MINUTE));
    let ticket = team.request(hello());
    answer_with(&mut team, "hi");
    team.response(ticket).only("hi");
}

#[test]
fn a_stop_releases_the_requests_that_it_ends() {
    let mut team = Team::new();
    let tickets = [team.request(hello()), team.request(hello()), team.request(from(SAM_ON_HOOK, "stop"))];
    assert!(tickets.into_iter().all(|ticket| team.has_response(ticket)));
}

#[test]
fn a_retry_gets_the_same_response_and_starts_nothing() {
    let mut team = Team::new();
    let ticket = team.request(hello().id("7"));
    answer_with(&mut team, "hi");
    let first = team.response(ticket);
    team.restart();
    assert_eq!(team.post(hello().id("7")), first);
    team.no_turn();
}

#[test]
fn a_retry_joins_the_turn_that_is_still_running() {
    let mut team = Team::new();
    team.request(hello().id("7"));
    team.restart();
    let tickets = [team.request(hello().id("7")), team.request(hello().id("7"))];
    answer_with(&mut team, "hi");
    for ticket in tickets {
        team.response(ticket).only("hi");
    }
    team.no_turn();
}

#[test]
fn a_retried_answer_gets_its_receipt_again() {
    let mut team = Team::new();
    let card = team.ask(SAM, "df -h");
    for _ in 0..2 {
        team.post(from(ADA_ON_HOOK, &card.answer("approve")).id("7")).only("Approved").omits("already");
    }
    team.work(&shell("df -h")).runs();
    team.no_turn();
}

#[test]
fn a_response_that_was_never_taken_is_owed_again() {
    for crashes in [false, true] {
        let mut team = Team::new();
        for who in [SAM_ON_HOOK, SAM_ON_CALLBACK] {
            let ticket = team.request(from(who, "hello"));
            answer_with(&mut team, "hi");
            if crashes {
                team.restart();
            } else {
                team.hang_up(ticket);
            }
        }
        team.collect(SAM_ON_HOOK).only("hi");
        team.mail(SAM_ON_CALLBACK).only("hi");
    }
}

#[test]
fn a_stranger_or_a_blocked_caller_is_not_kept_waiting() {
    let mut team = Team::new();
    team.post(from("hook:eve", "hello")).only("have not been admitted");
    team.say(ADA, "/role sam blocked");
    team.post(hello()).none();
}
