//! `countersign init`.

mod agent;
mod ask;
mod channels;
mod draft;
mod files;

use std::{
    env,
    io::{IsTerminal, stderr, stdin},
    path::PathBuf,
};

use anyhow::{bail, ensure};
use clap::builder::PossibleValuesParser;
use countersign_channel::{Finding, Grade};
use countersign_gateway::Secrets;
use countersign_types::unicode::escape_hidden;
use url::Url;

use self::{
    draft::{Draft, Keys},
    files::Files,
};
use crate::{
    config::{ModelChoice, WorkspaceConfig},
    doctor::{Deadline, report::Report},
    remote::block_on,
    say,
};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The file to write. The workspace is named after it
    #[arg(long, default_value = "team.toml", value_name = "PATH")]
    config: PathBuf,
    /// A platform to connect, beside the web chat [default: each whose usual variables are set]
    #[arg(long = "channel", value_name = "KIND", ignore_case = true, value_parser = PossibleValuesParser::new(channels::platforms().map(|kind| kind.name)))]
    channels: Vec<String>,
    /// Where the one platform's API is, if not at its maker's
    #[arg(long, value_name = "URL")]
    api_url: Option<Url>,
    /// Give the agent a model: API is openai, anthropic, gemini or ollama
    #[arg(long, value_name = "API:NAME")]
    model: Option<ModelChoice>,
    /// Where that model's API starts, if not at its maker's
    #[arg(long, value_name = "URL", requires = "model")]
    model_url: Option<Url>,
    /// Use an installed ACP agent
    #[arg(long, value_name = "PROFILE", conflicts_with = "model", value_parser = agent::PROFILES)]
    acp: Option<String>,
    /// The model that reviews the sponsor's open-ended actions [default: the agent's own]
    #[arg(long, value_name = "API:NAME")]
    review_model: Option<ModelChoice>,
    /// Where that model's API starts, if not at its maker's
    #[arg(long, value_name = "URL", requires = "review_model")]
    review_model_url: Option<Url>,
    /// Copy the secrets in variables to files too, so that the gateway needs no variable
    #[arg(long)]
    save_secrets: bool,
    /// Replace the file and its saved secrets, if they exist
    #[arg(long)]
    force: bool,
    /// Ask nothing, even in a terminal
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    deadline: Deadline,
}

/// Settles the file piece by piece: from the flags and the environment, and in a terminal by asking for the rest.
struct Interview<'a> {
    options: &'a Options,
    asks: bool,
    keys: Keys,
}

pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    let asks = !options.yes && stdin().is_terminal() && stderr().is_terminal();
    let files = Files::beside(&options.config)?;
    let existing = files.existing().map(|path| escape_hidden(&path.display().to_string()));
    if let Some(existing) = existing.as_ref().filter(|_| !options.force) {
        let may_replace = asks && ask::whether(&format!("{existing} exists. Replace it?"), false)?;
        ensure!(may_replace, "{existing} exists and is left as it is: choose another with --config, or give --force");
    }

    let mut interview = Interview { options, asks, keys: Keys::new(options.save_secrets) };
    let mut draft = Draft { channels: interview.channels()?, ..Draft::default() };
    interview.agent(&mut draft)?;
    draft.load(&interview.keys)?;
    files.write(&draft, &interview.keys, options.force || existing.is_some())?;
    say(escape_hidden(&farewell(options, &files, &draft, &interview.keys)?));
    Ok(())
}

impl Interview<'_> {
    /// Finds a secret in its variable, unless it is to be typed `afresh`, and else asks for it.
    fn secret(&mut self, variable: &'static str, afresh: bool) -> anyhow::Result<()> {
        if afresh || !self.keys.find(variable) {
            ensure!(self.asks, "{variable} is not set: set it, or run `countersign init` in a terminal to type it in");
            self.keys.keep(variable, ask::secret(variable)?);
        }
        Ok(())
    }

    /// Makes a check on the workspace that `draft` describes, shows what it found, and says whether that will do.
    fn passes(
        &self,
        subject: &str,
        draft: &Draft,
        check: impl AsyncFnOnce(WorkspaceConfig) -> Vec<Finding>,
    ) -> anyhow::Result<bool> {
        let findings = match draft.load(&self.keys) {
            Ok(config) => block_on(async { Ok(self.options.deadline.check(check(config)).await) })?,
            Err(mistake) => vec![Finding::fault(mistake)],
        };
        let mut report = Report::new(Secrets::new(self.keys.values())?);
        report.add(None, subject, findings);
        report.print();
        Ok(report.count(Grade::Fault) == 0)
    }

    /// Returns only if the admin wants another try.
    fn again(&self) -> anyhow::Result<()> {
        if self.asks && ask::whether("Try again?", true)? {
            return Ok(());
        }
        bail!("nothing was written: put that right, and run this again")
    }
}

fn farewell(options: &Options, files: &Files, draft: &Draft, keys: &Keys) -> anyhow::Result<String> {
    let (program, file) = (env::args().next().unwrap_or_default(), options.config.to_string_lossy());
    let command = |name| shlex::try_join([program.as_str(), name, "--config", &file]);
    let (saved, unsaved): (Vec<_>, Vec<_>) = draft.variables().into_iter().partition(|name| keys.saved(name).is_some());
    let secrets =
        (!saved.is_empty()).then(|| format!(" Its secrets are in {}, for you alone.", files.secrets.display()));
    let variables = (!unsaved.is_empty()).then(|| format!(", with {} set", unsaved.join(" and ")));
    let pair = if draft.channels.is_empty() { "open the link" } else { "send the bot the /pair line" };
    Ok(format!(
        "\nWrote {file}.{} Next{}, run:\n\n    {}\n\nThen {pair} that it prints, to become the sponsor. If anything is amiss, run:\n\n    {}",
        secrets.unwrap_or_default(),
        variables.unwrap_or_default(),
        command("serve")?,
        command("doctor")?,
    ))
}
