//! What metrics and traces are made from. None of it is anyone's name or words.

use countersign_types::Outcome;
use jiff::Timestamp;

/// Something that has happened, from `since` until `at`.
#[derive(Debug, Clone, Copy)]
pub struct Observation {
    /// The request that it came of, as the audit log numbers it.
    pub request: Option<u64>,
    pub since: Timestamp,
    pub at: Timestamp,
    pub what: Observed,
}

#[derive(Debug, Clone, Copy)]
pub enum Observed {
    /// A message for an agent, a routine's run, or a call from outside.
    Request,
    Turn,
    /// An agent or its model has failed, and so its turn ends.
    Failure,
    /// What the gate decided, and at which of its steps.
    Decision {
        decision: &'static str,
        step: &'static str,
    },
    /// A question, from its asking to its end.
    Question(Outcome),
    Run,
    /// A message was rejected, or could not be sent in time.
    Undelivered,
    Tokens(u64),
}

/// How much is under way.
#[derive(Debug, Clone, Copy, Default)]
pub struct Queues {
    /// Messages and outcomes for agents, those that a turn has in hand included.
    pub inputs: usize,
    pub turns: usize,
    pub questions: usize,
    pub sends: usize,
}
