//! A teammate asks, and the sponsor answers.

use countersign_testkit::program::{Team, Via};

use crate::plan;

on_every_channel!(a_card_outlives_a_restart);

async fn a_card_outlives_a_restart(via: Via) {
    let mut team = Team::on(plan(), via).await;
    let card = team.ask(Team::COUNTED).await;
    team.sam.catches_up().await;
    team.program.restart().await;
    assert_eq!(team.runs(), 0);

    team.sam.tap(&card, "Approve once").await;
    team.priya.hears(Team::OUTPUT).await;
    assert!(team.sam.sees_closed(&card).await.says("Approved"));
    assert_eq!(team.runs(), 1);
}
