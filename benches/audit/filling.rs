//! Fills a stopped gateway's audit log, by playing most of a year of approvals through `core` in memory.

use std::{collections::BTreeMap, ops::Range, path::Path, time::Duration};

use countersign_core::{Caller, Event, Intent, Order, Records, Role, Ticket, TurnEnd, Verdict, Workspace, admin::Act};
use countersign_store::{Batch, SledStore, Store};
use countersign_types::{
    Action, Arrival, Delivered, Described, Effect, Identity, Incoming, MessageId, Prompt, Sender, ToolCall,
};
use jiff::Timestamp;

pub(super) const SPAN: Duration = Duration::from_hours(300 * 24);
const ASKERS: u64 = 50;
/// One in five is refused, which leaves three records where an approval leaves seven.
const RECORDS_IN_FIVE_REQUESTS: u64 = 31;
const KEYS_PER_COMMIT: usize = 2000;

struct InMemory(BTreeMap<Vec<u8>, Vec<u8>>);

impl Records for InMemory {
    fn get(&mut self, key: &[u8]) -> Option<Vec<u8>> {
        self.0.get(key).cloned()
    }

    fn scan(&mut self, range: Range<&[u8]>, limit: usize) -> Vec<(Vec<u8>, Vec<u8>)> {
        let found = self.0.range(range.start.to_vec()..range.end.to_vec()).take(limit);
        found.map(|(key, value)| (key.clone(), value.clone())).collect()
    }

    fn set(&mut self, key: Vec<u8>, value: Option<Vec<u8>>) {
        match value {
            Some(value) => self.0.insert(key, value),
            None => self.0.remove(&key),
        };
    }

    #[expect(clippy::panic, reason = "a panic here is how a benchmark fails")]
    fn spoil(&mut self, reason: String) {
        panic!("{reason}");
    }
}

struct Play {
    workspace: Workspace,
    records: InMemory,
    now: Timestamp,
    /// The buttons of the last card.
    answers: Vec<String>,
}

pub(super) fn asker(sponsor: &Identity, number: u64) -> Identity {
    Identity { user: (7000 + number % ASKERS).to_string().as_str().into(), ..sponsor.clone() }
}

pub(super) fn fill(folder: &Path, sponsor: &Identity, count: u64) {
    let mut store = SledStore::open(folder).unwrap();
    let mut records = InMemory(store.scan(&[0]..&[u8::MAX], usize::MAX).unwrap().into_iter().collect());
    let now = Timestamp::now() - SPAN;
    let workspace = Workspace::at_rest([0; 32], now, &mut records).unwrap().unwrap();
    let mut play = Play { workspace, records, now, answers: Vec::new() };
    for number in 0..ASKERS {
        let act = Act::SetRole { who: asker(sponsor, number).to_string(), role: Role::Teammate };
        play.workspace.act(act, now, &mut play.records).0.unwrap();
    }
    let requests = (count * 5).div_ceil(RECORDS_IN_FIVE_REQUESTS);
    for number in 0..requests {
        play.now += SPAN / u32::try_from(requests).unwrap();
        let call = ToolCall::shell(&format!("kubectl rollout restart deployment/service-{number}"));
        play.say(&asker(sponsor, number / 5), "run it", &call);
        let answer = if number % 5 == 0 { play.answers.last() } else { play.answers.first() };
        play.say(sponsor, &answer.unwrap().clone(), &call);
        if play.workspace.next_deadline() <= play.now {
            play.handle(Event::Tick, &call);
        }
    }
    let mut entries = play.records.0.into_iter().map(|(key, value)| (key, Some(value))).peekable();
    while entries.peek().is_some() {
        store.commit(&entries.by_ref().take(KEYS_PER_COMMIT).collect::<Batch>()).unwrap();
    }
}

impl Play {
    fn say(&mut self, who: &Identity, text: &str, call: &ToolCall) {
        let message = Incoming::new(who.direct_chat(), Sender::new(who.user.clone(), "Someone"), text);
        self.handle(Event::Arrived(Arrival::Message(message.into())), call);
    }

    /// Plays the platform, and an agent that makes `call` unless it has been refused.
    fn handle(&mut self, event: Event, call: &ToolCall) {
        for order in self.workspace.handle(event, self.now, &mut self.records) {
            match order {
                Order::Send(delivery) => {
                    if !delivery.message.buttons.is_empty() {
                        self.answers = delivery.message.buttons.into_iter().map(|button| button.text).collect();
                    }
                    let result = Delivered::Sent(vec![MessageId::new(delivery.id)]);
                    self.handle(Event::Delivered { id: delivery.id, result }, call);
                }
                Order::StartTurn(start) => {
                    let is_no = |prompt: &Prompt| matches!(prompt, Prompt::Resolved(told) if !told.outcome.allows());
                    if !start.prompts.iter().any(is_no) {
                        self.handle(called(Caller::Turn(start.id), call), call);
                    }
                    let end =
                        TurnEnd::Replied { markdown: "Done.".into(), files: Vec::new(), draft: None, failed: false };
                    self.handle(Event::TurnEnded { turn: start.id, end }, call);
                }
                Order::Verdict(_, Verdict::Run(permit)) => {
                    self.handle(Event::Ran { receipt: permit.spend().2, result: "exited with status 0".into() }, call);
                }
                _ => {}
            }
        }
    }
}

fn called(caller: Caller, call: &ToolCall) -> Event {
    let command = call.args["command"].as_str().unwrap().into();
    let described =
        Described::new(Action::Shell { command, folder: "/srv/ops".into(), scripts: Vec::new() }, Effect::Open);
    Event::Called { ticket: Ticket(0), caller, intent: Intent::Run, call: call.clone(), described: described.into() }
}
