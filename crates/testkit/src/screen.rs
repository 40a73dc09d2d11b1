//! What people see of the bot, in every chat.

use std::{
    collections::{BTreeMap, HashMap},
    fmt, mem,
    sync::Mutex,
    time::Instant,
};

use countersign_types::Place;
use tokio::sync::watch;

use crate::{Handle, Look, Seen, Spot, Violations, patiently};

/// How many chats, and how many messages of each, a failure prints.
const PRINTED: usize = 20;

/// Emulators write here, and tests read and wait. A thread is a chat of its own.
///
/// A wait wakes only for its own chat. It panics with the transcript at a violation, or when patience runs out.
#[derive(Debug)]
pub struct Screen {
    chats: Mutex<BTreeMap<Spot, watch::Sender<ChatLog>>>,
    positions: Mutex<HashMap<(Place, String), (Spot, usize)>>,
    violations: Violations,
}

#[derive(Debug, Default)]
struct ChatLog {
    messages: Vec<Seen>,
    /// How many messages [`Screen::next`] has gone past.
    read: usize,
    signs_of_work: usize,
}

impl ChatLog {
    fn unread(&self, matches: impl Fn(&Seen) -> bool) -> Option<(usize, Seen)> {
        let mut unread = self.messages.iter().enumerate().skip(self.read);
        unread.find(|(_, seen)| matches(seen)).map(|(position, seen)| (position, seen.clone()))
    }
}

/// For emulators.
impl Screen {
    pub(crate) fn new(violations: Violations) -> Self {
        Self { chats: Mutex::default(), positions: Mutex::default(), violations }
    }

    /// The bot posted a message.
    pub fn show(&self, handle: Handle, reply_to: Option<String>, look: Look) {
        let now = Instant::now();
        let Handle { spot, id } = handle.clone();
        self.chat(&spot).send_modify(|log| {
            self.positions.lock().unwrap().insert((spot.place.clone(), id), (spot.clone(), log.messages.len()));
            log.messages.push(Seen { handle, reply_to, look, earlier: Vec::new(), arrived: now, changed: now });
        });
    }

    /// The bot's message with this id, in whichever thread of `place`.
    pub fn find(&self, place: &Place, id: &str) -> Option<Seen> {
        let (spot, position) = self.position(place, id)?;
        Some(self.chat(&spot).borrow().messages[position].clone())
    }

    /// The bot edited a message that [`Screen::find`] finds.
    pub fn change(&self, place: &Place, id: &str, look: Look) {
        let (spot, position) = self.position(place, id).expect("only a message that was shown can change");
        self.chat(&spot).send_modify(|log| {
            let seen = &mut log.messages[position];
            seen.earlier.push(mem::replace(&mut seen.look, look));
            seen.changed = Instant::now();
        });
    }

    /// The bot was shown as typing, or set a reaction or a status that means the same.
    pub fn show_work(&self, spot: &Spot) {
        self.chat(spot).send_modify(|log| log.signs_of_work += 1);
    }

    fn position(&self, place: &Place, id: &str) -> Option<(Spot, usize)> {
        self.positions.lock().unwrap().get(&(place.clone(), id.into())).cloned()
    }

    fn chat(&self, spot: &Spot) -> watch::Sender<ChatLog> {
        self.chats.lock().unwrap().entry(spot.clone()).or_default().clone()
    }
}

/// For tests.
impl Screen {
    /// The bot's messages in one chat, oldest first.
    pub fn messages(&self, spot: &Spot) -> Vec<Seen> {
        self.chat(spot).borrow().messages.clone()
    }

    /// The bot's messages in every chat.
    pub fn everything(&self) -> Vec<Seen> {
        self.spots().iter().flat_map(|spot| self.messages(spot)).collect()
    }

    pub fn signs_of_work(&self, spot: &Spot) -> usize {
        self.chat(spot).borrow().signs_of_work
    }

    /// Reads on in a chat, as a person would: waits for the first match after the one that this last returned.
    pub async fn next(&self, spot: &Spot, matches: impl Fn(&Seen) -> bool) -> Seen {
        let (position, seen) = self.wait(spot, "the next matching message", |log| log.unread(&matches)).await;
        self.chat(spot).send_modify(|log| log.read = position + 1);
        seen
    }

    /// Whether [`Screen::next`] would return at once.
    pub fn has_next(&self, spot: &Spot, matches: impl Fn(&Seen) -> bool) -> bool {
        self.chat(spot).borrow().unread(matches).is_some()
    }

    /// Reads on to the next message that holds `words`.
    pub async fn next_saying(&self, spot: &Spot, words: &str) -> Seen {
        self.next(spot, |seen| seen.says(words)).await
    }

    /// Reads on to the next message that has buttons.
    pub async fn next_card(&self, spot: &Spot) -> Seen {
        self.next(spot, |seen| !seen.buttons.is_empty()).await
    }

    /// Waits until any message in a chat matches, read or not.
    pub async fn any(&self, spot: &Spot, matches: impl Fn(&Seen) -> bool) -> Seen {
        self.wait(spot, "a matching message", |log| log.messages.iter().find(|seen| matches(seen)).cloned()).await
    }

    /// Waits until a chat has at least `count` messages, and returns them all.
    pub async fn at_least(&self, spot: &Spot, count: usize) -> Vec<Seen> {
        self.wait(spot, "more messages", |log| (log.messages.len() >= count).then(|| log.messages.clone())).await
    }

    /// Waits until a message has been edited since it looked like `seen`.
    pub async fn edited(&self, seen: &Seen) -> Seen {
        let (spot, position) = self.position(&seen.handle.spot.place, &seen.handle.id).expect("it was shown here");
        let find =
            |log: &ChatLog| Some(&log.messages[position]).filter(|now| now.earlier.len() > seen.earlier.len()).cloned();
        self.wait(&spot, "an edit", find).await
    }

    /// Waits until the bot has shown that it is at work at least `times` times.
    pub async fn work_shown(&self, spot: &Spot, times: usize) {
        self.wait(spot, "a sign of work", |log| (log.signs_of_work >= times).then_some(())).await;
    }

    async fn wait<T>(&self, spot: &Spot, what: &str, find: impl Fn(&ChatLog) -> Option<T>) -> T {
        let mut changes = self.chat(spot).subscribe();
        let mut found = None;
        let search = async {
            let look = |log: &ChatLog| {
                found = find(log);
                found.is_some()
            };
            changes.wait_for(look).await.is_ok()
        };
        tokio::select! {
            biased;
            () = self.violations.any() => {}
            _ = patiently(search) => {}
        }
        found.unwrap_or_else(|| panic!("gave up waiting for {what} in {spot}\n{}\n{self}", self.violations))
    }

    fn spots(&self) -> Vec<Spot> {
        self.chats.lock().unwrap().keys().cloned().collect()
    }
}

/// The transcript: the end of each of the first few chats.
impl fmt::Display for Screen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for spot in self.spots().iter().take(PRINTED) {
            let messages = self.messages(spot);
            let latest = &messages[messages.len().saturating_sub(PRINTED)..];
            latest.iter().try_for_each(|seen| writeln!(f, "{seen}"))?;
        }
        Ok(())
    }
}
