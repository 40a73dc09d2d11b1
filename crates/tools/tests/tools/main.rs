//! Describing and running calls, on real files and with real commands.
#![expect(clippy::indexing_slicing, clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

mod app_faults;
mod apps;
mod browsing;
mod calls;
mod fake_app;
mod fetching;
mod instructions;
mod launching;
mod outbound;
mod parsing;
mod read_file;
mod running;
mod sandbox;
mod scripts;
mod site;
mod touches;
mod writing;
