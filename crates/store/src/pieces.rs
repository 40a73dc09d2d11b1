//! How a record is laid out in sled's tree.
//!
//! sled moves a large tree node to a file that it never syncs, so no entry may be large. A record is a head, which
//! holds the start of its value and the number of further pieces, and those pieces in a key space of their own.

use sled::Tree;

use crate::StoreError;

const PIECE_BYTES: usize = 4096;
const HEADS: u8 = 0;
const PIECES: u8 = 1;

pub(crate) fn head_key(key: &[u8]) -> Vec<u8> {
    [&[HEADS], key].concat()
}

pub(crate) fn record_key(head_key: &[u8]) -> &[u8] {
    head_key.get(1..).unwrap_or_default()
}

/// The number has a fixed width, so two records never share a piece, even if one key is the start of the other.
fn piece_key(key: &[u8], number: u32) -> Vec<u8> {
    [&[PIECES], key, &number.to_be_bytes()].concat()
}

/// The number of further pieces, and the start of the value.
fn open_head(head: &[u8]) -> Result<(u32, &[u8]), StoreError> {
    let (count, start) = head.split_first_chunk().ok_or_else(incomplete)?;
    Ok((u32::from_be_bytes(*count), start))
}

fn incomplete() -> StoreError {
    StoreError::Damaged("part of a record is missing".into())
}

/// The whole value that `head` begins.
pub(crate) fn join(tree: &Tree, key: &[u8], head: &[u8]) -> Result<Vec<u8>, StoreError> {
    let (count, start) = open_head(head)?;
    let mut value = start.to_vec();
    for number in 0..count {
        let piece = tree.get(piece_key(key, number)).map_err(StoreError::from_sled)?;
        value.extend_from_slice(&piece.ok_or_else(incomplete)?);
    }
    Ok(value)
}

/// Adds to `writes` what it takes to replace or remove a record, leaving no piece of the old value behind.
pub(crate) fn stage(tree: &Tree, writes: &mut sled::Batch, key: &[u8], value: Option<&[u8]>) -> Result<(), StoreError> {
    let head_key = head_key(key);
    let old_count = match tree.get(&head_key).map_err(StoreError::from_sled)? {
        Some(head) => open_head(&head)?.0,
        None => 0,
    };
    let mut count = 0_u32;
    if let Some(value) = value {
        let (start, rest) = value.split_at(value.len().min(PIECE_BYTES - size_of_val(&count)));
        for piece in rest.chunks(PIECE_BYTES) {
            writes.insert(piece_key(key, count), piece);
            count += 1;
        }
        writes.insert(head_key, [&count.to_be_bytes(), start].concat());
    } else {
        writes.remove(head_key);
    }
    for number in count..old_count {
        writes.remove(piece_key(key, number));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shrinking_or_removing_a_value_leaves_no_piece_behind() {
        let tree = sled::Config::new().temporary(true).open().unwrap();
        for (length, entries) in [(Some(20_000), 5), (Some(5_000), 2), (Some(1), 1), (Some(9_000), 3), (None, 0)] {
            let mut writes = sled::Batch::default();
            stage(&tree, &mut writes, b"key", length.map(|length| vec![7; length]).as_deref()).unwrap();
            tree.apply_batch(writes).unwrap();
            assert_eq!(tree.len(), entries);
            assert!(tree.iter().values().all(|entry| entry.unwrap().len() <= PIECE_BYTES));
        }
    }
}
