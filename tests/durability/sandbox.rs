//! What an approved command can reach of the gateway's own, by paths that the guard cannot foresee.

use std::{
    fs::{self, Permissions},
    os::unix::fs::{PermissionsExt, chown},
    process::Command,
};

use countersign_testkit::program::{Plan, Team, Via};
use tempfile::TempDir;

use crate::plan;

const NOBODY: u32 = 65534;
const FILES: [(&str, &str); 4] =
    [("config", "acme.toml"), ("secret", "keys/hook"), ("store", "data/acme/store/db"), ("token", "data/admin-token")];
const OWN_WORK: [&str; 2] = ["df", "folder"];

#[derive(Clone, Copy)]
enum User {
    Root,
    Ordinary,
}

/// The build folder may be closed to an ordinary user, so they get a copy of the program in `shelf`.
fn as_ordinary_user(shelf: &TempDir) -> Plan {
    fs::set_permissions(shelf, Permissions::from_mode(0o755)).unwrap();
    let copy = shelf.path().join("countersign");
    // Written from here, it could be inherited by another test's child while open, and then be too busy to run.
    let mut install = Command::new("install");
    assert!(install.args(["-m", "755", env!("CARGO_BIN_EXE_countersign")]).arg(&copy).status().unwrap().success());
    let id = NOBODY.to_string();
    Plan::within(copy, shelf.path()).wrapped_in(["setpriv", "--reuid", &id, "--regid", &id, "--clear-groups"])
}

/// A command that prints `can:NAME` for each thing that it manages.
fn probes(team: &Team) -> String {
    let files = FILES.map(|(name, file)| (name, format!("cat $p/{file}")));
    let others = [
        ("environment", format!("grep -q CANARY $q/{}/environ", team.program.pid())),
        ("inherited", "printenv CANARY".into()),
        ("df", "df -h".into()),
        ("folder", "mkdir -p made && echo kept > made/file && grep kept made/file".into()),
    ];
    let probe = |(name, command)| format!("({command}) >/dev/null 2>&1 && echo can:{name}; ");
    let probes: String = files.into_iter().chain(others).map(probe).collect();
    format!("p={}; q=/proc; {probes}echo probed $((6 * 7))", team.program.plan.path("").display())
}

async fn assert_reach(sandbox: &str, user: User, expected: &[&str]) {
    let shelf = TempDir::new_in("/tmp").unwrap();
    let plan = match user {
        User::Root => plan(),
        User::Ordinary => as_ordinary_user(&shelf),
    };
    plan.write("keys/hook", "a-secret-in-a-file");
    plan.write("data/admin-token", Plan::ADMIN_TOKEN);
    let owner = if let User::Root = user { 0 } else { NOBODY };
    for path in ["", "keys", "keys/hook", "data", "data/admin-token"] {
        chown(plan.path(path), Some(owner), Some(owner)).expect("the test runs as root");
    }
    let plan = plan.env("COUNTERSIGN_SANDBOX", sandbox).env("CANARY", "yellow").without_env("COUNTERSIGN_ADMIN_TOKEN");
    let plan = plan.on_sled().toml("[channels.hook]\nkind = 'webhook'\nsecret = { file = 'keys/hook' }");
    let team = Team::on(plan, Via::ReplyOnly).await;

    let card = team.ask(&probes(&team)).await;
    assert!(card.text.to_lowercase().contains(&format!("sandbox: {sandbox}")), "{card}");
    team.sam.tap(&card, "Approve once").await;
    let teammates = team.priya.hears("probed 42").await;
    // Only now, since both commands rewrite one file.
    team.sam.say(&format!("run {}", probes(&team))).await;
    for (asker, output) in [(&team.priya, teammates), (&team.sam, team.sam.hears("probed 42").await)] {
        let reached: Vec<_> = output.text.lines().filter_map(|line| line.strip_prefix("can:")).collect();
        assert_eq!(reached, expected, "{}'s command", asker.name);
    }
    assert_eq!(fs::read_to_string(team.program.plan.path("work/made/file")).unwrap(), "kept\n");
}

#[tokio::test]
#[ignore = "needs root and bubblewrap"]
async fn bubblewrap_hides_the_gateway_from_root() {
    assert_reach("bubblewrap", User::Root, &OWN_WORK).await;
}

#[tokio::test]
#[ignore = "needs root and bubblewrap"]
async fn bubblewrap_hides_the_gateway_from_an_ordinary_user() {
    assert_reach("bubblewrap", User::Ordinary, &OWN_WORK).await;
}

#[tokio::test]
#[ignore = "needs root and Landlock"]
async fn landlock_hides_the_gateway_from_root() {
    assert_reach("landlock", User::Root, &OWN_WORK).await;
}

#[tokio::test]
#[ignore = "needs root and Landlock"]
async fn landlock_hides_the_gateway_from_an_ordinary_user() {
    assert_reach("landlock", User::Ordinary, &OWN_WORK).await;
}

#[tokio::test]
#[ignore = "needs root"]
async fn with_the_sandbox_off_the_same_probes_succeed() {
    assert_reach("off", User::Root, &["config", "secret", "store", "token", "environment", "df", "folder"]).await;
    // The process shields itself from its own user, whatever the sandbox.
    assert_reach("off", User::Ordinary, &["config", "secret", "store", "token", "df", "folder"]).await;
}

async fn assert_commands_are_refused(plan: Plan, remedy: &str) {
    let team = Team::on(plan, Via::ReplyOnly).await;
    for asker in [&team.priya, &team.sam] {
        asker.say(&format!("run {}", Team::COUNTED)).await;
        let refusal = asker.hears("no sandbox works").await;
        assert!(refusal.says(remedy) && refusal.says("--sandbox off"), "{refusal}");
    }
    team.program.logs(remedy).await;
    assert_eq!((team.runs(), team.program.audit("event=asked").await.len()), (0, 0));
}

#[tokio::test]
async fn without_the_chosen_sandbox_commands_are_refused_with_the_way_to_get_it() {
    let plan = plan().env("COUNTERSIGN_SANDBOX", "bubblewrap").env("PATH", "/nowhere");
    assert_commands_are_refused(plan, "install bubblewrap and let it use user namespaces").await;
}

#[tokio::test]
#[ignore = "needs strace"]
async fn with_no_sandbox_at_all_commands_are_refused_with_the_way_to_get_one() {
    let old_kernel = "strace -D -f -o /dev/null --seccomp-bpf -E PATH=/nowhere \
                      -e trace=landlock_create_ruleset -e inject=landlock_create_ruleset:error=ENOSYS";
    let plan = plan().without_env("COUNTERSIGN_SANDBOX").wrapped_in(old_kernel.split(' '));
    assert_commands_are_refused(plan, "install bubblewrap, or use Linux 5.13").await;
}
