//! Discord's rate limits, learnt from the headers of its responses.

use std::{
    collections::HashMap,
    str::FromStr,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use reqwest::header::{AsHeaderName, HeaderMap};
use serenity::http::{LightMethod, RatelimitingBucket, Route};
use tokio::time::{Instant, sleep_until};

/// No header is believed beyond this.
const LONGEST_WAIT: Duration = Duration::from_hours(24);

/// A kind of request on one channel or server.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Endpoint {
    method: LightMethod,
    route: RatelimitingBucket,
    /// The channel or server in the path. Each has buckets of its own.
    resource: Option<u64>,
    /// Taps are acknowledged outside the global limit.
    counts_globally: bool,
}

impl Endpoint {
    pub(super) fn new(method: LightMethod, route: Route<'_>) -> Self {
        Self {
            method,
            route: route.ratelimiting_bucket(),
            resource: route.path().split('/').find_map(|segment| segment.parse().ok()),
            counts_globally: !matches!(route, Route::InteractionResponse { .. }),
        }
    }
}

/// Endpoints share a bucket once Discord has given them the same name.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Bucket {
    Named(String, Option<u64>),
    Unnamed(Endpoint),
}

#[derive(Debug, Clone, Copy)]
struct Window {
    remaining: u32,
    ends: Instant,
}

#[derive(Debug, Default)]
struct Known {
    names: HashMap<Endpoint, Bucket>,
    windows: HashMap<Bucket, Window>,
    all_held_until: Option<Instant>,
}

impl Known {
    fn bucket(&self, endpoint: &Endpoint) -> Bucket {
        self.names.get(endpoint).cloned().unwrap_or_else(|| Bucket::Unnamed(endpoint.clone()))
    }

    /// Counts a request now, or says when to ask again.
    fn admit(&mut self, endpoint: &Endpoint) -> Result<(), Instant> {
        let now = Instant::now();
        if let Some(later) = self.all_held_until.filter(|&until| until > now && endpoint.counts_globally) {
            return Err(later);
        }
        let bucket = self.bucket(endpoint);
        if let Some(window) = self.windows.get_mut(&bucket).filter(|window| window.ends > now) {
            window.remaining = window.remaining.checked_sub(1).ok_or(window.ends)?;
        }
        Ok(())
    }

