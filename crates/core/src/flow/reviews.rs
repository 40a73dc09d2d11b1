//! From an action that no rule settles to a model's review, and from its opinion to a decision.

use countersign_types::{
    Action, Digest,
    review::{Assessment, Case, Opinion, Unassessed},
    unicode::one_line,
};
use serde_json::json;

use super::Workspace;
use crate::{
    AgentSettings, Objection, Referral,
    audit::{Entry, Kind},
    conversations::Origin,
    gate::{Leave, Ruling},
    post::Letter,
    questions::Ground,
    review::{Doubt, trail},
    step::Step,
    usage, wording,
};

const REASON_CHARS: usize = 300;

/// How a model's review ended.
#[derive(Default)]
pub(super) struct Reviewed {
    objection: Option<Objection>,
    assessment: Option<Assessment>,
}

impl Reviewed {
    pub(super) fn ruling(&self) -> Ruling {
        self.objection.map_or(Ruling::Allow(Leave::Assessed), |_| Ruling::Ask(Ground::Review))
    }

    pub(super) fn entry<'a>(&'a self, origin: &'a Origin) -> Entry<'a> {
        Entry { review: self.assessment.as_ref(), objection: self.objection, ..Entry::about(Kind::Decided, origin) }
    }

    pub(super) fn doubt(&self) -> Option<Doubt> {
        let reason = self.assessment.as_ref().map(|found| found.reason.clone()).filter(|reason| !reason.is_empty());
        self.objection.map(|objection| Doubt { objection, reason })
    }
}

impl Workspace {
    /// The error orders the review that there has yet to be.
    ///
    /// The gate has just been through all its other steps again, so whatever happened during the review counts.
    pub(super) fn review(
        &mut self,
        step: &mut Step,
        agent: &AgentSettings,
        origin: &Origin,
        action: &Action,
        opinion: Option<Opinion>,
    ) -> Result<Reviewed, Box<Referral>> {
        let conversation = &origin.conversation;
        let object = |objection| Ok(Reviewed { objection: Some(objection), assessment: None });
        if self.noes.holds_any(conversation) {
            return object(Objection::AfterNo);
        }
        if self.suspects.has(conversation) {
            return object(Objection::Marked);
        }
        if self.unfit_reviewers.contains(&agent.name) {
            return object(Objection::Unassessed(Unassessed::Unfit));
        }
        let basis = Digest::of_json(json!([action, trail::last_request(step.records, origin)]));
        let mut evidence = self.evidence(step, origin);
        match opinion {
            Some(Opinion { basis: reviewed, finding, .. }) if reviewed == basis => {
                if finding == Err(Unassessed::Unfit) {
                    self.distrust_reviewer(step, agent);
                }
                let objection = Objection::to(&finding, &evidence);
                let tidy = |found: Assessment| Assessment {
                    reason: self.questions.mask(&one_line(&found.reason, REASON_CHARS)),
                    ..found
                };
                Ok(Reviewed { objection, assessment: finding.ok().map(tidy) })
            }
            Some(Opinion { second: true, .. }) => object(Objection::Overtaken),
            _ if usage::reviews_exhausted(step, conversation, agent.caps) => object(Objection::OverCap),
            overtaken => {
                for said in &mut evidence {
                    said.text = self.questions.mask(&said.text);
                }
                let case = Case { action: action.clone(), conversation: evidence };
                let second = overtaken.is_some();
                Err(Box::new(Referral { case, conversation: conversation.clone(), basis, second }))
            }
        }
    }

    /// Until the next start, which may bring another model.
    fn distrust_reviewer(&mut self, step: &mut Step, agent: &AgentSettings) {
        self.unfit_reviewers.insert(agent.name.clone());
        if let Some(sponsor) = self.sponsor_of(&agent.name) {
            self.post.send(step, Letter::new(sponsor.reports, wording::reviewer_unfit(&agent.name)));
        }
    }
}
