//! The variables that a command is given.

use std::{env, ffi::OsString, fmt, process::Command};

/// What ordinary programs need to find their files, the network and their own credentials.
#[rustfmt::skip]
const ALLOWED: &[&str] = &[
    "HOME", "LANG", "LANGUAGE", "LOGNAME", "PATH", "SHELL", "TMPDIR", "TZ", "USER",
    "ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "all_proxy", "http_proxy", "https_proxy", "no_proxy",
    "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "SSL_CERT_DIR", "SSL_CERT_FILE",
    "AWS_PROFILE", "AWS_REGION", "CARGO_HOME", "JAVA_HOME", "KUBECONFIG", "RUSTUP_HOME", "SSH_AUTH_SOCK",
];
const ALLOWED_FAMILIES: &[&str] = &["LC_", "XDG_"];
/// Otherwise Git takes any folder with a `HEAD` for a repository, and runs what an unreviewed `config` there names.
const NO_IMPLIED_REPOSITORY: [(&str, &str); 3] =
    [("GIT_CONFIG_COUNT", "1"), ("GIT_CONFIG_KEY_0", "safe.bareRepository"), ("GIT_CONFIG_VALUE_0", "explicit")];

pub(super) struct Environment(Vec<(OsString, OsString)>);

impl Environment {
    pub(super) fn capture(passed_on: &[String]) -> Self {
        let is_allowed = |name: &str| {
            ALLOWED.contains(&name)
                || ALLOWED_FAMILIES.iter().any(|family| name.starts_with(family))
                || passed_on.iter().any(|passed| passed == name)
        };
        Self(env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_allowed)).collect())
    }

    pub(super) fn apply(&self, command: &mut Command) {
        command.env_clear().envs(NO_IMPLIED_REPOSITORY).envs(self.0.iter().map(|(name, value)| (name, value)));
    }
}

/// The values may be credentials.
impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|(name, _)| name)).finish()
    }
}
