//! `kill -9` at seeded points in a stream of commands.

use std::time::Duration;

use countersign_testkit::{
    patiently,
    program::{Team, Via},
};
use futures_util::future::join_all;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rustix::process::{Pid, Signal, kill_process};
use tokio::time::sleep;

use super::errand::Errand;
use crate::plan;

const KILLS: usize = 4;
const ERRANDS_PER_KILL: usize = 6;

on_every_platform!(no_message_is_lost_or_run_twice);

/// Kills the gateway a moment after some of the next commands have run, or before any has.
async fn strike(team: &Team, rng: &mut StdRng) {
    let runs = team.runs() + rng.random_range(0..ERRANDS_PER_KILL);
    let progress = async {
        while team.runs() < runs {
            sleep(Duration::from_millis(1)).await;
        }
    };
    patiently(progress).await.expect("the commands do not run");
    sleep(Duration::from_millis(rng.random_range(0..8))).await;
    kill_process(Pid::from_raw(team.program.pid().cast_signed()).unwrap(), Signal::KILL).unwrap();
}

fn numbers(kill: usize) -> impl Iterator<Item = usize> {
    (kill * ERRANDS_PER_KILL..).take(ERRANDS_PER_KILL)
}

async fn no_message_is_lost_or_run_twice(via: Via) {
    let (mut team, mut rng) = (Team::on(plan(), via).await, StdRng::seed_from_u64(via as u64));
    let room = |title| team.sam.at(&team.sam.line.room(title, &[&team.sam]));
    let chats = [team.sam.clone(), room("ops"), room("dev")];
    let mut told = Vec::new();
    for kill in 0..KILLS {
        let errands: Vec<_> = numbers(kill).map(|number| Errand::new(number, &chats[number % chats.len()])).collect();
        tokio::join!(biased; strike(&team, &mut rng), join_all(errands.iter().map(Errand::say)));
        team.program.restart().await;
        for errand in errands {
            told.push((errand.outcome().await, errand));
        }
    }
    for (outcome, errand) in told {
        errand.assert_ran_as_told(&team, &outcome);
    }
}

#[tokio::test]
async fn no_acknowledged_request_is_lost_and_no_retried_one_runs_twice() {
    let (mut team, mut rng) = (Team::on(plan(), Via::ReplyOnly).await, StdRng::seed_from_u64(0));
    let mut told = Vec::new();
    for kill in 0..2 * KILLS {
        let errands: Vec<_> = numbers(kill).map(|number| Errand::in_own_room(number, &team.sam)).collect();
        let ((), answers) = tokio::join!(biased; strike(&team, &mut rng), join_all(errands.iter().map(Errand::post)));
        team.program.restart().await;
        for (errand, answer) in errands.into_iter().zip(answers) {
            let acknowledgement = if answer.is_some() { answer } else { errand.post().await };
            told.push((errand.outcome_after(&acknowledgement.unwrap()).await, errand));
        }
    }
    for (outcome, errand) in told {
        errand.assert_ran_as_told(&team, &outcome);
    }
}
