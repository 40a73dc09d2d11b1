//! Talks to a model.
