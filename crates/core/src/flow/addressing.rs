//! Several agents behind one bot: choosing one, and the limits on where a channel serves them.

use countersign_types::{Chat, Incoming, Place, Text, typed::unwrap_code};

use super::{
    Workspace,
    inbound::{Heard, reply},
};
use crate::{Role, command::Command, routing, step::Step, wording};

impl Workspace {
    pub(super) fn choose_agent(&self, step: &mut Step, heard: &Heard, name: &str) -> Text {
        let chat = &heard.message.chat;
        let served: Vec<_> = self.settings.agents_on(&chat.channel).map(|agent| &agent.name).collect();
        let chosen = self.settings.agent_called(unwrap_code(name).trim_start_matches('@')).map(|agent| &agent.name);
        let chosen = chosen.filter(|name| served.contains(name));
        if let Some(agent) = chosen {
            routing::choose(step, chat, agent);
        }
        wording::agents(chosen.unwrap_or(&heard.agent.name), &served, chosen.is_none() && !name.is_empty())
    }

    /// A room may be listed under the id that it first had, or the one that it has now.
    pub(super) fn serves(&self, chat: &Chat) -> bool {
        let (Place::Room(_), Some(rooms)) = (&chat.place, &self.settings.channel(&chat.channel).rooms) else {
            return true;
        };
        let listed = rooms.iter().map(|room| Chat { place: Place::Room(room.clone()), ..chat.clone() });
        let reports = self.settings.agents.iter().filter_map(|agent| agent.reports_to.clone());
        let mut served = listed.chain(reports).map(|served| self.post.moves.first(served));
        served.any(|served| served.channel == chat.channel && served.place == chat.place)
    }

    /// Nothing that is said in a room that is not served is kept, and only known people are told why.
    pub(super) fn decline_room(&mut self, step: &mut Step, message: &Incoming) {
        let is_known = self.people.find(&message.identity()).is_some_and(|person| person.role != Role::Blocked);
        if let Some((Command::Pair, code)) = Command::parse(&message.text) {
            self.redeem_code(step, message, code);
        } else if message.addressed && is_known {
            self.post.send(step, reply(message, wording::room_not_served(&message.chat)));
        }
    }
}
