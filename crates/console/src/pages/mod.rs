//! One module for each page, with the forms that it holds.

pub(crate) mod audit;
pub(crate) mod channels;
pub(crate) mod chat;
pub(crate) mod entrance;
pub(crate) mod files;
mod pane;
pub(crate) mod people;
pub(crate) mod questions;
mod record;
pub(crate) mod rules;
pub(crate) mod sign_ins;
pub(crate) mod tasks;
pub(crate) mod trail;
pub(crate) mod usage;
