//! Choosing the agent and its reviewer, from what this machine has.

use std::env;

use countersign_agent::{Profile, ProfileName};
use countersign_channel::Finding;
use countersign_gateway::Reviewer;
use countersign_llm::Api;
use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::{
    Interview, ask,
    draft::{AgentDraft, Draft, ModelDraft},
};
use crate::{config::ModelChoice, doctor::models, say};

pub(super) const PROFILES: [&str; 4] = ["claude", "codex", "gemini", "opencode"];
const APIS: [&str; 4] = ["anthropic", "openai", "gemini", "ollama"];
const OWN_KEY: &str = "MODEL_KEY";
const REVIEW_KEY: &str = "REVIEW_MODEL_KEY";

enum Offer {
    Nothing,
    Model(&'static str),
    Acp(&'static str),
}

fn profile(name: &str) -> serde_json::Result<Profile> {
    ProfileName::deserialize(json!(name)).map(Profile::named)
}

fn installed_agents() -> impl Iterator<Item = &'static str> {
    let is_on_path = |program: &String| {
        env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(program).is_file())
    };
    PROFILES
        .into_iter()
        .filter(move |name| profile(name).is_ok_and(|known| known.command.first().is_some_and(is_on_path)))
}

fn is_set(variable: &str) -> bool {
    env::var(variable).is_ok_and(|value| !value.trim().is_empty())
}

/// The variable with this API's key, if it is set.
fn key_at_hand(api: &str) -> Option<&'static str> {
    Api::deserialize(json!(api)).ok()?.key_variable().filter(|variable| is_set(variable))
}

fn model_offers() -> impl Iterator<Item = (String, Offer)> {
    let mut apis = APIS;
    apis.sort_by_key(|api| key_at_hand(api).is_none());
    apis.into_iter().map(|api| {
        let found = key_at_hand(api).map(|variable| format!(" ({variable} is set)")).unwrap_or_default();
        (format!("a model on the {api} API{found}"), Offer::Model(api))
    })
}

fn point_out_what_is_at_hand() {
    for (api, variable) in APIS.into_iter().filter_map(|api| Some((api, key_at_hand(api)?))) {
        say(format_args!("{variable} is set: for an agent that talks, add --model {api}:NAME"));
    }
    for name in installed_agents() {
        say(format_args!("The ACP agent {name} is installed: to use it, add --acp {name}"));
    }
}

