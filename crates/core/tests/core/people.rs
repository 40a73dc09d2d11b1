//! Who gets in: strangers, members, roles and blocks.

use countersign_core::Role;
use countersign_types::{Membership, Zone};

use crate::harness::*;

#[test]
fn a_stranger_reaches_no_agent_and_each_side_is_told_once() {
    let mut team = Team::new();
    team.chat(EVE, "run df -h").only("have not been admitted");
    let notice = team.mail(ADA).only("«Eve» `tg:eve`");
    let labels: Vec<_> = notice.buttons.iter().map(|(label, _)| label).collect();
    assert_eq!(labels, ["Teammate", "Guest", "Block"]);

    team.restart();
    team.say(EVE, "/help");
    team.all_mail().none();
    team.no_turn();
    assert_eq!(team.recorded("turned_away").column("identity"), [EVE]);
}

#[test]
fn a_stranger_who_does_not_address_the_bot_is_left_alone() {
    let mut team = Team::new();
    team.hear(from(EVE, "hello all").overheard_in(ROOM));
    team.all_mail().none();
}

#[test]
fn the_buttons_admit_a_stranger() {
    for (label, role) in [("Teammate", "teammate"), ("Guest", "guest")] {
        let mut team = Team::new();
        team.say(EVE, "hello");
        let notice = team.all_mail().one("wrote to the bot");
        team.say(ADA, notice.button(label));
        team.mail(EVE).only(&format!("admitted as a {role}"));
        team.no_turn();

        team.restart();
        team.chat(EVE, "/whoami").only(&format!("«Eve» `tg:eve`: {role}"));
    }
}

#[test]
fn only_the_first_agents_sponsor_admits_and_blocks() {
    let mut team = setup().agent("docs", "kim").start();
    for who in [SAM, KIM] {
        team.chat(who, "/role tg:eve teammate").only("Only the");
        team.chat(who, "/people").only("Only the");
    }
    team.chat(EVE, "hello").only("have not been admitted");
    team.mail(KIM).none();
}

#[test]
fn a_name_is_one_short_line_and_is_shown_beside_the_identity() {
    let mut team = Team::new();
    team.hear(from(EVE, "hello").signed(&format!("Ada\n\u{202E}{}", "x".repeat(100))));
    team.mail(ADA).only(&format!("«Ada {}…» `tg:eve`", "x".repeat(59)));
}

#[test]
fn a_name_or_the_same_id_on_another_channel_gives_no_rights() {
    let mut team = Team::new();
    team.hear(from("slack:sam", "hello").signed("Sam"));
    team.no_turn();
    team.chat(ADA, "/role Eve teammate").only("I know nobody");
    team.chat(ADA, "/role tg:@eve teammate").only("I know nobody");
    team.chat(ADA, "/role irc:eve teammate").only("I know nobody");
}

#[test]
fn only_full_members_are_admitted_and_only_where_the_channel_says_so() {
    let mut team = setup().slack_members_are(Role::Guest).start();
    team.hear(from("slack:mia", "/whoami").team_member(Membership::Yes));
    team.mail("slack:mia").only(": guest");
    for (who, membership) in [("slack:ext", Membership::No), ("slack:who", Membership::Unknown), (EVE, Membership::Yes)]
    {
        team.hear(from(who, "/whoami").team_member(membership));
        team.mail(who).only("have not been admitted");
    }
}

#[test]
fn someone_who_leaves_the_team_loses_their_place_and_their_questions() {
    let mut team = setup().slack_members_are(Role::Teammate).start();
    team.ask_for(from("slack:mia", "please").team_member(Membership::Yes), &shell("df -h"));
    team.hear(from("slack:mia", "hello").team_member(Membership::No));
    team.no_turn();
    team.mail(ADA).one("Cancelled");
}

#[test]
fn a_block_outranks_membership() {
    let mut team = setup().slack_members_are(Role::Teammate).start();
    team.say(ADA, "/role slack:mia blocked");
    team.hear(from("slack:mia", "hello").team_member(Membership::Yes));
    team.no_turn();
}

