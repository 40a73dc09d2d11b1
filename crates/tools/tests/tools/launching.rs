//! Programs that live on, in a sandbox or not.

use countersign_tools::{Launch, Launched, SandboxChoice, ToolError};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};

use crate::site::{LIMITS, SPONSOR, Site, with_and_without_bubblewrap};

with_and_without_bubblewrap!(
    talks_over_its_streams_however_much_it_logs,
    gets_its_variables_and_a_private_home,
    ends_with_its_children_when_dropped,
    a_line_past_the_limit_ends_it,
    finds_no_code_of_the_agents,
);

fn script(site: &Site, text: &str) -> Launch {
    Launch {
        name: "test".into(),
        argv: ["sh", "-c", text, "sh", "."].map(String::from).into(),
        env: Vec::new(),
        clearance: SPONSOR,
        attachments: site.attachments(),
        writable: Vec::new(),
        line_bytes: 1000,
    }
}

async fn output(site: &Site, program: Launch) -> String {
    let (mut launched, mut output) = (site.toolbox.launch(program).await.unwrap(), String::new());
    launched.stdout.read_to_string(&mut output).await.unwrap();
    output
}

async fn talks_over_its_streams_however_much_it_logs(sandbox: SandboxChoice) {
    let site = Site::new(sandbox);
    let echo = script(&site, "head -c 300000 /dev/zero >&2; exec cat");
    let Launched { mut stdin, stdout, process } = site.toolbox.launch(echo).await.unwrap();
    let mut lines = BufReader::new(stdout).lines();
    for line in ["a".repeat(1000), "b".repeat(1000)] {
        stdin.write_all(format!("{line}\n").as_bytes()).await.unwrap();
        assert_eq!(lines.next_line().await.unwrap(), Some(line));
    }
    assert!(!process.has_ended());
}

async fn gets_its_variables_and_a_private_home(sandbox: SandboxChoice) {
    let site = Site::new(sandbox);
    let home = site.root.join("data/acme/homes/one");
    let text = "echo $KEY $CARGO_PKG_NAME >~/seen; cat /proc/[0-9]*/cmdline | grep -acFf ~/seen";
    let mut program = script(&site, text);
    program.env = vec![("KEY".into(), "k3y-of-the-app".into()), ("HOME".into(), home.to_str().unwrap().into())];
    program.writable = vec![home];
    let output = output(&site, program).await;
    assert_eq!((&*output, site.read("ROOT/data/acme/homes/one/seen")), ("0\n", Some("k3y-of-the-app\n".into())));
}

async fn ends_with_its_children_when_dropped(sandbox: SandboxChoice) {
    let site = Site::new(sandbox);
    let mut alive = site.listen("alive");
    let launched = site.toolbox.launch(script(&site, "exec 3>$1/alive; sleep 600 & echo started >&3; wait")).await;
    assert!(alive.next().await.is_some());
    drop(launched);
    assert_eq!(alive.next().await, None);
}

async fn a_line_past_the_limit_ends_it(sandbox: SandboxChoice) {
    let site = Site::new(sandbox);
    let mut launched = site.toolbox.launch(script(&site, "cat /dev/zero")).await.unwrap();
    let error = launched.stdout.read_to_end(&mut Vec::new()).await.unwrap_err();
    assert!(error.to_string().contains("a line of over 1000 B"), "{error}");
    assert!(launched.process.has_ended());
}

async fn finds_no_code_of_the_agents(sandbox: SandboxChoice) {
    let site = Site::new(sandbox);
    site.write("bin/tool", "echo planted");
    let folder = site.folder.display();
    let mut program = script(&site, "ls -A; echo $PATH $@");
    program.argv.push("--in=./bin".into());
    program.env = vec![("PATH".into(), format!("{folder}/bin:/usr/bin:/bin").into())];
    assert_eq!(output(&site, program).await, format!("/usr/bin:/bin {folder} --in={folder}/bin\n"));

    for file in ["./bin/tool".into(), "--require=./later.js".into(), format!("{folder}/bin/tool")] {
        let program = Launch { argv: vec!["sh".into(), file], ..script(&site, "") };
        assert!(matches!(site.toolbox.launch(program).await, Err(ToolError::AgentsCode(_))));
    }
}

#[tokio::test]
async fn never_starts_below_the_agents_folder() {
    let site = Site::with(SandboxChoice::Off, LIMITS, |grounds| grounds.no_attachments = grounds.folder.join("none"));
    assert_eq!(output(&site, script(&site, "pwd")).await, "/\n");
}

#[tokio::test]
async fn with_no_sandbox_to_be_had_nothing_starts() {
    let site = Site::new(SandboxChoice::Landlock);
    assert!(matches!(site.toolbox.launch(script(&site, "true")).await, Err(ToolError::NoSandbox(_))));
}
