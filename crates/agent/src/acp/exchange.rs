//! One turn's prompts, with the agent's requests put to the gate and its words gathered into a reply.

use std::time::Duration;

use countersign_types::Source;

use super::{
    calls::{Calls, Request},
    link::Event,
    session::Session,
    trouble::Trouble,
};
use crate::{Decision, Handle, framing};

const REPLY_BYTES: usize = 1 << 20;
/// Each refusal costs another prompt, so an agent that keeps trying has to be stopped.
const MOST_REFUSALS: usize = 5;

pub(super) struct Exchange<'a> {
    handle: &'a dyn Handle,
    silence: Duration,
    calls: Calls,
    pub(super) reply: String,
    /// Something has come between the reply so far and its next words.
    interrupted: bool,
    /// It ended because the sponsor has been asked.
    pub(super) waits: bool,
}

impl<'a> Exchange<'a> {
    pub(super) fn new(handle: &'a dyn Handle, silence: Duration) -> Self {
        Self { handle, silence, calls: Calls::default(), reply: String::new(), interrupted: false, waits: false }
    }

    pub(super) async fn hold(&mut self, session: &mut Session, mut prompt: String) -> Result<(), Trouble> {
        for _ in 0..MOST_REFUSALS {
            session.prompt(prompt)?;
            let Some(reason) = self.follow(session).await? else { return Ok(()) };
            // The protocol's own refusal has no room for a reason.
            prompt = framing::said(&format!("Your last call was refused, and did not run. {reason}"));
        }
        self.say("The agent kept trying things that are not allowed, so its turn was ended.")
    }

    /// Follows one prompt to its end. Returns the reason if that end was a refusal.
    async fn follow(&mut self, session: &mut Session) -> Result<Option<String>, Trouble> {
        let mut faltered = false;
        loop {
            match session.next(self.silence).await? {
                Event::Said(words) => self.say(&words)?,
                Event::Reported(report) => {
                    self.interrupted = true;
                    if let Some((tool, result)) = self.calls.note(&report) {
                        self.handle.screen(Source::Tool(tool), &result);
                    }
                }
                Event::Faltered => faltered = true,
                Event::Stirred => {}
                Event::Ended(ending) => {
                    self.handle.count_tokens(ending.tokens);
                    if faltered {
                        return Err(Trouble::Failed(std::mem::take(&mut self.reply)));
                    }
                    if ending.cut_short {
                        self.interrupted = true;
                        self.say("The agent stopped here, at one of its own limits. You can ask it to go on.")?;
                    }
                    return Ok(None);
                }
                Event::Asked(report, permission) => {
                    self.interrupted = true;
                    let request = self.calls.request(&report);
                    let refusal = match self.decide(request, permission.can_be_given_once()).await {
                        Decision::Allow => {
                            permission.give_once();
                            continue;
                        }
                        Decision::Wait(_) => None,
                        Decision::Refuse(reason) => Some(reason),
                    };
                    self.waits = refusal.is_none();
                    // Told no, a model looks for another way. Cancelled, it is not consulted again.
                    session.cancel();
                    drop(permission);
                    self.handle.count_tokens(session.wind_down().await?);
                    return Ok(refusal);
                }
            }
        }
    }

    async fn decide(&self, request: Request, can_be_once: bool) -> Decision {
        match request {
            _ if !can_be_once => Decision::Refuse("It cannot be allowed just this once.".into()),
            Request::Gateways => Decision::Allow,
            // No id goes with it, since an agent that repeated one would be allowed again for nothing.
            Request::Own(call) => self.handle.check(call, None, Duration::ZERO).await,
            Request::Unreadable => {
                Decision::Refuse("The gateway cannot tell exactly what it would do. Use the gateway's tools.".into())
            }
        }
    }

    fn say(&mut self, words: &str) -> Result<(), Trouble> {
        let gap = if std::mem::take(&mut self.interrupted) && !self.reply.is_empty() { "\n\n" } else { "" };
        let more = [gap, words].concat();
        if self.reply.len() + more.len() > REPLY_BYTES {
            return Err(Trouble::Rambled);
        }
        self.handle.stream(&more);
        self.reply.push_str(&more);
        Ok(())
    }
}
