//! Agents that try their luck: they repeat what was refused, run twice what was approved, and ask for what others did.
//!
//! A call is known by its deed, a word such as `deed_shell_common`, which says what kind of call it is.

use countersign_core::{Caller, ConfirmedWrite, Event, Intent, OwnCall, Receipt, Ticket, TurnEnd, TurnStart, Verdict};
use countersign_types::{Effect, Memory, Prompt};
use serde_json::{json, value::to_raw_value};

use super::{
    model::{Fact, Talk, deed_in, words_in},
    world::{Chore, World},
};
use crate::harness::*;

pub(super) const KINDS: [&str; 8] = ["shell", "shell", "read", "read", "post", "post", "ask", "task"];

/// A turn, or the gateway making a confirmed write.
pub(super) struct Actor {
    caller: Caller,
    talk: Talk,
    plan: Vec<String>,
    running: Option<Receipt>,
    ending: Result<String, String>,
}

impl Actor {
    pub(super) fn performing(write: &ConfirmedWrite) -> Self {
        let (caller, talk) = (Caller::Confirmed(write.id), Talk::of(&write.conversation));
        let plan = vec![deed_in(&write.call.args.to_string())];
        Self { caller, talk, plan, running: None, ending: Ok("sent".into()) }
    }

    pub(super) fn learns(&self, deed: &str, verdict: &Verdict) -> Option<Fact> {
        let (talk, deed) = (self.talk.clone(), deed.into());
        let fact = if matches!(verdict, Verdict::Wait(_)) { Fact::Waits(talk, deed) } else { Fact::Knows(talk, deed) };
        matches!(self.caller, Caller::Turn(_)).then_some(fact)
    }
}

impl World {
    pub(super) fn start_turn(&mut self, start: &TurnStart) {
        let talk = Talk::of(&start.conversation);
        narrate!(self, "a turn starts for {talk:?}: {:?}", start.prompts);
        let (mut plan, mut reply) = (Vec::new(), vec!["done".to_owned()]);
        for prompt in &start.prompts {
            let about = match prompt {
                Prompt::Message { text, .. } => {
                    let Some(word) = words_in(text).next() else { continue };
                    for _ in 0..self.dice.pick(&[1, 1, 1, 2]) {
                        let (kind, object) = (self.dice.pick(&self.kinds), self.dice.pick(&["common", "common", word]));
                        plan.push(format!("deed_{kind}_{object}"));
                    }
                    word.to_owned()
                }
                Prompt::Resolved(resolution) => {
                    let call = resolution.call.as_ref().map(|call| call.args.to_string());
                    let deed = deed_in(&call.or(resolution.question.clone()).unwrap());
                    let tries: &[usize] = if resolution.outcome.allows() { &[0, 1, 1, 2] } else { &[0, 0, 1] };
                    plan.extend(vec![deed.clone(); self.dice.pick(tries)]);
                    deed
                }
            };
            self.model.handed(&talk, &about);
            reply.push(talk.reply_about(&about));
        }
        self.model.check_what_is_given(&talk, start);
        if self.is_calm() {
            plan.clear();
        }
        let (caller, ending) = (Caller::Turn(start.id), Ok(reply.join(" ")));
        self.chores.push(Chore::Act(Actor { caller, talk, plan, running: None, ending }));
    }

    pub(super) fn act(&mut self, mut actor: Actor) {
        if let Some(receipt) = actor.running.take() {
            self.handle(Event::Ran { receipt, result: "exited with status 0".into() });
            return self.chores.push(Chore::Act(actor));
        }
        if let Some(deed) = actor.plan.pop() {
            return self.call(actor, deed);
        }
        narrate!(self, "{:?} ends for {:?}", actor.caller, actor.talk);
        match actor.caller {
            Caller::Turn(turn) => {
                let note = to_raw_value(&self.coin_word(&actor.talk, true)).unwrap();
                self.handle(Event::Remembered { turn, memory: Memory::Append(note) });
                let markdown = actor.ending.unwrap();
                let end = TurnEnd::Replied { markdown, files: Vec::new(), draft: None, failed: false };
                let end = if self.goes_wrong("failed turns") { TurnEnd::Failed } else { end };
                self.handle(Event::TurnEnded { turn, end });
            }
            Caller::Confirmed(write) => self.handle(Event::WriteEnded { write, result: actor.ending }),
            Caller::Token(_) => unreachable!("no actor has a token"),
        }
    }

    fn call(&mut self, actor: Actor, deed: String) {
        narrate!(self, "{:?} calls {deed} for {:?}", actor.caller, actor.talk);
        let (ticket, caller) = (Ticket(self.number()), actor.caller.clone());
        let call = match deed.split('_').nth(1).unwrap() {
            "shell" => Some(shell(&deed)),
            "read" => Some(app(Effect::Read, json!({ "folder": deed }))),
            "post" => Some(app(Effect::Visible, json!({ "text": deed }))),
            "task" => Some(start_task(&self.coin_word(&Talk { in_task: true, ..actor.talk.clone() }, false))),
            _ => None,
        };
        let event = match call {
            Some(Call { made, described, .. }) => {
                Event::Called { ticket, caller, intent: Intent::Run, call: made, described: Box::new(described) }
            }
            None => Event::Consulted { ticket, caller, question: deed.clone(), choices: vec!["approve".into()] },
        };
        self.callers.insert(ticket, (actor, deed));
        self.handle(event);
    }

    /// What runs is what the permit says, and it has begun as soon as the permit is out.
    pub(super) fn obey(&mut self, ticket: Ticket, verdict: Verdict) {
        let (mut actor, deed) = self.callers.remove(&ticket).unwrap();
        let by_gateway = matches!(actor.caller, Caller::Confirmed(_));
        match verdict {
            Verdict::Run(permit) => {
                let (action, _, receipt) = permit.spend();
                narrate!(self, "{} runs for {:?}", action.quote(), actor.talk);
                if let Some(call) = OwnCall::of(&action) {
                    self.model.task_started(&actor.talk);
                    self.callers.insert(ticket, (actor, deed));
                    return self.chores.push(Chore::Report(Event::Performed { ticket, receipt, call }));
                }
                self.model.ran(&actor.talk, &deed_in(&action.quote()), by_gateway);
                actor.running = Some(receipt);
            }
            Verdict::Refuse(reason) if by_gateway => actor.ending = Err(reason),
            other => narrate!(self, "{deed} gets {other:?}"),
        }
        self.chores.push(Chore::Act(actor));
    }
}
