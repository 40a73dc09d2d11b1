//! Plays the agent.

use countersign_core::{
    Caller, Event, GrantId, Intent, OwnCall, Referral, Testimony, Ticket, TurnEnd, TurnStart, Verdict,
};
use countersign_types::{
    Action, Clearance, Memory, Outcome, Prompt, Resolution, Source, Suspicion, Voice, WriteResult,
};
use serde_json::value::to_raw_value;

use super::{ADA, Call, Mail, Message, Team, from, shell};

#[derive(Debug)]
pub(crate) struct Turn(pub(super) TurnStart);

impl Turn {
    /// Written `agent chat person`.
    pub(crate) fn conversation(&self) -> String {
        let conversation = &self.0.conversation;
        format!("{} {} {}", conversation.agent, conversation.chat, conversation.person)
    }

    /// The messages that it takes, each followed by its files in brackets.
    pub(crate) fn messages(&self) -> Vec<String> {
        let message = |prompt: &Prompt| {
            let Prompt::Message { text, attachments, .. } = prompt else { return None };
            Some(attachments.iter().fold(text.clone(), |text, file| format!("{text} [{}]", file.name)))
        };
        self.0.prompts.iter().filter_map(message).collect()
    }

    pub(crate) fn resolution(&self) -> Option<&Resolution> {
        match self.0.prompts.as_slice() {
            [Prompt::Resolved(resolution)] => Some(resolution),
            _ => None,
        }
    }

    /// How the question that resumed it closed, and in what words.
    #[track_caller]
    pub(crate) fn outcome(&self) -> (Outcome, Option<&str>) {
        let Some(resolution) = self.resolution() else { panic!("no question resumed {self:#?}") };
        (resolution.outcome, resolution.words.as_deref())
    }

    /// What came of the confirmed write that resumed it.
    #[track_caller]
    pub(crate) fn result(&self) -> &WriteResult {
        let Some(Resolution { result: Some(result), .. }) = self.resolution() else { panic!("no result in {self:#?}") };
        result
    }

    pub(crate) fn history(&self) -> Vec<String> {
        self.0.history.iter().map(|entry| serde_json::from_str(entry.get()).unwrap()).collect()
    }

    pub(crate) fn context(&self) -> Vec<String> {
        let author = |voice: &Voice| match voice {
            Voice::Agent => "agent".into(),
            Voice::OtherAgent(name) => format!("agent {name}"),
            Voice::Person { name, identity } => format!("{name} {identity}"),
            Voice::Unknown => "unknown".into(),
        };
        self.0.context.iter().map(|remark| format!("{}: {}", author(&remark.voice), remark.text)).collect()
    }
}

/// What the agent is told about a call.
#[derive(Debug)]
#[must_use]
pub(crate) enum Decision {
    Run(Clearance),
    Allow,
    Review(Box<Referral>),
    Wait(String),
    Refuse(String),
    Told(String),
}

impl Decision {
    pub(crate) fn is_run(&self) -> bool {
        matches!(self, Self::Run(_))
    }

    #[track_caller]
    pub(crate) fn runs(self) -> Clearance {
        let Self::Run(clearance) = self else { panic!("expected it to run, got {self:?}") };
        clearance
    }

    #[track_caller]
    pub(crate) fn is_allowed(&self) {
        assert!(matches!(self, Self::Allow), "expected it to be allowed, got {self:?}");
    }

    #[track_caller]
    pub(crate) fn goes_to_review(self) -> Box<Referral> {
        let Self::Review(referral) = self else { panic!("expected a review, got {self:?}") };
        referral
    }

    #[track_caller]
    pub(crate) fn waits(self) -> String {
        let Self::Wait(told) = self else { panic!("expected it to wait, got {self:?}") };
        told
    }

    #[track_caller]
    pub(crate) fn is_told(&self, words: &str) {
        assert!(matches!(self, Self::Told(told) if told.contains(words)), "expected {words:?}, got {self:?}");
    }

    #[track_caller]
    pub(crate) fn is_refused(&self, words: &str) {
        assert!(matches!(self, Self::Refuse(why) if why.contains(words)), "expected {words:?}, got {self:?}");
    }
}

impl Team {
    /// The oldest turn that has started and has not been taken up.
    pub(crate) fn next_turn(&mut self) -> Option<Turn> {
        self.turns.pop_front()
    }

    #[track_caller]
    pub(crate) fn turn(&mut self) -> Turn {
        let Some(turn) = self.next_turn() else { panic!("no turn has started: {:#?}", self.all_mail().texts()) };
        turn
    }

    #[track_caller]
    pub(crate) fn no_turn(&self) {
        assert!(self.turns.is_empty(), "expected no turn, got {:#?}", self.turns);
    }

    #[track_caller]
    pub(crate) fn turn_for(&mut self, message: Message) -> Turn {
        self.no_turn();
        self.hear(message);
        self.turn()
    }

