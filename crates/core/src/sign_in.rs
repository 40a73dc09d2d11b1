//! Who is signed in with a browser, and the links that let someone in. Of each secret, only its hash comes here.

use std::time::Duration;

use countersign_types::{AgentName, Chat, Digest, Identity, PersonId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Role,
    settings::days,
    table::{Name, Row},
};

pub const ADMIN_LINK_LIFE: Duration = Duration::from_hours(1);
pub const INVITE_LIFE: Duration = days(7);
/// From a session's last renewal.
pub const SESSION_LIFE: Duration = days(30);

#[derive(Debug)]
pub enum Change {
    /// Voids any earlier link for the admin.
    OfferToAdmin {
        link: Digest,
    },
    Invite {
        link: Digest,
        role: Role,
        note: String,
        by: Identity,
    },
    Withdraw {
        link: Digest,
        by: Identity,
    },
    /// Opens `session` if the proof holds. A browser that is signed in already keeps its identity.
    Enter {
        proof: Proof,
        session: Digest,
        name: String,
        current: Option<Digest>,
    },
    Renew {
        session: Digest,
    },
    End {
        session: Digest,
        by: Identity,
    },
    /// Makes the demonstration teammate one, unless it has a role already.
    AdmitDemo {
        name: String,
        by: Identity,
    },
}

#[derive(Debug)]
pub enum Proof {
    Link(Digest),
    /// The driver has seen the admin token.
    AdminToken,
}

/// A link that has not been used.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pass {
    pub link: Digest,
    pub opens: Opens,
    pub expires_at: Timestamp,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Opens {
    /// With `as_sponsor` it also makes the sponsor, and is void once something else has.
    Console { as_sponsor: bool },
    /// `note` reminds the admin of whom it was for.
    Chat { role: Role, note: String, by: Identity },
}

impl Row for Pass {
    const TABLE: Name = Name::Passes;
    type Id = Digest;
    /// Whether it is the admin's.
    type Tag = bool;

    fn id(&self) -> Digest {
        self.link
    }

    fn tags(&self) -> Vec<bool> {
        vec![matches!(self.opens, Opens::Console { .. })]
    }

    fn deadline(&self) -> Option<Timestamp> {
        Some(self.expires_at)
    }
}

/// One browser's sign-in. Each has an identity of its own, so no admin can arrive as someone else.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Session {
    pub id: Digest,
    pub identity: Identity,
    pub name: String,
    pub admin: bool,
    pub since: Timestamp,
    pub renewed_at: Timestamp,
}

impl Row for Session {
    const TABLE: Name = Name::Sessions;
    type Id = Digest;
    type Tag = Identity;

    fn id(&self) -> Digest {
        self.id
    }

    fn tags(&self) -> Vec<Identity> {
        vec![self.identity.clone()]
    }

    fn deadline(&self) -> Option<Timestamp> {
        self.renewed_at.checked_add(SESSION_LIFE).ok()
    }
}

/// A session, and what its identity is to the workspace now.
#[derive(Debug, Clone)]
pub struct Visitor {
    pub session: Session,
    pub person: PersonId,
    /// `None` for an admin who has not been admitted.
    pub role: Option<Role>,
    /// Each agent that they sponsor, and the chat where its questions go.
    pub sponsors: Vec<(AgentName, Chat)>,
}
