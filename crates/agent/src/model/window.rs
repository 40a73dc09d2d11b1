//! Making a conversation fit in a model's window.

use countersign_llm::{Call, Message};

use crate::framing;

/// Enough for a long source file, and little enough that one result cannot crowd out the rest or cost too much.
const RESULT_BYTES: usize = 64 * 1024;
/// What is left of a text that has had to make room.
pub(super) const STUB_BYTES: usize = 400;

/// One turn: what the model was told, and all that it did and said.
pub(super) type Exchange = Vec<Message>;

pub(super) fn tokens(exchange: &[Message]) -> usize {
    exchange.iter().map(Message::tokens).sum()
}

/// The part of a window that a request may fill. The rest is for the answer.
pub(super) fn budget(context_tokens: usize) -> usize {
    context_tokens / 4 * 3
}

pub(super) fn result_bytes(budget: usize) -> usize {
    Message::bytes_in(budget / 4).min(RESULT_BYTES)
}

/// The newest exchanges that fit in `room` tokens.
pub(super) fn newest(history: &[Exchange], mut room: usize) -> &[Exchange] {
    let fits = |exchange: &&Exchange| room.checked_sub(tokens(exchange)).map(|left| room = left).is_some();
    let kept = history.iter().rev().take_while(fits).count();
    history.get(history.len() - kept..).unwrap_or_default()
}

/// Shortens results, oldest first, until the exchange fits in `room` tokens or there are none left to shorten.
pub(super) fn squeeze(exchange: &mut Exchange, room: usize) {
    let mut excess = Message::bytes_in(tokens(exchange).saturating_sub(room));
    for Call { result, .. } in calls(exchange) {
        let before = result.len();
        clip(result, before.saturating_sub(excess).max(STUB_BYTES));
        excess = excess.saturating_sub(before - result.len());
    }
}

pub(super) fn calls(exchange: &mut Exchange) -> impl Iterator<Item = &mut Call> {
    exchange.iter_mut().flat_map(|message| match message {
        Message::Model(speech) => speech.calls.as_mut_slice(),
        Message::User { .. } => &mut [],
    })
}

/// Keeps the start and the end. They go in a fence of their own, since the cut may have gone through another.
pub(super) fn clip(text: &mut String, most: usize) {
    const INTRODUCTION: &str = "This is too long to show whole, so its middle is left out";
    const FRAME_BYTES: usize = 100;
    if text.len() <= most {
        return;
    }
    let each = most.saturating_sub(FRAME_BYTES) / 2;
    let start = text.split_at(text.floor_char_boundary(each)).0;
    let end = text.split_at(text.ceil_char_boundary(text.len() - each)).1;
    // A run of backticks needs a longer fence, on both sides.
    let kept = format!("{start}\n[…]\n{end}").replace("```", "'''");
    let clipped = framing::quoted(INTRODUCTION, &kept);
    if clipped.len() < text.len() {
        *text = clipped;
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn clipped_text_fits_and_stays_in_its_fence(text in "(`{1,9}|\n\\[gateway\\] |[a🦀é\n]{1,30}){0,80}", most in 100..600_usize) {
            let mut clipped = text.clone();
            clip(&mut clipped, most);
            prop_assert!(clipped.len() <= most);
            if text.len() <= most {
                prop_assert_eq!(clipped, text);
            } else {
                prop_assert_eq!(clipped.matches("```").count(), 2);
                prop_assert!(clipped.starts_with("[gateway] This is too long") && clipped.ends_with("\n```"));
            }
        }
    }
}
