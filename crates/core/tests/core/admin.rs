//! What the admin sees, and changes.

use std::time::Duration;

use countersign_core::{
    Role,
    admin::{Act, QuestionFilter, RoutineFilter, TaskFilter},
};
use countersign_types::Unheard;
use serde_json::json;

use crate::harness::*;

const ADMIN: &str = "(admin):token";

fn role(who: &str, role: Role) -> Act {
    Act::SetRole { who: who.into(), role }
}

fn sponsor(who: &str) -> Act {
    Act::SetSponsor { agent: "ops".into(), who: who.into() }
}

#[test]
fn waiting_questions_come_oldest_first_in_pages() {
    let mut team = Team::new();
    for command in ["a", "b", "c"] {
        team.ask(SAM, command);
        team.pass(HOUR);
    }
    let first = team.view().questions(&QuestionFilter { limit: Some(2), ..QuestionFilter::default() });
    let last = team.view().questions(&QuestionFilter { offset: first.next.unwrap(), ..QuestionFilter::default() });
    let all: Vec<_> = first.questions.iter().chain(&last.questions).collect();
    assert!(all.iter().map(|question| &question.card.blocks[0].text).eq(["a", "b", "c"]));
    assert_eq!((first.total, last.next), (3, None));
    assert_eq!(all[0].sponsor.as_ref().unwrap().person.as_str(), "ada");
    assert_eq!(all[0].buttons[0].text, format!("#{} approve", all[0].id));
}

#[test]
fn a_stranger_is_listed_until_the_admin_admits_them() {
    let mut team = Team::new();
    team.chat(EVE, "hello");
    assert_eq!(team.view().people().strangers[0].identity.to_string(), EVE);

    team.act(role(EVE, Role::Guest)).unwrap();
    team.mail(EVE).only("admitted as a guest");
    let roster = team.view().people();
    assert!(roster.strangers.is_empty());
    assert!(roster.people.iter().any(|person| person.id.as_str() == EVE && person.role == Role::Guest));
    assert_eq!(team.recorded("role_changed").column("by"), [ADMIN]);
}

#[test]
fn the_admins_block_cancels_what_waits_and_spares_sponsors() {
    let mut team = Team::new();
    team.ask(SAM, "df -h");
    team.act(role("Sam", Role::Blocked)).unwrap();
    assert_eq!(team.recorded("closed").column("outcome"), ["cancelled"]);
    assert!(team.act(role("ada", Role::Blocked)).unwrap_err().contains("sponsor's role"));
    assert!(team.act(role("nobody", Role::Guest)).unwrap_err().contains("I know nobody"));
}

#[test]
fn a_rules_last_use_follows_it_when_the_file_is_reordered() {
    let mut team = setup().allowing("sam", "df *").start();
    team.say(ADA, "/allow sam uptime");
    team.attempt(SAM, &shell("df -h")).runs();
    let used = team.now;
    team.restart_with(setup().allowing("sam", "du *").allowing("sam", "df *"));
    assert!(team.view().rules().iter().map(|rule| rule.last_used_at).eq([None, Some(used), None]));

    team.attempt(SAM, &shell("uptime")).runs();
    assert!(team.view().rules()[2].last_used_at.is_some());
}

#[test]
fn the_admin_revokes_any_rule_that_was_made_in_chat() {
    let mut team = setup().allowing("sam", "df *").start();
    team.say(ADA, "/allow sam uptime");
    let mut revoke = |id: &str| team.act(Act::RevokeRule { id: id.into() });
    assert_eq!(revoke("R1").unwrap(), "r1 is revoked.");
    for (id, why) in [("r1", "no such rule"), ("f1", "workspace file"), ("x", "no rule's id")] {
        assert!(revoke(id).unwrap_err().contains(why), "{id}");
    }
    team.attempt(SAM, &shell("uptime")).waits();
    assert_eq!(team.recorded("rule_ended").column("by"), [ADMIN]);
}

#[test]
fn setting_a_sponsor_voids_the_pairing_code() {
    let mut team = setup().unpaired().start();
    let code = team.pairing_code.take().unwrap();
    assert!(team.act(sponsor("kim")).unwrap().contains("now the sponsor of ops"));
    team.chat(EVE, &format!("/pair {code}")).only("wrong, used or expired");
    team.pass(DAY);
    assert_eq!(team.pairing_code, None);
    assert_eq!(team.recorded("sponsor_set").column("by"), [ADMIN]);
}

#[test]
fn a_replaced_sponsor_answers_nothing_and_their_approvals_lapse() {
    let mut team = setup().unpaired().start();
    team.act(sponsor("kim")).unwrap();
    let ids = ["a", "b"].map(|command| {
        team.attempt(SAM, &shell(command)).waits();
        team.pass(HOUR);
        team.view().questions(&QuestionFilter::default()).questions.pop().unwrap().id
    });
    team.say(KIM, &format!("#{} approve", ids[0]));

    team.act(sponsor("gus")).unwrap();
    assert_eq!(team.recorded("grant_ended").column("detail"), ["whoever gave it may no longer approve"]);
    team.chat(KIM, &format!("#{} approve", ids[1])).only("Only the agent's sponsor");
    team.say(GUS, &format!("#{} no", ids[1]));
    assert_eq!(team.recorded("closed").column("by"), [KIM, GUS]);
}

