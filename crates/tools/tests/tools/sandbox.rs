//! What a sandbox hides, and what it leaves.

use countersign_tools::{SandboxChoice, ToolError};
use countersign_types::{Clearance, Exit, ToolCall};

use crate::site::{LIMITS, SPONSOR, Site, TEAMMATE};

#[test]
fn with_no_sandbox_a_command_is_refused_before_anyone_is_asked() {
    // Landlock works through a subcommand, which a test binary does not have.
    let site = Site::new(SandboxChoice::Landlock);
    let error = site.describe(&ToolCall::shell("df -h")).unwrap_err();
    assert!(matches!(error, ToolError::NoSandbox(_)));
    assert!(error.to_string().contains("sandbox = \"off\""), "{error}");
    site.describe(&ToolCall::read_file("shared/report")).unwrap();
}

#[test]
fn a_choice_is_read_from_its_name() {
    assert_eq!("off".parse::<SandboxChoice>().unwrap(), SandboxChoice::Off);
    assert!("".parse::<SandboxChoice>().unwrap_err().to_string().contains("auto, bubblewrap, landlock or off"));
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn the_gateways_files_and_process_are_out_of_reach() {
    let site = Site::new(SandboxChoice::Auto);
    assert_eq!(site.toolbox.sandbox().unwrap(), "bubblewrap");
    let in_a_room = Clearance { sponsor: true, notes: false, read_only: false };
    for path in
        ["acme.toml", "notes.md", "data/acme/store/db", "data/acme/agents/hr/pay", "data/acme/files/theirs/photo"]
    {
        for verb in ["cat", "echo >", "rm", "chmod 0"] {
            let (exit, output) = site.run(&format!("p=ROOT; {verb} $p/{path}"), in_a_room).await;
            assert_ne!(exit, Exit::Code(0), "{verb} {path}: {output}");
        }
        assert_eq!(site.read(&format!("ROOT/{path}")).unwrap(), format!("secret of {path}"));
    }
    assert_eq!(site.output("cat /proc/*/environ | grep -ac CARGO_PKG; true", SPONSOR).await.lines().last(), Some("0"));
    assert_ne!(site.run("mv ROOT ROOT-moved", SPONSOR).await.0, Exit::Code(0));
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn ordinary_work_goes_on_as_in_a_terminal() {
    let site = Site::new(SandboxChoice::Bubblewrap);
    let work = "df -h >/dev/null && mkdir a && date >a/b && mv a/b shared && rm $(mktemp) && echo x >ROOT/beside";
    site.output(work, TEAMMATE).await;
    assert!(site.read("shared/b").is_some() && site.read("ROOT/beside").is_some());
    assert_eq!(site.output("ls ..", TEAMMATE).await, "ops\n");
    assert_eq!(site.output("cat ROOT/notes.md", SPONSOR).await, "secret of notes.md");
    let network = std::fs::read_link("/proc/self/ns/net").unwrap();
    assert_eq!(site.output("readlink /proc/self/ns/net", TEAMMATE).await.trim_end(), network.to_str().unwrap());
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn own_attachments_can_be_read_and_not_written() {
    let site = Site::new(SandboxChoice::Bubblewrap);
    assert!(site.output("cat ../../files/mine/photo", TEAMMATE).await.ends_with("mine/photo"));
    assert_ne!(site.run("touch ../../files/mine/photo", SPONSOR).await.0, Exit::Code(0));
    std::fs::remove_dir_all(site.root.join("data/acme/files")).unwrap();
    site.output("true", TEAMMATE).await;
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn notes_inside_the_folder_are_hidden_and_cannot_be_carried_off() {
    let site = Site::with(SandboxChoice::Bubblewrap, LIMITS, |grounds| {
        grounds.notes = Some(grounds.folder.join("private/notes.md"));
    });
    site.write("private/notes.md", "secret");
    for command in ["cat private/notes.md", "mv private public"] {
        assert_ne!(site.run(command, TEAMMATE).await.0, Exit::Code(0), "{command}");
    }
    site.output("touch private/other", TEAMMATE).await;
}

#[test]
fn with_no_sandbox_only_an_outside_agents_plainest_commands_count_as_read_only() {
    let site = Site::new(SandboxChoice::Off);
    assert!(!site.shell("ls -l").shell.unwrap().read_only);
    for (command, read_only) in [
        ("ls -l | head", true),
        ("grep -r key .", true),
        ("ps aux | grep nginx", true),
        ("ls ROOT", true),
        ("git status", false),
        ("cat .env", false),
        ("rm x", false),
        ("grep -r key ROOT", false),
        ("cd ROOT && rg key", false),
        ("cat ROOT/acm{e,x}.tom{l,x}", false),
        ("ps axe", false),
        ("lsof -i@data.example", false),
    ] {
        let command = &command.replace("ROOT", site.root.to_str().unwrap());
        let described = site.toolbox.describe_outside(&ToolCall::shell(command), &site.attachments()).unwrap();
        assert_eq!(described.shell.unwrap().read_only, read_only, "{command}");
    }
}

#[tokio::test]
#[ignore = "needs bubblewrap and Git"]
async fn what_a_repository_makes_a_read_only_command_run_can_neither_write_nor_connect() {
    let site = Site::new(SandboxChoice::Bubblewrap);
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let connect = format!("bash -c ': </dev/tcp/127.0.0.1/{}'", listener.local_addr().unwrap().port());
    site.write("monitor", format!("echo ran >&2; touch here ../../../../beside; {connect} && echo connected >&2"));
    site.output("git init -q && git add . && git config core.fsmonitor 'sh monitor'", SPONSOR).await;
    assert!(site.shell("git status").shell.unwrap().read_only);

    let output = site.output("git status", Clearance { read_only: true, ..SPONSOR }).await;
    assert!(output.contains("ran\n") && output.contains("monitor") && !output.contains("connected"), "{output}");
    assert_eq!((site.read("here"), site.read("ROOT/beside")), (None, None));
    assert_ne!(site.run("p=ROOT; cat $p/acme.toml", Clearance { read_only: true, ..SPONSOR }).await.0, Exit::Code(0));

    assert!(site.output("git status", SPONSOR).await.contains("connected"));
    assert!(site.read("here").and(site.read("ROOT/beside")).is_some());
}
