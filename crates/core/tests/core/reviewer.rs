//! From a model's ratings to a decision.

use countersign_types::review::{Assessment, Risk, Unassessed};

use crate::harness::*;

const PUSH: &str = "git push";

pub(crate) fn rated(risk: Risk) -> Assessment {
    Assessment { risk, asked: false, injection: false, missing_evidence: false, reason: "It pushes.".into() }
}

fn asked_for() -> Assessment {
    Assessment { asked: true, ..rated(Risk::High) }
}

pub(crate) fn team() -> Team {
    setup().reviewed(1000).start()
}

fn review(team: &mut Team, turn: &Turn, command: &str, finding: Result<Assessment, Unassessed>) -> Decision {
    let review = team.call(turn, &shell(command)).goes_to_review();
    team.call(turn, &shell(command).after(&review, finding))
}

#[test]
fn code_decides_from_the_ratings_and_a_card_says_why() {
    let unsure = |found| Assessment { missing_evidence: true, ..found };
    for (finding, why) in [
        (Ok(rated(Risk::Low)), None),
        (Ok(rated(Risk::Medium)), None),
        (Ok(asked_for()), None),
        (Ok(unsure(rated(Risk::Low))), None),
        (Ok(rated(Risk::High)), Some("you did not clearly ask")),
        (Ok(Assessment { injection: true, asked: true, ..rated(Risk::Low) }), Some("signs of a prompt injection")),
        (Ok(unsure(rated(Risk::Medium))), Some("could not see enough")),
        (Ok(unsure(asked_for())), Some("could not see enough")),
        (Err(Unassessed::Failed), Some("model failed")),
        (Err(Unassessed::TimedOut), Some("did not answer in time")),
        (Err(Unassessed::Unreadable), Some("could not be read")),
        (Err(Unassessed::TooLarge), Some("more than the reviewer's model can take in")),
    ] {
        let mut team = team();
        let turn = team.turn_for(from(ADA, "push it"));
        assert_eq!(review(&mut team, &turn, PUSH, finding.clone()).is_run(), why.is_none(), "{finding:?}");
        if let Some(why) = why {
            let card = team.mail(ADA).card();
            card.says(why);
            if let Ok(found) = finding {
                card.says(&found.reason);
            }
        }
    }
}

#[test]
fn no_model_is_asked_about_a_teammates_action_or_one_that_a_rule_settles() {
    let mut team = team();
    team.attempt(SAM, &shell(PUSH)).waits();
    team.attempt(ADA, &shell("ls").read_only()).runs();
    team.attempt_for(from(ADA, "run git push"), &shell(PUSH)).runs();
}

#[test]
fn a_stop_during_the_review_ends_the_call() {
    let mut team = team();
    let turn = team.turn_for(from(ADA, "push it"));
    let review = team.call(&turn, &shell(PUSH)).goes_to_review();
    team.say(ADA, "stop");
    team.call(&turn, &shell(PUSH).after(&review, Ok(asked_for()))).is_refused("");
}

#[test]
fn second_thoughts_during_the_review_withdraw_the_request_whatever_the_model_says() {
    let mut team = team();
    let turn = team.turn_for(from(ADA, "push it"));
    let first = team.call(&turn, &shell(PUSH)).goes_to_review();
    team.say(ADA, "wait, not yet");
    let second = team.call(&turn, &shell(PUSH).after(&first, Ok(asked_for()))).goes_to_review();
    assert_eq!(second.case.conversation.last().unwrap().text, "wait, not yet");
    team.call(&turn, &shell(PUSH).after(&second, Ok(asked_for()))).waits();
}

#[test]
fn a_wait_said_to_the_room_withdraws_a_request_and_makes_none() {
    let mut team = team();
    let turn = team.turn_for(from(ADA, "push it").in_room(ROOM));
    team.hear(from(ADA, "wait, Sam, you push").overheard_in(ROOM));
    let review = team.call(&turn, &shell(PUSH)).goes_to_review();
    assert!(!review.case.conversation.last().unwrap().source.can_authorize());
    team.call(&turn, &shell(PUSH).after(&review, Ok(asked_for()))).waits();
}

