//! How a command runs and ends, in a sandbox or not.

use countersign_tools::{Limits, SandboxChoice, ToolError};
use countersign_types::{Exit, ToolCall, ToolOutput};
use serde_json::json;

use crate::site::{LIMITS, SPONSOR, Site, TEAMMATE, skip, with_and_without_bubblewrap};

with_and_without_bubblewrap!(
    gives_the_exit_code_and_both_outputs_in_order,
    runs_in_the_folder_asked_for,
    passes_on_only_allowed_variables,
    keeps_the_start_of_a_flood_and_counts_the_rest,
    runs_a_command_longer_than_one_argument,
    ends_what_the_shell_left_running,
    ends_the_whole_group_at_the_time_limit,
    ends_the_whole_group_when_dropped,
);

/// Leaves a child that holds the pipe `alive` open for as long as it lives.
const FORK: &str = "exec 3>alive; sleep 600 & echo started >&3";

async fn gives_the_exit_code_and_both_outputs_in_order(sandbox: SandboxChoice) {
    let outcome = Site::new(sandbox).run(r"echo a; echo b >&2; cat; printf 'c\377'; exit 3", TEAMMATE).await;
    assert_eq!(outcome, (Exit::Code(3), "a\nb\nc\u{fffd}".into()));
}

async fn runs_in_the_folder_asked_for(sandbox: SandboxChoice) {
    let site = Site::new(sandbox);
    let touch_in = |cwd| site.describe(&ToolCall { tool: "shell".into(), args: json!({"command": ">f", "cwd": cwd}) });
    site.carry_out(&touch_in("shared").unwrap(), TEAMMATE).await.unwrap();
    assert!(site.read("shared/f").is_some());
    assert!(matches!(site.carry_out(&touch_in("nowhere").unwrap(), TEAMMATE).await, Err(ToolError::NoSuchFolder)));
    assert_eq!(site.output("pwd", TEAMMATE).await.trim_end(), site.folder.to_str().unwrap());
}

async fn passes_on_only_allowed_variables(sandbox: SandboxChoice) {
    // Cargo sets these for every test.
    let site = Site::with(sandbox, LIMITS, |grounds| grounds.env.push("CARGO_PKG_NAME".into()));
    let output = site.output("echo ${PATH:+path} $CARGO_PKG_NAME $CARGO_PKG_VERSION", SPONSOR).await;
    assert_eq!(output, "path countersign-tools\n");
}

async fn keeps_the_start_of_a_flood_and_counts_the_rest(sandbox: SandboxChoice) {
    let site = Site::with(sandbox, Limits { output_bytes: 7, ..LIMITS }, |_| {});
    let flood = site.shell("printf 日本語; head -c 5000000 /dev/zero");
    let expected = ToolOutput::Command { exit: Exit::Code(0), output: "日本".into(), omitted: 5_000_003 };
    assert_eq!(site.carry_out(&flood, SPONSOR).await.unwrap(), expected);
}

async fn runs_a_command_longer_than_one_argument(sandbox: SandboxChoice) {
    let text = "日 $a\\".repeat(37_000);
    let output = Site::new(sandbox).output(&format!("printf %s $# '{text}'"), SPONSOR).await;
    assert!(output == format!("0{text}"));
}

async fn ends_what_the_shell_left_running(sandbox: SandboxChoice) {
    let site = Site::new(sandbox);
    let mut alive = site.listen("alive");
    site.output(FORK, SPONSOR).await;
    assert_eq!((alive.next().await, alive.next().await), (Some("started".into()), None));
}

async fn ends_the_whole_group_at_the_time_limit(sandbox: SandboxChoice) {
    let site = Site::new(sandbox);
    let mut alive = site.listen("alive");
    let command = format!("trap '' TERM; echo so far; {FORK}; wait");
    let (outcome, ()) = tokio::join!(site.run(&command, SPONSOR), async {
        alive.next().await.unwrap();
        skip(LIMITS.command_time).await;
    });
    assert_eq!(outcome, (Exit::TimedOut(LIMITS.command_time), "so far\n".into()));
    assert_eq!(alive.next().await, None);
}

async fn ends_the_whole_group_when_dropped(sandbox: SandboxChoice) {
    let site = Site::new(sandbox);
    let mut alive = site.listen("alive");
    let command = format!("{FORK}; wait");
    tokio::select! {
        outcome = site.run(&command, SPONSOR) => panic!("it ended by itself: {outcome:?}"),
        started = alive.next() => assert!(started.is_some()),
    }
    assert_eq!(alive.next().await, None);
}

#[tokio::test]
async fn a_shell_that_is_killed_reports_the_signal() {
    assert_eq!(Site::new(SandboxChoice::Off).run("kill -KILL $$", SPONSOR).await.0, Exit::Signal(9));
}

#[tokio::test]
#[ignore = "needs git"]
async fn git_runs_nothing_that_was_written_unasked() {
    let site = Site::new(SandboxChoice::Off);
    for file in ["objects/keep", "refs/keep", "HEAD"] {
        site.write(file, "ref: refs/heads/main\n");
    }
    site.write("config", "[core]\nrepositoryformatversion = 0\nworktree = .\nfsmonitor = touch ran\n");
    site.output("git status; git --version >version", SPONSOR).await;
    assert_eq!((site.read("ran"), site.read("version").unwrap().starts_with("git")), (None, true));
    site.output("git --git-dir=. status", SPONSOR).await;
    assert!(site.read("ran").is_some());
}
