//! Years of use, with something new every day in each table that has no natural end.

use countersign_core::Event;
use countersign_types::{Filing, Zone};

use crate::harness::*;

fn live_a_day(team: &mut Team, day: u64) {
    let thread = format!("{ROOM}/{day}");
    team.say(&format!("tg:stranger{day}"), "hello");
    team.hear(from(SAM, "/agent ops").in_room(&thread).id(&format!("m{day}")));
    let turn = team.turn_for(from(ADA, &format!("read https://example.org/{day}")).in_room(&thread));
    team.remember(&turn, "a page");
    team.suspect(Some(&turn));
    team.reply(&turn, "done");
    team.spend(SAM, 100);

    let command = format!("make day{day}");
    team.leave_grant_unspent(from(SAM, "please").in_room(&thread), &command);
    let card = team.ask_for(from(KIM, "please").in_room(&thread), &shell(&command));
    team.say(ADA, &card.answer("no"));
    let turn = team.turn();
    team.reply(&turn, "refused");
    team.check(None, &read(Zone::Shared), Some(&command)).is_allowed();

    let task = team.task(&command);
    team.reply(&task, "done");
    let ticket = team.request(from(SAM_ON_HOOK, "hello").in_room(&format!("hook:room{day}")));
    team.hang_up(ticket);
    let turn = team.turn();
    team.reply(&turn, "never collected");
    let filing = Filing { drawer: "chat".into(), position: day, text: command };
    team.handle(Event::Filed { channel: "web".into(), filing });
    team.pass(DAY);
    team.all_mail();
}

#[test]
fn the_store_levels_off_and_empties_when_nothing_more_happens() {
    let mut team = setup().delegating().agent("docs", "kim").start();
    (0..410).for_each(|day| live_a_day(&mut team, day));
    let settled = team.census();
    (410..600).for_each(|day| live_a_day(&mut team, day));
    for (table, count) in team.census() {
        // The audit log's index is made and pruned by the thousand records.
        let slack = if table == "AuditStrips" { 1000 } else { 20 };
        assert!(count <= settled[&table] + slack, "{table} grew from {} to {count}", settled[&table]);
    }

    team.pass(900 * DAY);
    let mut left = team.census();
    left.retain(|table, count| *count > 1 && !["AuditStrips", "AuditColumns"].contains(&table.as_str()));
    assert!(left.is_empty(), "{left:?}");
}