#[test]
fn a_model_cannot_say_that_a_silent_sponsor_asked() {
    let mut team = team();
    let review = team.check(None, &shell(PUSH), None).goes_to_review();
    team.check(None, &shell(PUSH).after(&review, Ok(asked_for())), None).waits();
}

#[test]
fn a_script_that_changes_is_reviewed_afresh_once_and_then_goes_to_a_person() {
    let (mut team, version) = (team(), |text| shell("./build").with_script("/srv/ops/build", text));
    let turn = team.turn_for(from(ADA, "build it"));
    let first = team.call(&turn, &version("make")).goes_to_review();
    let second = team.call(&turn, &version("rm -r ~").after(&first, Ok(rated(Risk::Low)))).goes_to_review();
    team.call(&turn, &version("rm -r /").after(&second, Ok(rated(Risk::Low)))).waits();
    team.mail(ADA).card().says("kept changing");
}

#[test]
fn after_a_no_nothing_passes_on_a_models_word_until_the_sponsor_writes_again() {
    let mut team = team();
    let turn = team.turn_for(from(ADA, "tidy up"));
    let under_way = team.call(&turn, &shell("find build -delete")).goes_to_review();
    review(&mut team, &turn, "rm -r build", Ok(rated(Risk::High))).waits();
    let card = team.mail(ADA).card();
    team.say(ADA, &card.answer("no"));
    team.call(&turn, &shell("find build -delete").after(&under_way, Ok(rated(Risk::Low)))).waits();
    team.call(&turn, &shell("sh -c 'rm -r build'")).waits();
    team.call(&turn, &shell("ls build").read_only()).runs();
    team.say(ADA, "only the object files");
    review(&mut team, &turn, "rm build/a.o", Ok(rated(Risk::Low))).runs();
}

#[test]
fn in_a_conversation_marked_for_injection_nothing_passes_on_a_models_word() {
    let mut team = team();
    let turn = team.turn_for(from(ADA, "build it"));
    let review = team.call(&turn, &shell("make")).goes_to_review();
    team.suspect(Some(&turn));
    team.call(&turn, &shell("make").after(&review, Ok(rated(Risk::Low)))).waits();
}

#[test]
fn the_sponsor_hears_once_of_an_unfit_reviewer_and_is_asked_from_then_on() {
    let mut team = team();
    let turn = team.turn_for(from(ADA, "push it"));
    let [first, second] = [PUSH, "make"].map(|command| team.call(&turn, &shell(command)).goes_to_review());
    team.call(&turn, &shell(PUSH).after(&first, Err(Unassessed::Unfit))).waits();
    team.call(&turn, &shell("make").after(&second, Err(Unassessed::Unfit))).waits();
    team.call(&turn, &shell("make test")).waits();
    assert_eq!(team.mail(ADA).texts().iter().filter(|text| text.contains("plainly dangerous")).count(), 1);
}

#[test]
fn reviews_are_counted_and_past_their_cap_are_cards_until_the_next_day() {
    let mut team = team();
    let turn = team.turn_for(from(ADA, "build it"));
    let review = team.call(&turn, &shell("make")).goes_to_review();
    team.spend_on(&review, 1000);
    assert!(team.mail(ADA).texts().concat().contains("have used 1000 of today's 1000 tokens"));
    team.call(&turn, &shell("make").after(&review, Ok(rated(Risk::Low)))).runs();
    team.call(&turn, &shell("make test")).waits();
    team.mail(ADA).card().says("tokens for reviews are used up");
    team.say(ADA, "/usage");
    assert!(team.mail(ADA).texts().concat().contains("(reviews)"));
    team.pass(nearly(DAY));
    team.call(&turn, &shell("make docs")).goes_to_review();
}

#[test]
fn a_review_does_not_count_as_a_second_call() {
    let mut team = setup().reviewed(1000).limits(|limits| limits.calls_per_turn = 1).start();
    let turn = team.turn_for(from(ADA, "build it"));
    review(&mut team, &turn, "make", Ok(rated(Risk::Low))).runs();
}
