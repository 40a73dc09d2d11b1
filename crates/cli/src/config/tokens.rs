//! An agent's token alone says who is speaking, so it can be nothing else as well.

use std::{collections::HashMap, path::Path};

use secrecy::ExposeSecret;

use super::{WorkspaceConfig, source::Mistake};
use crate::admin_token;

pub(super) fn check(
    workspace: &WorkspaceConfig,
    uses: &HashMap<String, usize>,
    data_dir: &Path,
) -> Result<(), Mistake> {
    const FIX: &str = "give this agent a token of its own, such as one from `openssl rand -hex 20`";
    for written in workspace.agents.iter().filter_map(|agent| agent.token.as_ref()) {
        let token = written.get_ref().expose_secret();
        if uses.get(token).is_some_and(|&uses| uses > 1) {
            return Err(Mistake::at(written, "this is also another agent's token, or another secret", FIX));
        }
        if admin_token::is(token, data_dir) {
            return Err(Mistake::at(written, "this is also the admin's token", FIX));
        }
    }
    Ok(())
}
