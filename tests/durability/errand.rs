//! A numbered command of the sponsor's, whose fate can be traced afterwards.

use std::fs;

use countersign_testkit::{
    Look,
    program::{Answer, Person, Team},
};
use serde_json::json;

use super::NOT_RUN_AGAIN;

pub(super) struct Errand {
    number: usize,
    sender: Person,
}

impl Errand {
    pub(super) fn new(number: usize, sender: &Person) -> Self {
        Self { number, sender: sender.clone() }
    }

    /// On a webhook, where each has a chat to itself.
    pub(super) fn in_own_room(number: usize, sender: &Person) -> Self {
        Self::new(number, &sender.at(&sender.line.room(&format!("room{number}"), &[])))
    }

    fn mark(&self) -> String {
        format!("no{}x", self.number)
    }

    fn text(&self) -> String {
        format!("run echo {} >> tally; echo did$(({}))x", self.mark(), self.number)
    }

    pub(super) async fn say(&self) {
        self.sender.say(&self.text()).await;
    }

    /// Posts it to a webhook under an id of its own. `None` if the connection broke.
    pub(super) async fn post(&self) -> Option<Answer> {
        let Person { id, spot, line, .. } = &self.sender;
        let body =
            json!({ "id": self.number, "from": { "id": id }, "chat": spot.id(), "text": self.text(), "wait_s": 0 });
        let response = line.hook().request().json(&body).send().await.ok()?;
        Some(Answer { status: response.status().as_u16(), body: response.text().await.ok()? })
    }

    pub(super) fn is_output(&self, message: &Look) -> bool {
        message.says(&format!("did{}x", self.number))
    }

    fn is_outcome(&self, message: &Look) -> bool {
        self.is_output(message) || (message.says(NOT_RUN_AGAIN) && message.says(&self.mark()))
    }

    /// Waits until a platform shows its output, or that it was cut short.
    pub(super) async fn outcome(&self) -> Look {
        self.sender.line.screen().any(&self.sender.spot, |seen| self.is_outcome(seen)).await.look
    }

    /// The same on a webhook, where the acknowledgement may have carried it.
    pub(super) async fn outcome_after(&self, acknowledgement: &Answer) -> Look {
        match acknowledgement.messages().into_iter().find(|message| self.is_outcome(message)) {
            Some(outcome) => outcome,
            None => self.sender.reads(|seen| self.is_outcome(seen)).await.look,
        }
    }

    pub(super) fn runs(&self, team: &Team) -> usize {
        fs::read_to_string(team.program.plan.path("work/tally")).unwrap_or_default().matches(&self.mark()).count()
    }

    /// It ran once if its output came, and otherwise once at most.
    pub(super) fn assert_ran_as_told(&self, team: &Team, outcome: &Look) {
        let (runs, least) = (self.runs(team), usize::from(self.is_output(outcome)));
        assert!((least..=1).contains(&runs), "{} ran {runs} times: {}", self.mark(), outcome.text);
    }
}
