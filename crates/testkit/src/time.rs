//! A platform's clock, and the ways in which tests wait.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use tokio::{
    sync::watch,
    time::{Instant, sleep},
};

/// Long enough for a loaded machine. Only a failing test waits it out.
const PATIENCE: Duration = Duration::from_mins(1);

/// A platform's time. It follows tokio's clock, and a test can also move it on by itself.
#[derive(Debug)]
pub struct Clock {
    started: Instant,
    started_unix: Duration,
    moved: watch::Sender<Duration>,
}

impl Default for Clock {
    fn default() -> Self {
        let started_unix = SystemTime::now().duration_since(UNIX_EPOCH).unwrap();
        Self { started: Instant::now(), started_unix, moved: watch::Sender::default() }
    }
}

impl Clock {
    /// The time since the Unix epoch.
    pub fn now(&self) -> Duration {
        self.started_unix + self.started.elapsed() + *self.moved.borrow()
    }

    /// Moves this platform's time alone, to expire what it keeps or to bring its retries forward.
    pub fn advance(&self, by: Duration) {
        self.moved.send_modify(|moved| *moved += by);
    }

    /// Returns once `duration` has passed on this clock, however it passes.
    pub async fn sleep(&self, duration: Duration) {
        let until = self.now() + duration;
        let mut moves = self.moved.subscribe();
        while let Some(left) = until.checked_sub(self.now()).filter(|left| !left.is_zero()) {
            tokio::time::timeout(left, moves.changed()).await.ok();
        }
    }
}

/// Gives up on `future` after a minute of real time, however tokio's clock is moved.
pub async fn patiently<T>(future: impl Future<Output = T>) -> Option<T> {
    let started = std::time::Instant::now();
    let mut future = std::pin::pin!(future);
    while let Some(left) = PATIENCE.checked_sub(started.elapsed()) {
        if let Ok(output) = tokio::time::timeout(left, &mut future).await {
            return Some(output);
        }
    }
    None
}

/// Looks again and again, for what gives no signal when it happens. Gives up as [`patiently`] does.
pub async fn eventually<T>(mut look: impl AsyncFnMut() -> Option<T>) -> Option<T> {
    patiently(async {
        loop {
            if let Some(found) = look().await {
                return found;
            }
            sleep(Duration::from_millis(10)).await;
        }
    })
    .await
}

/// Runs `future` while tokio's clock races, so that backoffs and deadlines pass in moments for the adapter and the
/// emulator alike. It needs a current-thread runtime that holds both.
///
/// A paused clock would not do: it leaps to the next deadline while bytes are still crossing a socket. Here all that
/// is ready, on sockets too, gets many turns between one small step and the next.
pub async fn hurry<T>(future: impl Future<Output = T>) -> T {
    const STEP: Duration = Duration::from_millis(250);
    const TURNS: usize = 20;
    let race = async {
        loop {
            for _ in 0..TURNS {
                tokio::task::yield_now().await;
            }
            sleep(Duration::from_micros(1)).await;
            tokio::time::pause();
            let _resume = Resume;
            tokio::time::advance(STEP).await;
        }
    };
    tokio::select! {
        biased;
        output = future => output,
        never = race => never,
    }
}

/// Lets the clock run again even if the race is dropped in mid-step.
struct Resume;

impl Drop for Resume {
    fn drop(&mut self) {
        tokio::time::resume();
    }
}
