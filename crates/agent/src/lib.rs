//! The agents that take turns.
