//! Connecting an app: the card, the link, the sign-in, and the account that comes of it.

use std::time::Duration;

use countersign_core::{NotSignedIn, Records, Visit, is_credential};
use countersign_types::{Outcome, Sealed};
use serde_json::json;

use crate::harness::*;

const STATE: &str = "the-state";
const TOKENS: &str = "first-tokens";

fn code_in(mail: &Mail) -> String {
    mail.text.split_once("/connect/").unwrap().1.chars().take_while(char::is_ascii_alphanumeric).collect()
}

/// Ada wants the wiki and taps Connect. Returns her link's code.
fn link(team: &mut Team) -> String {
    let card = team.ask_for(from(ADA, "please"), &unconnected("search"));
    code_in(&team.chat(ADA, card.button("Connect")).one("/connect/"))
}

fn leave() -> Visit {
    Visit::Left { state: Sealed(STATE.into()), notes: Sealed("the-notes".into()) }
}

fn signed_in() -> Visit {
    Visit::Ended(Ok(Sealed(TOKENS.into())))
}

fn follow(team: &mut Team, code: &str, end: Visit) {
    assert!(team.visit(code, leave()) && team.visit(STATE, Visit::Returned) && team.visit(STATE, end));
}

fn connected() -> Team {
    let mut team = Team::new();
    let code = link(&mut team);
    follow(&mut team, &code, signed_in());
    let turn = team.turn();
    team.reply(&turn, "");
    team
}

fn tokens(team: &Team) -> Vec<&str> {
    team.accounts.iter().map(|account| account.tokens.0.as_str()).collect()
}

#[test]
fn an_app_that_is_not_connected_is_refused_for_a_teammate_with_no_card() {
    let mut team = Team::new();
    team.attempt(SAM, &unconnected("search")).is_refused("not connected");
    assert_eq!(team.deciding_step(), "connection");
    team.mail(ADA).none();
}

#[test]
fn one_card_stands_for_every_call_until_the_sign_in_ends() {
    let mut team = Team::new();
    let card = team.ask_for(from(ADA, "please"), &unconnected("search"));
    card.says("needs your authorization").says("wiki").omits("always");
    team.attempt(ADA, &unconnected("post")).waits();
    team.say(ADA, card.button("Connect"));
    team.attempt(ADA, &unconnected("post")).waits();
    assert_eq!(team.recorded("asked").0.len(), 1);
}

#[test]
fn the_link_goes_only_to_a_direct_chat_and_no_secret_to_the_audit_log() {
    let mut team = Team::new();
    let card = team.ask_for(from(ADA, "please"), &unconnected("search"));
    team.hear(from(ADA, card.button("Connect")).in_room(ROOM));
    let code = code_in(&team.mail(ADA).one("/connect/"));
    follow(&mut team, &code, signed_in());
    let public = format!("{:?} {:?} {:?}", team.all_mail(), team.audit(json!({})), team.turn());
    assert!([&code, STATE, TOKENS, "the-notes"].iter().all(|secret| !public.contains(secret)), "{public}");
}

#[test]
fn each_key_works_once_at_its_own_step_and_across_restarts() {
    let mut team = Team::new();
    let code = link(&mut team);
    team.restart();
    assert!(!team.visit("a-guess", Visit::Looked) && !team.visit(&code, Visit::Returned));
    assert!(team.visit(&code, Visit::Looked) && team.visit(&code, leave()));
    team.restart();
    assert!(!team.visit(&code, leave()) && !team.visit(STATE, leave()) && !team.visit(STATE, signed_in()));
    assert!(team.visit(STATE, Visit::Returned) && !team.visit(STATE, Visit::Returned));
    team.no_turn();
    assert!(team.visit(STATE, signed_in()));
    team.restart();
    assert_eq!(tokens(&team), [TOKENS]);
    assert!(team.recorded("granted").0.is_empty());
    assert_eq!(team.turn().outcome().0, Outcome::Approved);
}

#[test]
fn a_link_expires_and_the_agent_is_told_and_cannot_ask_again_unprompted() {
    let mut team = Team::new();
    let code = link(&mut team);
    team.pass(Duration::from_mins(15));
    assert!(!team.visit(&code, Visit::Looked));
    let turn = team.turn();
    assert_eq!(turn.outcome().0, Outcome::Expired);
    team.call(&turn, &unconnected("post")).is_refused("did not approve");
}

#[test]
fn a_sign_in_that_fails_resumes_the_conversation_with_no_account() {
    for (failure, outcome) in [(NotSignedIn::Declined, Outcome::Refused), (NotSignedIn::Failed, Outcome::Dropped)] {
        let mut team = Team::new();
        let code = link(&mut team);
        follow(&mut team, &code, Visit::Ended(Err(failure)));
        assert_eq!((team.turn().outcome().0, team.accounts.len()), (outcome, 0));
    }
}

#[test]
fn stopping_or_starting_afresh_voids_the_link() {
    for words in ["stop", "/new"] {
        let mut team = Team::new();
        let code = link(&mut team);
        team.say(ADA, words);
        assert!(!team.visit(&code, Visit::Looked));
        team.no_turn();
    }
}

#[test]
fn a_task_waits_for_the_sign_in_and_then_goes_on() {
    let mut team = setup().delegating().start();
    let task = team.task_for(from(ADA, "please"), "search the wiki");
    team.call(&task, &unconnected("search")).waits();
    team.reply(&task, "");
    let card = team.mail(ADA).card();
    let code = code_in(&team.chat(ADA, card.button("Connect")).one("/connect/"));
    assert!(team.recorded("task_ended").0.is_empty());
    follow(&mut team, &code, signed_in());
    assert_eq!(team.turn().outcome().0, Outcome::Approved);
}

#[test]
fn one_sign_in_resumes_every_conversation_that_asked() {
    let mut team = Team::new();
    team.attempt(ADA_ON_SLACK, &unconnected("post")).waits();
    let code = link(&mut team);
    follow(&mut team, &code, signed_in());
    assert_eq!([team.turn().outcome().0, team.turn().outcome().0], [Outcome::Approved; 2]);
}

#[test]
fn only_the_sponsor_disconnects_and_no_late_refresh_undoes_it() {
    let mut team = connected();
    team.refresh(TOKENS, Some("second"));
    team.refresh(TOKENS, None);
    team.chat(SAM, "/disconnect wiki").only("Only the agent's sponsor");
    team.chat(ADA, "/disconnect").only("Connected for ops: `wiki`");
    assert_eq!(tokens(&team), ["second"]);
    team.chat(ADA, "/disconnect Wiki").only("no longer connected");
    team.refresh("second", Some("third"));
    team.restart();
    assert!(team.accounts.is_empty());
    assert_eq!(team.recorded("disconnected").column("by"), [ADA]);
}

#[test]
fn an_account_ends_when_the_agent_gets_another_sponsor_or_loses_the_app() {
    for changed in [setup().sponsored_by("sam"), setup().without_tool("wiki__*")] {
        let mut team = connected();
        team.restart_with(changed);
        team.restart_with(setup());
        assert!(team.accounts.is_empty());
    }
}

#[test]
fn a_store_without_its_credentials_holds_no_token_and_still_opens() {
    let mut team = connected();
    for (key, value) in team.store.scan(&[0]..&[u8::MAX], usize::MAX) {
        if is_credential(&key) {
            team.store.set(key, None);
        } else {
            assert!(!String::from_utf8_lossy(&value).contains(TOKENS));
        }
    }
    team.pass(Duration::ZERO);
    team.restart();
    assert!(team.accounts.is_empty());
}
