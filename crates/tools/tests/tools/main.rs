//! Describing and running calls, on real files and with real commands.
#![expect(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

mod instructions;
mod launching;
mod parsing;
mod read_file;
mod running;
mod sandbox;
mod scripts;
mod site;
mod touches;
