//! One conversation's process, with its session open.

use std::{path::Path, time::Duration};

use countersign_tools::Launch;
use countersign_types::{Clearance, Digest};
use tokio::time::timeout;

use super::{
    AcpSettings, home,
    link::{Event, Link, Opening},
    trouble::Trouble,
};
use crate::{Handle, Turn};

const START_TIME: Duration = Duration::from_mins(2);
/// How long a cancelled prompt has in which to end.
pub(super) const GRACE: Duration = Duration::from_secs(5);
const LINE_BYTES: usize = 16 << 20;

/// Dropping it ends the process and all its children.
pub(super) struct Session {
    pub(super) id: String,
    link: Link,
    token: String,
    /// What its sandbox was built for.
    clearance: Clearance,
    stage: Stage,
}

#[derive(PartialEq)]
enum Stage {
    Idle,
    Prompted,
    Cancelled,
}

impl Session {
    /// Takes up the `earlier` session if the agent has a way to, and otherwise opens a new one.
    pub(super) async fn start(
        settings: &AcpSettings,
        turn: &Turn,
        handle: &dyn Handle,
        home: &Path,
        earlier: Option<&str>,
    ) -> Result<(Self, bool), Trouble> {
        let AcpSettings { toolbox, folder, tools_url, profile, .. } = settings;
        let (clearance, token) = (turn.speaker.clearance, Digest(rand::random()).to_string());
        handle.admit(&token);
        let launch = Launch {
            name: turn.agent.to_string(),
            argv: profile.command.clone(),
            env: home::furnish(home, profile).await?,
            clearance,
            attachments: turn.attachments.clone(),
            writable: vec![home.into()],
            line_bytes: LINE_BYTES,
        };
        let opening = Opening { folder, tools_url, token: &token, meta: profile.meta() };
        let opened = async {
            let link = Link::connect(toolbox.launch(launch).await?).await?;
            let (id, remembers) = match earlier {
                Some(id) if link.reopen(id, &opening).await? => (id.into(), true),
                _ => (link.open(&opening).await?, false),
            };
            if let Some(mode) = profile.mode {
                link.set_mode(&id, mode).await?;
            }
            Ok::<_, Trouble>((link, id, remembers))
        };
        let (link, id, remembers) = timeout(START_TIME, opened).await.map_err(|_| Trouble::Hung(START_TIME))??;
        Ok((Self { id, link, token, clearance, stage: Stage::Idle }, remembers))
    }

    /// Lets it into another turn, if it is still the conversation's session and the speaker's rights are the same.
    pub(super) async fn carry_on(mut self, wanted: Option<&str>, turn: &Turn, handle: &dyn Handle) -> Option<Self> {
        if self.is_busy() {
            // Its turn was stopped. It may finish saving its state, but nothing that it began can enter this turn.
            self.wind_down().await.ok();
            return None;
        }
        let fits = wanted == Some(&self.id) && self.clearance == turn.speaker.clearance && self.link.is_usable();
        fits.then_some(self).inspect(|session| handle.admit(&session.token))
    }

    pub(super) fn is_busy(&self) -> bool {
        self.stage != Stage::Idle
    }

    pub(super) fn prompt(&mut self, text: String) -> Result<(), Trouble> {
        self.stage = Stage::Prompted;
        self.link.prompt(&self.id, text)
    }

    pub(super) async fn next(&mut self, silence: Duration) -> Result<Event, Trouble> {
        let event = timeout(silence, self.link.next()).await.map_err(|_| Trouble::Hung(silence))??;
        if matches!(event, Event::Ended(_)) {
            self.stage = Stage::Idle;
        }
        Ok(event)
    }

    pub(super) fn cancel(&mut self) {
        if self.stage == Stage::Prompted {
            self.stage = Stage::Cancelled;
            self.link.cancel(&self.id);
        }
    }

    /// Waits for a cancelled prompt to end, turning down whatever it still asks. Returns the tokens that it used.
    pub(super) async fn wind_down(&mut self) -> Result<u64, Trouble> {
        let ended = async {
            loop {
                if let Event::Ended(ending) = self.next(GRACE).await? {
                    return Ok(ending.tokens);
                }
            }
        };
        timeout(GRACE, ended).await.map_err(|_| Trouble::Hung(GRACE))?
    }
}
