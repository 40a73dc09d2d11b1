//! What the adapter remembers across restarts, so that it knows where to catch up from.

use std::time::Duration;

use countersign_channel::{Batch, Inbox, Marks, NotStored};

use crate::ids::Ts;

/// When the bot first started. Nothing older was ever meant for it.
const FIRST_START: &str = "since";
/// When the last complete catch-up began.
const CAUGHT_UP: &str = "caught-up";
/// `room/CHANNEL`: when a room got this id. Its older messages were taken in under another, and would not be known.
const ROOM: &str = "room/";
/// `thread/CHANNEL/ROOT`: about when the bot last had a part in a thread.
const THREAD: &str = "thread/";

/// Allows for this machine's clock being ahead of Slack's, and for history lagging behind.
const OVERLAP: Duration = Duration::from_mins(5);
/// Nothing older is fetched. The gateway must remember the messages that it has seen for longer than this.
const LOOK_BACK: Duration = Duration::from_hours(5 * 24);

type Mark = (String, Option<String>);

pub(super) async fn note_first_start(inbox: &dyn Inbox) -> Result<(), NotStored> {
    if inbox.marks().await?.contains_key(FIRST_START) {
        return Ok(());
    }
    inbox.accept(Batch { marks: vec![mark(FIRST_START.into(), &Ts::ago(Duration::ZERO))], ..Batch::default() }).await
}

pub(super) fn room_began(channel: &str, at: &Ts) -> Mark {
    mark(format!("{ROOM}{channel}"), at)
}

pub(super) fn live_thread(channel: &str, root: &Ts) -> Mark {
    mark(format!("{THREAD}{channel}/{root}"), &Ts::ago(Duration::ZERO))
}

fn mark(key: String, at: &Ts) -> Mark {
    (key, Some(at.to_string()))
}

/// The marks as they stood when a catch-up began.
pub(super) struct Bookmarks {
    marks: Marks,
    began: Ts,
}

impl Bookmarks {
    pub(super) async fn load(inbox: &dyn Inbox) -> Result<Self, NotStored> {
        Ok(Self { began: Ts::ago(Duration::ZERO), marks: inbox.marks().await? })
    }

    /// The time after which a message in `channel` may have been missed.
    pub(super) fn unread_after(&self, channel: &str) -> Ts {
        let time = |key: &str| Ts::parse(self.marks.get(key)?);
        let caught_up = time(CAUGHT_UP).map(|began| began.less(OVERLAP));
        let floors = [time(FIRST_START), caught_up, time(&format!("{ROOM}{channel}"))];
        floors.into_iter().flatten().fold(self.began.less(LOOK_BACK), Ts::max)
    }

    pub(super) fn live_threads(&self, channel: &str) -> Vec<Ts> {
        let prefix = format!("{THREAD}{channel}/");
        self.marks.range(prefix.clone()..).map_while(|(key, _)| Ts::parse(key.strip_prefix(&prefix)?)).collect()
    }

    /// Records the catch-up as complete, and forgets the rooms and threads that no longer matter.
    pub(super) fn completed(&self) -> Batch {
        let horizon = Some(self.began.less(LOOK_BACK));
        let is_stale = |key: &str, at| (key.starts_with(ROOM) || key.starts_with(THREAD)) && Ts::parse(at) < horizon;
        let stale = self.marks.iter().filter(|(key, at)| is_stale(key, at)).map(|(key, _)| (key.clone(), None));
        Batch { marks: stale.chain([mark(CAUGHT_UP.into(), &self.began)]).collect(), ..Batch::default() }
    }
}
