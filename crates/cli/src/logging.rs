//! The log: the gateway's own lines only, with no secret in them, and without endless repeats.

use std::{
    collections::HashMap,
    io::{self, Write},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use countersign_gateway::Secrets;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

const WINDOW: Duration = Duration::from_mins(10);
const REPEATS_IN_WINDOW: u32 = 3;
const LINES_REMEMBERED: usize = 1000;

/// Libraries' own lines stay off at every level, because the platforms' SDKs log tokens.
pub(crate) fn start(level: LevelFilter, secrets: Arc<Secrets>) {
    let lines =
        fmt::layer().with_ansi(false).with_target(false).with_writer(Mutex::new(Log::new(io::stderr(), secrets)));
    tracing_subscriber::registry().with(lines).with(Targets::new().with_target("countersign", level)).init();
}

struct Log<W> {
    out: W,
    secrets: Arc<Secrets>,
    repeats: HashMap<String, u32>,
    since: Instant,
}

impl<W> Log<W> {
    fn new(out: W, secrets: Arc<Secrets>) -> Self {
        Self { out, secrets, repeats: HashMap::new(), since: Instant::now() }
    }
}

/// Each write is one whole line, which starts with its time.
impl<W: Write> Write for Log<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut line = String::from_utf8_lossy(bytes).into_owned();
        self.secrets.scrub(&mut line);
        if self.since.elapsed() > WINDOW || self.repeats.len() >= LINES_REMEMBERED {
            (self.repeats, self.since) = (HashMap::new(), Instant::now());
        }
        let seen = self.repeats.entry(line.split_once(' ').unwrap_or_default().1.into()).or_default();
        *seen += 1;
        // A log that cannot be written, on a full disk perhaps, must not stop the gateway.
        match *seen {
            ..REPEATS_IN_WINDOW => self.out.write_all(line.as_bytes()).ok(),
            REPEATS_IN_WINDOW => writeln!(self.out, "{} (repeats are left out for a while)", line.trim_end()).ok(),
            _ => None,
        };
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_loses_its_secrets_and_is_not_repeated_for_ever() {
        let mut log = Log::new(Vec::new(), Arc::new(Secrets::new([&"hunter2-hunter2".into()]).unwrap()));
        for second in 0..50 {
            log.write_all(format!("{second} failed with hunter2-hunter2\n").as_bytes()).unwrap();
        }
        log.write_all(b"50 something else\n").unwrap();
        let expected = "0 failed with [gateway secret]\n1 failed with [gateway secret]\n\
                        2 failed with [gateway secret] (repeats are left out for a while)\n50 something else\n";
        assert_eq!(String::from_utf8(log.out).unwrap(), expected);
    }
}
