//! `write_file` and `edit_file`.

use std::{
    fs::{self, Permissions},
    io::Read,
    os::unix::fs::{MetadataExt, PermissionsExt},
};

use countersign_tools::{SandboxChoice, ToolError};
use countersign_types::{Effect, Zone};
use futures_util::future::join_all;
use serde_json::json;

use crate::site::{SPONSOR, Site, TEAMMATE};

#[test]
fn only_plain_work_in_the_folder_and_the_notes_are_the_agents_own() {
    let site = Site::new(SandboxChoice::Off);
    site.link("out", "ROOT");
    site.link("CLAUDE.md", "docs/guide.md");
    for (path, effect, zone) in [
        ("drafts/plan.md", Effect::Own, Zone::Folder),
        ("ROOT/notes.md", Effect::Own, Zone::Notes),
        (".git/hooks/pre-commit", Effect::Open, Zone::Folder),
        ("shared/report", Effect::Open, Zone::Shared),
        ("src/AGENTS.md", Effect::Open, Zone::Instructions),
        ("docs/guide.md", Effect::Open, Zone::Instructions),
        ("ROOT/ops.md", Effect::Open, Zone::Instructions),
        ("out/beside", Effect::Open, Zone::Outside),
    ] {
        let described = site.describe(&site.call("write_file", &json!({ "path": path, "content": "" }))).unwrap();
        assert_eq!((described.effect, described.touches[0].zone), (effect, zone), "{path}");
    }
}

#[tokio::test]
async fn a_file_is_replaced_whole_and_keeps_its_mode() {
    let site = Site::new(SandboxChoice::Off);
    let write = |content| site.make("write_file", json!({ "path": "a/b/run.sh", "content": content }), TEAMMATE);
    assert_eq!(write("the first").await, "Wrote 9 bytes.");
    let path = site.folder.join("a/b/run.sh");
    fs::set_permissions(&path, Permissions::from_mode(0o750)).unwrap();
    let (mut reader, mut seen) = (fs::File::open(&path).unwrap(), String::new());
    write("二").await;
    reader.read_to_string(&mut seen).unwrap();
    assert_eq!((&*seen, site.read("a/b/run.sh").as_deref()), ("the first", Some("二")));
    assert_eq!(path.metadata().unwrap().mode() & 0o777, 0o750);
    assert_eq!(fs::read_dir(site.folder.join("a/b")).unwrap().count(), 1);
}

#[tokio::test]
async fn an_edit_needs_one_match_unless_it_is_for_all() {
    let site = Site::new(SandboxChoice::Off);
    for (before, old, all, report, after) in [
        ("a 日 b", "日", false, "Replaced 1 match", "a - b"),
        ("a a", "a", true, "Replaced 2 matches", "- -"),
        ("a a", "a", false, "more than once", "a a"),
        ("aaa", "aa", false, "more than once", "aaa"),
        ("a", "b", true, "not in the file", "a"),
        ("a", "", true, "not empty", "a"),
    ] {
        site.write("file", before);
        let said = site.make("edit_file", json!({ "path": "file", "old": old, "new": "-", "all": all }), SPONSOR).await;
        assert!(said.contains(report), "{said}");
        assert_eq!(site.read("file").unwrap(), after);
    }
}

#[tokio::test]
async fn edits_at_the_same_time_all_count() {
    let site = Site::new(SandboxChoice::Off);
    site.write("file", "01234567");
    let edit =
        |digit: u8| site.make("edit_file", json!({ "path": "file", "old": digit.to_string(), "new": "x" }), SPONSOR);
    join_all((0..8).map(edit)).await;
    assert_eq!(site.read("file").unwrap(), "xxxxxxxx");
}

#[tokio::test]
async fn what_cannot_be_changed_is_refused_with_the_reason() {
    let site = Site::new(SandboxChoice::Off);
    site.fifo("pipe");
    site.write("binary", b"a\xff");
    site.write("many", "a".repeat(2000));
    for (path, reason) in [("binary", "not UTF-8"), ("many", "limit of 1.0 MiB"), ("missing", "no such file")] {
        let args = json!({ "path": path, "old": "a", "new": "b".repeat(1000), "all": true });
        assert!(site.make("edit_file", args, SPONSOR).await.contains(reason), "{path}");
    }
    let closed = "ROOT/acme.toml ROOT/notes.md ROOT/ops.md AGENTS.md .env ../hr/pay ../../files/mine/photo".split(' ');
    let odd = [("pipe", "not an ordinary file"), ("shared", "not an ordinary file"), ("many/x", "cannot be written")];
    for (path, reason) in closed.map(|path| (path, "off limits")).chain(odd) {
        let said = site.make("write_file", json!({ "path": path, "content": "x" }), TEAMMATE).await;
        assert!(said.contains(reason), "{path}: {said}");
    }
    let huge = json!({ "path": "file", "content": "x".repeat(256 << 10) });
    assert!(matches!(site.describe(&site.call("write_file", &huge)), Err(ToolError::ActionTooLarge(_))));
}

#[tokio::test]
async fn a_link_swapped_in_after_the_check_is_not_written_through() {
    let site = Site::new(SandboxChoice::Off);
    let describe = |path| site.describe(&site.call("write_file", &json!({ "path": path, "content": "x" }))).unwrap();
    let approved = ["file", "folder/acme.toml"].map(describe);
    site.link("file", "ROOT/acme.toml");
    site.link("folder", "ROOT");
    for call in &approved {
        assert!(matches!(site.carry_out(call, SPONSOR).await, Err(ToolError::Changed)));
    }
    assert_eq!(site.read("ROOT/acme.toml").unwrap(), "secret of acme.toml");
}

#[tokio::test]
async fn the_sponsors_change_to_the_instructions_outlasts_a_teammates_command() {
    let site = Site::new(SandboxChoice::Off);
    let mut started = site.listen("started");
    tokio::join!(site.output("echo >started; until [ -e go ]; do sleep 0.02; done", TEAMMATE), async {
        started.next().await;
        site.make("write_file", json!({ "path": "AGENTS.md", "content": "Be brief." }), SPONSOR).await;
        site.write("go", "");
    });
    assert_eq!(site.read("AGENTS.md").unwrap(), "Be brief.");
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn notes_that_are_rewritten_stay_hidden_from_a_running_command() {
    let site = Site::new(SandboxChoice::Bubblewrap);
    let mut started = site.listen("started");
    let command = "echo >started; until [ -e go ]; do sleep 0.02; done; cat ROOT/notes.md";
    let ((_, output), ()) = tokio::join!(site.run(command, TEAMMATE), async {
        started.next().await;
        site.make("write_file", json!({ "path": "ROOT/notes.md", "content": "private" }), SPONSOR).await;
        site.write("go", "");
    });
    assert_eq!(site.read("ROOT/notes.md").unwrap(), "private");
    assert!(!output.contains("private"), "{output}");
}
