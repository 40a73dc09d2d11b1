//! Carries out the calls that change nothing but the workspace, each in one commit.

use countersign_types::{Chat, Content, Identity, Place, RoomId};

use super::Workspace;
use crate::{
    OwnCall, Receipt,
    conversations::Origin,
    post::{Address, Letter},
    step::Step,
    wording,
};

impl Workspace {
    /// Refuses a call that could not be carried out as things stand, so that no card is raised for it.
    pub(super) fn vet(&mut self, step: &mut Step, origin: &Origin, call: &OwnCall) -> Result<(), String> {
        match call {
            OwnCall::CreateAgent(draft) => Ok(self.as_created(step, origin, draft).map(drop)?),
            OwnCall::ChangeAgent(draft) => Ok(self.as_changed(origin, draft).map(drop)?),
            OwnCall::RemoveAgent { name } => Ok(self.own_creation(origin, name).map(drop)?),
            OwnCall::SendMessage { to, .. } => {
                let room = Chat { place: Place::Room(RoomId::new(&to.user)), ..to.direct_chat() };
                let is_served = self.people.find(to).is_some() || self.serves(&self.post.moves.first(room));
                (is_served && self.settings.channels.contains_key(&to.channel))
                    .then_some(())
                    .ok_or_else(wording::no_such_channel)
            }
            OwnCall::StartTask { .. } => self.vet_task(step, origin),
            OwnCall::SaveRoutine(draft) => Ok(self.drafted(step, origin, draft).map(drop)?),
            OwnCall::ListRoutines { .. } => Ok(()),
            OwnCall::RemoveRoutine { name } => {
                Ok(self.callers_routine(origin, name).and_then(Self::removable).map(drop)?)
            }
            OwnCall::RunRoutine { name } => {
                self.runnable(origin, name)?;
                self.check_for_runaway(step, origin)
            }
        }
    }

    /// Either text is for the agent.
    pub(super) fn performed(&mut self, step: &mut Step, receipt: &Receipt, call: OwnCall) -> Result<String, String> {
        if receipt.turn.is_some_and(|turn| self.conversations.turn(turn).is_none()) {
            return Err(wording::turn_over());
        }
        let origin = &receipt.origin;
        let result = self.vet(step, origin, &call).and_then(|()| match call {
            OwnCall::SendMessage { to, text } => self.send_message(step, origin, to, text),
            OwnCall::CreateAgent(draft) => {
                let agent = self.as_created(step, origin, &draft)?;
                Ok(self.save_agent(step, origin, agent))
            }
            OwnCall::ChangeAgent(draft) => {
                let agent = self.as_changed(origin, &draft)?;
                Ok(self.save_agent(step, origin, agent))
            }
            OwnCall::RemoveAgent { name } => Ok(self.remove_agent(step, origin, &name)?),
            OwnCall::StartTask { instruction } => Ok(self.start_task(step, origin, instruction)),
            OwnCall::SaveRoutine(draft) => self.save_routine(step, origin, &draft),
            OwnCall::ListRoutines { after } => Ok(self.list_routines(origin, after.as_deref())),
            OwnCall::RemoveRoutine { name } => {
                self.remove_routine(step, &self.callers_routine(origin, &name)?, &origin.identity);
                Ok(wording::routine_removed_for_agent())
            }
            OwnCall::RunRoutine { name } => {
                let task = self.run_routine(step, &self.callers_routine(origin, &name)?, Some(origin))?;
                Ok(wording::routine_started_for_agent(task))
            }
        });
        self.ran(step, receipt, result.as_ref().map_or_else(String::as_str, |_| "done"));
        result
    }

    fn send_message(&mut self, step: &mut Step, origin: &Origin, to: Identity, text: String) -> Result<String, String> {
        let mut address = Address { chat: to.direct_chat(), user: to.user.clone() };
        if self.people.find(&to).is_none() {
            address.chat.place = Place::Room(RoomId::new(to.user));
            address = Address { chat: self.post.moves.first(address.chat), user: origin.identity.user.clone() };
        }
        let queued = self.post.send(step, Letter { confirmed: true, ..Letter::new(address, Content::Markdown(text)) });
        queued.then(wording::message_on_its_way).ok_or_else(wording::too_many_held)
    }
}
