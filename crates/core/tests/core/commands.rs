//! What people say to the gateway itself.

use crate::harness::*;

#[test]
fn a_command_works_with_either_mark_in_any_case_and_reaches_no_agent() {
    let mut team = Team::new();
    for text in ["/whoami", "!whoami", " /WhoAmI ", "`/whoami`"] {
        team.chat(SAM, text).only("«Sam» `tg:sam`: teammate");
    }
    team.no_turn();
}

#[test]
fn a_forwarded_or_unknown_command_is_an_ordinary_message() {
    Team::new().turn_for(from(ADA, "/allow sam rm *").forwarded());
    Team::new().turn_for(from(ADA, "/etc/hosts is wrong"));
}

#[test]
fn help_shows_the_sponsors_commands_only_to_a_sponsor() {
    let mut team = Team::new();
    team.chat(SAM, "/help").only("/status").omits("/allow");
    team.chat(ADA, "/help").only("/status").says("/allow");
}

#[test]
fn the_sponsors_commands_are_refused_to_others() {
    let mut team = Team::new();
    for text in ["/pending", "/again k7mq", "/rules", "/allow sam df *", "/revoke r1", "/people", "/role gus teammate"]
    {
        team.chat(SAM, text).only("Only the agent's sponsor");
    }
    team.all_mail().none();
}

#[test]
fn a_command_without_its_arguments_shows_how_it_is_used() {
    let mut team = Team::new();
    for command in ["/again", "/allow", "/revoke", "/role", "/pair", "/unlink"] {
        team.chat(ADA, command).only(&format!("`{command} "));
    }
}

#[test]
fn status_shows_ones_own_requests_with_their_age_and_no_id() {
    let mut team = Team::new();
    let card = team.ask(SAM, "df -h");
    team.ask(KIM, "uptime");
    team.pass(5 * MINUTE);
    team.turn_for(from(SAM, "one"));
    team.say(SAM, "two");
    let status = team.chat(SAM, "/status").only("5 minutes: `df -h`");
    status.says("1 message queued").omits("uptime").omits(&card.id());
    team.chat(GUS, "/status").only("Nothing of yours");
}

#[test]
fn status_in_a_room_leaves_out_what_was_asked_elsewhere() {
    let mut team = Team::new();
    team.ask(SAM, "cat payroll");
    team.hear(from(SAM, "/status").in_room(ROOM));
    team.mail(ROOM).only("Nothing of yours");
}

#[test]
fn listings_go_to_the_reports_chat_and_never_to_a_room() {
    let mut team = setup().allowing("kim", "uptime").start();
    team.ask(SAM, "df -h");
    for (command, listed) in [("/pending", "df -h"), ("/rules", "uptime"), ("/people", "«Gus» `tg:gus`: guest")] {
        team.hear(from(ADA, command).in_room(ROOM));
        team.mail(ROOM).only("reports chat").omits(listed);
        team.mail(ADA).one(listed);
    }
}

#[test]
fn pending_has_live_buttons_and_every_copy_of_a_card_is_closed() {
    let mut team = Team::new();
    let first = team.ask(SAM, "df -h");
    team.pass(4 * HOUR);
    let copy = team.chat(ADA, "/pending").card();
    copy.says("Expires in 20 hours");

    let edits = team.chat(ADA, copy.button("Approve once"));
    let replaced: Vec<_> = edits.iter().map(|edit| edit.replaces.clone()).collect();
    assert_eq!(replaced, [Some(first.message_id()), Some(copy.message_id())]);
    team.work(&shell("df -h")).runs();
}

#[test]
fn a_sponsor_sees_and_raises_only_their_own_agents_questions() {
    let mut team = setup().agent("docs", "kim").start();
    let card = team.ask(SAM, "df -h");
    team.chat(KIM, "/pending").only("0 questions");
    team.say(ADA, &card.answer("no"));
    team.chat(KIM, &format!("/again {}", card.id())).only("no question");
}

#[test]
fn again_raises_a_closed_question_afresh_but_only_one_at_a_time() {
    let mut team = Team::new();
    let card = team.ask(SAM, "df -h");
    let again = format!("/again {}", card.id());
    team.chat(ADA, &again).only("already waiting");
    team.say(ADA, &card.answer("no"));
    team.work(&shell("df -h")).is_refused("did not approve");

    let fresh = team.chat(ADA, &again).card();
    team.chat(ADA, &again).only("already waiting").says(&fresh.id());
    team.say(ADA, &fresh.answer("approve"));
    team.work(&shell("df -h")).runs();
}

#[test]
fn again_raises_nothing_for_someone_who_is_blocked() {
    let mut team = Team::new();
    let card = team.ask(SAM, "df -h");
    team.say(ADA, "/role sam blocked");
    team.chat(ADA, &format!("/again {}", card.id())).only("no longer has access");
}

#[test]
fn a_chat_keeps_the_agent_that_was_chosen_there() {
    let mut team = setup().agent("docs", "kim").start();
    team.chat(SAM, "/agent docs").only("agent is `docs`");
    team.chat(SAM, "/agent nobody").only("no such agent");
    team.restart();
    assert_eq!(team.turn_for(from(SAM, "hello")).conversation(), "docs tg:sam sam");
    assert_eq!(team.turn_for(from(SAM, "hello").in_room(ROOM)).conversation(), "ops tg:lobby sam");
}
