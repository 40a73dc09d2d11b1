//! Rations new sessions. Discord resets the token of a bot that starts more than its daily allowance.

use std::time::Duration;

use serenity::model::gateway::SessionStartLimit;

/// Discord takes one new session in this time.
pub(super) const SPACING: Duration = Duration::from_secs(5);
/// Left for whatever else uses the token.
const RESERVE: u64 = 10;

/// How long to wait before starting a session. It needs no memory, so it also slows a process that keeps crashing.
pub(super) fn wait(limit: &SessionStartLimit) -> Duration {
    if limit.remaining > limit.total / 2 {
        return Duration::ZERO;
    }
    // What is left is spread over the time until the allowance is renewed.
    Duration::from_millis(limit.reset_after / limit.remaining.saturating_sub(RESERVE).max(1))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn limit(remaining: u64, reset_after: u64) -> SessionStartLimit {
        let limit = json!({"total": 1000, "remaining": remaining, "reset_after": reset_after, "max_concurrency": 1});
        serde_json::from_value(limit).unwrap()
    }

    #[test]
    fn a_day_of_crashes_does_not_use_up_the_allowance() {
        let (mut remaining, mut day) = (1000, Duration::from_hours(24));
        while let Some(left) = day.checked_sub(wait(&limit(remaining, day.as_millis().try_into().unwrap()))) {
            if left.is_zero() {
                break;
            }
            (remaining, day) = (remaining - 1, left);
        }
        assert!(remaining >= RESERVE, "{remaining} left");
    }

    #[test]
    fn there_is_no_wait_while_there_is_plenty_and_a_full_one_when_there_is_none() {
        assert_eq!(wait(&limit(999, 60_000)), Duration::ZERO);
        assert_eq!(wait(&limit(0, 60_000)), Duration::from_mins(1));
    }
}
