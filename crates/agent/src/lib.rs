//! The agents that take turns. An agent acts only through the [`Handle`] that it is given.

mod acp;
mod commands;
mod contract;
pub mod framing;
mod http;
pub mod injection;
mod model;
mod papers;

pub use acp::{Acp, AcpSettings, Profile, ProfileName};
pub use commands::Commands;
pub use contract::{Agent, Called, Decision, Gate, Handle, Reply, Turn};
pub use http::{Http, HttpSettings};
pub use model::ModelAgent;
pub use papers::Papers;
