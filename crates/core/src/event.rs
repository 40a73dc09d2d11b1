//! What goes into a workspace, and what comes out.

use std::time::Duration;

use countersign_types::{
    Action, Arrival, ChannelName, Clearance, Delivered, Delivery, DeliveryId, Described, Effect, Incoming, MessageId,
    Parcel, Prompt, Remark, StoredFile, ToolCall,
};

use crate::{Conversation, TurnId};

/// The driver's own name for someone who waits for a reply.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket(pub u64);

#[derive(Debug)]
pub enum Event {
    Arrived(Arrival),
    /// An adapter sets or removes one of its own notes.
    Marked {
        channel: ChannelName,
        name: String,
        value: Option<String>,
    },
    /// A message whose sender waits for an [`Order::Respond`].
    Requested {
        ticket: Ticket,
        message: Box<Incoming>,
        wait: Option<Duration>,
    },
    /// The request is over, with or without its response having been taken.
    RequestEnded {
        ticket: Ticket,
        responded: bool,
    },
    /// A turn wants to make a call, and waits for an [`Order::Verdict`].
    Called {
        ticket: Ticket,
        turn: TurnId,
        call: ToolCall,
        described: Box<Described>,
        reason: Option<String>,
    },
    /// A turn wants its sponsor's judgment, and waits for an [`Order::Verdict`].
    Consulted {
        ticket: Ticket,
        turn: TurnId,
        question: String,
        choices: Vec<String>,
    },
    /// A permitted call is over. `result` is a few words for the audit log.
    Ran {
        turn: TurnId,
        result: String,
    },
    TurnEnded {
        turn: TurnId,
        end: TurnEnd,
    },
    Delivered {
        id: DeliveryId,
        result: Delivered,
    },
    /// The next deadline may have come.
    Tick,
}

#[derive(Debug)]
pub enum TurnEnd {
    Replied { markdown: String, files: Vec<StoredFile> },
    Failed,
}

#[derive(Debug)]
pub enum Order {
    Send(Box<Delivery>),
    /// Stop trying to send this.
    Abandon(DeliveryId),
    StartTurn(Box<TurnStart>),
    /// End this turn and whatever it has started.
    CancelTurn(TurnId),
    Verdict(Ticket, Verdict),
    /// The error names a limit that the request met.
    Respond(Ticket, Result<Vec<Parcel>, String>),
    /// Tell the admin the code that makes its sender the sponsor.
    ShowPairingCode(String),
}

impl Order {
    /// Whether this must wait until every change so far is durable.
    pub fn needs_commit(&self) -> bool {
        match self {
            Self::Send(_) | Self::StartTurn(_) | Self::Respond(..) | Self::Abandon(_) => true,
            Self::Verdict(_, Verdict::Run(permit)) => permit.effect != Effect::Read,
            Self::Verdict(..) | Self::CancelTurn(_) | Self::ShowPairingCode(_) => false,
        }
    }
}

#[derive(Debug)]
pub struct TurnStart {
    pub id: TurnId,
    pub conversation: Conversation,
    /// The message that led to this turn.
    pub message: Option<MessageId>,
    pub prompts: Vec<Prompt>,
    pub context: Vec<Remark>,
}

/// What an agent is told about a call. No text here holds a question's id.
#[derive(Debug)]
#[must_use]
pub enum Verdict {
    Run(Permit),
    /// The sponsor has been asked, and the speaker has been told so.
    Wait(String),
    Refuse(String),
}

/// Leave to run one action, once. Only the gate can make one, and it cannot be copied.
#[derive(Debug)]
pub struct Permit {
    pub(crate) action: Action,
    pub(crate) effect: Effect,
    pub(crate) clearance: Clearance,
}

impl Permit {
    pub fn spend(self) -> (Action, Clearance) {
        (self.action, self.clearance)
    }
}
