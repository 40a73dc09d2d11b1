//! What goes into a workspace, and what comes out.

use std::time::Duration;

use countersign_types::{
    Action, AgentName, Arrival, ChannelName, Clearance, Delivered, Delivery, DeliveryId, Described, Filing, Incoming,
    Memory, MessageId, Parcel, Prompt, Remark, Resolution, Sealed, Speaker, StoredFile, Suspicion, ToolCall, UserId,
};
use serde_json::value::RawValue;

use crate::{
    Account, Connection, Conversation, CreatedAgent, GrantId, OwnCall, Referral, Testimony, TurnId, Visit,
    conversations::Origin, sign_in,
};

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
    Filed {
        channel: ChannelName,
        filing: Filing,
    },
    SignIn(sign_in::Change),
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
    /// An agent has a call to make, and waits for an [`Order::Verdict`].
    Called {
        ticket: Ticket,
        caller: Caller,
        intent: Intent,
        call: ToolCall,
        described: Box<Described>,
    },
    /// An agent wants its sponsor's judgment, and waits for an [`Order::Verdict`].
    Consulted {
        ticket: Ticket,
        caller: Caller,
        question: String,
        choices: Vec<String>,
    },
    /// A permitted call is over. `result` is a few words for the audit log.
    Ran {
        receipt: Receipt,
        result: String,
    },
    /// A permitted call is to be carried out here, and its caller waits for an [`Order::Done`].
    Performed {
        ticket: Ticket,
        receipt: Receipt,
        call: OwnCall,
    },
    /// The caller's agent has been handed text that looks like a prompt injection.
    Suspected {
        caller: Caller,
        suspicion: Suspicion,
    },
    /// An [`Order::Perform`] is over, with what the tool said or with why it failed or was refused.
    WriteEnded {
        write: GrantId,
        result: Result<String, String>,
    },
    Remembered {
        turn: TurnId,
        memory: Memory,
    },
    /// A model's tokens, which count even if their turn has been stopped.
    Used {
        conversation: Conversation,
        tokens: u64,
    },
    /// The tokens that a review of this conversation's action took.
    UsedInReview {
        conversation: Conversation,
        tokens: u64,
    },
    /// What a caller's tool has said, which later reviews may need.
    Witnessed {
        caller: Caller,
        testimony: Testimony,
    },
    TurnEnded {
        turn: TurnId,
        end: TurnEnd,
    },
    Delivered {
        id: DeliveryId,
        result: Delivered,
    },
    /// An [`Order::SendIfMember`] sent nothing, since the platform did not say yes.
    Withheld {
        id: DeliveryId,
    },
    /// The admin had the file read again. The text says what came of it.
    Reloaded(String),
    /// The gateway is about to stop, and the running turns have had their time.
    Stopping,
    /// A browser brings a sign-in's key, and waits for an [`Order::Onward`].
    Visited {
        ticket: Ticket,
        key: Sealed,
        visit: Visit,
    },
    /// An app has replaced an account's tokens or, with `None`, takes them no more.
    Refreshed {
        connection: Connection,
        old: Sealed,
        new: Option<Sealed>,
    },
    /// The next deadline may have come.
    Tick,
}

#[derive(Debug, Clone)]
pub enum Caller {
    Turn(TurnId),
    /// A program outside, which holds this agent's token and so speaks for its sponsor.
    Token(AgentName),
    /// The gateway itself, carrying out an [`Order::Perform`].
    Confirmed(GrantId),
}

/// What a caller wants done about a call.
#[derive(Debug, Clone)]
pub enum Intent {
    /// The gateway is to run it.
    Run,
    /// The caller will run it, if allowed. Asking again with the same `id` gives the same decision.
    Check { id: Option<String> },
    /// Raise whatever running it would raise, and run nothing.
    Ask { reason: String },
}

#[derive(Debug)]
pub enum TurnEnd {
    /// `draft` is the message that showed the reply as it came, and that it now replaces.
    Replied {
        markdown: String,
        files: Vec<StoredFile>,
        draft: Option<MessageId>,
        /// The reply says that the work could not be done.
        failed: bool,
    },
    Failed,
}

