//! What an agent remembers of a conversation.

use crate::harness::*;

fn after_one_turn() -> Team {
    let mut team = setup().conversing().start();
    let turn = team.turn_for(from(SAM, "first"));
    team.remember(&turn, "first");
    team.reply(&turn, "noted");
    team
}

#[test]
fn history_survives_a_restart_and_belongs_to_one_conversation() {
    let mut team = after_one_turn();
    team.restart();
    assert_eq!(team.turn_for(from(SAM, "again")).history(), ["first"]);
    assert!(team.turn_for(from(SAM, "again").in_room(ROOM)).history().is_empty());
    assert!(team.turn_for(from(KIM, "again")).history().is_empty());
}

#[test]
fn a_summary_replaces_all_that_came_before() {
    let mut team = after_one_turn();
    let turn = team.turn_for(from(SAM, "second"));
    team.condense(&turn, "summary");
    team.remember(&turn, "second");
    team.reply(&turn, "noted");
    assert_eq!(team.turn_for(from(SAM, "third")).history(), ["summary", "second"]);
}

#[test]
fn nothing_of_an_old_conversation_enters_a_new_one() {
    let mut team = after_one_turn();
    let stopped = team.turn_for(from(SAM, "second"));
    team.say(SAM, "/new");
    team.remember(&stopped, "too late");
    assert!(team.turn_for(from(SAM, "third")).history().is_empty());
}

#[test]
fn history_is_pruned_by_age() {
    let mut team = after_one_turn();
    team.pass(91 * DAY);
    assert!(team.turn_for(from(SAM, "again")).history().is_empty());
}
