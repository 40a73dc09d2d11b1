//! Prints how long it takes to render and split Markdown. Ten times the input should take about ten times as long.

use std::{
    hint::black_box,
    time::{Duration, Instant},
};

use countersign_channel::render::{Dialect, Limits, pieces};
use countersign_types::{Button, Content, Outgoing};

const SIZES: [usize; 2] = [100_000, 1_000_000];
const RUNS: usize = 5;

const VARIED: &str = "## Disks\n\nThe **root** volume is *nearly* full: see [the runbook](https://example.com/disk) \
                      and run `df -h`. 磁盘已满 👩‍👩‍👧\n\n1. Stop\n   - the ~~old~~ job\n2. Clean\n\n> Careful.\n\n\
                      ```sh\ndu -sh\t/var/*\n```\n\n| Disk | Use |\n|---|--:|\n| sda | 93% |\n\n";

/// Makes a text of about so many bytes.
type Sample = fn(usize) -> String;

const SAMPLES: [(&str, Sample); 10] = [
    ("varied", |size| filled(VARIED, size)),
    ("one word", |size| filled("a", size)),
    ("one grapheme", |size| filled("\u{301}", size)),
    ("flags", |size| filled("🇳🇿", size)),
    ("tiny styles", |size| filled("*a* **b** ", size)),
    ("unclosed marks", |size| filled("*a _b [c `` ", size)),
    ("nested quotes", |size| filled(">", size) + " a"),
    ("nested lists", |size| filled("- ", size) + "a"),
    ("one wide cell", |size| format!("|{}|b|\n|-|-|\n{}", filled("a", size / 2), filled("|a|b|\n", size / 2))),
    ("coloured output", |size| format!("```\n{}```", filled("\u{1b}[32mok\u{1b}[0m\tdone\r\n", size))),
];

struct Platform {
    pages: usize,
}

impl Dialect for Platform {
    fn limits(&self) -> Limits {
        Limits { units: 2000, marks: 100, pages: self.pages, buttons: 25, file_bytes: u64::MAX }
    }

    fn fits(&self, _button: &Button) -> bool {
        true
    }
}

fn filled(unit: &str, size: usize) -> String {
    unit.repeat(size / unit.len())
}

fn best_time(platform: &Platform, message: &Outgoing) -> Duration {
    let time = |_| {
        let started = Instant::now();
        black_box(pieces(platform, black_box(message)));
        started.elapsed()
    };
    (0..RUNS).map(time).min().unwrap_or_default()
}

fn main() {
    for (title, pages) in [("Split into pages to the end", usize::MAX), ("As sent: a lead and a file", 3)] {
        println!("\n{title:<28}{:>10}{:>10}{:>8}", "100 KB", "1 MB", "ratio");
        for (name, sample) in SAMPLES {
            let [small, large] =
                SIZES.map(|size| best_time(&Platform { pages }, &Content::Markdown(sample(size)).into()));
            println!("  {name:<26}{small:>10.1?}{large:>10.1?}{:>8.1}", large.div_duration_f64(small));
        }
    }
}
