//! Noting what is said in a sponsor's conversations, each piece under its true author, for the review to go by.

use countersign_types::{
    Prompt, Provenance, Remark, Voice,
    review::{Source, Statement},
};
use serde_json::json;

use super::{Workspace, inbound::Heard};
use crate::{
    Caller, Conversation, Review, Role, Testimony, TurnStart,
    conversations::Origin,
    review::{links, trail},
    rooms,
    step::Step,
};

impl Workspace {
    /// Nothing is kept, or even read, where no review could use it.
    pub(super) fn witness(&self, step: &mut Step, conversation: &Conversation, heard: impl FnOnce() -> Testimony) {
        let Some(agent) = self.settings.agent(&conversation.agent) else { return };
        let is_wanted = agent.review == Review::Model || agent.review == Review::Ask && agent.converses;
        if is_wanted && self.clearance(conversation).sponsor {
            let Testimony { statement, links } = heard();
            links::note(step, conversation, &links);
            if agent.review == Review::Model && !statement.text.is_empty() {
                trail::note(step, conversation, statement);
            }
        }
    }

    /// As it arrives rather than when its turn starts, so that second thoughts count at once.
    pub(super) fn witness_message(&self, step: &mut Step, heard: &Heard) {
        let (message, conversation) = (heard.message, heard.conversation());
        let source = match message.provenance {
            Provenance::Own if message.addressed => Source::Sponsor,
            Provenance::Own => Source::SponsorInRoom,
            _ => Source::Forwarded,
        };
        if let Some(Remark { voice, text, .. }) = self.quotation_in(message) {
            self.witness(step, &conversation, || {
                Testimony::with_links(self.source_of(&voice, &conversation), &text, "")
            });
        }
        self.witness(step, &conversation, || Testimony::with_links(source, &message.text, ""));
        for attachment in &message.attachments {
            self.witness(step, &conversation, || Testimony::new(Source::Attachment, &attachment.name));
        }
    }

    /// What a turn is given that did not arrive as a message.
    pub(super) fn witness_start(&self, step: &mut Step, TurnStart { conversation, prompts, context, .. }: &TurnStart) {
        if self.clearance(conversation).sponsor {
            let is_an_agents = |remark: &Remark| matches!(remark.voice, Voice::Agent | Voice::OtherAgent(_));
            for Remark { text, .. } in context.iter().filter(|remark| !is_an_agents(remark)) {
                links::note(step, conversation, &links::find(text, ""));
            }
        }
        for prompt in prompts {
            match prompt {
                Prompt::Message { text, provenance: Provenance::Routine, .. } => {
                    self.witness(step, conversation, || Testimony::with_links(Source::Routine, text, ""));
                }
                Prompt::Message { text, provenance: Provenance::Task, .. } => {
                    self.witness(step, conversation, || Testimony::new(Source::Task, text));
                }
                Prompt::Message { .. } => {}
                Prompt::Resolved(resolution) => {
                    self.witness(step, conversation, || {
                        Testimony::new(Source::Outcome, &json!(resolution).to_string())
                    });
                }
            }
        }
    }

    pub(super) fn witnessed(&self, step: &mut Step, caller: &Caller, testimony: Testimony) {
        if let Some(origin) = self.origin_of(step, caller) {
            self.witness(step, &origin.conversation, || testimony);
        }
    }

    /// What others have said in the room lately, and then the conversation itself.
    pub(super) fn evidence(&self, step: &mut Step, origin: &Origin) -> Vec<Statement> {
        let (conversation, mut own) = (&origin.conversation, trail::recent(step.records, origin));
        if self.tasks.behind(conversation).is_some_and(|task| task.withdrawn) {
            own.iter_mut().filter(|said| said.source == Source::Routine).for_each(|said| said.source = Source::Task);
        }
        let room = rooms::recent(step.records, &conversation.chat, &conversation.agent, &[]);
        let room = room.iter().filter(|remark| own.iter().all(|said| said.text != remark.text));
        let room = room.map(|Remark { voice, text, .. }| Statement::new(self.source_of(voice, conversation), text));
        room.collect::<Vec<_>>().into_iter().chain(own).collect()
    }

    fn source_of(&self, voice: &Voice, conversation: &Conversation) -> Source {
        match voice {
            Voice::Agent | Voice::OtherAgent(_) => Source::Agent,
            Voice::Unknown => Source::Stranger,
            Voice::Person { identity, .. } => match self.people.find(identity) {
                Some(person) if person.id == conversation.person => Source::SponsorInRoom,
                Some(person) if person.role == Role::Teammate => Source::Teammate,
                Some(person) if person.role == Role::Guest => Source::Guest,
                _ => Source::Stranger,
            },
        }
    }
}
