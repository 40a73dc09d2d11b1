//! A sponsor who is away, their deputy, and the reminder. The stories start on Monday 7 January 2030, at 09:00 UTC.

use countersign_core::Role;
use countersign_types::{Effect, Outcome};
use serde_json::json;

use crate::harness::*;

/// Kim stands in for Ada for two hours.
fn deputised(setup: Setup) -> Team {
    let mut team = setup.start();
    team.chat(ADA, "/away for 2 hours deputy kim").only("go to «Kim» `tg:kim`");
    team.mail(KIM).only("has made you their deputy");
    team
}

/// Sam wants a command run. Returns Kim's card.
#[track_caller]
fn ask_kim(team: &mut Team) -> Mail {
    team.attempt(SAM, &shell("df")).waits();
    team.mail(ADA).none();
    team.mail(KIM).card()
}

#[test]
fn askers_are_told_when_the_sponsor_is_back_in_the_workspaces_zone() {
    let mut team = setup().in_zone("Asia/Tokyo").start();
    team.chat(ADA, "/away").only("not away");
    team.chat(ADA, "/away until Friday").only("until Fri 11 Jan 2030 (Asia/Tokyo)");
    team.restart();
    team.chat(ADA, "/away").only("no deputy");
    team.attempt(SAM, &shell("df")).waits();
    team.mail(SAM).only("is away until Fri 11 Jan 2030");
    team.mail(ADA).card();

    team.pass(nearly(3 * DAY + 6 * HOUR));
    team.chat(ADA, "/away").only("You are away");
    team.pass(SECOND);
    team.chat(ADA, "/away").only("not away");
}

#[test]
fn an_absence_is_read_however_it_is_typed_and_a_mistake_changes_nothing() {
    let mut team = Team::new();
    for (text, reply) in [("12/2", "Do you mean"), ("soon", "Write it like"), ("friday deputy nobody", "nobody")] {
        team.chat(ADA, &format!("/away until {text}")).only(reply);
    }
    team.chat(ADA, "/away").only("not away");
    for text in ["until 12 Jan, deputy: @Kim", "Deputy tg:kim until Jan 12th", "12 jan with deputy kim.", "deputy kim"]
    {
        team.chat(ADA, &format!("/away {text}")).only("until Sat 12 Jan 2030").says("«Kim»");
    }
    team.chat(SAM, "/away until friday").only("Only the agent's sponsor");
}

#[test]
fn a_deputys_approval_runs_once_and_the_audit_names_both() {
    let mut team = deputised(setup());
    let card = ask_kim(&mut team);
    team.mail(SAM).only("I have asked «Kim»").says("«Ada» `tg:ada`, is away until Mon 7 Jan 2030, 11:00 (UTC)");
    team.restart();
    team.say(KIM, card.button("Approve"));
    team.work(&shell("df")).runs();
    team.attempt(SAM, &shell("df")).waits();

    let closed = team.recorded("closed");
    assert_eq!((closed.column("by"), closed.column("on_behalf_of")), (vec![KIM], vec!["ada"]));
}

#[test]
fn a_deputy_can_deny_but_never_say_always() {
    let mut team = deputised(setup());
    let card = ask_kim(&mut team);
    card.omits("lways");
    for words in ["always", "yes"] {
        team.chat(KIM, &card.answer(words)).only("only approve once or deny");
    }
    team.chat(KIM, "/allow sam df").only("Only the agent's sponsor");
    team.no_turn();
    team.say(KIM, &card.answer("no, too early"));
    assert_eq!(team.turn().outcome(), (Outcome::Refused, Some("too early")));
}

#[test]
fn only_others_new_permission_questions_are_a_deputys() {
    let mut team = Team::new();
    let mut cards = vec![team.ask(SAM, "uptime")];
    team.say(ADA, "/away until friday deputy kim");
    cards.extend([team.ask(KIM, "df"), team.ask(KIM_ON_HOOK, "df")]);
    cards.push(team.ask_for(from(ADA, "tidy up"), &shell("rm x")));
    cards.push(team.ask_for(from(SAM, "post it"), &app(Effect::Visible, json!({}))));
    cards.push(team.ask(SAM, "curl -H 'Authorization: Bearer abcdef123456' example.com"));
    cards.push(team.ask_decision(SAM, "Which?", &[]));
    for card in cards {
        team.chat(KIM, &card.answer("approve")).only("Only the agent's sponsor");
    }
    team.no_turn();
}

