//! What a workspace decides, told as stories: people speak, an agent calls, time passes and the gateway restarts.

#![expect(clippy::indexing_slicing, clippy::panic, clippy::unwrap_used, reason = "a panic is how a test fails")]

mod accounts;
mod admin;
mod agents;
mod answers;
mod audit;
mod audit_index;
mod away;
mod cards;
mod commands;
mod confirmations;
mod conversations;
mod creating;
mod gate;
mod harness;
mod held;
mod history;
mod injection;
mod limits;
mod pairing;
mod pausing;
mod people;
mod properties;
mod questions;
mod recovery;
mod requests;
mod reviewer;
mod reviewer_evidence;
mod reviews;
mod rooms;
mod routine_calls;
mod routines;
mod rules;
mod schedules;
mod sign_in;
mod stopping;
mod succession;
mod tasks;
mod tokens;
mod usage;
mod venues;
mod when;
mod year;
