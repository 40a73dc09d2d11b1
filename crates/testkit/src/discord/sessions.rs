//! Gateway sessions: what each has been sent, and whether it can be resumed.

use std::{
    collections::{HashMap, VecDeque},
    time::Duration,
};

use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedSender;

use super::{BOT, SERVER, TOKEN, world::World};

pub(super) const RESUMABLE_FOR: Duration = Duration::from_mins(3);
pub(super) const DAILY_IDENTIFIES: u64 = 1000;
const IDENTIFY_SPACING: Duration = Duration::from_secs(5);
const DAY: Duration = Duration::from_hours(24);
/// How many events a resume can replay.
const REPLAYABLE: usize = 5000;

/// `GUILDS`, `GUILD_MESSAGES` and `DIRECT_MESSAGES`.
const NEEDED_INTENTS: u64 = 1 | 1 << 9 | 1 << 12;
const CONTENT_INTENT: u64 = 1 << 15;

/// What a connection is to send.
pub(super) enum Out {
    Frame(String),
    Close(u16),
}

pub(super) type Outlet = UnboundedSender<Out>;

impl Out {
    pub(super) fn op(op: u8, data: impl Into<Value>) -> Self {
        Self::Frame(json!({ "op": op, "d": data.into(), "s": null, "t": null }).to_string())
    }

    fn invalid_session() -> Self {
        Self::op(9, false)
    }
}

struct Session {
    has_content_intent: bool,
    seq: u64,
    sent: VecDeque<String>,
    /// Its connection, or when it lost that.
    link: Result<Outlet, Duration>,
}

impl Session {
    fn send(&mut self, event: &str, data: &Value) {
        self.seq += 1;
        let frame = format!(r#"{{"op":0,"t":"{event}","s":{},"d":{data}}}"#, self.seq);
        if let Ok(outlet) = &self.link {
            outlet.send(Out::Frame(frame.clone())).ok();
        }
        self.sent.push_back(frame);
        if self.sent.len() > REPLAYABLE {
            self.sent.pop_front();
        }
    }

    fn uses(&self, outlet: &Outlet) -> bool {
        self.link.as_ref().is_ok_and(|own| own.same_channel(outlet))
    }
}

#[derive(Default)]
pub(super) struct Sessions {
    all: HashMap<String, Session>,
    pub(super) identifies: u64,
    pub(super) resumes: u64,
    pub(super) heartbeats: u64,
    pub(super) missed_heartbeats: u64,
    /// How many identifies count against today's allowance, and when that is renewed.
    pub(super) spent: (u64, Duration),
    pub(super) close_next_resume: Option<u16>,
    last_identify: Option<Duration>,
    /// The latest message or tap, in full and as a session without the intent gets it.
    latest: Option<(String, Value, Option<Value>)>,
}

impl Sessions {
    pub(super) fn any_connected(&self) -> bool {
        self.all.values().any(|session| session.link.is_ok())
    }

    /// Sends something that is not an event on every connection.
    pub(super) fn tell_all(&self, out: impl Fn() -> Out) {
        for outlet in self.all.values().filter_map(|session| session.link.as_ref().ok()) {
            outlet.send(out()).ok();
        }
    }

    pub(super) fn end_all(&mut self, out: impl Fn() -> Out) {
        self.tell_all(out);
        self.all.clear();
    }

    pub(super) fn is_authenticated(&self, outlet: &Outlet) -> bool {
        self.all.values().any(|session| session.uses(outlet))
    }
}

impl World {
    pub(super) fn dispatch(&mut self, event: &str, data: Value, without_intent: Option<Value>) {
        self.expire_sessions();
        for session in self.sessions.all.values_mut() {
            session.send(event, without_intent.as_ref().filter(|_| !session.has_content_intent).unwrap_or(&data));
        }
        if matches!(event, "MESSAGE_CREATE" | "INTERACTION_CREATE") {
            self.sessions.latest = Some((event.into(), data, without_intent));
        }
    }

    pub(super) fn redeliver(&mut self) {
        let (event, data, without_intent) = self.sessions.latest.take().expect("something has been delivered");
        self.dispatch(&event, data, without_intent);
    }

