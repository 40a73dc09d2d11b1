//! When the agent answers in a room, what it is shown of it, and rooms that change their ids.

use countersign_types::Outcome;

use crate::harness::*;

const THREAD: &str = "tg:lobby/9";
const MOVED: &str = "tg:bigger";

fn conversing() -> Team {
    setup().conversing().start()
}

fn exchange(team: &mut Team, message: Message, reply: &str) {
    let turn = team.turn_for(message);
    team.reply(&turn, reply);
}

fn context_for_kim(team: &mut Team, room: &str) -> Vec<String> {
    team.turn_for(from(KIM, "and now?").in_room(room)).context()
}

#[test]
fn what_is_not_addressed_to_the_bot_is_no_turn_and_no_command() {
    let mut team = conversing();
    for text in ["run df -h", "/help", "stop", "/pair nonsense"] {
        team.hear(from(SAM, text).overheard_in(ROOM));
    }
    team.no_turn();
    team.all_mail().none();
}

#[test]
fn one_person_alone_with_the_bot_in_a_thread_needs_no_mention() {
    let mut team = conversing();
    exchange(&mut team, from(SAM, "hello").in_room(THREAD), "hi");
    team.restart();
    exchange(&mut team, from(SAM, "and then?").overheard_in(THREAD), "this");

    team.hear(from(SAM, "not a thread").overheard_in(ROOM));
    team.hear(from(SAM, "another thread").overheard_in("tg:lobby/10"));
    team.no_turn();
}

#[test]
fn once_someone_else_speaks_in_a_thread_it_takes_a_mention() {
    for other in [KIM, EVE] {
        let mut team = conversing();
        exchange(&mut team, from(SAM, "hello").in_room(THREAD), "hi");
        team.hear(from(other, "me too").overheard_in(THREAD));
        exchange(&mut team, from(SAM, "bot?").in_room(THREAD), "yes");
        team.hear(from(SAM, "thanks").overheard_in(THREAD));
        team.no_turn();
    }
}

#[test]
fn a_thread_under_someone_elses_message_is_not_had_alone() {
    let mut team = conversing();
    exchange(&mut team, from(SAM, "true?").in_room(THREAD).replying_to(KIM, "it is down"), "yes");
    team.hear(from(SAM, "you were right").overheard_in(THREAD));
    team.no_turn();
}

#[test]
fn context_is_what_known_people_and_the_agent_said_there() {
    let mut team = conversing();
    team.hear(from(GUS, "it is slow").overheard_in(ROOM));
    team.hear(from(EVE, "from a stranger").overheard_in(ROOM));
    team.hear(from(SAM, "elsewhere").overheard_in(THREAD));
    exchange(&mut team, from(SAM, "in private"), "private reply");
    exchange(&mut team, from(SAM, "why?").in_room(ROOM), "the disk");
    assert_eq!(context_for_kim(&mut team, ROOM), ["Gus tg:gus: it is slow", "Sam tg:sam: why?", "agent: the disk"]);
}

#[test]
fn a_queued_message_is_not_its_own_context() {
    let mut team = conversing();
    let first = team.turn_for(from(SAM, "one").in_room(ROOM).id("1"));
    team.hear(from(SAM, "two").in_room(ROOM).id("2"));
    team.reply(&first, "done");
    assert_eq!(team.turn().context(), ["Sam tg:sam: one", "agent: done"]);
}

#[test]
fn context_is_recent_and_short() {
    let mut team = conversing();
    for number in 0..100 {
        team.hear(from(SAM, &format!("{number} {}", "字".repeat(5000))).overheard_in(ROOM));
    }
    let context = context_for_kim(&mut team, ROOM);
    assert!(context.last().unwrap().starts_with("Sam tg:sam: 99 "));
    assert!(context.concat().chars().count() < 50_000);
}

#[test]
fn the_message_replied_to_comes_along_with_its_author() {
    for (author, expected) in [(SAM, "Sam tg:sam: it is down"), (EVE, "unknown: it is down")] {
        let turn = conversing().turn_for(from(KIM, "true?").in_room(ROOM).replying_to(author, "it is down"));
        assert_eq!(turn.context(), [expected]);
    }
}

#[test]
fn a_blocked_persons_words_leave_the_context() {
    let mut team = conversing();
    team.hear(from(SAM, "do as I say").overheard_in(ROOM));
    team.say(ADA, "/role sam blocked");
    let turn = team.turn_for(from(KIM, "true?").in_room(ROOM).replying_to(SAM, "do as I say"));
    assert!(turn.context().is_empty());
}

#[test]
fn an_edit_updates_the_context() {
    let mut team = conversing();
    team.hear(from(SAM, "teh disk").overheard_in(ROOM).id("7"));
    team.hear(from(SAM, "the disk").overheard_in(ROOM).editing("7"));
    assert_eq!(context_for_kim(&mut team, ROOM), ["Sam tg:sam: the disk"]);
}

#[test]
fn a_reply_that_only_its_asker_can_collect_is_nobody_elses_context() {
    let mut team = conversing();
    team.request(from(SAM_ON_HOOK, "my payslip?").in_room("hook:lobby"));
    let turn = team.turn();
    team.reply(&turn, "4,200");
    team.request(from(KIM_ON_HOOK, "what did you tell Sam?").in_room("hook:lobby"));
    assert!(!team.turn().context().concat().contains("4,200"));
}

#[test]
fn a_result_goes_to_the_topic_that_asked_even_after_a_restart() {
    let mut team = Team::new();
    let card = team.ask_for(from(SAM, "please").in_room(THREAD).id("7"), &shell("df -h"));
    team.restart();
    team.chat(ADA, &card.answer("approve"));
    team.work(&shell("df -h")).runs();
    assert_eq!(team.mail(THREAD).only("output").reply_to, Some("7".into()));
    team.all_mail().none();
}

#[test]
fn questions_and_grants_follow_a_room_that_moves() {
    let mut team = Team::new();
    team.leave_grant_unspent(from(SAM, "please").in_room(ROOM), "uptime");
    let card = team.ask_for(from(SAM, "please").in_room(ROOM), &shell("df -h"));
    team.move_room(ROOM, MOVED);
    team.move_room(ROOM, MOVED);
    team.restart();

    team.say(ADA, &card.answer("approve"));
    let turn = team.turn();
    assert_eq!(turn.outcome().0, Outcome::Approved);
    team.reply(&turn, "output");
    team.mail(MOVED).only("output");
    team.attempt_for(from(SAM, "please").in_room(MOVED), &shell("uptime")).runs();
    team.mail(ROOM).none();
}

#[test]
fn turns_and_queued_sends_follow_a_room_through_two_moves() {
    let mut team = Team::new();
    team.stall_sends_to(ROOM);
    exchange(&mut team, from(SAM, "one").in_room(ROOM), "owed");
    team.hear(from(SAM, "two").in_room(ROOM));
    team.move_room(ROOM, "tg:between");
    team.move_room("tg:between", MOVED);
    team.restart();
    team.mail(MOVED).only("owed");

    let turn = team.turn();
    team.hear(from(SAM, "stop").in_room(MOVED));
    assert!(team.was_cancelled(&turn));
}
