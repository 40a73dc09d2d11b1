//! Describes tool calls as actions, and runs them in the sandbox.
