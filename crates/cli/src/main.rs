//! The `countersign` program: configuration, wiring and subcommands.

mod admin;
mod admin_token;
mod apps;
mod check;
mod config;
mod crews;
mod demo;
mod doctor;
mod fleet;
mod hook;
mod init;
mod logging;
mod mcp;
mod places;
mod platforms;
mod public_url;
mod remote;
mod review;
mod serve;
mod signals;
mod stores;
mod telemetry;
#[cfg(feature = "traces")]
mod traces;
mod welcome;
mod whereabouts;
mod workspace;

use std::{env, io::Write, process::ExitCode};

use clap::{CommandFactory, Parser, Subcommand};

/// A chat gateway that lets a team share AI agents safely.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Write a workspace file, checking each token as it is given
    Init(Box<init::Options>),
    /// Run the gateway
    Serve(serve::Options),
    /// Validate the configuration, without connecting to anything
    Check(config::Options),
    /// Find out what is wrong, and how to fix it
    Doctor(Box<doctor::Options>),
    /// Judge the model that reviews actions
    #[command(subcommand)]
    Review(review::Command),
    #[command(flatten)]
    Admin(Box<admin::Command>),
    /// Print the JSON Schema of a workspace file, for an editor
    Schema,
    /// Print a script that completes commands in a shell
    Completions { shell: clap_complete::Shell },
    /// List the apps and the presets, or propose how to classify an app's tools
    Apps(apps::Options),
    /// Put a terminal agent's tool call to the gate, as that agent's hook
    Hook(hook::Options),
    /// Serve an agent's tools over standard input and output, as an MCP server
    Mcp(remote::Options),
}

fn main() -> ExitCode {
    if env::args_os().nth(1).is_some_and(|first| first == countersign_tools::CONFINE) {
        return countersign_tools::confine(env::args_os().skip(2));
    }
    // It fails only if there is one already.
    #[expect(deprecated, reason = "ring is the one provider that builds with nothing but a C compiler")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let Arguments { command } = Arguments::parse();
    if let Err(error) = stores::take_off_command_line() {
        return fail(&error);
    }
    let result = match command {
        Command::Init(options) => init::run(&options),
        Command::Serve(options) => serve::run(&options),
        Command::Check(options) => check::run(&options),
        Command::Doctor(options) => doctor::run(&options),
        Command::Review(command) => review::run(&command),
        Command::Admin(command) => admin::run(*command),
        Command::Schema => serde_json::to_string_pretty(&config::schema()).map(say).map_err(Into::into),
        Command::Completions { shell } => complete(shell),
        Command::Apps(options) => apps::run(&options),
        Command::Hook(options) => return hook::run(&options),
        Command::Mcp(options) => mcp::run(&options),
    };
    result.as_ref().map_or_else(fail, |()| ExitCode::SUCCESS)
}

fn fail(error: &anyhow::Error) -> ExitCode {
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

fn complete(shell: clap_complete::Shell) -> anyhow::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "countersign", &mut script);
    say(String::from_utf8(script)?.trim_end());
    Ok(())
}

/// Prints for the admin. Unlike `println!`, it carries on if nobody is reading any more.
fn say(text: impl std::fmt::Display) {
    writeln!(std::io::stdout(), "{text}").ok();
}
