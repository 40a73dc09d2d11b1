//! `kind = "http"`.

use std::time::Duration;

use countersign_agent::{Http, HttpSettings};
use countersign_types::written::Secret;
use schemars::JsonSchema;
use secrecy::SecretString;
use serde::Deserialize;
use toml::{Spanned, de::DeTable};
use url::Url;

use super::{Build, own_keys};
use crate::{
    config::{Reading, source::Mistake},
    remote::http_url,
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Keys {
    #[schemars(with = "String")]
    url: Spanned<String>,
    #[schemars(with = "Option<Secret>")]
    secret: Option<SecretString>,
    #[schemars(with = "Option<String>")]
    api_url: Option<Spanned<String>>,
    #[serde(default = "usual_timeout", deserialize_with = "countersign_core::duration")]
    #[schemars(with = "String")]
    timeout: Duration,
}

fn usual_timeout() -> Duration {
    Duration::from_mins(10)
}

pub(super) fn read(mut keys: Spanned<DeTable>, reading: &mut Reading) -> Result<Build, Mistake> {
    if let Some(secret) = keys.get_mut().get_mut("secret") {
        reading.keyring.resolve(secret, reading.source)?;
    }
    let Keys { url, secret, api_url, timeout } = own_keys(keys)?;
    let (url, api_url) = (address(&url)?, api_url.as_ref().map(address).transpose()?);
    Ok(Box::new(move |surroundings| {
        let api_url = api_url.as_ref().map_or(surroundings.workspace_url, Url::as_str).trim_end_matches('/').into();
        Ok(Box::new(Http::new(HttpSettings { url: url.clone(), secret: secret.clone(), api_url, timeout })?))
    }))
}

fn address(written: &Spanned<String>) -> Result<Url, Mistake> {
    http_url(written.get_ref()).map_err(|fix| Mistake::at(written, "this is not an HTTP address", fix))
}
