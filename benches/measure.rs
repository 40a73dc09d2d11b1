//! Clocks, gauges and tables.

use std::{
    fmt,
    fs::{self, File},
    io::Write,
    time::{Duration, Instant},
};

use countersign_testkit::program::Program;

/// A slow disk shortens a row's series, instead of lengthening the run.
const ROW_TIME: Duration = Duration::from_secs(4);
/// The unit of the times in `/proc`.
const TICK: Duration = Duration::from_millis(10);

/// Counts to `most`, or for as long as one row may take.
pub(crate) fn rounds(most: usize) -> impl Iterator<Item = usize> {
    let began = Instant::now();
    (0..most).take_while(move |_| began.elapsed() < ROW_TIME)
}

/// Shown as `p50 / p99`, in milliseconds.
#[derive(Default)]
pub(crate) struct Series(pub(crate) Vec<Duration>);

impl Series {
    pub(crate) fn time(&mut self, work: impl FnOnce()) {
        let began = Instant::now();
        work();
        self.0.push(began.elapsed());
    }

    /// In milliseconds, by nearest rank.
    pub(crate) fn percentile(&self, percent: usize) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort();
        sorted[(sorted.len() * percent).div_ceil(100) - 1].as_secs_f64() * 1e3
    }

    pub(crate) fn median(&self) -> f64 {
        self.percentile(50)
    }
}

impl fmt::Display for Series {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.2} / {:.2}", self.median(), self.percentile(99))
    }
}

/// A bare append and `fdatasync`, beside a program's data.
pub(crate) struct Floor {
    file: File,
    pub(crate) syncs: Series,
}

impl Floor {
    pub(crate) fn beside(program: &Program) -> Self {
        Self { file: File::create(program.plan.path("floor")).unwrap(), syncs: Series::default() }
    }

    pub(crate) fn sample(&mut self) {
        self.syncs.time(|| self.file.write_all(&[1; 2048]).and_then(|()| self.file.sync_data()).unwrap());
    }
}

/// The time that all its threads have spent on a processor.
pub(crate) fn cpu_time(program: &Program) -> Duration {
    let stat = fs::read_to_string(format!("/proc/{}/stat", program.pid())).unwrap();
    let user_and_system = stat.rsplit_once(") ").unwrap().1.split(' ').skip(11).take(2);
    TICK * user_and_system.map(|ticks| ticks.parse::<u32>().unwrap()).sum::<u32>()
}

pub(crate) fn rss(program: &Program) -> String {
    mebibytes(program, "status", "VmRSS:").expect("/proc shows the program")
}

/// The part of its RSS that is not the program's own file or a library.
pub(crate) fn anonymous(program: &Program) -> String {
    mebibytes(program, "status", "RssAnon:").expect("/proc shows the program")
}

/// The program hides this from its own user.
pub(crate) fn pss(program: &Program) -> String {
    mebibytes(program, "smaps_rollup", "Pss:").unwrap_or_else(|| "needs root".into())
}

/// In MiB, for any process while it lives.
pub(crate) fn anonymous_of(pid: u32) -> Option<f64> {
    gauge(pid, "status", "RssAnon:")
}

fn mebibytes(program: &Program, file: &str, field: &str) -> Option<String> {
    gauge(program.pid(), file, field).map(|mebibytes| format!("{mebibytes:.1}"))
}

fn gauge(pid: u32, file: &str, field: &str) -> Option<f64> {
    let text = fs::read_to_string(format!("/proc/{pid}/{file}")).ok()?;
    let kibibytes: f64 =
        text.lines().find_map(|line| line.strip_prefix(field)?.strip_suffix("kB"))?.trim().parse().ok()?;
    Some(kibibytes / 1024.0)
}

/// Starts a table, whose rows are printed as they come.
pub(crate) fn table(title: &str, note: &str, columns: &[&str]) {
    println!("\n## {title}\n\n{note}\n\n| {} |\n| --- |{}", columns.join(" | "), " ---: |".repeat(columns.len() - 1));
}
