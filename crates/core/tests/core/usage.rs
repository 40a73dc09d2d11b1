//! Model tokens and their daily caps.

use crate::harness::*;

#[test]
fn a_persons_cap_warns_the_sponsor_once_and_then_refuses_their_turns_until_tomorrow() {
    let mut team = setup().conversing().capped(None, Some(100)).start();
    team.spend(SAM, 79);
    team.mail(ADA).none();
    team.spend(SAM, 1);
    team.mail(ADA).only("80 of today's 100");
    team.spend(SAM, 20);
    team.mail(ADA).none();

    team.chat(SAM, "hello").only("daily limit of 100");
    team.no_turn();
    team.spend(KIM, 1);
    team.pass(DAY);
    team.spend(SAM, 1);
}

#[test]
fn an_agents_cap_counts_everyone() {
    let mut team = setup().conversing().capped(Some(100), None).start();
    team.spend(SAM, 50);
    team.spend(KIM, 50);
    team.chat(GUS, "hello").only("This agent has reached");
}

#[test]
fn usage_is_listed_by_agent_and_person() {
    let mut team = setup().conversing().start();
    team.spend(SAM, 30);
    team.pass(DAY);
    team.spend(KIM, 12);
    let listing = team.chat(ADA, "/usage").only("ops: 12 today, 42 in 30 days");
    listing.says("«sam»: 0 today, 30 in").says("«kim»: 12 today, 12 in");
}
