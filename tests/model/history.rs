//! A conversation that goes on and on.

use countersign_testkit::{
    model::{Answer, Api, Request, ScriptedModel},
    program::Team,
};

use super::{exchange, scripted};
use crate::plan;

fn asks_for_a_summary(request: &Request) -> bool {
    request.system.contains("summary")
}

async fn chatting(toml: &str, summary: Answer) -> (Team, ScriptedModel) {
    let script =
        move |request: &Request| if asks_for_a_summary(request) { summary.clone() } else { Answer::text("Yes.") };
    scripted(plan().toml(toml), Api::Anthropic, script).await
}

/// Returns the requests of those turns.
async fn talk(team: &Team, model: &ScriptedModel, turns: usize, padding: &str) -> Vec<Request> {
    for turn in 1..=turns {
        exchange(&team.priya, &format!("turn {turn}.{padding}"), "Yes.").await;
    }
    model.requests().into_iter().filter(|request| !asks_for_a_summary(request)).collect()
}

#[tokio::test]
async fn older_turns_are_folded_into_a_summary() {
    let (team, model) = chatting("", Answer::text("Priya counted turns.")).await;
    let requests = talk(&team, &model, 42, "").await;
    assert_eq!(requests[29].messages.len(), 2 * 29 + 1);

    let summaries: Vec<_> = model.requests().into_iter().filter(asks_for_a_summary).collect();
    assert!(summaries.len() == 1 && summaries[0].holds("turn 1.") && summaries[0].holds("turn 22."));
    let last = requests.last().unwrap();
    assert!(last.messages[0].text.contains("Priya counted turns."));
    assert!(!last.holds("turn 22.") && last.holds("turn 23."));
}

#[tokio::test]
async fn older_turns_are_dropped_if_their_summary_fails_or_never_comes() {
    for summary in [Answer::error(400, "no"), Answer::hang()] {
        let (team, model) = chatting("", summary).await;
        let requests = talk(&team, &model, 42, "").await;
        assert!(requests.last().unwrap().messages[0].text.contains("turn 23."));
    }
}

#[tokio::test]
async fn long_turns_are_compacted_before_they_overflow_the_window() {
    let (team, model) = chatting("models.main.context_tokens = 8000", Answer::text("Priya said a lot.")).await;
    let requests = talk(&team, &model, 20, &" blah".repeat(600)).await;
    assert!(model.requests().iter().all(|request| request.tokens() <= 6000));
    assert!(requests.iter().any(|request| request.holds("Priya said a lot.")));
    assert!(requests.last().unwrap().holds("turn 19."));
}
