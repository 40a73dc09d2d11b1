//! The log: the gateway's own lines only, with no secret in them, and without endless repeats.

use std::{
    collections::HashMap,
    io::{self, Write},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use countersign_gateway::Secrets;
use serde_json::{Map, Value};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

const WINDOW: Duration = Duration::from_mins(10);
const REPEATS_IN_WINDOW: u32 = 3;
const LINES_REMEMBERED: usize = 1000;
const LAST_REPEAT: &str = "repeats are left out for a while";

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Format {
    Text,
    /// One object to a line
    Json,
}

/// Libraries' own lines stay off at every level, because the platforms' SDKs log tokens.
pub(crate) fn start(level: LevelFilter, format: Format, secrets: Arc<Secrets>) {
    let log = Mutex::new(Log::new(io::stderr(), format, secrets));
    let lines = fmt::layer().with_ansi(false).with_target(false).with_writer(log);
    let lines = match format {
        Format::Text => lines.boxed(),
        Format::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
    };
    tracing_subscriber::registry().with(lines).with(Targets::new().with_target("countersign", level)).init();
}

struct Log<W> {
    out: W,
    format: Format,
    secrets: Arc<Secrets>,
    repeats: HashMap<String, u32>,
    since: Instant,
}

impl<W> Log<W> {
    fn new(out: W, format: Format, secrets: Arc<Secrets>) -> Self {
        Self { out, format, secrets, repeats: HashMap::new(), since: Instant::now() }
    }

    /// Counts a line, which is given without its time. Says whether this is its last repeat, or `None` past that.
    fn admit(&mut self, line: String) -> Option<bool> {
        if self.since.elapsed() > WINDOW || self.repeats.len() >= LINES_REMEMBERED {
            (self.repeats, self.since) = (HashMap::new(), Instant::now());
        }
        let seen = self.repeats.entry(line).or_default();
        *seen += 1;
        (*seen <= REPEATS_IN_WINDOW).then_some(*seen == REPEATS_IN_WINDOW)
    }

    fn text(&mut self, bytes: &[u8]) -> Option<String> {
        let mut line = String::from_utf8_lossy(bytes).into_owned();
        self.secrets.scrub(&mut line);
        let is_last = self.admit(line.split_once(' ').unwrap_or_default().1.into())?;
        Some(if is_last { format!("{} ({LAST_REPEAT})\n", line.trim_end()) } else { line })
    }

    /// Each value is scrubbed as it was before JSON escaped it, so the line stays valid and no secret is missed.
    fn json(&mut self, bytes: &[u8]) -> Option<String> {
        let mut fields: Map<String, Value> = serde_json::from_slice(bytes).ok()?;
        let (time, span) = (fields.remove("timestamp"), fields.remove("span"));
        // The one kind of span is a workspace's.
        fields.extend(span.and_then(|span| Some(("workspace".into(), span.get("workspace")?.clone()))));
        for value in fields.values_mut() {
            if let Value::String(text) = value {
                self.secrets.scrub(text);
            }
        }
        let is_last = self.admit(serde_json::to_string(&fields).ok()?)?;
        fields.extend(time.map(|time| ("timestamp".into(), time)));
        fields.extend(is_last.then(|| ("note".into(), LAST_REPEAT.into())));
        Some(format!("{}\n", Value::Object(fields)))
    }
}

/// Each write is one whole line.
impl<W: Write> Write for Log<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let line = match self.format {
            Format::Text => self.text(bytes),
            Format::Json => self.json(bytes),
        };
        // A log that cannot be written, on a full disk perhaps, must not stop the gateway.
        self.out.write_all(line.unwrap_or_default().as_bytes()).ok();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_line_loses_its_secrets_and_is_not_repeated_for_ever() {
        let mut log = Log::new(Vec::new(), Format::Text, Arc::new(Secrets::new([&"hunter2-hunter2".into()]).unwrap()));
        for second in 0..50 {
            log.write_all(format!("{second} failed with hunter2-hunter2\n").as_bytes()).unwrap();
        }
        log.write_all(b"50 something else\n").unwrap();
        let expected = "0 failed with [gateway secret]\n1 failed with [gateway secret]\n\
                        2 failed with [gateway secret] (repeats are left out for a while)\n50 something else\n";
        assert_eq!(String::from_utf8(log.out).unwrap(), expected);
    }

    #[test]
    fn a_json_line_loses_a_secret_that_it_had_escaped() {
        let secret = r#"hunter2"\hunter2"#;
        let mut log = Log::new(Vec::new(), Format::Json, Arc::new(Secrets::new([&secret.into()]).unwrap()));
        for second in 0..50 {
            log.write_all(json!({ "timestamp": second, "reason": secret }).to_string().as_bytes()).unwrap();
        }
        let lines: Vec<Value> = serde_json::Deserializer::from_slice(&log.out).into_iter().flatten().collect();
        assert_eq!(lines.len(), 3);
        assert_eq!(lines.last(), Some(&json!({ "timestamp": 2, "reason": "[gateway secret]", "note": LAST_REPEAT })));
    }
}