impl Interview<'_> {
    pub(super) fn agent(&mut self, draft: &mut Draft) -> anyhow::Result<()> {
        let options = self.options;
        draft.agent = match (&options.model, &options.acp) {
            (Some(choice), _) => AgentDraft::Model(self.model(choice.clone(), options.model_url.clone(), OWN_KEY)?),
            (_, Some(name)) => self.acp(name)?,
            _ if self.asks => self.ask_for_agent()?,
            _ => {
                point_out_what_is_at_hand();
                AgentDraft::Commands
            }
        };
        draft.reviewer = match (&options.review_model, &draft.agent) {
            (Some(choice), _) => Some(self.model(choice.clone(), options.review_model_url.clone(), REVIEW_KEY)?),
            (None, AgentDraft::Model(own)) => Some(own.clone()),
            (None, AgentDraft::Acp { .. }) if self.asks => self.ask_for_reviewer()?,
            (None, _) => None,
        };
        while let Some(reviewer) = &draft.reviewer
            && !self.model_passes(reviewer, models::reviews)?
        {
            say("It will not be the reviewer.");
            draft.reviewer = if self.asks { self.ask_for_reviewer()? } else { None };
        }
        Ok(())
    }

    fn ask_for_agent(&mut self) -> anyhow::Result<AgentDraft> {
        let commands = ("plain commands, with no model: `run df -h`".to_owned(), Offer::Nothing);
        let installed = installed_agents().map(|name| (format!("the ACP agent {name} (installed)"), Offer::Acp(name)));
        match ask::which("What should the agent be?", [commands].into_iter().chain(installed).chain(model_offers()))? {
            Offer::Nothing => Ok(AgentDraft::Commands),
            Offer::Model(api) => self.ask_for_model(api, OWN_KEY).map(AgentDraft::Model),
            Offer::Acp(name) => self.acp(name),
        }
    }

    fn ask_for_reviewer(&mut self) -> anyhow::Result<Option<ModelDraft>> {
        let nobody = ("no model: whatever is open-ended gets a card".to_owned(), Offer::Nothing);
        let offers = [nobody].into_iter().chain(model_offers());
        let Offer::Model(api) = ask::which("Who reviews what the agent does for its sponsor?", offers)? else {
            return Ok(None);
        };
        self.ask_for_model(api, REVIEW_KEY).map(Some)
    }

    fn ask_for_model(&mut self, api: &str, spare: &'static str) -> anyhow::Result<ModelDraft> {
        let (choice, url) = ask_which_model(api)?;
        self.model(choice, url, spare)
    }

    fn model(
        &mut self,
        mut choice: ModelChoice,
        mut url: Option<Url>,
        spare: &'static str,
    ) -> anyhow::Result<ModelDraft> {
        let mut afresh = false;
        loop {
            let key = choice.key_variable.map(|usual| self.key(usual, spare, url.is_some(), afresh));
            let key = key.transpose()?.flatten();
            let model = ModelDraft { choice, url, key };
            if self.model_passes(&model, async |reviewer| models::answers(reviewer.model()).await)? {
                return Ok(model);
            }
            self.again()?;
            (choice, url) = ask_which_model(&model.choice.api)?;
            afresh = true;
        }
    }

    /// Settles which secret is a model's key. One that is typed beside the `usual` one is saved as `spare`.
    fn key(
        &mut self,
        usual: &'static str,
        spare: &'static str,
        is_elsewhere: bool,
        afresh: bool,
    ) -> anyhow::Result<Option<&'static str>> {
        let (is_known, is_in_doubt) = (self.keys.find(usual), self.asks && (is_elsewhere || afresh));
        if is_known && (!is_in_doubt || ask::whether(&format!("Send it {usual}?"), !is_elsewhere)?) {
            return Ok(Some(usual));
        }
        // A server of one's own may need no key.
        if is_elsewhere && !(self.asks && ask::whether("Does it want a key?", false)?) {
            return Ok(None);
        }
        let name = if is_known { spare } else { usual };
        self.secret(name, is_known).map(|()| Some(name))
    }

    fn model_passes(&self, model: &ModelDraft, check: impl AsyncFnOnce(&Reviewer) -> Finding) -> anyhow::Result<bool> {
        let alone = Draft { reviewer: Some(model.clone()), ..Draft::default() };
        self.passes(&format!("model {}", model.choice.name), &alone, async |config| {
            let Some(reviewer) = config.agents.into_iter().find_map(|agent| agent.reviewer) else { return Vec::new() };
            vec![check(&reviewer).await]
        })
    }

    fn acp(&mut self, name: &str) -> anyhow::Result<AgentDraft> {
        let Profile { command, keys, .. } = profile(name)?;
        anyhow::ensure!(
            installed_agents().any(|installed| installed == name),
            "`{}` is not on the PATH: install it as docs/acp.md shows",
            command.join(" ")
        );
        let key = keys.iter().find(|variable| is_set(variable)).or(keys.first()).copied();
        key.into_iter().try_for_each(|variable| self.secret(variable, false))?;
        Ok(AgentDraft::Acp { profile: name.into(), key })
    }
}

fn ask_which_model(api: &str) -> anyhow::Result<(ModelChoice, Option<Url>)> {
    let name: String = ask::text("The model's name, as its provider spells it", None)?;
    let usual: Url = Api::deserialize(json!(api))?.usual_url().parse()?;
    let url = ask::text("Its address", Some(usual.clone()))?;
    let choice = format!("{api}:{}", name.trim()).parse().map_err(anyhow::Error::msg)?;
    Ok((choice, Some(url).filter(|url| *url != usual)))
}
