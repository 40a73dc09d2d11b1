//! Passing a program's standard error on to the log, at a bounded rate.

use std::time::Duration;

use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, BufReader},
    net::unix::pipe,
    time::{Instant, sleep},
};

const LINE_BYTES: usize = 4096;
const WINDOW: Duration = Duration::from_mins(1);
const LINES_PER_WINDOW: usize = 60;
/// Reading a flood at full speed would take a whole core, so after this many lines the program waits a little.
const LINES_PER_PAUSE: usize = 256;
const PAUSE: Duration = Duration::from_millis(10);

pub(super) async fn log(program: String, errors: pipe::Receiver) {
    let (mut errors, mut line) = (BufReader::new(errors), Vec::new());
    let (mut opened, mut count, mut was_cut) = (Instant::now(), 0_usize, false);
    while (&mut errors).take(LINE_BYTES as u64).read_until(b'\n', &mut line).await.is_ok_and(|read| read > 0) {
        if opened.elapsed() >= WINDOW {
            (opened, count) = (Instant::now(), 0);
        }
        count += 1;
        let is_cut = line.len() == LINE_BYTES && !line.ends_with(b"\n");
        match count {
            // The log removes whole secrets only, and a cut could fall inside one.
            ..LINES_PER_WINDOW if is_cut || was_cut => tracing::info!(program, "part of a long line was left out"),
            ..LINES_PER_WINDOW => tracing::info!(program, said = &*String::from_utf8_lossy(line.trim_ascii_end())),
            LINES_PER_WINDOW => tracing::warn!(program, "it writes too much, so the rest of this minute is left out"),
            _ if count.is_multiple_of(LINES_PER_PAUSE) => sleep(PAUSE).await,
            _ => {}
        }
        was_cut = is_cut;
        line.clear();
    }
}