    fn set(&mut self, bucket: Bucket, window: Window) {
        // Forget past windows instead of growing.
        if self.windows.len() == self.windows.capacity() {
            let now = Instant::now();
            self.windows.retain(|_, window| window.ends > now);
            self.names.retain(|_, named| *named == bucket || self.windows.contains_key(named));
            self.windows.reserve(self.windows.len());
        }
        // A response that was slow to arrive does not lift a wait.
        let known = self.windows.entry(bucket).or_insert(window);
        if known.remaining > 0 || known.ends <= window.ends {
            *known = window;
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Limits(Mutex<Known>);

impl Limits {
    /// Returns when one more request is within every limit that is known.
    pub(super) async fn turn(&self, endpoint: &Endpoint) {
        while let Err(later) = self.admit(endpoint) {
            sleep_until(later).await;
        }
    }

    pub(super) fn observe(&self, endpoint: &Endpoint, headers: &HeaderMap) {
        let left = header(headers, "x-ratelimit-reset-after").and_then(seconds);
        let (Some(remaining), Some(left)) = (header(headers, "x-ratelimit-remaining"), left) else { return };
        let mut known = self.known();
        if let Some(name) = header(headers, "x-ratelimit-bucket") {
            known.names.insert(endpoint.clone(), Bucket::Named(name, endpoint.resource));
        }
        let bucket = known.bucket(endpoint);
        known.set(bucket, Window { remaining, ends: Instant::now() + left });
    }

    /// Obeys a 429.
    pub(super) fn hold(&self, endpoint: &Endpoint, wait: Duration, global: bool) {
        let ends = Instant::now() + wait;
        let mut known = self.known();
        if global {
            known.all_held_until = known.all_held_until.max(Some(ends));
        } else {
            let bucket = known.bucket(endpoint);
            known.set(bucket, Window { remaining: 0, ends });
        }
    }

    fn admit(&self, endpoint: &Endpoint) -> Result<(), Instant> {
        self.known().admit(endpoint)
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) fn header<T: FromStr>(headers: &HeaderMap, name: impl AsHeaderName) -> Option<T> {
    headers.get(name)?.to_str().ok()?.parse().ok()
}

pub(super) fn seconds(seconds: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(seconds).ok().map(|wait| wait.min(LONGEST_WAIT))
}

#[cfg(test)]
mod tests {
    use reqwest::header::HeaderName;
    use serenity::model::id::{ChannelId, InteractionId, MessageId};

    use super::*;

    fn send(channel: u64) -> Endpoint {
        Endpoint::new(LightMethod::Post, Route::ChannelMessages { channel_id: ChannelId::new(channel) })
    }

    fn edit(channel: u64) -> Endpoint {
        let route = Route::ChannelMessage { channel_id: ChannelId::new(channel), message_id: MessageId::new(9) };
        Endpoint::new(LightMethod::Patch, route)
    }

    fn announce(bucket: &str, remaining: &str, reset_after: &str) -> HeaderMap {
        [("x-ratelimit-bucket", bucket), ("x-ratelimit-remaining", remaining), ("x-ratelimit-reset-after", reset_after)]
            .into_iter()
            .map(|(name, value)| (HeaderName::from_static(name), value.parse().unwrap()))
            .collect()
    }

    async fn wait_for(limits: &Limits, endpoint: &Endpoint) -> Duration {
        let start = Instant::now();
        limits.turn(endpoint).await;
        start.elapsed()
    }

    #[tokio::test(start_paused = true)]
    async fn a_spent_bucket_holds_its_own_channel_until_it_resets() {
        let limits = Limits::default();
        limits.observe(&send(1), &announce("abc", "1", "2.5"));
        limits.observe(&send(2), &announce("abc", "4", "2.5"));
        assert_eq!(wait_for(&limits, &send(1)).await, Duration::ZERO);
        assert_eq!(wait_for(&limits, &send(2)).await, Duration::ZERO);
        assert_eq!(wait_for(&limits, &edit(1)).await, Duration::ZERO);
        assert_eq!(wait_for(&limits, &send(1)).await, Duration::from_millis(2500));
    }

    #[tokio::test(start_paused = true)]
    async fn endpoints_with_one_bucket_name_share_it() {
        let limits = Limits::default();
        limits.observe(&edit(1), &announce("abc", "1", "3"));
        limits.observe(&send(1), &announce("abc", "0", "3"));
        assert_eq!(wait_for(&limits, &edit(1)).await, Duration::from_secs(3));
    }

    #[tokio::test(start_paused = true)]
    async fn a_late_response_does_not_lift_a_wait() {
        let limits = Limits::default();
        limits.observe(&send(1), &announce("abc", "4", "1"));
        limits.hold(&send(1), Duration::from_secs(35), false);
        limits.observe(&send(1), &announce("abc", "3", "1"));
        assert_eq!(wait_for(&limits, &send(1)).await, Duration::from_secs(35));
    }

    #[tokio::test(start_paused = true)]
    async fn the_global_limit_holds_everything_but_taps() {
        let limits = Limits::default();
        limits.hold(&send(1), Duration::from_secs(35), true);
        let tap = Route::InteractionResponse { interaction_id: InteractionId::new(5), token: "t" };
        assert_eq!(wait_for(&limits, &Endpoint::new(LightMethod::Post, tap)).await, Duration::ZERO);
        assert_eq!(wait_for(&limits, &edit(2)).await, Duration::from_secs(35));
    }

    #[tokio::test(start_paused = true)]
    async fn absurd_headers_are_ignored_or_bounded() {
        let limits = Limits::default();
        for reset_after in ["-1", "NaN", "soon"] {
            limits.observe(&send(1), &announce("abc", "0", reset_after));
            assert_eq!(wait_for(&limits, &send(1)).await, Duration::ZERO);
        }
        limits.observe(&send(1), &announce("abc", "0", "1e18"));
        assert_eq!(wait_for(&limits, &send(1)).await, LONGEST_WAIT);
    }

    #[tokio::test(start_paused = true)]
    async fn quiet_channels_are_forgotten() {
        let limits = Limits::default();
        for channel in 1..=1000 {
            limits.observe(&send(channel), &announce("abc", "4", "1"));
            tokio::time::advance(Duration::from_secs(1)).await;
        }
        let known = limits.known();
        assert!(known.windows.len() < 10 && known.names.len() < 10);
    }
}
