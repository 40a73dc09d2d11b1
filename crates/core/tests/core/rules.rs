//! Leave that stands: `always`, and patterns.

use countersign_types::Zone;

use crate::harness::*;

/// Ada always allows a call of Sam's, which then runs. Returns her receipt.
fn always(team: &mut Team, call: &Call) -> Mail {
    let card = team.ask_for(from(SAM, "please"), call);
    let receipt = team.chat(ADA, card.button("Always allow")).one("The rule is");
    team.work(call).runs();
    receipt
}

#[test]
fn always_covers_that_person_and_agent_in_any_chat_for_good() {
    let mut team = setup().agent("docs", "ada").start();
    always(&mut team, &shell("df -h"));
    team.restart_after(500 * DAY);
    team.attempt_for(from(SAM, "please").in_room(ROOM), &shell("df -h")).runs();
    assert_eq!(team.deciding_step(), "rule");

    team.attempt(KIM, &shell("df -h")).waits();
    team.say(SAM, "/agent docs");
    team.attempt(SAM, &shell("df -h")).waits();
}

#[test]
fn always_is_literal() {
    let mut team = Team::new();
    always(&mut team, &shell("ls *"));
    team.attempt(SAM, &shell("ls /root")).waits();
    team.attempt(SAM, &shell("ls *").in_folder("/root")).waits();

    always(&mut team, &shell("sh go.sh").with_script("/go.sh", "echo hi"));
    team.attempt(SAM, &shell("sh go.sh").with_script("/go.sh", "rm -r /")).waits();
}

#[test]
fn always_on_an_edit_covers_that_path() {
    let mut team = Team::new();
    always(&mut team, &edit("/etc/motd", "+hello", Zone::Outside));
    team.attempt(SAM, &edit("/etc/motd", "+bye", Zone::Outside)).runs();
    team.attempt(SAM, &edit("/etc/motd.d/x", "+hello", Zone::Outside)).waits();
    team.attempt(SAM, &paint(&["/etc/motd"], "blue")).waits();
}

#[test]
fn a_path_tool_passes_when_each_of_its_paths_has_a_rule() {
    let mut team = Team::new();
    let receipt = always(&mut team, &paint(&["/a", "/b"], "blue"));
    always(&mut team, &paint(&["/c"], "blue"));
    team.attempt(SAM, &paint(&["/c", "/b"], "red")).runs();
    team.attempt(SAM, &paint(&["/a", "/d"], "blue")).waits();
    team.attempt(SAM, &paint(&[], "blue")).waits();

    team.say(ADA, receipt.button("Undo"));
    team.attempt(SAM, &paint(&["/a"], "blue")).waits();
    team.attempt(SAM, &paint(&["/b"], "blue")).waits();
    team.attempt(SAM, &paint(&["/c"], "blue")).runs();
}

#[test]
fn undo_acts_at_once_and_leaves_no_grant_behind() {
    let mut team = Team::new();
    let card = team.ask(SAM, "df -h");
    let receipt = team.chat(ADA, &card.answer("always")).one("The rule is");
    team.chat(ADA, receipt.button("Undo")).only("is revoked");
    team.work(&shell("df -h")).waits();
}

#[test]
fn an_old_undo_button_never_revokes_a_later_rule() {
    let mut team = Team::new();
    let receipt = always(&mut team, &shell("df -h"));
    team.say(ADA, receipt.button("Undo"));
    team.restart();
    always(&mut team, &shell("uptime"));
    team.chat(ADA, receipt.button("Undo")).only("already ended");
    team.attempt(SAM, &shell("uptime")).runs();
}

/// The same rule, once from the file and once from chat.
fn allowing(who: &str, pattern: &str) -> [Team; 2] {
    let mut from_chat = Team::new();
    from_chat.chat(ADA, &format!("/allow {who} {pattern}")).only("Rule `r1`");
    [setup().allowing(who, pattern).start(), from_chat]
}

#[test]
fn a_pattern_covers_one_simple_command_with_any_arguments() {
    for mut team in allowing("sam", "df *") {
        for command in ["df", "df -h --total /"] {
            team.attempt(SAM, &shell(command)).runs();
        }
        for call in [shell("dfx"), shell("df | sh"), shell("df; id"), shell("df x").with_script("/x", "id")] {
            team.attempt(SAM, &call).waits();
        }
        team.attempt(KIM, &shell("df")).waits();
    }
}

#[test]
fn a_roles_pattern_follows_the_role() {
    for mut team in allowing("teammate", "df *") {
        team.attempt(KIM, &shell("df")).runs();
        team.attempt(GUS, &shell("df")).waits();
        team.say(ADA, "/role kim guest");
        team.attempt(KIM, &shell("df")).waits();
    }
}

#[test]
fn a_rule_for_a_while_ends_by_itself() {
    let mut team = Team::new();
    team.chat(ADA, "/allow sam df * for 2h").only("for 2 hours");
    team.restart_after(nearly(2 * HOUR));
    team.attempt(SAM, &shell("df")).runs();
    team.now += SECOND;
    team.attempt(SAM, &shell("df")).waits();
}

#[test]
fn a_rule_that_is_not_understood_is_not_made() {
    let mut team = Team::new();
    for rest in ["*", "df * | sh", "df $HOME", "A=1 df", "df > x", r"df \x", "df * for ever", "df * for 0s"] {
        team.chat(ADA, &format!("/allow sam {rest}")).only("No rule was made");
    }
    for who in ["nobody", "blocked", EVE] {
        team.chat(ADA, &format!("/allow {who} df *")).only("I know nobody");
    }
    team.chat(ADA, "/rules").only("0 rules");
}

#[test]
fn a_rule_made_twice_takes_one_revocation_even_in_a_running_turn() {
    let mut team = Team::new();
    team.say(ADA, "/allow sam df *");
    team.say(ADA, "/allow sam df *");
    let turn = team.turn_for(from(SAM, "please"));
    team.call(&turn, &shell("df")).runs();
    team.say(ADA, "/revoke r1");
    team.call(&turn, &shell("df")).waits();
}

#[test]
fn only_its_own_sponsor_revokes_a_rule_and_nobody_revokes_the_files() {
    let mut team = setup().agent("docs", "kim").allowing("sam", "uptime").start();
    team.say(ADA, "/allow sam df *");
    team.chat(KIM, "/revoke r1").only("no rule of yours");
    team.chat(ADA, "/revoke f1").only("only the admin");
    team.attempt(SAM, &shell("df")).runs();
    team.attempt(SAM, &shell("uptime")).runs();
}

#[test]
fn a_rule_that_cannot_be_read_allows_nothing() {
    let mut team = Team::new();
    team.say(ADA, "/allow sam df *");
    team.store.tamper(r#""written""#, |rule| Some(rule.replace("pattern", "unheard_of")));
    team.restart();
    assert!(team.store.spoiled.as_ref().is_some_and(|why| why.contains("damaged") && !why.contains("df")));
    assert!(!team.attempt(SAM, &shell("df")).is_run());
}

#[test]
fn an_approval_that_a_rule_made_needless_is_not_reported_as_never_having_run() {
    let mut team = Team::new();
    let card = team.ask_for(from(SAM, "please"), &shell("df -h"));
    team.say(ADA, "/allow sam df * for 1m");
    team.say(ADA, card.button("Approve once"));
    team.work(&shell("df -h")).runs();
    team.all_mail();
    team.pass(HOUR);
    team.all_mail().none();
    assert_eq!(team.recorded("grant_ended").column("detail"), ["a rule covered it"]);
}
