//! Keeps sends within a platform's rate limits, with urgent ones first.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Mutex, PoisonError},
    time::Duration,
};

use countersign_types::Place;
use tokio::{
    sync::Mutex as Queue,
    time::{Instant, sleep_until},
};

/// At most `count` sends in any stretch of `period`.
#[derive(Debug, Clone, Copy)]
pub struct Rate {
    pub count: usize,
    pub period: Duration,
}

/// A platform's limits. Threads count toward their room.
#[derive(Debug, Clone, Copy, Default)]
pub struct Pace {
    pub overall: &'static [Rate],
    pub direct: &'static [Rate],
    pub room: &'static [Rate],
}

/// The latest sends under one set of rates, oldest first.
#[derive(Debug, Default)]
struct History(VecDeque<Instant>);

impl History {
    /// Counts a send now, or says when to ask again.
    fn admit(&mut self, rates: &[Rate]) -> Result<(), Instant> {
        let now = Instant::now();
        let free_at = |rate: &Rate| Some(*self.0.iter().nth_back(rate.count.saturating_sub(1))? + rate.period);
        if let Some(later) = rates.iter().filter_map(free_at).max().filter(|&at| at > now) {
            return Err(later);
        }
        self.0.push_back(now);
        if rates.iter().all(|rate| self.0.len() > rate.count) {
            self.0.pop_front();
        }
        Ok(())
    }

    fn still_counts(&self, rates: &[Rate]) -> bool {
        self.0.back().is_some_and(|last| rates.iter().any(|rate| last.elapsed() < rate.period))
    }
}

#[derive(Debug, Default)]
pub(crate) struct Pacer {
    pace: Pace,
    places: Mutex<HashMap<Place, History>>,
    overall: Queue<History>,
    /// Chatter lines up here first, so that at most one piece of it is ever ahead of an urgent send.
    chatter: Queue<()>,
}

impl Pacer {
    pub(crate) fn new(pace: Pace) -> Self {
        Self { pace, ..Self::default() }
    }

    /// Returns when one more send to `place` is within every limit.
    pub(crate) async fn turn(&self, place: &Place, urgent: bool) {
        while let Err(later) = self.admit_to(place) {
            sleep_until(later).await;
        }
        let _in_line = if urgent { None } else { Some(self.chatter.lock().await) };
        let mut overall = self.overall.lock().await;
        while let Err(later) = overall.admit(self.pace.overall) {
            sleep_until(later).await;
        }
        // The send counts in its chat from when it leaves, not from when it began to wait in line.
        let mut places = self.places.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(latest) = places.get_mut(place).and_then(|history| history.0.back_mut()) {
            *latest = Instant::now();
        }
    }

    fn admit_to(&self, place: &Place) -> Result<(), Instant> {
        let mut places = self.places.lock().unwrap_or_else(PoisonError::into_inner);
        // Forget quiet chats instead of growing.
        if places.len() == places.capacity() {
            places.retain(|place, history| history.still_counts(self.rates(place)));
            let kept = places.len();
            places.reserve(kept);
        }
        places.entry(place.clone()).or_default().admit(self.rates(place))
    }

    fn rates(&self, place: &Place) -> &'static [Rate] {
        match place {
            Place::Direct(_) => self.pace.direct,
            Place::Room(_) => self.pace.room,
        }
    }
}