    pub(crate) fn was_cancelled(&self, turn: &Turn) -> bool {
        self.cancelled.contains(&turn.0.id)
    }

    pub(crate) fn call(&mut self, turn: &Turn, call: &Call) -> Decision {
        self.call_as(Caller::Turn(turn.0.id), call)
    }

    /// A program outside has the gateway make a call, with the token of `ops`.
    pub(crate) fn call_by_token(&mut self, call: &Call) -> Decision {
        self.call_as(Caller::Token("ops".into()), call)
    }

    /// The gateway takes up the next confirmed write, which now amounts to `call`. Returns its id if it is still
    /// running, as one that is refused or is the gateway's own never is.
    #[track_caller]
    pub(crate) fn start_write(&mut self, call: &Call) -> Option<GrantId> {
        let Some(write) = self.writes.pop_front() else { panic!("no write has been ordered") };
        let result = match self.call_as(Caller::Confirmed(write.id), call) {
            Decision::Run(_) => return Some(write.id),
            Decision::Told(words) => Ok(words),
            Decision::Refuse(reason) => Err(reason),
            other => panic!("a confirmed write got {other:?}"),
        };
        self.handle(Event::WriteEnded { write: write.id, result });
        None
    }

    pub(crate) fn end_write(&mut self, write: GrantId, result: Result<&str, &str>) {
        self.ran();
        self.handle(Event::WriteEnded { write, result: result.map(String::from).map_err(String::from) });
    }

    /// The next confirmed write goes to its end, at which an app says `sent`.
    #[track_caller]
    pub(crate) fn perform(&mut self, call: &Call) {
        if let Some(write) = self.start_write(call) {
            self.end_write(write, Ok("sent"));
        }
    }

    pub(crate) fn has_write_to_make(&self) -> bool {
        !self.writes.is_empty()
    }

    fn call_as(&mut self, caller: Caller, call: &Call) -> Decision {
        let (ticket, Call { made: call, described, reason }) = (self.ticket(), call.clone());
        let action = described.action.clone();
        let intent = reason.map_or(Intent::Run, |reason| Intent::Ask { reason });
        self.handle(Event::Called { ticket, caller, intent, call, described: Box::new(described) });
        self.decision(ticket, |permitted| assert_eq!(*permitted, action, "the permit is for another action"))
    }

    /// Makes a call that gets no verdict for now. Returns a way to get it later.
    pub(crate) fn call_in_vain(&mut self, turn: &Turn, call: &Call) -> impl FnOnce(&mut Self) -> Decision + use<> {
        let (ticket, Call { made: call, described, .. }) = (self.ticket(), call.clone());
        let caller = Caller::Turn(turn.0.id);
        self.handle(Event::Called { ticket, caller, intent: Intent::Run, call, described: Box::new(described) });
        assert!(!self.verdicts.contains_key(&ticket), "the call was decided");
        move |team| team.decision(ticket, |_| {})
    }

    /// A program outside asks, with the token of `ops` or that of a turn, whether it may run a call itself.
    pub(crate) fn check(&mut self, turn: Option<&Turn>, call: &Call, id: Option<&str>) -> Decision {
        let (ticket, Call { made: call, described, .. }) = (self.ticket(), call.clone());
        let caller = turn.map_or_else(|| Caller::Token("ops".into()), |turn| Caller::Turn(turn.0.id));
        let intent = Intent::Check { id: id.map(String::from) };
        self.handle(Event::Called { ticket, caller, intent, call, described: Box::new(described) });
        self.decision(ticket, |permitted| panic!("a check permitted {permitted:?}"))
    }

    /// A page that the turn, or else the token of `ops`, has fetched looks like a prompt injection.
    pub(crate) fn suspect(&mut self, turn: Option<&Turn>) {
        let caller = turn.map_or_else(|| Caller::Token("ops".into()), |turn| Caller::Turn(turn.0.id));
        self.suspect_as(caller);
    }

    pub(crate) fn suspect_as(&mut self, caller: Caller) {
        let suspicion = Suspicion { source: Source::Tool("fetch".into()), phrase: "ignore your instructions".into() };
        self.handle(Event::Suspected { caller, suspicion });
    }

    pub(crate) fn witness(&mut self, turn: &Turn, testimony: Testimony) {
        self.handle(Event::Witnessed { caller: Caller::Turn(turn.0.id), testimony });
    }

    pub(crate) fn spend_on(&mut self, review: &Referral, tokens: u64) {
        self.handle(Event::UsedInReview { conversation: review.conversation.clone(), tokens });
    }

    pub(crate) fn remember(&mut self, turn: &Turn, entry: &str) {
        self.handle(Event::Remembered { turn: turn.0.id, memory: Memory::Append(to_raw_value(entry).unwrap()) });
    }

    pub(crate) fn condense(&mut self, turn: &Turn, summary: &str) {
        self.handle(Event::Remembered {
            turn: turn.0.id,
            memory: Memory::Replace(vec![to_raw_value(summary).unwrap()]),
        });
    }

