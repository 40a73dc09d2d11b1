//! Describes tool calls as actions, and runs them in the sandbox.

mod apps;
mod arguments;
mod error;
mod fetch;
mod files;
mod instructions;
mod launch;
mod layout;
mod names;
mod neighbours;
mod paths;
mod process;
mod sandbox;
mod script;
mod settings;
mod shell;
mod specs;
mod toolbox;

pub use apps::{AppSettings, Departure, OAuth, OAuthSettings, Server, ToolClass, Unauthorized, Vault, secrets_in};
pub use error::ToolError;
pub use launch::{Launch, Launched, Process, ProcessOutput};
pub use neighbours::Neighbours;
pub use paths::resolve;
pub use sandbox::{CONFINE, confine, shield_process};
pub use settings::{Grounds, Limits, SandboxChoice, UnknownSandbox};
pub use toolbox::Toolbox;
