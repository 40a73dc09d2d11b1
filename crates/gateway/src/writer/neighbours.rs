//! Keeps a flooded workspace from holding up the others: sled applies each batch under one lock for the whole process.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

const MAIL_WHEN_ALONE: usize = 256;
const MAIL_IN_COMPANY: usize = 32;
/// A slow disk is no reason to rest longer.
const LONGEST_REST: Duration = Duration::from_millis(5);
/// How long another workspace's commit counts as company.
const COMPANY_LASTS: Duration = Duration::from_secs(1);

/// Counts the commits of all the workspaces that share it, and so lets each notice that others are at work.
#[derive(Debug, Clone, Default)]
pub struct Neighbourhood(Arc<AtomicU64>);

pub(super) struct Neighbours<'a> {
    commits: &'a AtomicU64,
    /// The count after this workspace's own last commit.
    counted: u64,
    last_seen: Option<Instant>,
}

impl<'a> Neighbours<'a> {
    pub(super) fn within(Neighbourhood(commits): &'a Neighbourhood) -> Self {
        Self { commits, counted: commits.load(Ordering::Relaxed), last_seen: None }
    }

    pub(super) fn note_commit(&mut self, now: Instant) {
        let before = self.commits.fetch_add(1, Ordering::Relaxed);
        if before != self.counted {
            self.last_seen = Some(now);
        }
        self.counted = before + 1;
    }

    pub(super) fn mail_per_commit(&self, now: Instant) -> usize {
        if self.last_seen.is_some_and(|seen| now < seen + COMPANY_LASTS) { MAIL_IN_COMPANY } else { MAIL_WHEN_ALONE }
    }

    /// After a full batch in company, a writer leaves the others two thirds of the time.
    pub(super) fn rest_after(&self, mail: usize, began: Instant, now: Instant) -> Duration {
        let is_flooded = mail == MAIL_IN_COMPANY && mail == self.mail_per_commit(began);
        if is_flooded { ((now - began) * 2).min(LONGEST_REST) } else { Duration::ZERO }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WORK: Duration = Duration::from_millis(1);

    #[test]
    fn a_flooded_writer_holds_back_only_while_another_workspace_is_at_work() {
        let (process, now) = (Neighbourhood::default(), Instant::now());
        let (mut busy, mut other) = (Neighbours::within(&process), Neighbours::within(&process));
        busy.note_commit(now);
        busy.note_commit(now);
        assert_eq!(busy.mail_per_commit(now), MAIL_WHEN_ALONE);
        assert_eq!(busy.rest_after(MAIL_IN_COMPANY, now, now + WORK), Duration::ZERO);

        other.note_commit(now);
        busy.note_commit(now);
        assert_eq!(busy.mail_per_commit(now), MAIL_IN_COMPANY);
        assert_eq!(busy.rest_after(MAIL_IN_COMPANY - 1, now, now + WORK), Duration::ZERO);
        assert_eq!(busy.rest_after(MAIL_IN_COMPANY, now, now + WORK), WORK * 2);
        assert_eq!(busy.rest_after(MAIL_IN_COMPANY, now, now + WORK * 1000), LONGEST_REST);

        busy.note_commit(now + COMPANY_LASTS);
        assert_eq!(busy.mail_per_commit(now + COMPANY_LASTS), MAIL_WHEN_ALONE);
    }
}
