//! The admin's commands. Each is a client of the admin's routes, whether or not a gateway is running.

mod audit;
mod backup;
pub(crate) mod link;
mod pending;
mod people;
mod reload;
mod rules;
pub(crate) mod screen;
mod target;

use clap::{Args, Subcommand};

pub(crate) use self::target::Target;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// List people, give them roles, or set the sponsor
    People(Aimed<people::Options>),
    /// List what is always allowed, or revoke a rule
    Rules(Aimed<rules::Options>),
    /// List the questions that wait for a sponsor, or show one
    Pending(Aimed<pending::Options>),
    /// Read, export or verify the audit log
    Audit(Aimed<audit::Options>),
    /// Write a workspace's records and files to one archive, whether or not it is running
    Backup(Aimed<backup::Options>),
    /// Bring a workspace back from a backup, on sled or PostgreSQL
    Restore(Aimed<backup::restore::Options>),
    /// Have the running gateway read its files again, and say what came of it
    Reload(reload::Options),
}

#[derive(Args)]
pub(crate) struct Aimed<T: Args> {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    options: T,
}

pub(crate) fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::People(Aimed { target, options }) => target.run(async |link, screen| options.run(link, screen).await),
        Command::Rules(Aimed { target, options }) => target.run(async |link, screen| options.run(link, screen).await),
        Command::Pending(Aimed { target, options }) => target.run(async |link, screen| options.run(link, screen).await),
        Command::Audit(Aimed { target, options }) => target.run(async |link, screen| options.run(link, screen).await),
        Command::Backup(Aimed { target, options }) => options.run(&target),
        Command::Restore(Aimed { target, options }) => options.run(&target),
        Command::Reload(options) => options.run(),
    }
}
