//! Talks to a model. It runs no tool and decides nothing.
//!
//! A process must install a rustls crypto provider before its first request.

mod endpoint;
mod failure;
mod message;
mod model;
mod review;
mod transcribe;
mod wire;

pub use endpoint::{Api, Endpoint};
pub use failure::Failure;
pub use message::{Call, Completion, Message, Picture, Request, Speech};
pub use model::Model;
pub use review::Assessed;