    /// How many identifies are left, and for how long.
    pub(super) fn allowance(&mut self) -> (u64, Duration) {
        let now = self.now();
        if self.sessions.spent.1 <= now {
            self.sessions.spent = (0, now + DAY);
        }
        let (spent, renewed) = self.sessions.spent;
        (DAILY_IDENTIFIES.saturating_sub(spent), renewed.saturating_sub(now))
    }

    pub(super) fn identify(&mut self, identify: &Value, outlet: &Outlet) -> Result<(), Out> {
        self.check_token(identify)?;
        let intents = identify["intents"].as_u64().unwrap_or(0);
        let is_described = ["os", "browser", "device"].iter().all(|key| identify["properties"][key].is_string());
        if intents & !CONTENT_INTENT != NEEDED_INTENTS || !is_described {
            self.stage.violations.add(format!("an identify had intents {intents} and {}", identify["properties"]));
            return Err(Out::Close(4013));
        }
        if self.allowance().0 == 0 {
            self.stage.violations.add("the daily allowance of identifies was exceeded, which resets the token");
            self.token_revoked = true;
            return Err(Out::Close(4004));
        }
        self.sessions.identifies += 1;
        self.sessions.spent.0 += 1;
        let now = self.now();
        if self.sessions.last_identify.is_some_and(|last| now < last + IDENTIFY_SPACING) {
            return Err(Out::invalid_session());
        }
        self.sessions.last_identify = Some(now);
        let has_content_intent = intents & CONTENT_INTENT != 0;
        if has_content_intent && !self.content_intent {
            return Err(Out::Close(4014));
        }

        let id = format!("session-{}", self.new_id());
        let mut session = Session { has_content_intent, seq: 0, sent: VecDeque::new(), link: Ok(outlet.clone()) };
        let ready = json!({
            "v": 10, "user": self.user_json(BOT), "guilds": [{ "id": SERVER.to_string(), "unavailable": true }],
            "session_id": id, "resume_gateway_url": self.socket_url("resume"),
            "application": { "id": BOT.to_string(), "flags": 0 },
        });
        session.send("READY", &ready);
        session.send("GUILD_CREATE", &self.server_description());
        self.sessions.all.insert(id, session);
        Ok(())
    }

    pub(super) fn resume(&mut self, resume: &Value, outlet: &Outlet) -> Result<(), Out> {
        self.check_token(resume)?;
        self.sessions.close_next_resume.take().map_or(Ok(()), |code| Err(Out::Close(code)))?;
        self.expire_sessions();
        let session = resume["session_id"].as_str().and_then(|id| self.sessions.all.get_mut(id));
        let session = session.ok_or_else(Out::invalid_session)?;
        let Some(missed) = resume["seq"].as_u64().and_then(|seq| session.seq.checked_sub(seq)) else {
            self.stage.violations.add(format!("a resume named event {}, which was never sent", resume["seq"]));
            return Err(Out::Close(4007));
        };
        let first = session.sent.len().checked_sub(missed.try_into().unwrap()).ok_or_else(Out::invalid_session)?;
        if let Ok(replaced) = std::mem::replace(&mut session.link, Ok(outlet.clone())) {
            replaced.send(Out::Close(4000)).ok();
        }
        for frame in session.sent.range(first..) {
            outlet.send(Out::Frame(frame.clone())).ok();
        }
        session.send("RESUMED", &json!({}));
        self.sessions.resumes += 1;
        Ok(())
    }

    /// A connection ended, with the close code that the bot gave.
    pub(super) fn disconnect(&mut self, outlet: &Outlet, code: Option<u16>) {
        let now = self.now();
        self.sessions.all.retain(|_, session| {
            let is_its = session.uses(outlet);
            if is_its {
                session.link = Err(now);
            }
            !(is_its && matches!(code, Some(1000 | 1001)))
        });
    }

    pub(super) fn socket_url(&self, path: &str) -> String {
        format!("{}/{path}", self.origin.replacen("http", "ws", 1))
    }

    fn check_token(&self, payload: &Value) -> Result<(), Out> {
        if payload["token"] == TOKEN && !self.token_revoked { Ok(()) } else { Err(Out::Close(4004)) }
    }

    fn expire_sessions(&mut self) {
        let now = self.now();
        self.sessions.all.retain(|_, session| !session.link.as_ref().is_err_and(|lost| *lost + RESUMABLE_FOR < now));
    }
}
