//! The contract that every store keeps, and what is particular to each.
#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

mod contract;
mod disk;
mod memory;
mod postgres;

use countersign_store::Batch;

fn put(key: &[u8], value: &[u8]) -> Batch {
    Batch::from([(key.to_vec(), Some(value.to_vec()))])
}

/// Bytes in which no two pieces look alike, so that a misplaced one shows.
fn filler(length: usize, seed: u8) -> Vec<u8> {
    (0..251_u8).cycle().skip(seed.into()).take(length).collect()
}