#[test]
fn no_sponsor_is_set_against_the_file_or_where_anyone_could_claim_to_be_them() {
    assert!(Team::new().act(sponsor("kim")).unwrap_err().contains("workspace file names"));
    let mut team = setup().unpaired().person("gus", Role::Blocked, &[GUS]).start();
    for (who, why) in [("open:kim", "claim to be anyone"), ("gus", "blocked"), ("zed", "nobody")] {
        assert!(team.act(sponsor(who)).unwrap_err().contains(why), "{who}");
    }
    assert_eq!(team.view().agents()[0].sponsor, None);
}

#[test]
fn each_day_counts_its_outcomes_and_the_time_to_answer() {
    let mut team = Team::new();
    let cards = ["a", "b", "c"].map(|command| team.ask(SAM, command));
    for (card, words) in cards.iter().zip(["always", "no"]) {
        team.pass(2 * HOUR);
        team.say(ADA, &card.answer(words));
    }
    team.pass(DAY);
    let days = team.view().days(3);
    assert_eq!(
        json!(days.iter().map(|day| day.date).collect::<Vec<_>>()),
        json!(["2030-01-06", "2030-01-07", "2030-01-08"])
    );
    assert_eq!((days[1].always_allowed, days[1].refused, days[1].expired, days[2].expired), (1, 1, 0, 1));
    assert!(days.iter().map(countersign_core::admin::Day::mean_time_to_answer).eq([
        None,
        Some(Duration::from_hours(3)),
        None
    ]));
}

#[test]
fn tokens_are_shown_by_day_agent_and_person() {
    let mut team = setup().conversing().start();
    team.spend(SAM, 30);
    team.pass(DAY);
    team.spend(KIM, 12);
    team.spend(SAM, 1);
    let rows = team.view().usage().into_iter().map(|row| json!([row.date, row.person, row.tokens])).collect::<Vec<_>>();
    let (today, before) = ("2030-01-08", "2030-01-07");
    let expected =
        json!([[today, null, 13], [today, "kim", 12], [today, "sam", 1], [before, null, 30], [before, "sam", 30]]);
    assert_eq!(json!(rows), expected);
    assert!(team.view().days(2).iter().map(|day| day.tokens).eq([30, 13]));
}

#[test]
fn the_reasons_for_ignoring_are_few_and_hold_no_text() {
    let mut team = setup().person("gus", Role::Blocked, &[GUS]).start();
    for who in [EVE, GUS, GUS] {
        team.say(who, "private words");
    }
    team.hear(from(SAM, "private words").overheard_in(ROOM));
    team.hear(from(SAM, "private words").editing("1"));
    team.say(SAM, "/help");
    let ignored = team.view().ignored();
    let expected = [(Unheard::Edit, 1), (Unheard::NotAddressed, 1), (Unheard::Blocked, 2), (Unheard::Stranger, 1)];
    assert!(ignored.iter().map(|case| (case.reason, case.times)).eq(expected));
    assert!(!json!(ignored).to_string().contains("private"));

    (0..150).for_each(|number| team.say(&format!("tg:{number}"), "hello"));
    assert_eq!(team.view().ignored().len(), 100);
}

#[test]
fn tasks_and_routines_come_in_pages_and_can_be_cancelled_and_paused() {
    let file = (0..150).fold(setup(), |file, number| file.routine(&format!("r{number:03}"), "@hourly", "run df"));
    let mut team = file.start();
    let pause = |name: &str| Act::PauseRoutine { name: name.into(), paused: true };
    assert_eq!(team.act(pause("R149")).unwrap(), "The routine r149 is paused.");
    assert!(team.act(pause("missing")).is_err());
    team.pass(HOUR + SECOND);

    let after = team.view().routines(&RoutineFilter::default()).next;
    let rest = team.view().routines(&RoutineFilter { agent: Some("ops".into()), after });
    assert_eq!((rest.total, rest.routines.len(), rest.next), (150, 50, None));
    assert!(rest.routines[0].task.is_some() && rest.routines[49].paused && rest.routines[49].task.is_none());

    let ids = |team: &mut Team, ended| {
        let first = team.view().tasks(&TaskFilter { ended, ..TaskFilter::default() });
        let second = team.view().tasks(&TaskFilter { ended, after: first.next, agent: None });
        assert_eq!((first.tasks.len(), second.next), (100, None));
        first.tasks.iter().chain(&second.tasks).map(|task| task.id).collect::<Vec<_>>()
    };
    let mut unfinished = ids(&mut team, false);
    for &id in &unfinished {
        team.act(Act::CancelTask { id }).unwrap();
    }
    assert!(team.act(Act::CancelTask { id: unfinished[0] }).is_err());
    team.no_turn();
    unfinished.reverse();
    assert_eq!((unfinished.len(), ids(&mut team, true)), (149, unfinished));
    assert_eq!(team.recorded("task_cancelled").column("by")[0], ADMIN);
}
