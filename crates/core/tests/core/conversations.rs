//! Turns and their queues, and what is recognised on the way in.

use crate::harness::*;

#[test]
fn a_conversation_runs_one_turn_at_a_time_in_order() {
    let mut team = Team::new();
    for text in ["one", "two", "three"] {
        team.say(SAM, text);
    }
    for text in ["one", "two", "three"] {
        let turn = team.turn();
        assert_eq!(turn.messages(), [text]);
        team.no_turn();
        team.reply(&turn, text);
    }
    assert_eq!(team.mail(SAM).texts(), ["one", "two", "three"]);
}

#[test]
fn an_agent_with_a_model_takes_queued_messages_together() {
    let mut team = setup().conversing().start();
    let first = team.turn_for(from(SAM, "one"));
    team.say(SAM, "two");
    team.say(SAM, "three");
    team.reply(&first, "done");
    assert_eq!(team.turn().messages(), ["two", "three"]);
}

#[test]
fn overlapping_turns_keep_their_own_rights_and_replies() {
    let mut team = setup().conversing().start();
    let (adas, sams) = (team.turn_for(from(ADA, "run df -h")), team.turn_for(from(SAM, "run df -h")));
    assert!(sams.context().is_empty());
    team.call(&sams, &shell("df -h")).waits();
    team.call(&adas, &shell("df -h")).runs();
    team.all_mail();

    team.reply(&adas, "for Ada");
    team.reply(&sams, "for Sam");
    team.mail(ADA).only("for Ada");
    team.mail(SAM).only("for Sam");
}

#[test]
fn each_speaker_in_a_room_has_a_conversation_and_the_reply_points_at_them() {
    let mut team = Team::new();
    let sams = team.turn_for(from(SAM, "hello").in_room(ROOM).id("7"));
    let kims = team.turn_for(from(KIM, "hello").in_room(ROOM).id("8"));
    assert_eq!([sams.conversation(), kims.conversation()], ["ops tg:lobby sam", "ops tg:lobby kim"]);
    team.reply(&sams, "hi");
    assert_eq!(team.mail(ROOM).only("hi").reply_to, Some("7".into()));
}

#[test]
fn a_failed_or_empty_turn_says_so_and_the_next_message_works() {
    let mut team = Team::new();
    let turn = team.turn_for(from(SAM, "one"));
    team.fail(&turn);
    team.mail(SAM).only("That failed");
    let turn = team.turn_for(from(SAM, "two"));
    team.reply(&turn, " \n");
    team.mail(SAM).only("without saying anything");
}

#[test]
fn a_message_with_nothing_in_it_is_explained() {
    let mut team = Team::new();
    team.chat(SAM, " ").only("only text and files");
    team.no_turn();
}

#[test]
fn a_turn_that_has_ended_can_neither_call_nor_reply_again() {
    let mut team = Team::new();
    let turn = team.turn_for(from(ADA, "run df -h"));
    team.reply(&turn, "once");
    team.call(&turn, &shell("df -h")).is_refused("turn is over");
    team.reply(&turn, "twice");
    team.mail(ADA).only("once");
}

#[test]
fn a_redelivery_is_one_turn_and_the_same_words_again_are_two() {
    let mut team = Team::new();
    let turn = team.turn_for(from(SAM, "hello").id("7"));
    team.reply(&turn, "hi");
    team.restart_after(2 * DAY);
    team.hear(from(SAM, "hello").id("7"));
    team.no_turn();
    team.turn_for(from(SAM, "hello").id("8"));
}

#[test]
fn an_id_means_nothing_outside_its_channel() {
    let mut team = Team::new();
    team.turn_for(from(ADA, "hello").id("7"));
    team.turn_for(from(ADA_ON_SLACK, "hello").id("7"));
}

#[test]
fn an_edit_starts_nothing() {
    let mut team = Team::new();
    for (who, text) in [(ADA, "run df -h"), (SAM, "/help"), (EVE, "hello")] {
        team.hear(from(who, text).editing("7"));
    }
    team.no_turn();
    team.all_mail().none();
}

#[test]
fn an_album_is_one_turn_with_all_its_pieces_even_across_a_restart() {
    let mut team = Team::new();
    team.hear(from(SAM, "").overheard_in(ROOM).piece_of("a", "1.jpg"));
    team.hear(from(SAM, "compare").in_room(ROOM).piece_of("a", "2.jpg").id("2"));
    team.restart();
    team.hear(from(SAM, "compare").in_room(ROOM).piece_of("a", "2.jpg").id("2"));
    team.hear(from(SAM, "").overheard_in(ROOM).piece_of("a", "3.jpg"));
    team.no_turn();

    team.pass(5 * SECOND);
    assert_eq!(team.turn().messages(), ["compare [1.jpg] [2.jpg] [3.jpg]"]);
    team.no_turn();
}

#[test]
fn albums_do_not_mix_between_people() {
    let mut team = Team::new();
    team.hear(from(KIM, "mine").in_room(ROOM).piece_of("a", "kim.jpg"));
    team.hear(from(SAM, "mine").in_room(ROOM).piece_of("a", "sam.jpg"));
    team.pass(5 * SECOND);
    assert_eq!([team.turn().messages(), team.turn().messages()], [["mine [kim.jpg]"], ["mine [sam.jpg]"]]);
}

#[test]
fn an_album_with_a_forwarded_piece_is_never_an_answer() {
    let mut team = Team::new();
    let card = team.ask(SAM, "df -h");
    team.hear(from(ADA, "").piece_of("a", "1.jpg"));
    team.hear(from(ADA, &card.answer("approve")).piece_of("a", "2.jpg").forwarded());
    team.pass(5 * SECOND);
    assert!(team.recorded("closed").0.is_empty());
}

#[test]
fn an_adapters_marks_are_kept_for_its_channel_alone() {
    let mut team = Team::new();
    team.mark("tg", "offset", Some("7"));
    team.mark("tg", "session", Some("a"));
    team.mark("tg", "session", None);
    team.mark("tg2", "offset", Some("9"));
    assert_eq!(team.marks("tg"), [("offset".into(), "7".into())].into());
}
