//! Local scripts are a part of the action.

use countersign_tools::{SandboxChoice, ToolError};
use countersign_types::{Action, Digest, Script, ToolCall};

use crate::site::{SPONSOR, Site};

fn scripts(site: &Site, command: &str) -> Vec<Script> {
    let Action::Shell { scripts, .. } = site.shell(command).action else { panic!("not a shell action") };
    scripts
}

#[test]
fn a_script_comes_with_its_text_however_it_is_run() {
    let site = Site::new(SandboxChoice::Off);
    site.write("bin/job", "echo hi");
    let path = site.folder.join("bin/job").to_str().unwrap().into();
    let expected = [Script { path, digest: Some(Digest::of("echo hi")), text: Some("echo hi".into()) }];
    #[rustfmt::skip]
    let commands = [
        "bin/job data", "./bin/job; bin/job", "sh bin/job data", "/bin/bash -eu -o pipefail bin/job", ". bin/job",
        "source bin/job", "python3.12 -W ignore bin/job data", "node --require=bin/job -e a", "deno run -A bin/job",
        "awk -F , -f bin/job data", "sh < bin/job", "sh -s a < bin/job", "cat bin/job | python3 -", "sh bin/j*",
        "cd bin && ./job", "env -C bin ./job", "sudo -u a timeout 5 bin/job", "sh -c 'bin/job'", "echo $(bin/job)",
        "find . -exec bin/job {} +",
    ];
    for command in commands {
        assert_eq!(scripts(&site, command), expected, "{command}");
    }
}

#[test]
fn data_and_system_programs_are_not_scripts() {
    let site = Site::new(SandboxChoice::Off);
    site.write("data", "");
    for command in ["cat ./data", "/bin/ls > ./data", "sudo wc ./data", "python3 -m a data", "awk 1 data", "wc <data"] {
        assert_eq!(scripts(&site, command), [], "{command}");
    }
}

#[test]
fn what_is_missing_binary_or_private_has_no_text() {
    let site = Site::new(SandboxChoice::Off);
    let program = vec![0; 1 << 20];
    site.write("program", &program);
    site.write(".env", "KEY=1");
    site.fifo("pipe");
    for (command, digest) in [
        ("./missing", None),
        ("sh pipe", None),
        ("sh ROOT/acme.toml", None),
        ("./program", Some(Digest::of(program))),
        (". ./.env", Some(Digest::of("KEY=1"))),
    ] {
        let found: Vec<_> = scripts(&site, command).into_iter().map(|script| (script.digest, script.text)).collect();
        assert_eq!(found, [(digest, None)], "{command}");
    }
}

#[test]
fn a_script_too_long_to_show_is_refused() {
    let site = Site::new(SandboxChoice::Off);
    site.write("long", "日".repeat(100_000));
    assert!(matches!(site.describe(&ToolCall::shell("sh long")), Err(ToolError::ActionTooLarge(_))));
}

#[tokio::test]
async fn a_script_that_changed_after_approval_does_not_run() {
    let site = Site::new(SandboxChoice::Off);
    site.write("edited", "true");
    site.write("harmless", "true");
    site.link("relinked", "harmless");
    let approved = ["sh edited", "sh created", "sh relinked"].map(|command| site.shell(command));
    for script in ["edited", "created", "other"] {
        site.write(script, "touch ran");
    }
    site.link("relinked", "other");
    for call in &approved {
        assert!(matches!(site.carry_out(call, SPONSOR).await, Err(ToolError::Changed)));
    }
    assert_eq!(site.read("ran"), None);
    site.output("sh edited", SPONSOR).await;
    assert!(site.read("ran").is_some());
}
