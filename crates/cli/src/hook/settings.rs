//! The settings that install the hook in a host.

use std::{env, path};

use anyhow::Context;
use clap::ValueEnum;
use serde_json::json;

use super::{BLOCK, Host, Options};

/// Seconds from the end of the wait until the host gives up on the hook, which most take as leave to run the call.
const MARGIN: u32 = 60;

pub(super) fn of(options: &Options) -> anyhow::Result<String> {
    let (host, wait) = (options.host, options.wait.unwrap_or(Host::Claude.usual_wait()));
    let name = host.to_possible_value().context("this host has no name")?;
    let program = env::current_exe().context("this program's own path cannot be found")?;
    let (program, seconds) = (program.to_string_lossy(), wait.to_string());
    let token_file = options.gateway.token_file.as_ref().map(path::absolute).transpose()?;
    let token_file = token_file.as_ref().map(|path| path.to_string_lossy());

    let mut words = vec![&*program, "hook", name.get_name(), "--url", options.gateway.url.as_str(), "--wait", &seconds];
    words.extend(token_file.iter().flat_map(|path| ["--token-file", path]));
    // The shell blocks the call even when the program is missing or is killed.
    let command =
        format!("{} || {{ echo 'Countersign refused or failed' >&2; exit {BLOCK}; }}", shlex::try_join(words)?);
    let timeout = u32::from(wait) + MARGIN;
    let hook = match host {
        Host::Claude => json!({ "type": "command", "command": command, "timeout": timeout, "onFailure": "block" }),
        Host::Codex => json!({ "type": "command", "command": command, "timeout": timeout }),
        Host::Gemini => json!({ "type": "command", "command": command, "timeout": timeout * 1000 }),
    };
    Ok(format!("{:#}", json!({ "hooks": { host.event(): [{ "hooks": [hook] }] } })))
}
