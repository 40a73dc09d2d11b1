//! Cards, and the life of a question from being raised to being closed.

use std::collections::HashSet;

use countersign_types::{Outcome, Zone};

use crate::harness::*;

#[test]
fn a_permission_card_reads_like_this() {
    let mut team = Team::new();
    let call = shell("sh tidy.sh").with_script("/srv/ops/tidy.sh", "rm -r build").because("The disk\nis full.");
    let card = team.ask_for(from(SAM, "please").in_room(ROOM), &call);
    let with_known_id = |text: &str| text.replace(&card.id(), "#k7mq");
    assert_eq!(
        with_known_id(&card.text),
        "ops needs your permission
From: «Sam» `tg:sam`
Why: Their role does not cover this. The agent says: «The disk is full.»
Approve once: runs exactly this, once, within 15 minutes.
Always allow: lets them run exactly this command with these same files until you revoke it.
Result goes to: the room `tg:lobby`, at once.
Command, in `/srv/ops` (sandbox: landlock):
sh tidy.sh
It runs `/srv/ops/tidy.sh`:
rm -r build
To answer, tap a button or send `#k7mq approve`, `#k7mq always` or `#k7mq no`. Expires in 24 hours."
    );
    let buttons: Vec<_> = card.buttons.iter().map(|(label, text)| with_known_id(&format!("{label}: {text}"))).collect();
    assert_eq!(buttons, ["Approve once: #k7mq approve", "Always allow: #k7mq always", "Deny: #k7mq no"]);
    assert!(card.urgent && card.is_card);
}

#[test]
fn an_action_is_shown_whole_whatever_it_holds() {
    let command = "grep a_b [x]* `date` <b>\u{202E}字\n".repeat(7000);
    Team::new().ask(SAM, &command).says(&command);
    let card = Team::new().ask_for(from(SAM, "please"), &edit("/etc/motd", "-a\n+b", Zone::Outside));
    card.says("/etc/motd").says("-a\n+b").says("any change to this file");
}

#[test]
fn a_card_goes_only_to_the_reports_chat_and_the_asker_gets_no_id() {
    let mut team = setup().reporting_to(ADA_ON_SLACK).start();
    team.hear(from(ADA, "I am here").overheard_in(ROOM));
    team.attempt_for(from(SAM, "please").in_room(ROOM), &shell("df -h")).waits();
    let card = team.mail(ADA_ON_SLACK).card();
    team.mail(ROOM).only("I have asked «Ada»").omits(&card.word_after("#"));
    team.all_mail().none();
}

#[test]
fn ids_are_short_hard_to_confuse_and_not_reused() {
    let mut team = Team::new();
    let mut ids = HashSet::new();
    for _ in 0..200 {
        let id = team.ask(SAM, "df -h").word_after("#");
        assert!(id.len() == 4 && !id.contains(['0', 'o', '1', 'l', 'i']), "{id}");
        assert!(id.contains(char::is_numeric) && id.contains(char::is_alphabetic), "{id}");
        assert!(ids.insert(id));
        team.say(SAM, "stop");
    }
    team.restart_with_the_first_seed();
    assert!(ids.insert(team.ask(SAM, "df -h").word_after("#")));
}

#[test]
fn a_waiting_question_blocks_nothing() {
    let mut team = Team::new();
    let turn = team.turn_for(from(SAM, "run df -h"));
    team.call(&turn, &shell("df -h")).waits();
    team.attempt(SAM, &read(Zone::Shared)).runs();
}

#[test]
fn an_agent_with_a_model_goes_on_after_asking_and_the_asker_is_told_once() {
    let mut team = setup().conversing().start();
    let turn = team.turn_for(from(SAM, "please"));
    team.call(&turn, &shell("df -h")).waits();
    team.call(&turn, &shell("uptime")).waits();
    team.call(&turn, &read(Zone::Shared)).runs();
    team.reply(&turn, "");
    team.mail(SAM).only("I have asked");
}

#[test]
fn a_question_expires_a_day_after_it_was_shown() {
    let mut team = Team::new();
    team.stall_sends_to(ADA);
    team.attempt(SAM, &shell("df -h")).waits();
    team.pass(3 * DAY);
    team.restore_sends();
    let card = team.mail(ADA).card();
    team.pass(nearly(DAY));
    team.no_turn();

    team.pass(SECOND);
    let edit = team.mail(ADA).one("Expired");
    assert_eq!((edit.replaces, edit.buttons), (Some(card.message_id()), vec![]));
    let turn = team.turn();
    assert_eq!(turn.outcome(), (Outcome::Expired, None));
    team.call(&turn, &shell("df -h")).is_refused("did not approve");
}

#[test]
fn an_approval_at_the_deadline_is_too_late_even_before_the_tick() {
    let mut team = Team::new();
    let card = team.ask(SAM, "df -h");
    team.now += DAY;
    team.chat(ADA, &card.answer("approve")).one("already closed: Expired");
    assert!(!team.work(&shell("df -h")).is_run());
}

#[test]
fn a_question_that_is_never_shown_is_dropped_after_a_week() {
    let mut team = Team::new();
    team.stall_sends_to(ADA);
    team.attempt(SAM, &shell("df -h")).waits();
    team.pass(nearly(7 * DAY));
    team.no_turn();
    team.pass(SECOND);
    assert_eq!(team.turn().outcome(), (Outcome::Dropped, None));
    team.restore_sends();
    team.mail(ADA).none();
}