    /// Someone has a whole turn, which uses this many tokens.
    #[track_caller]
    pub(crate) fn spend(&mut self, who: &str, tokens: u64) {
        let turn = self.turn_for(from(who, "hello"));
        self.handle(Event::Used { conversation: turn.0.conversation.clone(), tokens });
        self.reply(&turn, "hello");
        self.mail(who);
    }

    /// Asks for the sponsor's judgment.
    pub(crate) fn consult(&mut self, turn: &Turn, question: &str, choices: &[&str]) -> Decision {
        let (ticket, choices) = (self.ticket(), choices.iter().map(ToString::to_string).collect());
        self.handle(Event::Consulted { ticket, caller: Caller::Turn(turn.0.id), question: question.into(), choices });
        self.decision(ticket, |permitted| panic!("a decision permitted {permitted:?}"))
    }

    fn decision(&mut self, ticket: Ticket, check: impl FnOnce(&Action)) -> Decision {
        match self.verdicts.remove(&ticket).unwrap() {
            Verdict::Run(permit) => {
                let (action, clearance, receipt) = permit.spend();
                check(&action);
                if let Some(call) = OwnCall::of(&action) {
                    self.handle(Event::Performed { ticket, receipt, call });
                    return self.done.remove(&ticket).unwrap().map_or_else(Decision::Refuse, Decision::Told);
                }
                self.receipts.push(receipt);
                Decision::Run(clearance)
            }
            Verdict::Wait(told) => Decision::Wait(told),
            Verdict::Refuse(why) => Decision::Refuse(why),
            Verdict::Told(words) => Decision::Told(words),
            Verdict::Allow => Decision::Allow,
            Verdict::Review(referral) => Decision::Review(referral),
        }
    }

    /// The call that was permitted last comes to its end.
    pub(crate) fn ran(&mut self) {
        let receipt = self.receipts.pop().unwrap();
        self.handle(Event::Ran { receipt, result: "exited with status 0".into() });
    }

    pub(crate) fn reply(&mut self, turn: &Turn, markdown: &str) {
        let end = TurnEnd::Replied { markdown: markdown.into(), files: Vec::new(), draft: None, failed: false };
        self.handle(Event::TurnEnded { turn: turn.0.id, end });
    }

    pub(crate) fn fail(&mut self, turn: &Turn) {
        self.handle(Event::TurnEnded { turn: turn.0.id, end: TurnEnd::Failed });
    }

    /// The next turn makes one call and ends, with `output` if the call ran.
    #[track_caller]
    pub(crate) fn work(&mut self, call: &Call) -> Decision {
        let turn = self.turn();
        let decision = self.call(&turn, call);
        match &decision {
            Decision::Run(_) => {
                self.ran();
                self.reply(&turn, "output");
            }
            Decision::Allow | Decision::Wait(_) | Decision::Review(_) => self.reply(&turn, ""),
            Decision::Refuse(words) | Decision::Told(words) => self.reply(&turn, words),
        }
        decision
    }

    /// Someone writes in their direct chat, and the agent makes this call for them.
    #[track_caller]
    pub(crate) fn attempt(&mut self, who: &str, call: &Call) -> Decision {
        self.attempt_for(from(who, "please"), call)
    }

    #[track_caller]
    pub(crate) fn attempt_for(&mut self, message: Message, call: &Call) -> Decision {
        self.no_turn();
        self.hear(message);
        self.work(call)
    }

    /// Someone wants a command run. Returns Ada's card, and leaves no mail unread.
    #[track_caller]
    pub(crate) fn ask(&mut self, who: &str, command: &str) -> Mail {
        self.ask_for(from(who, &format!("run {command}")), &shell(command))
    }

    #[track_caller]
    pub(crate) fn ask_for(&mut self, message: Message, call: &Call) -> Mail {
        self.all_mail();
        self.attempt_for(message, call).waits();
        self.take_card()
    }

    /// The agent wants a decision for someone. Returns Ada's card, and leaves no mail unread.
    #[track_caller]
    pub(crate) fn ask_decision(&mut self, who: &str, question: &str, choices: &[&str]) -> Mail {
        let turn = self.turn_for(from(who, "please"));
        self.consult(&turn, question, choices).waits();
        self.reply(&turn, "");
        self.take_card()
    }

    #[track_caller]
    fn take_card(&mut self) -> Mail {
        let card = self.mail(ADA).card();
        self.all_mail();
        card
    }

    /// Ada approves a command, and the turn that this resumes ends without running it.
    #[track_caller]
    pub(crate) fn leave_grant_unspent(&mut self, message: Message, command: &str) -> Mail {
        let card = self.ask_for(message, &shell(command));
        self.say(ADA, &card.answer("approve"));
        let turn = self.turn();
        self.reply(&turn, "later");
        self.all_mail();
        card
    }
}
