//! A teammate asks, and the sponsor answers.

use countersign_testkit::{
    Seen,
    program::{Line, Team, Via},
};

use crate::{outcomes, plan};

on_every_channel!(
    an_approval_runs_the_command_once,
    always_stands_until_it_is_undone,
    a_refusal_runs_nothing_and_carries_its_reason,
    other_words_allow_nothing_until_asked_again,
    an_unanswered_question_expires,
    the_asker_can_cancel,
    a_double_tap_runs_only_its_own_command_once,
);

/// The two ways to give an answer, which must come to the same.
#[derive(Clone, Copy)]
enum By {
    Tapping,
    Typing,
}

impl By {
    const BOTH: [Self; 2] = [Self::Tapping, Self::Typing];

    async fn answer(self, team: &Team, card: &Seen, label: &str, words: &str) {
        match self {
            Self::Tapping => team.sam.tap(card, label).await,
            Self::Typing => team.sam.answer(card, words).await,
        }
    }
}

async fn assert_closed(team: &Team, card: &Seen, outcome: &str) {
    let closed = team.sam.sees_closed(card).await;
    assert!(closed.says(outcome) && closed.buttons.is_empty(), "{closed}");
}

async fn an_approval_runs_the_command_once(via: Via) {
    let team = Team::on(plan(), via).await;
    for (earlier_runs, by) in By::BOTH.into_iter().enumerate() {
        let card = team.ask(Team::COUNTED).await;
        assert!(["Priya", &team.priya.identity(), Team::COUNTED].iter().all(|words| card.says(words)), "{card}");
        assert_eq!(card.says("held until they next write"), via == Via::ReplyOnly, "{card}");
        assert_eq!(team.runs(), earlier_runs);

        by.answer(&team, &card, "Approve once", "Approve!").await;
        team.priya.hears(Team::OUTPUT).await;
        assert_closed(&team, &card, "Approved").await;
        assert_eq!(team.runs(), earlier_runs + 1);
    }
    assert_eq!(outcomes(&team).await, ["approved", "approved"]);
    assert!(team.sam.catches_up().await.iter().all(|seen| !seen.says(Team::OUTPUT)));
}

async fn always_stands_until_it_is_undone(via: Via) {
    let team = Team::on(plan(), via).await;
    let mut card = team.ask(Team::COUNTED).await;
    for by in By::BOTH {
        by.answer(&team, &card, "Always allow", "always").await;
        team.priya.hears(Team::OUTPUT).await;
        let receipt = team.sam.reads(|seen| seen.button("Undo").is_some()).await;
        team.priya.say(&format!("run {}", Team::COUNTED)).await;
        team.priya.hears(Team::OUTPUT).await;

        team.sam.tap(&receipt, "Undo").await;
        team.sam.hears("is revoked").await;
        card = team.ask(Team::COUNTED).await;
    }
    assert_eq!(team.runs(), 4);
    assert_eq!(outcomes(&team).await, ["always_allowed", "always_allowed"]);
}

async fn a_refusal_runs_nothing_and_carries_its_reason(via: Via) {
    let team = Team::on(plan(), via).await;
    for by in By::BOTH {
        let card = team.ask(Team::COUNTED).await;
        by.answer(&team, &card, "Deny", "no, not on a Friday").await;
        let outcome = team.priya.hears("The sponsor refused").await;
        assert_eq!(outcome.says("not on a Friday"), matches!(by, By::Typing), "{outcome}");
        assert_closed(&team, &card, "Refused").await;
    }
    assert_eq!(team.runs(), 0);
    assert_eq!(outcomes(&team).await, ["refused", "refused"]);
}

async fn other_words_allow_nothing_until_asked_again(via: Via) {
    let team = Team::on(plan(), via).await;
    let card = team.ask(Team::COUNTED).await;
    team.sam.answer(&card, "approve but not before Friday").await;
    assert!(team.priya.hears("neither approved nor refused").await.says("approve but not before Friday"));
    let receipt = team.sam.hears("That was not an approval").await;
    team.sam.answer(&card, "approve").await;
    team.sam.hears("has already closed").await;
    assert_eq!(team.runs(), 0);

    team.sam.tap(&receipt, "Ask again").await;
    let fresh = team.sam.card().await;
    assert_ne!(fresh.question(), card.question());
    team.sam.tap(&fresh, "Approve once").await;
    team.priya.hears(Team::OUTPUT).await;
    assert_eq!(team.runs(), 1);
    assert_eq!(outcomes(&team).await, ["answered", "approved"]);
}

