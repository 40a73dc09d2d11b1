//! Files that are known by name, wherever they are. Letter case is ignored, as some file systems ignore it.

use std::{ffi::OsStr, path::Path};

/// What coding agents load from their folder without being asked to.
#[rustfmt::skip]
pub(crate) const INSTRUCTIONS: &[&str] = &[
    "AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", "opencode.json",
    ".agents", ".claude", ".codex", ".cursor", ".cursorrules", ".gemini", ".mcp.json", ".opencode",
];

#[rustfmt::skip]
const SECRETS: &[&str] = &[
    ".aws", ".azure", ".credentials.json", ".docker", ".env", ".envrc", ".git-credentials", ".gnupg", ".kube",
    ".my.cnf", ".netrc", ".npmrc", ".password-store", ".pgpass", ".pypirc", ".ssh", ".vault-token",
    "id_dsa", "id_ecdsa", "id_ed25519", "id_rsa",
];

/// Names that hold secrets only in a folder of a certain name.
const SECRETS_IN: &[(&str, &[&str])] = &[
    (".cargo", &["credentials", "credentials.toml"]),
    (".codex", &["auth.json"]),
    (".config", &["gcloud", "gh", "op", "rclone"]),
    (".gemini", &["oauth_creds.json"]),
    (".terraform.d", &["credentials.tfrc.json"]),
    ("etc", &["gshadow", "shadow"]),
    ("Library", &["Keychains"]),
    ("run", &["credentials", "secrets"]),
    ("share", &["keyrings"]),
    ("ssl", &["private"]),
];

fn is_among(name: &OsStr, names: &[&str]) -> bool {
    names.iter().any(|known| name.eq_ignore_ascii_case(known))
}

pub(crate) fn holds_instructions(path: &Path) -> bool {
    path.iter().any(|name| is_among(name, INSTRUCTIONS))
}

pub(crate) fn holds_secrets(path: &Path) -> bool {
    let is_secret_in = |(folder, name): (&OsStr, &OsStr)| {
        SECRETS_IN.iter().any(|(known, names)| folder.eq_ignore_ascii_case(known) && is_among(name, names))
    };
    path.iter().any(|name| is_among(name, SECRETS) || is_env_variant(name))
        || path.iter().zip(path.iter().skip(1)).any(is_secret_in)
}

/// `.env.production`, but not `.env.example`.
fn is_env_variant(name: &OsStr) -> bool {
    let parts = name.to_str().and_then(|name| name.split_at_checked(".env.".len()));
    parts.is_some_and(|(start, variant)| {
        start.eq_ignore_ascii_case(".env.") && !is_among(variant.as_ref(), &["dist", "example", "sample", "template"])
    })
}
