//! Limits guesses at the admin token. A link is too long to guess, so no guesser can keep one from working.

use std::{
    collections::VecDeque,
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

const MOST_FAILURES: usize = 10;
const WINDOW: Duration = Duration::from_mins(5);

/// When each recent failure was.
#[derive(Debug, Default)]
pub(crate) struct Attempts(Mutex<VecDeque<Instant>>);

impl Attempts {
    /// Whether the attempt succeeds, or how long it is until another may be made.
    pub(crate) fn make(&self, now: Instant, succeeds: impl FnOnce() -> bool) -> Result<bool, Duration> {
        let mut failures = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        while failures.pop_front_if(|failure| now.duration_since(*failure) >= WINDOW).is_some() {}
        if let Some(oldest) = failures.front().filter(|_| failures.len() >= MOST_FAILURES) {
            return Err((*oldest + WINDOW).duration_since(now));
        }
        let succeeded = succeeds();
        if !succeeded {
            failures.push_back(now);
        }
        Ok(succeeded)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn after_too_many_failures_even_the_right_token_waits() {
        let (attempts, now) = (Attempts::default(), Instant::now());
        for _ in 0..MOST_FAILURES {
            assert_eq!(attempts.make(now, || true), Ok(true));
            assert_eq!(attempts.make(now, || false), Ok(false));
        }
        assert_eq!(attempts.make(now + Duration::from_mins(1), || true), Err(Duration::from_mins(4)));
        assert_eq!(attempts.make(now + WINDOW, || true), Ok(true));
    }
}
