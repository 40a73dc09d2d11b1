//! Codes that make a sponsor, or link a second identity.

use countersign_core::Role;

use crate::harness::*;

fn unpaired() -> (Team, String) {
    let team = setup().unpaired().start();
    let command = format!("/pair {}", team.pairing_code.as_ref().unwrap());
    (team, command)
}

fn link_command(team: &mut Team, who: &str) -> String {
    format!("/pair {}", team.chat(who, "/link").only("other account").word_after("/pair "))
}

#[test]
fn with_a_sponsor_in_the_file_there_is_no_code() {
    assert_eq!(Team::new().pairing_code, None);
}

#[test]
fn the_door_starts_closed() {
    let (mut team, _) = unpaired();
    team.chat(EVE, "run df -h").only("no sponsor yet");
    team.attempt(SAM, &shell("df -h")).is_refused("no sponsor yet");
}

#[test]
fn whoever_sends_the_code_becomes_the_sponsor_for_good() {
    let (mut team, pair) = unpaired();
    team.chat(ADA, &pair.to_lowercase().replace('/', "!")).only("You are now the sponsor");
    team.chat(EVE, &pair).only("wrong, used or expired");

    team.pairing_code = None;
    team.restart();
    assert_eq!(team.pairing_code, None);
    let card = team.ask(SAM, "df -h");
    team.say(ADA, &card.answer("approve"));
    team.work(&shell("df -h")).runs();
    assert_eq!(team.recorded("paired").column("identity"), [ADA]);
}

#[test]
fn an_expired_code_is_replaced() {
    let (mut team, pair) = unpaired();
    team.pass(DAY);
    team.chat(ADA, &pair).only("wrong, used or expired");
    let fresh = team.pairing_code.clone().unwrap();
    team.chat(ADA, &format!("/pair {fresh}")).only("You are now the sponsor");
}

#[test]
fn guesses_are_limited_without_locking_out_others() {
    let (mut team, pair) = unpaired();
    for _ in 0..5 {
        team.say(EVE, "/pair AAAAAAAAAA");
    }
    team.chat(EVE, &pair).only("Too many wrong codes");
    team.chat(ADA, &pair).only("You are now the sponsor");
}

#[test]
fn a_code_posted_in_a_room_is_void() {
    for posted in [Message::in_room, Message::overheard_in] {
        let (mut team, pair) = unpaired();
        team.hear(posted(from(ADA, &pair), ROOM));
        team.chat(EVE, &pair).only("wrong, used or expired");
        assert!(team.recorded("paired").0.is_empty());
    }
}

#[test]
fn a_forwarded_code_pairs_nobody() {
    let (mut team, pair) = unpaired();
    team.hear(from(ADA, &pair).forwarded());
    assert!(team.recorded("paired").0.is_empty());
}

#[test]
fn codes_are_refused_where_a_caller_can_claim_to_be_anyone() {
    let (mut team, pair) = unpaired();
    team.post(from("open:ada", &pair)).only("trust_senders");
    assert!(team.recorded("paired").0.is_empty());

    let mut team = setup().person("kim", Role::Teammate, &["open:kim"]).start();
    team.post(from("open:kim", "/link")).only("trust_senders");
    let link = link_command(&mut team, SAM);
    team.post(from("open:sam", &link)).only("trust_senders");
    assert!(team.recorded("linked").0.is_empty());
}

#[test]
fn a_linked_identity_has_its_owners_rights_until_it_is_unlinked() {
    let mut team = Team::new();
    let link = link_command(&mut team, ADA);
    team.chat("slack:second", &link).only("is now linked");
    team.mail(ADA).only("`slack:second` is now linked");
    team.chat(EVE, &link).only("wrong, used or expired");

    team.restart();
    let card = team.ask(SAM, "df -h");
    team.say("slack:second", &card.answer("approve"));
    team.work(&shell("df -h")).runs();

    team.chat(SAM, "/unlink slack:second").only("was not linked to you");
    team.chat(ADA, "/unlink slack:second").only("no longer linked");
    team.chat("slack:second", "/whoami").only("have not been admitted");
}

#[test]
fn a_link_code_expires() {
    let mut team = Team::new();
    let link = link_command(&mut team, SAM);
    team.pass(HOUR);
    team.chat(EVE, &link).only("wrong, used or expired");
}

#[test]
fn a_link_code_is_never_shown_in_a_room() {
    let mut team = Team::new();
    team.hear(from(SAM, "/link").in_room(ROOM));
    team.all_mail().only("only in a direct chat").omits("/pair");
}

#[test]
fn nobody_can_link_an_identity_that_is_someone_elses() {
    for who in [ADA, KIM] {
        let mut team = Team::new();
        let link = link_command(&mut team, SAM);
        team.chat(who, &link).only("cannot be linked");
    }
}

#[test]
fn a_block_covers_linked_identities_and_codes_given_before_it() {
    let mut team = Team::new();
    let first = link_command(&mut team, SAM);
    team.say("slack:second", &first);
    let second = link_command(&mut team, SAM);
    team.say(ADA, "/role sam blocked");
    team.chat("slack:second", "/whoami").none();
    team.chat(EVE, &second).only("cannot be linked");
}