async fn an_unanswered_question_expires(via: Via) {
    let team = Team::on(plan().toml("timeouts.question = '100ms'"), via).await;
    team.priya.say(&format!("run {}", Team::COUNTED)).await;
    // The card may have closed before anyone looks.
    let shown = team.sam.hears("needs your permission").await;
    let card = Seen { look: shown.earlier.first().unwrap_or(&shown.look).clone(), earlier: Vec::new(), ..shown };
    team.priya.hears("did not answer in time").await;
    assert_closed(&team, &card, "Expired").await;

    team.sam.tap(&card, "Approve once").await;
    assert!(team.sam.hears("has already closed").await.says("Expired"));
    assert_eq!(team.runs(), 0);
    assert_eq!(outcomes(&team).await, ["expired"]);
}

async fn the_asker_can_cancel(via: Via) {
    let team = Team::on(plan(), via).await;
    let new = if matches!(via, Via::SlackSocket | Via::SlackEvents) { "!new" } else { "/new" };
    for (by, (order, reply)) in By::BOTH.into_iter().zip([("stop", "Stopped."), (new, "is cancelled")]) {
        let card = team.ask(Team::COUNTED).await;
        team.priya.say(order).await;
        team.priya.hears(reply).await;
        assert_closed(&team, &card, "Cancelled").await;

        by.answer(&team, &card, "Approve once", "approve").await;
        assert!(team.sam.hears("has already closed").await.says("Cancelled"));
    }
    assert_eq!(team.runs(), 0);
    assert_eq!(outcomes(&team).await, ["cancelled", "cancelled"]);
}

async fn a_double_tap_runs_only_its_own_command_once(via: Via) {
    let team = Team::on(plan(), via).await;
    team.ask("echo other >> tally").await;
    let second = team.ask(Team::COUNTED).await;
    team.sam.tap(&second, "Approve once").await;
    team.sam.tap(&second, "Approve once").await;
    team.priya.hears(Team::OUTPUT).await;
    assert!(team.sam.hears("has already closed").await.says("Approved"));

    team.priya.say("!status").await;
    assert!(team.priya.hears("Waiting for the sponsor").await.says("echo other"));
    assert_eq!(team.runs(), 1);
}

#[tokio::test]
async fn a_question_crosses_from_one_channel_to_another() {
    for (sponsors, askers) in [
        (Via::TelegramPolling, Via::SlackSocket),
        (Via::Discord, Via::ReplyOnly),
        (Via::ReplyOnly, Via::TelegramWebhook),
    ] {
        let team = Team::across(plan(), &Line::open(sponsors), &Line::open(askers)).await;
        team.priya.say(&format!("run {}", Team::COUNTED)).await;
        let asked = team.priya.hears("I have asked").await;
        assert_eq!(asked.says("will see it when they next write"), sponsors == Via::ReplyOnly, "{asked}");

        let card = team.sam.card().await;
        assert!(card.says(&format!("their direct chat on {}", team.priya.line.name())), "{card}");
        team.sam.tap(&card, "Approve once").await;
        assert_eq!(team.sam.sees_closed(&card).await.says("held until the asker"), askers == Via::ReplyOnly);
        team.priya.hears(Team::OUTPUT).await;
        assert_eq!(team.runs(), 1);
    }
}

#[tokio::test]
async fn asking_twice_raises_one_card() {
    let team = Team::on(plan(), Via::TelegramPolling).await;
    team.ask(Team::COUNTED).await;
    team.priya.say(&format!("run {}", Team::COUNTED)).await;
    team.priya.hears("I have already asked").await;
    assert_eq!(team.sam.catches_up().await.len(), 1);
}
