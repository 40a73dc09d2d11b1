//! Real agents and MCP servers, which `.ci/components` installs in the folder that `COUNTERSIGN_COMPONENTS` names.
//!
//! A test that runs one is marked `#[ignore = "needs COUNTERSIGN_COMPONENTS"]`, and fails if it is missing.

use std::env;
use std::path::PathBuf;

const VARIABLE: &str = "COUNTERSIGN_COMPONENTS";
const REMEDY: &str = r#"run `eval "$(.ci/components)"`"#;

fn folder() -> PathBuf {
    env::var_os(VARIABLE).unwrap_or_else(|| panic!("{VARIABLE} is not set: {REMEDY}")).into()
}

/// The program called `name`, such as `claude` or `mcp-server-filesystem`. Run it with [`search_path`] as its `PATH`.
pub fn find(name: &str) -> PathBuf {
    let program = folder().join(name);
    assert!(program.is_file(), "{} is not installed: {REMEDY}", program.display());
    program
}

/// A `PATH` on which the components, and the Node that they need, come before the system's programs.
pub fn search_path() -> String {
    format!("{}:/usr/local/bin:/usr/bin:/bin", folder().display())
}