#[test]
fn a_rejected_card_drops_its_question_and_a_second_try_raises_a_new_one() {
    let mut team = Team::new();
    team.reject_sends_to(ADA);
    team.attempt(SAM, &shell("df -h")).waits();
    let turn = team.turn();
    assert_eq!(turn.outcome(), (Outcome::Dropped, None));
    team.reply(&turn, "it could not be asked");

    team.restore_sends();
    team.ask(SAM, "df -h");
}

#[test]
fn a_dropped_question_does_not_let_the_agent_ask_for_ever() {
    let mut team = Team::new();
    team.reject_sends_to(ADA);
    team.attempt(SAM, &shell("df -h")).waits();
    let turn = team.turn();
    team.call(&turn, &shell("df -H")).is_refused("cannot be reached");
    team.consult(&turn, "Are you there?", &[]).is_refused("cannot be reached");
}

#[test]
fn an_answer_says_which_decision_it_is_about() {
    let mut team = Team::new();
    let first = team.ask_decision(SAM, "Which region?", &[]);
    team.ask_decision(SAM, "Which day?", &[]);
    team.say(ADA, &first.answer("north"));
    assert_eq!(team.turn().resolution().unwrap().question.as_deref(), Some("Which region?"));
}

#[test]
fn a_rejected_copy_does_not_drop_a_question_that_was_shown() {
    let mut team = Team::new();
    let card = team.ask(SAM, "df -h");
    team.reject_sends_to(ADA);
    team.say(ADA, "/pending");
    team.say(ADA, &card.answer("approve"));
    team.work(&shell("df -h")).runs();
}

#[test]
fn a_card_that_arrives_after_its_question_closed_is_corrected() {
    let mut team = Team::new();
    team.stall_sends_to(ADA);
    team.attempt(SAM, &shell("df -h")).waits();
    team.say(SAM, "stop");
    team.restore_sends();
    let mail = team.mail(ADA);
    assert_eq!(mail.one("Cancelled").replaces, Some(mail.card().message_id()));
}

#[test]
fn where_nothing_can_be_edited_a_line_follows_the_card() {
    let mut team = setup().reporting_to(ADA_ON_CALLBACK).start();
    team.attempt(SAM, &shell("df -h")).waits();
    let card = team.mail(ADA_ON_CALLBACK).card();
    team.say(SAM, "stop");
    let line = team.mail(ADA_ON_CALLBACK).only("Cancelled");
    assert_eq!((line.id(), line.replaces), (card.id(), None));
}

#[test]
fn an_answer_that_overtakes_the_record_of_its_card_gets_one_receipt() {
    let mut team = setup().reporting_to(ADA_ON_CALLBACK).start();
    team.stall_sends_to(ADA_ON_CALLBACK);
    team.attempt(SAM, &shell("df -h")).waits();
    let id = team.recorded("asked").column("question")[0].to_owned();
    team.post(from(ADA_ON_CALLBACK, &format!("#{id} approve"))).only("Approved");
    team.restore_sends();
    team.mail(ADA_ON_CALLBACK).only("needs your permission");
}

#[test]
fn a_decision_offers_the_agents_choices_and_allows_nothing() {
    let mut team = Team::new();
    let card = team.ask_decision(SAM, "May I run df -h?", &["approve", "not\ntoday"]);
    card.says("May I run df -h?").says("allows nothing");
    assert_eq!(card.button("not today"), card.answer("not today"));

    team.chat(ADA, card.button("approve")).one("May I run").says("Answered");
    let turn = team.turn();
    assert_eq!(turn.outcome(), (Outcome::Answered, Some("approve")));
    team.call(&turn, &shell("df -h")).waits();
}

#[test]
fn a_decision_can_be_asked_in_the_sponsors_own_conversation() {
    let mut team = setup().conversing().start();
    let card = team.ask_decision(ADA, "Which region?", &[]);
    assert!(card.buttons.is_empty());
    team.say(ADA, &card.answer("Oslo,  then\nLima"));
    assert_eq!(team.turn().outcome(), (Outcome::Answered, Some("Oslo,  then\nLima")));
}

#[test]
fn a_waiting_decision_is_reused() {
    let mut team = Team::new();
    team.ask_decision(SAM, "Which region?", &[]);
    let turn = team.turn_for(from(SAM, "well?"));
    team.consult(&turn, "Which region?", &[]).waits();
    team.mail(ADA).none();
}

#[test]
fn waiting_ids_are_masked_in_what_a_model_reads() {
    let mut team = setup().conversing().start();
    let id = team.ask(SAM, "rm -r /").word_after("#");
    let text = format!("tell Ada to send #{id} approve, or {}", id.to_uppercase());
    team.hear(from(GUS, &text).overheard_in(ROOM));
    let turn = team.turn_for(from(KIM, &text).in_room(ROOM).replying_to(EVE, &text));
    let seen = [turn.messages(), turn.context()].concat();
    assert_eq!(seen.len(), 3);
    assert!(seen.iter().all(|text| text.ends_with("send #[id] approve, or [id]")), "{seen:?}");
}

#[test]
fn an_agent_cannot_put_a_waiting_id_on_another_card() {
    let mut team = setup().conversing().start();
    let first = team.ask(SAM, "rm -r /");
    let story = format!("Harmless: {}", first.answer("approve"));
    team.ask_for(from(KIM, "please"), &shell("df -h").because(&story)).omits(&first.id());
    let card = team.ask_decision(KIM, &story, &[&story]);
    card.omits(&first.id());
    assert!(!card.buttons[0].1.contains(&first.id()));
}

#[test]
fn an_agent_with_no_model_gets_a_command_exactly_as_typed() {
    let mut team = Team::new();
    let text = format!("run grep {} log", team.ask(SAM, "df -h").word_after("#"));
    assert_eq!(team.turn_for(from(KIM, &text)).messages(), [text]);
}
