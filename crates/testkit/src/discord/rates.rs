//! Rate limits, and the headers that announce them.

use std::{collections::HashMap, time::Duration};

use axum::{
    Json,
    http::{HeaderMap, HeaderName, StatusCode},
    response::{IntoResponse, Response},
};
use serde_json::json;

use super::world::World;

#[derive(Clone, Copy)]
struct Limit {
    count: u32,
    period: Duration,
}

const REAL_WRITES: Limit = Limit { count: 5, period: Duration::from_secs(5) };
const REAL_OVERALL: Limit = Limit { count: 50, period: Duration::from_secs(1) };
/// So that tests of other things, and benchmarks, do not wait.
const GENEROUS: Limit = Limit { count: 100_000, period: Duration::from_secs(1) };

#[derive(Default)]
struct Window {
    used: u32,
    ends: Duration,
}

impl Window {
    /// What is left after one more request, if there is room for it, and for how long.
    fn spend(&mut self, limit: Limit, now: Duration) -> (Option<u32>, Duration) {
        if self.ends <= now {
            *self = Self { used: 0, ends: now + limit.period };
        }
        self.used += 1;
        (limit.count.checked_sub(self.used), self.ends.saturating_sub(now))
    }
}

#[derive(Default)]
pub(super) struct Rates {
    pub(super) real: bool,
    /// How many requests were past a limit.
    pub(super) refusals: u64,
    overall: Window,
    /// Sends and edits share a bucket in each channel.
    writes: HashMap<u64, Window>,
}

impl World {
    /// Counts a request, which may be a write to a channel. Gives the headers for its response, or the 429.
    pub(super) fn admit(&mut self, write: Option<u64>) -> Result<HeaderMap, Box<Response>> {
        let now = self.now();
        let rates = &mut self.rates;
        let (overall, writes) = if rates.real { (REAL_OVERALL, REAL_WRITES) } else { (GENEROUS, GENEROUS) };
        if let (None, wait) = rates.overall.spend(overall, now) {
            rates.refusals += 1;
            return Err(too_many(wait, true).into());
        }
        let Some(channel) = write else { return Ok(HeaderMap::new()) };
        let (remaining, left) = rates.writes.entry(channel).or_default().spend(writes, now);
        let headers = [
            ("x-ratelimit-bucket", "3df15bae86f6647dd4dfcbd5c6949480".to_owned()),
            ("x-ratelimit-limit", writes.count.to_string()),
            ("x-ratelimit-remaining", remaining.unwrap_or(0).to_string()),
            ("x-ratelimit-reset-after", seconds(left).to_string()),
        ];
        let headers = headers.map(|(name, value)| (HeaderName::from_static(name), value.parse().unwrap()));
        if remaining.is_none() {
            rates.refusals += 1;
            return Err((HeaderMap::from_iter(headers), too_many(left, false)).into_response().into());
        }
        Ok(HeaderMap::from_iter(headers))
    }
}

pub(super) fn too_many(wait: Duration, global: bool) -> Response {
    let headers = [
        ("retry-after", seconds(wait).ceil().to_string()),
        ("x-ratelimit-scope", if global { "global" } else { "user" }.into()),
    ];
    let body = json!({ "message": "You are being rate limited.", "retry_after": seconds(wait), "global": global });
    (StatusCode::TOO_MANY_REQUESTS, headers, Json(body)).into_response()
}

/// Rounded up to a millisecond.
fn seconds(duration: Duration) -> f64 {
    (duration.as_secs_f64() * 1000.0).ceil() / 1000.0
}
