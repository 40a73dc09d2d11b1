//! An agent's token alone says who is speaking, so it can be nothing else as well.

use std::path::Path;

use secrecy::ExposeSecret;

use super::{WorkspaceConfig, source::Mistake};
use crate::admin_token;

pub(super) fn check(workspace: &WorkspaceConfig, all: &[WorkspaceConfig], data_dir: &Path) -> Result<(), Mistake> {
    const FIX: &str = "give this agent a token of its own, such as one from `openssl rand -hex 20`";
    for written in workspace.agents.iter().filter_map(|agent| agent.token.as_ref()) {
        let token = written.get_ref().expose_secret();
        let secrets = all.iter().flat_map(|workspace| &workspace.secrets);
        if secrets.filter(|secret| secret.expose_secret() == token).count() > 1 {
            return Err(Mistake::at(written, "this is also another agent's token, or another secret", FIX));
        }
        if admin_token::is(token, data_dir) {
            return Err(Mistake::at(written, "this is also the admin's token", FIX));
        }
    }
    Ok(())
}