#[derive(Debug)]
pub enum Order {
    Send(Box<Delivery>),
    /// Send it only if the platform says that this person can see the chat.
    SendIfMember(Box<Delivery>, UserId),
    /// Make this call as [`Caller::Confirmed`], and report with [`Event::WriteEnded`].
    Perform(Box<ConfirmedWrite>),
    /// Stop trying to send this.
    Abandon(DeliveryId),
    StartTurn(Box<TurnStart>),
    /// End this turn and whatever it has started.
    CancelTurn(TurnId),
    Verdict(Ticket, Verdict),
    /// What to tell the agent about an [`OwnCall`], or why nothing was done.
    Done(Ticket, Result<String, String>),
    /// A question of this conversation's has closed, so that a caller who waits may ask again.
    Closed(Conversation),
    /// This conversation is over for good, so what was kept for it outside the store can go.
    Forget(Conversation),
    /// The error names a limit that the request met.
    Respond(Ticket, Result<Vec<Parcel>, String>),
    /// These are now all the agents that were created from chat.
    Muster(Vec<CreatedAgent>),
    /// What the sign-in is for and, if the browser has returned, its notes. `None` if the key opens nothing.
    Onward(Ticket, Option<(Connection, Option<Sealed>)>),
    /// Every connected account from now on, and the keys of the sign-ins under way, which are secrets too.
    Accounts {
        accounts: Vec<Account>,
        keys: Vec<Sealed>,
    },
    /// Tell the admin the code that makes its sender the sponsor.
    ShowPairingCode(String),
}

impl Order {
    /// Whether this must wait until every change so far is durable.
    pub fn needs_commit(&self) -> bool {
        match self {
            Self::Send(_)
            | Self::SendIfMember(..)
            | Self::Perform(_)
            | Self::Respond(..)
            | Self::Done(..)
            | Self::Abandon(_)
            | Self::Muster(_)
            | Self::Forget(_)
            | Self::Onward(..)
            | Self::Accounts { .. }
            | Self::Verdict(_, Verdict::Allow) => true,
            // A write's result rides the commit of whatever its turn does. Lost, it is told as unknown.
            Self::StartTurn(start) => {
                !matches!(start.prompts.as_slice(), [Prompt::Resolved(Resolution { result: Some(_), .. })])
            }
            Self::Verdict(_, Verdict::Run(permit)) => !permit.repeatable,
            Self::Verdict(..) | Self::Closed(_) | Self::CancelTurn(_) | Self::ShowPairingCode(_) => false,
        }
    }
}

#[derive(Debug)]
pub struct ConfirmedWrite {
    pub id: GrantId,
    pub conversation: Conversation,
    pub call: ToolCall,
}

#[derive(Debug)]
pub struct TurnStart {
    pub id: TurnId,
    pub conversation: Conversation,
    /// The message that led to this turn.
    pub message: Option<MessageId>,
    pub speaker: Speaker,
    pub prompts: Vec<Prompt>,
    pub context: Vec<Remark>,
    pub history: Vec<Box<RawValue>>,
}

/// What an agent is told about a call. No text here holds a question's id.
#[derive(Debug)]
#[must_use]
pub enum Verdict {
    Run(Permit),
    /// The caller may run it.
    Allow,
    /// Have a model review it, and then ask again with its opinion.
    Review(Box<Referral>),
    /// There was nothing to ask, or here is the answer.
    Told(String),
    /// The sponsor has been asked, and the speaker has been told so.
    Wait(String),
    Refuse(String),
}

/// Leave to run one action, once. Only the gate can make one, and it cannot be copied.
#[derive(Debug)]
pub struct Permit {
    pub(crate) action: Action,
    /// It only reads and spent no grant, so a crash may forget that it was given.
    pub(crate) repeatable: bool,
    pub(crate) clearance: Clearance,
    pub(crate) receipt: Receipt,
}

impl Permit {
    pub fn spend(self) -> (Action, Clearance, Receipt) {
        (self.action, self.clearance, self.receipt)
    }
}

/// Ties a run's end to the request that it served.
#[derive(Debug)]
pub struct Receipt {
    pub(crate) origin: Box<Origin>,
    pub(crate) turn: Option<TurnId>,
    pub(crate) write: Option<GrantId>,
    pub(crate) began: jiff::Timestamp,
}
