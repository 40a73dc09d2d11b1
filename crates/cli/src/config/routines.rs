//! The `[routines.NAME]` tables.

use countersign_core::{AgentSettings, RoutineSettings, Schedule, Settings, Timezone};
use countersign_types::{Chat, Place, RoutineName};
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::{
    NAME_RULE, Named,
    agents::sponsors_chat,
    channels::{Channels, check_room},
    is_name,
    source::{Mistake, suggest},
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct RoutineEntry {
    #[schemars(with = "Option<String>")]
    agent: Option<Spanned<String>>,
    #[schemars(with = "String")]
    instruction: Spanned<String>,
    #[schemars(with = "String")]
    schedule: Spanned<String>,
    #[schemars(with = "Option<String>")]
    timezone: Option<Timezone>,
    #[schemars(with = "Option<String>")]
    chat: Option<Spanned<String>>,
}

pub(super) fn read(entries: Named<RoutineEntry>, channels: &Channels, settings: &mut Settings) -> Result<(), Mistake> {
    for (name, entry) in entries {
        if !is_name(name.get_ref()) {
            return Err(Mistake::at(&name, "this cannot be a name", NAME_RULE));
        }
        let routine = entry.read(&name, channels, settings)?;
        if settings.routines.insert(RoutineName::new(name.get_ref().to_lowercase()), routine).is_some() {
            return Err(Mistake::at(
                &name,
                "another routine's name differs only in its capitals",
                "rename one of them",
            ));
        }
    }
    Ok(())
}

impl RoutineEntry {
    fn read(
        self,
        name: &Spanned<String>,
        channels: &Channels,
        settings: &Settings,
    ) -> Result<RoutineSettings, Mistake> {
        let agent = self.agent(name, &settings.agents)?;
        RoutineSettings::check_instruction(self.instruction.get_ref(), agent)
            .map_err(|bad| Mistake::at(&self.instruction, "this instruction could not be followed", bad.to_string()))?;
        let schedule = Schedule::fixed(self.schedule.get_ref(), self.timezone.as_ref().unwrap_or(&settings.timezone))
            .map_err(|bad| Mistake::at(&self.schedule, "this is not a schedule", bad.to_string()))?;
        let chat = self.chat.as_ref().map(|written| {
            let chat = sponsors_chat(written, agent.sponsor.as_ref(), settings)?;
            check_room(written, &chat, channels)?;
            check_served(written, &chat, settings).map(|()| chat)
        });
        let (agent, instruction) = (agent.name.clone(), self.instruction.into_inner());
        Ok(RoutineSettings { agent, instruction, schedule, chat: chat.transpose()? })
    }

    fn agent<'a>(&self, name: &Spanned<String>, agents: &'a [AgentSettings]) -> Result<&'a AgentSettings, Mistake> {
        let names = agents.iter().map(|agent| agent.name.as_str());
        match (&self.agent, agents) {
            (None, [only]) => Ok(only),
            (None, _) => Err(Mistake::at(name, "`agent` is missing", "add it, since there are several")),
            (Some(written), _) => agents
                .iter()
                .find(|agent| agent.name.as_str() == written.get_ref())
                .ok_or_else(|| Mistake::at(written, "there is no such agent", suggest(written.get_ref(), names))),
        }
    }
}

fn check_served(written: &Spanned<String>, chat: &Chat, settings: &Settings) -> Result<(), Mistake> {
    let listed = settings.channels.get(&chat.channel).and_then(|channel| channel.rooms.as_ref());
    match (&chat.place, listed) {
        (Place::Room(room), Some(rooms)) if !rooms.contains(room) => {
            Err(Mistake::at(written, "its channel does not serve this room", "add it to that channel's `rooms`"))
        }
        _ => Ok(()),
    }
}