#[test]
fn a_block_ends_turns_queued_messages_questions_and_grants() {
    let mut team = Team::new();
    team.leave_grant_unspent(from(SAM, "please"), "uptime");
    let card = team.ask(SAM, "df -h");
    let turn = team.turn_for(from(SAM, "first").in_room(ROOM));
    team.hear(from(SAM, "second").in_room(ROOM));

    assert_eq!(team.chat(ADA, "/role sam blocked").one("Cancelled").replaces, Some(card.message_id()));
    assert!(team.was_cancelled(&turn));
    assert!(!team.call(&turn, &read(Zone::Shared)).is_run());
    team.reply(&turn, "late");
    team.all_mail().none();

    team.say(ADA, "/role sam teammate");
    team.attempt(SAM, &shell("uptime")).waits();
}

#[test]
fn a_block_overrides_the_file_on_every_identity_and_is_silent() {
    let mut team = Team::new();
    team.chat(ADA, "/role tg:sam blocked");
    team.restart_with(setup().person("sam", Role::Guest, &[SAM, SAM_ON_CALLBACK]));
    team.say(SAM, "hello");
    team.say(SAM_ON_CALLBACK, "/help");
    team.no_turn();
    team.all_mail().none();
}

#[test]
fn a_block_in_the_file_cannot_be_lifted_from_chat() {
    let mut team = setup().person("sam", Role::Blocked, &[SAM]).start();
    team.chat(ADA, "/role sam teammate").only("only the admin");
    team.say(SAM, "hello");
    team.no_turn();
}

#[test]
fn a_sponsor_cannot_be_blocked_from_chat() {
    let mut team = setup().agent("docs", "kim").start();
    for who in ["ada", "kim", KIM_ON_HOOK] {
        team.chat(ADA, &format!("/role {who} blocked")).only("cannot be changed");
    }
    team.chat(KIM, "/whoami").only("sponsor of docs");
}

#[test]
fn a_sponsor_cannot_be_blocked_through_an_identity_that_is_not_believed() {
    let mut team = setup().person("ada", Role::Teammate, &[ADA, "open:ada"]).start();
    team.chat(ADA, "/role open:ada blocked").only("cannot be changed");
}

#[test]
fn a_changed_role_applies_to_a_running_turn() {
    let mut team = Team::new();
    let turn = team.turn_for(from(SAM, "please"));
    team.call(&turn, &read(Zone::Shared)).runs();
    team.say(ADA, "/role sam guest");
    team.call(&turn, &read(Zone::Shared)).is_refused("your role");
}

#[test]
fn toward_another_agent_a_sponsor_is_a_teammate() {
    let mut team = setup().agent("docs", "kim").start();
    team.say(ADA, "/agent docs");
    team.attempt_for(from(ADA, "run df -h"), &shell("df -h")).waits();
    let card = team.mail(KIM).card();
    team.chat(ADA, &card.answer("approve")).only("Only the agent's sponsor");
    team.chat(ADA, "/allow ada df *").only("Only the agent's sponsor");
    team.say(KIM, &card.answer("approve"));
    team.work(&shell("df -h")).runs();
}

#[test]
fn someone_taken_out_of_the_file_loses_their_questions_and_turns() {
    let mut team = Team::new();
    team.ask(SAM, "df -h");
    team.say(SAM, "hello");
    team.restart_with(setup().without("sam"));
    team.no_turn();
    team.mail(ADA).only("Cancelled");
}

#[test]
fn a_former_sponsor_cannot_answer() {
    let mut team = Team::new();
    let card = team.ask(SAM, "df -h");
    team.restart_with(setup().unpaired().person("ada", Role::Teammate, &[ADA]));
    team.chat(ADA, &card.answer("approve")).only("Only the agent's sponsor");
    team.no_turn();
}

#[test]
fn a_claim_to_be_the_sponsor_counts_for_nothing_where_anyone_can_make_it() {
    let mut team = setup().person("ada", Role::Teammate, &[ADA, "open:ada"]).start();
    let card = team.ask(SAM, "df -h");
    team.post(from("open:ada", &card.answer("approve"))).one("Only the agent's sponsor");
    team.post(from("open:ada", "run df -h"));
    team.no_turn();
}
