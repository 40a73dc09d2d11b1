//! What the review goes by, and the code that turns a model's ratings into a decision.

pub(crate) mod links;
pub(crate) mod trail;

use countersign_types::{
    Digest,
    review::{Assessment, Case, Opinion, Risk, Source, Statement, Unassessed},
};
use serde::{Deserialize, Serialize};

use crate::{Conversation, command::begins_with_stop_word};

/// The gate's order for a review.
#[derive(Debug)]
pub struct Referral {
    pub case: Case,
    /// Whose tokens it uses.
    pub conversation: Conversation,
    pub(crate) basis: Digest,
    pub(crate) second: bool,
}

impl Referral {
    /// What to bring along when asking the gate again.
    pub fn answer(&self, finding: Result<Assessment, Unassessed>) -> Opinion {
        Opinion { basis: self.basis, second: self.second, finding }
    }
}

/// Something said in a conversation, cut to what the review keeps of it.
#[derive(Debug)]
pub struct Testimony {
    pub(crate) statement: Statement,
    pub(crate) links: Vec<Digest>,
}

impl Testimony {
    /// For a text that the agent could have written itself, so that no link in it counts as seen.
    pub fn new(source: Source, text: &str) -> Self {
        Self { statement: Statement::new(source, text), links: Vec::new() }
    }

    /// For a text from elsewhere. `prompted_by` is the agent's own part in it: a link that may echo that does not count.
    pub fn with_links(source: Source, text: &str, prompted_by: &str) -> Self {
        Self { links: links::find(text, prompted_by), ..Self::new(source, text) }
    }
}

/// Why an action that was for a model to review goes to a person.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Objection {
    Injection,
    /// Its risk is high, and the sponsor did not clearly ask for it.
    Unasked,
    MissingEvidence,
    /// Something else was refused, and this may be another way to the same end.
    AfterNo,
    /// The conversation is marked for a prompt injection, which could sway the reviewer too.
    Marked,
    OverCap,
    /// The action or the conversation kept changing under the review.
    Overtaken,
    #[serde(untagged)]
    Unassessed(Unassessed),
}

impl Objection {
    /// `None` lets the action run.
    pub fn to(finding: &Result<Assessment, Unassessed>, conversation: &[Statement]) -> Option<Self> {
        match finding {
            Err(trouble) => Some(Self::Unassessed(*trouble)),
            Ok(found) if found.injection => Some(Self::Injection),
            Ok(found) if found.risk == Risk::High && !(found.asked && may_have_asked(conversation)) => {
                Some(Self::Unasked)
            }
            Ok(found) if found.missing_evidence && found.risk != Risk::Low => Some(Self::MissingEvidence),
            Ok(_) => None,
        }
    }
}

/// Whatever a model believes, a sponsor who has said nothing, or whose last word was to stop, has not asked.
fn may_have_asked(conversation: &[Statement]) -> bool {
    let withdraws = |said: &&Statement| said.source.can_withdraw() && begins_with_stop_word(&said.text);
    conversation.iter().rev().take_while(|said| !withdraws(said)).any(|said| said.source.can_authorize())
}

/// What a review card says about why it is there.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Doubt {
    pub(crate) objection: Objection,
    /// The model's own words.
    pub(crate) reason: Option<String>,
}
