//! Many workspaces in one process.

use std::fs;

use countersign_testkit::program::{Answer, Hook, Plan, Program};
use serde_json::json;

use crate::plan;

/// A folder of workspaces. Each has Sam, on a webhook whose secret is in `keys`, and an agent that works in `work`.
pub(crate) fn folder_of(plan: Plan, names: &[&str]) -> Plan {
    for name in names {
        add(&plan, name);
    }
    plan.env("COUNTERSIGN_CONFIG", "teams")
}

fn add(plan: &Plan, name: &str) {
    plan.write(&format!("keys/{name}"), secret(name));
    plan.write(&format!("work/{name}/file"), "private");
    plan.write(&format!("briefs/{name}"), "Be brief.");
    plan.write(&format!("teams/{name}.toml"), file(name));
}

fn file(name: &str) -> String {
    format!(
        "people.sam = {{ name = 'Sam', identities = ['desk:sam'] }}
         channels.desk = {{ kind = 'webhook', secret.file = '../keys/{name}', trust_senders = true }}
         agents.ops = {{ kind = 'commands', sponsor = 'sam', folder = '../work/{name}', token = 'token-of-{name}', \
                         instructions = '../briefs/{name}' }}\n"
    )
}

fn secret(name: &str) -> String {
    format!("the-secret-of-{name}")
}

pub(crate) async fn run(program: &Program, name: &str, command: &str) -> Answer {
    let hook = Hook::new(&format!("{}/w/{name}/hooks/desk", program.url()), &secret(name));
    hook.post(&json!({ "from": { "id": "sam" }, "text": format!("run {command}"), "wait_s": 600 })).await
}

pub(crate) async fn works(program: &Program, name: &str) -> bool {
    run(program, name, "echo $((6 * 7))done").await.body.contains("42done")
}

#[tokio::test]
async fn broken_workspaces_stop_no_other_and_health_says_why() {
    let plan = folder_of(plan().on_sled(), &["damaged", "good", "mistyped"]);
    plan.write("teams/mistyped.toml", file("mistyped") + "timeouts.questoin = '1h'");
    plan.write("teams/unreadable.toml", [0xff]);
    plan.write("data/damaged/store", "a file, where the store's folder should be");
    let program = plan.serve().await;

    assert!(works(&program, "good").await);
    assert_eq!(program.get("/readyz", None).await.json(), json!({ "ready": true, "failing": 3 }));
    let health = program.health().await;
    for (name, says) in [("damaged", "store"), ("mistyped", "mistyped.toml, line 4"), ("unreadable", "cannot be read")]
    {
        assert!(health["workspaces"][name]["reason"].as_str().unwrap().contains(says), "{health}");
        assert_eq!(run(&program, name, "true").await.status, 503);
    }

    program.plan.write("teams/mistyped.toml", file("mistyped"));
    fs::remove_file(program.plan.path("data/damaged/store")).unwrap();
    let reloaded = program.reload().await;
    assert!(!reloaded.status.success() && reloaded.log.contains("unreadable.toml"), "{reloaded:?}");
    assert!(works(&program, "mistyped").await && works(&program, "damaged").await);
}

#[tokio::test]
async fn a_reload_adds_and_removes_workspaces_and_touches_no_other() {
    let program = folder_of(plan(), &["acme", "old"]).serve().await;
    let (started, slow) = (program.plan.path("work/acme/started"), format!("{}; echo $((6 * 7))done", crate::SLOW));
    let (answer, ()) = tokio::join!(run(&program, "acme", &slow), async {
        countersign_testkit::eventually(async || started.exists().then_some(())).await.unwrap();
        add(&program.plan, "new");
        fs::remove_file(program.plan.path("teams/old.toml")).unwrap();
        assert_eq!(program.reload().await.printed, "Added: new\nRemoved: old\n");
        program.plan.write("work/acme/go", "");
    });
    assert!(answer.body.contains("42done"), "{answer:?}");
    assert!(works(&program, "new").await);
    assert_eq!(run(&program, "old", "true").await.status, 404);
    assert_eq!(program.reload().await.printed, "Nothing has changed.\n");
}

#[tokio::test]
async fn a_folder_that_overlaps_another_workspaces_is_refused() {
    for folder in ["../work/acme", "../work/acme/inner", "../work", "../data/acme/store"] {
        let plan = folder_of(plan(), &["acme", "beta"]);
        plan.write("teams/beta.toml", file("beta").replace("../work/beta", folder));
        let ended = plan.run("check").await;
        assert!(!ended.status.success() && ended.log.contains("this folder overlaps"), "{folder}: {ended:?}");
    }
}

/// `late` is added by a reload, and `mistyped` never runs.
async fn neighbours(sandbox: &str) -> (Program, Vec<String>) {
    let plan = folder_of(plan().on_sled().env("COUNTERSIGN_SANDBOX", sandbox), &["acme", "beta", "mistyped"]);
    plan.write("teams/mistyped.toml", "[broken\n".to_owned() + &file("mistyped"));
    let program = plan.serve().await;
    add(&program.plan, "late");
    assert_eq!(program.reload().await.printed, "Added: late\n");
    let own = |name| [format!("teams/{name}.toml"), format!("keys/{name}"), format!("work/{name}/file")];
    let files = ["beta", "late", "mistyped"]
        .into_iter()
        .flat_map(own)
        .chain(["data/late/store/db", "briefs/beta", "briefs/late"].map(String::from));
    (program, files.collect())
}

#[tokio::test]
async fn no_file_tool_reaches_another_workspaces_files() {
    let (program, files) = neighbours("off").await;
    let hook = Hook::new(&format!("{}/w/acme/v1/check", program.url()), "token-of-acme");
    let decision = async |file: &str| {
        let call = json!({ "tool": "read_file", "args": { "path": program.plan.path(file) } });
        hook.post(&call).await.json()["decision"].clone()
    };
    for file in &files {
        assert_eq!(decision(file).await, "refuse", "{file}");
    }
    assert_eq!(decision("work/acme/file").await, "allow");
}

async fn assert_commands_reach_only_their_own(sandbox: &str) {
    let (program, files) = neighbours(sandbox).await;
    program.plan.write("work/acme/list", files.join("\n") + "\nwork/acme/file\nbriefs/acme\n");
    let probe = "p=$(dirname $(dirname $PWD)); while read f; do cat $p/$f >/dev/null 2>&1 && echo can:$f; done < list";
    let output = run(&program, "acme", probe).await.messages().remove(0).text;
    let reached: Vec<_> = output.lines().filter_map(|line| line.strip_prefix("can:")).collect();
    assert_eq!(reached, ["work/acme/file", "briefs/acme"], "{output}");
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn bubblewrap_hides_other_workspaces() {
    assert_commands_reach_only_their_own("bubblewrap").await;
}

#[tokio::test]
#[ignore = "needs Landlock"]
async fn landlock_hides_other_workspaces() {
    assert_commands_reach_only_their_own("landlock").await;
}
