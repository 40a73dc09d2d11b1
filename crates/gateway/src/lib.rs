//! Drives one workspace: the commit loop, the outbox, turns and recovery.
