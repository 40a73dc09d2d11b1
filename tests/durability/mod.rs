//! What holds when the gateway is killed, the disk fills up, or a command pries.

mod crashes;
mod errand;
#[cfg(target_os = "linux")]
mod full_disk;
mod processes;
#[cfg(target_os = "linux")]
mod sandbox;
#[cfg(target_os = "linux")]
mod syncs;
mod traffic;

/// What an asker is told of a command that the gateway's end cut short.
const NOT_RUN_AGAIN: &str = "will not be run again";
