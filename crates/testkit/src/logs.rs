//! What the product logs during a test.

use std::{cell::RefCell, io, sync::Once};

use tracing::Level;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

thread_local! {
    static WRITTEN: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Starts keeping what the product's crates log, at every level. Each thread keeps its own.
pub(crate) fn capture() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let product = Targets::new().with_target("countersign", Level::TRACE);
        tracing_subscriber::registry().with(fmt::layer().with_ansi(false).with_writer(|| Keep)).with(product).init();
    });
}

/// Everything logged on this thread, and so by a test on a current-thread runtime.
pub(crate) fn written() -> String {
    WRITTEN.with_borrow(|written| String::from_utf8_lossy(written).into_owned())
}

struct Keep;

impl io::Write for Keep {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        WRITTEN.with_borrow_mut(|written| written.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
