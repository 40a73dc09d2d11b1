//! A policy as mounts, for the system's `bwrap`.

use std::{
    collections::BTreeMap,
    env,
    path::{Path, PathBuf},
    process::Command,
};

use super::policy::{Policy, Rights};

const ISOLATION: [&str; 6] =
    ["--unshare-all", "--share-net", "--die-with-parent", "--new-session", "--cap-drop", "ALL"];

pub(super) fn find() -> Option<PathBuf> {
    let folders = env::var_os("PATH")?;
    env::split_paths(&folders).map(|folder| folder.join("bwrap")).find(|path| path.is_absolute() && path.is_file())
}

pub(super) fn command(program: &Path, policy: &Policy, folder: &Path) -> Command {
    let mut command = Command::new(program);
    let (bind, try_bind) = if policy.only_reads() { ("--ro-bind", "--ro-bind-try") } else { ("--bind", "--bind-try") };
    command.args(ISOLATION).args([bind, "/", "/", "--ro-bind-try", "/sys", "/sys"]);
    // The host's would show the gateway's process, and to root the disk that holds the store.
    command.args(["--proc", "/proc", "--dev", "/dev", try_bind, "/dev/shm", "/dev/shm"]);

    // A folder that is mounted on itself cannot be renamed. Those named here are mounts already.
    let is_fresh = |path: &Path| ["/", "/dev", "/sys"].map(Path::new).contains(&path) || path.starts_with("/proc");
    let pinned = policy.enclosing_folders().into_iter().filter(|path| !is_fresh(path));
    let below_root = policy.rules().filter(|(path, _)| path.parent().is_some());
    let mounts: BTreeMap<_, _> = pinned.map(|path| (path, Rights::Open)).chain(below_root).collect();

    let mut emptied = Vec::new();
    for (path, rights) in mounts {
        // Mounting over a path that is missing would create it on the host.
        let Ok(found) = path.metadata() else { continue };
        match rights {
            Rights::Open => command.arg("--bind").arg(path),
            Rights::ReadOnly => command.arg("--ro-bind").arg(path),
            Rights::Hidden if found.is_dir() => {
                emptied.push(path);
                command.arg("--tmpfs")
            }
            // Devices do not work on such a mount, so opening the file is refused.
            Rights::Hidden => command.args(["--ro-bind", "/dev/null"]),
        }
        .arg(path);
    }
    for path in emptied {
        command.arg("--remount-ro").arg(path);
    }
    command.arg("--chdir").arg(folder).arg("--");
    command
}
