//! The disk, the sandbox and the apps.

use std::path::Path;

use bytesize::ByteSize;
use countersign_channel::Finding;
use countersign_tools::{AppSettings, SandboxChoice, Unauthorized};
use rustix::fs::{Access, access, statvfs};

use crate::{apps, config::WorkspaceConfig};

/// Less than the store and one large attachment may need.
const TOO_LITTLE: ByteSize = ByteSize::mib(64);
const LITTLE: ByteSize = ByteSize::gib(1);

pub(super) fn disk(data_dir: &Path) -> Finding {
    let (shown, nearest) = (data_dir.display(), data_dir.ancestors().find(|path| path.exists()).unwrap_or(data_dir));
    // The closing dot fails on anything but a folder.
    let usable = access(nearest.join("."), Access::WRITE_OK | Access::EXEC_OK);
    match usable.and_then(|()| statvfs(nearest)) {
        Ok(disk) => space(data_dir, ByteSize(disk.f_bavail.saturating_mul(disk.f_frsize))),
        Err(error) => Finding::fault(format_args!(
            "{shown} cannot be written ({error}): give it to the user who runs the gateway, or choose another --data-dir"
        )),
    }
}

fn space(data_dir: &Path, free: ByteSize) -> Finding {
    let shown = data_dir.display();
    let short = format!("{shown} has only {free} free, and on a full disk nothing runs: make room, or move --data-dir");
    match free {
        _ if free < TOO_LITTLE => Finding::fault(short),
        _ if free < LITTLE => Finding::warning(short),
        _ => Finding::ok(format_args!("{shown} has {free} free")),
    }
}

pub(super) async fn sandbox(choice: SandboxChoice) -> Finding {
    if choice == SandboxChoice::Off {
        return Finding::warning(
            "the sandbox is off, so a command can read the gateway's secrets and store: remove `sandbox` from the \
             file, and leave out --sandbox",
        );
    }
    match tokio::task::spawn_blocking(move || choice.try_out()).await {
        Ok(Ok(level)) => Finding::ok(format_args!("its commands run in {level}")),
        Ok(Err(none_works)) => Finding::fault(none_works),
        Err(panic) => Finding::fault(panic),
    }
}

pub(super) async fn app(workspace: &WorkspaceConfig, app: &AppSettings, sandbox: Option<SandboxChoice>) -> Finding {
    let listed = match apps::toolbox_for(workspace, app, sandbox) {
        Ok(toolbox) => toolbox.list(&app.name).await,
        Err(error) => Err(error.into()),
    };
    match listed {
        Ok(tools) => Finding::ok(format_args!("it answers (tools: {})", tools.len())),
        Err(error) if error.is::<Unauthorized>() && app.connect_tool().is_some() => {
            Finding::ok("it wants a sign-in, for which the sponsor gets a card unless they have connected it")
        }
        Err(error) => Finding::fault(format_args!(
            "it does not work: check its `command` and `env`, or its `url` and `token` ({error})"
        )),
    }
}

#[cfg(test)]
mod tests {
    use countersign_channel::Grade;

    use super::*;

    #[test]
    fn a_disk_is_warned_of_before_it_is_full() {
        let grades = [0, 500, 5000].map(|free| space("/data".as_ref(), ByteSize::mib(free)).grade);
        assert_eq!(grades, [Grade::Fault, Grade::Warning, Grade::Ok]);
    }
}
