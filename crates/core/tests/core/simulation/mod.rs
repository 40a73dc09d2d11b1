//! Random days in a team's life, with everything going wrong that may. One seed is one story, the same every time.

/// Adds a line to the story, which is only put into words when it is to be read.
macro_rules! narrate {
    ($world:expr, $($line:tt)*) => {
        if $world.narrated {
            println!("[{}] {}", $world.name, format_args!($($line)*));
        }
    };
}

mod agents;
mod cards;
mod dice;
mod gateway;
mod model;
mod people;
mod world;

use std::{collections::BTreeMap, env, ops::Range, panic::catch_unwind, thread};

use self::{dice::Dice, world::World};

const USUAL_SEEDS: Range<u64> = 0..200;
/// What people do in one story.
const MOVES: usize = 16;
const MOST_FAILURES: usize = 10;

/// How often each kind of thing has happened.
type Tally = BTreeMap<&'static str, u64>;

fn add(mut total: Tally, more: Tally) -> Tally {
    for (kind, count) in more {
        *total.entry(kind).or_default() += count;
    }
    total
}

/// Some stories have a second workspace, whose people, chats and agents have the same names.
fn play(seed: u64, narrated: bool) -> Tally {
    let mut dice = Dice::new(seed);
    let names: &[&str] = if dice.one_in(8) { &["east", "west"] } else { &["east"] };
    let mut worlds: Vec<_> = names.iter().map(|name| World::new(name, dice.fork(), narrated)).collect();
    for _ in 0..MOVES {
        worlds.iter_mut().for_each(World::advance);
    }
    worlds.into_iter().map(World::conclude).fold(Tally::new(), add)
}

/// Also returns the seeds that fail. Each is named at once, and a long run goes on past the first few.
fn play_all(seeds: impl Iterator<Item = u64>) -> (Tally, Vec<u64>) {
    let (mut total, mut failed) = (Tally::new(), Vec::new());
    for seed in seeds {
        if let Ok(tally) = catch_unwind(|| play(seed, false)) {
            total = add(total, tally);
            continue;
        }
        println!("seed {seed} has failed");
        failed.push(seed);
        if failed.len() == MOST_FAILURES {
            break;
        }
    }
    (total, failed)
}

fn seeds() -> Range<u64> {
    let Ok(text) = env::var("COUNTERSIGN_SEEDS") else { return USUAL_SEEDS };
    let range = text.split_once("..").and_then(|(start, end)| Some(start.parse().ok()?..end.parse().ok()?));
    range.unwrap_or_else(|| panic!("COUNTERSIGN_SEEDS must be a range such as 0..1000000, not {text:?}"))
}

#[test]
fn the_promises_hold_whatever_goes_wrong() {
    if let Ok(seed) = env::var("COUNTERSIGN_SEED") {
        play(seed.parse().unwrap_or_else(|_| panic!("COUNTERSIGN_SEED must be a number, not {seed:?}")), true);
        return;
    }
    let (seeds, cores) = (seeds(), thread::available_parallelism().unwrap().get());
    let (tallies, failed): (Vec<_>, Vec<_>) = thread::scope(|scope| {
        let shares = (0..cores).map(|core| seeds.clone().skip(core).step_by(cores));
        let players: Vec<_> = shares.map(|share| scope.spawn(|| play_all(share))).collect();
        players.into_iter().map(|player| player.join().unwrap()).unzip()
    });
    let (tally, failed) = (tallies.into_iter().fold(Tally::new(), add), failed.concat());
    println!("seeds {seeds:?}: {tally:#?}");
    if let Some(&seed) = failed.iter().min() {
        catch_unwind(|| play(seed, true)).ok();
        panic!("seeds {failed:?} failed: replay the story above with COUNTERSIGN_SEED={seed}");
    }
    if seeds == USUAL_SEEDS {
        for kind in ["runs on an approval", "runs on a rule", "confirmed writes", "deputies' answers", "tasks"] {
            assert!(tally.contains_key(kind), "no story had {kind}, so nothing is proved of them");
        }
    }
}

#[test]
fn a_seed_always_tells_the_same_story() {
    assert_eq!(play_all(0..5), play_all(0..5));
}
