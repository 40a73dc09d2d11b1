//! Several agents behind one bot. Ada sponsors `ops`, and Kim sponsors `docs`.

use countersign_types::Outcome;

use crate::harness::*;

fn two() -> Setup {
    setup().agent("docs", "kim")
}

/// Which agent takes a message, and in what words.
#[track_caller]
fn taken(team: &mut Team, message: Message) -> String {
    let turn = team.turn_for(message);
    team.reply(&turn, "done");
    format!("{} < {}", turn.conversation().split(' ').next().unwrap(), turn.messages().concat())
}

#[test]
fn in_one_room_each_sponsor_answers_only_their_own_agents_cards() {
    let mut team = two().start();
    let for_ada = team.ask_for(from(SAM, "ops: run df").in_room(ROOM), &shell("df"));
    team.attempt_for(from(SAM, "docs: run df").in_room(ROOM), &shell("df")).waits();
    let for_kim = team.mail(KIM).card();
    team.mail(ADA).none();

    for (who, card) in [(KIM, &for_ada), (ADA, &for_kim)] {
        team.mail(ROOM);
        team.hear(from(who, &card.answer("approve")).in_room(ROOM));
        team.mail(ROOM).only("Only the agent's sponsor");
    }
    team.no_turn();
    team.hear(from(KIM, &for_kim.answer("approve")).in_room(ROOM));
    team.work(&shell("df")).runs();
    team.hear(from(ADA, &for_ada.answer("no")).in_room(ROOM));
    let turn = team.turn();
    assert_eq!((turn.conversation().as_str(), turn.outcome().0), ("ops tg:lobby sam", Outcome::Refused));
}

#[test]
fn a_sponsor_is_a_teammate_to_the_other_agent_and_rules_are_each_agents_own() {
    let mut team = two().start();
    team.chat(KIM, "/allow sam df *").only("start the message with `docs:`");
    team.chat(KIM, "docs: /allow sam df *").only("Rule `r1`");
    team.attempt_for(from(SAM, "docs: please"), &shell("df -h")).runs();
    team.ask(SAM, "df -h");
    team.ask(KIM, "uptime").says("needs your permission");
    team.chat(ADA, "/revoke r1").only("no rule of yours");
    team.chat(ADA, "/rules").only("ops has 0 rules");
}

#[test]
fn a_name_at_the_start_reaches_that_agent_for_one_message() {
    let mut team = two().start();
    for text in ["docs: hello", "@docs hello", "Docs, hello", " @DOCS:\nhello"] {
        assert_eq!(taken(&mut team, from(SAM, text)), "docs < hello");
    }
    for text in ["hello", "docs are late", "note: hello", "ask @docs"] {
        assert_eq!(taken(&mut team, from(SAM, text)), format!("ops < {text}"));
    }
    assert_eq!(taken(&mut team, from(SAM, "docs: hello").forwarded()), "ops < docs: hello");
    team.hear(from(SAM, "docs: hello").overheard_in(ROOM));
    team.no_turn();
}

#[test]
fn a_reply_says_whose_it_is_only_where_there_are_several_agents() {
    for (setup, reply) in [(two(), "**ops**\n\ndone"), (setup(), "done")] {
        let mut team = setup.start();
        taken(&mut team, from(SAM, "hello"));
        assert_eq!(team.mail(SAM).texts(), [reply]);
    }
}

#[test]
fn replying_to_an_agent_reaches_it_unless_another_is_named() {
    let mut team = two().start();
    taken(&mut team, from(SAM, "docs: hello").in_room(ROOM));
    let said = team.mail(ROOM).only("done").message_id();
    team.restart();
    let reply = |room, text| from(KIM, text).in_room(room).replying_to_bot(&said, "done");
    assert_eq!(taken(&mut team, reply(ROOM, "more")), "docs < more");
    assert_eq!(taken(&mut team, reply(ROOM, "ops: more")), "ops < more");

    assert_eq!(taken(&mut team, reply("tg:lobby/1", "more")), "docs < more");
    team.hear(reply("tg:lobby/1", "/agent ops"));
    assert_eq!(taken(&mut team, reply("tg:lobby/1", "more")), "ops < more");
}

#[test]
fn a_thread_has_its_rooms_agent() {
    let mut team = two().start();
    team.hear(from(SAM, "/agent @Docs").in_room(ROOM));
    assert_eq!(taken(&mut team, from(SAM, "hello").in_room("tg:lobby/1")), "docs < hello");
}

#[test]
fn another_agents_reply_is_context_under_its_own_name() {
    let mut team = two().all_conversing().start();
    taken(&mut team, from(SAM, "docs: hello").in_room(ROOM));
    assert_eq!(team.turn_for(from(SAM, "ops: hi").in_room(ROOM)).context()[1], "agent docs: done");
    assert_eq!(team.turn_for(from(SAM, "docs: hi").in_room(ROOM)).context()[1], "agent: done");
}

#[test]
fn a_channel_serves_only_its_own_agents() {
    let mut team = two().channel("tg", |tg| tg.agents = Some(vec!["docs".into()])).start();
    assert_eq!(taken(&mut team, from(SAM, "hello")), "docs < hello");
    team.chat(SAM, "ops: hello").only("does not work on this channel");
    team.chat(SAM, "/agent ops").only("no such agent").omits("`ops`");
    assert_eq!(taken(&mut team, from(ADA_ON_SLACK, "hello")), "ops < hello");
}

#[test]
fn a_channel_serves_only_its_own_rooms_and_follows_one_that_moves() {
    let mut team = setup().channel("tg", |tg| tg.rooms = Some(vec!["lobby".into()])).start();
    team.hear(from(EVE, "hello").in_room("tg:attic"));
    team.hear(from(SAM, "hello").overheard_in("tg:attic"));
    team.all_mail().none();
    team.hear(from(ADA, "run df").in_room("tg:attic"));
    team.all_mail().only("can add `attic`");

    team.move_room(ROOM, "tg:hall");
    for message in [from(SAM, "hello").in_room("tg:hall/1"), from(SAM, "hello")] {
        assert_eq!(taken(&mut team, message), "ops < hello");
    }
}
