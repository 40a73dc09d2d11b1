//! A policy as a profile for macOS's `sandbox-exec`. It has never been run on a Mac.

use std::{ffi::OsString, path::Path, process::Command};

use super::policy::{Policy, Rights};

/// A later rule overrides an earlier one.
const PREAMBLE: &str = r#"(version 1)
(allow default)
(deny signal process-info* mach-priv-task-port)
(allow signal process-info* (target same-sandbox))
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(deny file-read-data file-write* (regex #"^/dev/(r?disk|tty)"))"#;
const ONLY_READS: &str = r#"(deny file-write* network* appleevent-send) (allow file-write-data (literal "/dev/null"))"#;

pub(super) fn command(policy: &Policy) -> Command {
    let mut command = Command::new("/usr/bin/sandbox-exec");
    let mut profile = vec![PREAMBLE.to_owned()];
    // Paths go in as parameters, so that none can be read as part of the profile.
    let mut add = |path: &Path, rule: &str| {
        let name = format!("PATH_{}", profile.len());
        let mut definition = OsString::from(format!("-D{name}="));
        definition.push(path);
        command.arg(definition);
        profile.push(rule.replace('@', &format!("(param \"{name}\")")));
    };
    for (path, rights) in policy.rules().filter(|(path, _)| path.parent().is_some()) {
        // Metadata stays readable, or nothing beneath a hidden folder could be reached.
        let rule = match rights {
            Rights::Hidden => "(deny file-read-data file-read-xattr file-write* (subpath @))",
            Rights::ReadOnly => "(allow file-read-data file-read-xattr (subpath @)) (deny file-write* (subpath @))",
            Rights::Open => "(allow file-read-data file-read-xattr file-write* (subpath @))",
        };
        add(path, rule);
    }
    for folder in policy.enclosing_folders() {
        add(folder, "(deny file-write-unlink (literal @))");
    }
    profile.extend(policy.only_reads().then(|| ONLY_READS.into()));
    command.arg("-p").arg(profile.join("\n")).arg("--");
    command
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_policy_that_only_reads_ends_by_refusing_writes_and_the_network() {
        let command = command(&Policy::from_rules([("/".into(), Rights::ReadOnly)]));
        assert_eq!(command.get_args().collect::<Vec<_>>(), ["-p", &format!("{PREAMBLE}\n{ONLY_READS}"), "--"]);
    }

    #[test]
    fn longer_paths_come_later_and_no_path_enters_the_profile() {
        let rules = [("/d/\") work", Rights::Open), ("/d/files", Rights::ReadOnly), ("/d", Rights::Hidden)];
        let command = command(&Policy::from_rules(rules.map(|(path, rights)| (path.into(), rights))));
        let profile = [
            PREAMBLE,
            r#"(deny file-read-data file-read-xattr file-write* (subpath (param "PATH_1")))"#,
            r#"(allow file-read-data file-read-xattr file-write* (subpath (param "PATH_2")))"#,
            r#"(allow file-read-data file-read-xattr (subpath (param "PATH_3"))) (deny file-write* (subpath (param "PATH_3")))"#,
            r#"(deny file-write-unlink (literal (param "PATH_4")))"#,
        ]
        .join("\n");
        let paths = ["-DPATH_1=/d", "-DPATH_2=/d/\") work", "-DPATH_3=/d/files", "-DPATH_4=/"];
        assert_eq!(command.get_args().collect::<Vec<_>>(), [&paths[..], &["-p", &profile, "--"]].concat());
    }
}
