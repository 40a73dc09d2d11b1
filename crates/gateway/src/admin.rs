//! A workspace as its admin reaches it.

use std::fmt;

use countersign_channel::NotStored;
use countersign_core::{
    admin::{Act, Declined, View},
    audit::{self, Filter, Page, Pager, Verification, Verifier},
};
use countersign_types::Digest;
use tokio::sync::watch;

use crate::{Health, mailbox::Mailbox};

/// It has no way to answer a question.
#[derive(Clone)]
pub struct Admin {
    pub(crate) mailbox: Mailbox,
    pub(crate) health: watch::Receiver<Health>,
}

impl Admin {
    /// Looks at what is committed. `look` runs on the writer's thread, so it should only gather.
    pub async fn view<T: Send + 'static>(
        &self,
        look: impl FnOnce(&mut View) -> T + Send + 'static,
    ) -> Result<T, NotStored> {
        self.mailbox.read(look).await
    }

    /// Returns once the change is durable, with a sentence that says what was done.
    pub async fn act(&self, act: Act) -> Result<Result<String, Declined>, NotStored> {
        self.mailbox.act(act).await
    }

    pub fn health(&self) -> Health {
        self.health.borrow().clone()
    }

    /// Resolves once there has been a commit or a change of health since this handle was made, or this last resolved.
    /// Returns `false` if the workspace is gone.
    pub async fn changed(&mut self) -> bool {
        self.health.changed().await.is_ok()
    }

    /// One page, which is short only at the end of the log or where the records are large.
    pub async fn audit(&self, filter: Filter) -> Result<Page, NotStored> {
        let mut pager = Pager::new(filter);
        while let Some(wanted) = pager.wanted() {
            let excerpt = self.view(move |view| audit::excerpt(view.records(), &wanted)).await?;
            pager = aside(move || pager.with(excerpt)).await?;
        }
        Ok(pager.page())
    }

    /// Checks the whole chain, and that it passes through `head` if that is given.
    pub async fn verify(&self, head: Option<Digest>) -> Result<Verification, NotStored> {
        let mut verifier = Verifier::new(head);
        loop {
            let page = self.audit(verifier.wanted()).await?;
            match aside(move || (verifier.read(&page), verifier)).await? {
                (Some(verification), _) => return Ok(verification),
                (None, unfinished) => verifier = unfinished,
            }
        }
    }
}

/// Keeps decoding and hashing off the threads that carry chat.
async fn aside<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, NotStored> {
    tokio::task::spawn_blocking(work).await.map_err(|_| NotStored)
}

impl fmt::Debug for Admin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Admin").finish_non_exhaustive()
    }
}
