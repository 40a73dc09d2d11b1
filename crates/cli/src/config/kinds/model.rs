//! `kind = "model"`.

use countersign_agent::ModelAgent;
use countersign_llm::Api;
use schemars::JsonSchema;
use serde::Deserialize;
use toml::{Spanned, de::DeTable};

use super::{Build, Mistake, Reading, own_keys};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Keys {
    #[schemars(with = "String")]
    model: Spanned<String>,
    #[schemars(with = "Option<String>")]
    transcribe_model: Option<Spanned<String>>,
}

pub(super) fn read(keys: Spanned<DeTable>, reading: &Reading) -> Result<Build, Mistake> {
    let keys: Keys = own_keys(keys)?;
    let model = reading.models.named(&keys.model)?;
    let transcriber = keys.transcribe_model.map(|name| {
        let able = Some(reading.models.named(&name)?).filter(|model| model.api() == Api::OpenAi);
        able.ok_or_else(|| Mistake::at(&name, "this model's API cannot transcribe", r#"name one with api = "openai""#))
    });
    let transcriber = transcriber.transpose()?;
    Ok(Box::new(move |around| {
        Ok(Box::new(ModelAgent::new(model.clone(), transcriber.clone(), around.papers(), around.limits.calls_per_turn)))
    }))
}
