//! The built program, driven from outside.
//!
//! Most tests need only a [`Team`], which is the same on every kind of channel:
//!
//! ```text
//! let mut team = Team::on(Plan::new(BINARY).toml("timeouts.question = '1h'"), Via::Discord).await;
//! let card = team.ask(Team::COUNTED).await;
//! team.program.restart().await;
//! team.sam.tap(&card, "Approve once").await;
//! team.priya.hears(Team::OUTPUT).await;
//! assert_eq!(team.runs(), 1);
//! ```
//!
//! Under it, a [`Plan`] says how to start the [`Program`], each [`Person`] talks over a [`Line`], and a [`Hook`] makes
//! a webhook channel's requests by hand.

mod hook;
mod line;
mod person;
mod plan;
mod process;
mod receiver;
mod running;
mod team;

pub use self::{
    hook::{Answer, Hook},
    line::{Line, Via},
    person::Person,
    plan::Plan,
    process::Ended,
    receiver::{Callback, Receiver},
    running::Program,
    team::Team,
};