#[test]
fn a_deputy_stands_in_for_one_sponsor_only() {
    let mut team = deputised(setup().agent("docs", "sam"));
    team.attempt_for(from(GUS, "docs: please"), &shell("df")).waits();
    let card = team.mail(SAM).card();
    team.chat(KIM, &card.answer("approve")).only("Only the agent's sponsor");
}

#[test]
fn however_a_deputys_time_ends_what_waits_goes_to_the_sponsor_and_they_have_no_more_say() {
    let endings: [fn(&mut Team); 6] = [
        |team| team.pass(2 * HOUR),
        |team| team.restart_after(3 * HOUR),
        |team| team.say(ADA, "/away off"),
        |team| team.say(ADA, "/away until friday"),
        |team| team.say(ADA, "/role kim guest"),
        |team| team.restart_with(setup().person("kim", Role::Guest, &[KIM])),
    ];
    for end in endings {
        let mut team = deputised(setup());
        let card = ask_kim(&mut team);
        end(&mut team);
        let withdrawn = team.mail(KIM).one("gone back to the sponsor");
        assert!(withdrawn.buttons.is_empty() && withdrawn.replaces == Some(card.message_id()));
        let fresh = team.mail(ADA).card();
        fresh.says("Expires in 24 hours");

        team.chat(KIM, &card.answer("approve")).only("Only the agent's sponsor");
        team.no_turn();
        team.say(ADA, fresh.button("Always allow"));
        team.work(&shell("df")).runs();
    }
}

#[test]
fn a_card_that_cannot_reach_the_deputy_goes_to_the_sponsor() {
    let mut team = deputised(setup());
    team.reject_sends_to(KIM);
    team.ask(SAM, "df");
}

#[test]
fn the_sponsor_can_still_answer_and_a_deputy_can_think_again() {
    let mut team = deputised(setup());
    let card = ask_kim(&mut team);
    team.say(ADA, &card.answer("no"));
    team.work(&shell("df")).is_refused("did not approve");
    assert_eq!(team.recorded("closed").column("on_behalf_of"), ["-"]);

    team.all_mail();
    let card = ask_kim(&mut team);
    team.say(KIM, &card.answer("approve"));
    team.chat(KIM, "wait").one("is withdrawn");
    team.work(&shell("df")).waits();
}

#[test]
fn the_sponsor_can_say_always_to_what_waits_with_their_deputy() {
    let mut team = deputised(setup());
    let card = ask_kim(&mut team);
    team.say(ADA, &card.answer("always"));
    team.work(&shell("df")).runs();
    team.attempt(SAM, &shell("df")).runs();
}

#[test]
fn only_a_teammate_who_can_be_believed_is_a_deputy() {
    let mut team =
        setup().person("bot", Role::Teammate, &["open:bot"]).person("kim", Role::Teammate, &["open:kim", KIM]).start();
    team.say(ADA, "/role sam blocked");
    for who in ["gus", "sam", "ada", "bot", EVE] {
        team.say(ADA, &format!("/away until friday deputy {who}"));
        team.chat(ADA, "/away").only("not away");
    }
    team.say(ADA, "/away until friday deputy kim");
    team.all_mail();
    team.attempt(GUS, &shell("df")).waits();
    let card = team.mail(KIM).card();
    team.say("open:kim", &card.answer("approve"));
    team.no_turn();
}

#[test]
fn one_reminder_points_at_the_card_at_three_quarters_of_its_wait() {
    let mut team = Team::new();
    let card = team.ask(SAM, "df");
    team.pass(nearly(18 * HOUR));
    team.all_mail().none();
    team.restart_after(SECOND);
    let reminder = team.all_mail().only("expires in 6 hours");
    assert_eq!((reminder.id(), reminder.reply_to), (card.id(), Some(card.message_id())));
    team.restart();
    team.pass(nearly(6 * HOUR));
    team.all_mail().none();
}

#[test]
fn a_question_that_has_closed_or_that_expired_in_downtime_gets_no_reminder() {
    let mut team = Team::new();
    let answered = team.ask(SAM, "df");
    team.ask(KIM, "df");
    team.chat(ADA, &answered.answer("no"));
    team.restart_after(DAY);
    team.mail(ADA).only("Expired");
}
