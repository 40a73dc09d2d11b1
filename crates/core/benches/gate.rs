//! Times the gate's decisions, each with its audit records, among many rules: `cargo bench --workspace --bench gate`.

#![expect(clippy::indexing_slicing, clippy::panic, clippy::unwrap_used, reason = "a panic is how a benchmark fails")]

#[expect(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tests/core/harness/mod.rs"]
mod harness;

use std::time::{Duration, Instant};

use countersign_types::Zone;

use self::harness::{ADA, Call, SAM, Team, from, read, setup, shell};

const ROUNDS: usize = 2000;

/// Every rule is for one person and one program: a third from the file, a third by `/allow`, a third by `always`.
fn team_with(rules: usize) -> Team {
    let each = 0..rules.div_ceil(3);
    let file = setup().denying("kubectl delete *").limits(|limits| limits.calls_per_turn = usize::MAX);
    let mut team = each.clone().fold(file, |file, n| file.allowing("sam", &format!("kubectl logs pod-{n} *"))).start();
    for n in each {
        team.say(ADA, &format!("/allow sam kubectl top pod-{n} *"));
        let command = format!("kubectl get pod-{n}");
        let card = team.ask(SAM, &command);
        team.say(ADA, &card.answer("always"));
        team.work(&shell(&command)).runs();
    }
    team
}

fn median(team: &mut Team, call: &Call, runs: bool) -> Duration {
    let mut times = Vec::new();
    for _ in 0..ROUNDS {
        let turn = team.turn_for(from(SAM, "please"));
        let start = Instant::now();
        let decision = team.call(&turn, call);
        times.push(start.elapsed());
        assert_eq!(decision.is_run(), runs, "{decision:?}");
        team.reply(&turn, "done");
        team.all_mail();
    }
    times.sort();
    times[ROUNDS / 2]
}

fn main() {
    let mut teams = [team_with(3), team_with(10_000)];
    println!("| Decision | 3 rules | 10,000 rules |\n| --- | ---: | ---: |");
    for (name, call, runs) in [
        ("a pattern in the file", shell("kubectl logs pod-0 --tail 5"), true),
        ("a pattern from chat", shell("kubectl top pod-0 --containers"), true),
        ("a literal rule", shell("kubectl get pod-0"), true),
        ("a read that the role covers", read(Zone::Shared), true),
        ("the guard refuses", shell("kubectl delete pod-0"), false),
        ("no rule, and a question waits", shell("kubectl drain node-0"), false),
    ] {
        let [few, many] = teams.each_mut().map(|team| median(team, &call, runs));
        println!("| {name} | {few:.1?} | {many:.1?} |");
    }
}
