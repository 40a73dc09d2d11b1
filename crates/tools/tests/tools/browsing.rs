//! `list_files` and `search_files`.

use std::fs;

use countersign_tools::{SandboxChoice, ToolError};
use countersign_types::Clearance;
use serde_json::{Value, json};

use crate::site::{LIMITS, SPONSOR, Site, TEAMMATE};

#[tokio::test]
async fn a_listing_is_sorted_and_tells_the_kinds_apart() {
    let site = Site::new(SandboxChoice::Off);
    assert_eq!(site.make("list_files", json!({ "path": "shared" }), SPONSOR).await, "The folder is empty.");
    site.write("b\nc", "123");
    site.link("a", "shared");
    for args in [Value::Null, json!({}), json!({ "path": "" })] {
        assert_eq!(site.make("list_files", args, SPONSOR).await, "a (link)\nb\u{fffd}c (3 bytes)\nshared/");
    }
}

#[tokio::test]
async fn a_search_gives_the_file_and_line_of_each_match() {
    let site = Site::new(SandboxChoice::Off);
    site.write("a/one.txt", "no\nDisk 9\r\n");
    site.write("two.txt", format!("disk 10\n{} disk 1", "x".repeat(2000)));
    site.write("binary", "disk 1\n\0");
    site.write(".git/packed", "disk 1");
    site.fifo("pipe");
    let search =
        |path: Option<&str>, pattern| site.make("search_files", json!({ "pattern": pattern, "path": path }), SPONSOR);
    assert_eq!(
        search(None, r"(?i)disk \d+$").await,
        "a/one.txt:2: Disk 9\ntwo.txt:1: disk 10\ntwo.txt:2: [a long line]"
    );
    assert_eq!(search(Some("a/one.txt"), "no").await, "a/one.txt:1: no");
    assert_eq!(search(None, "tape").await, "Nothing matches.");
    assert!(search(None, "(").await.contains("not a regular expression"));
    assert!(search(Some("missing"), "a").await.contains("no such file"));
}

#[tokio::test]
async fn a_teammate_is_shown_only_what_is_shared() {
    let site = Site::with(SandboxChoice::Off, LIMITS, |grounds| {
        grounds.notes = Some(grounds.folder.join("shared/notes.md"));
        grounds.instructions = Some(grounds.folder.join("shared/ops.md"));
    });
    for file in ["shared/report", "shared/.env", "shared/.ssh/key", "shared/notes.md", "shared/ops.md", "own/file"] {
        site.write(file, "secret");
    }
    for (link, target) in [("shared/up", "../own"), ("shared/file", "../own/file"), ("shared/root", "ROOT")] {
        site.link(link, target);
    }
    assert_eq!(site.make("list_files", json!({ "path": "shared" }), TEAMMATE).await, "report (6 bytes)");
    let found = site.make("search_files", json!({ "path": "shared", "pattern": "secret" }), TEAMMATE).await;
    assert_eq!(found, "shared/report:1: secret");
}

#[tokio::test]
async fn the_sponsor_is_not_shown_the_gateways_files_or_their_notes_in_a_room() {
    let site = Site::new(SandboxChoice::Off);
    site.write("ROOT/.env", "secret of .env");
    let in_a_room = Clearance { sponsor: true, notes: false, read_only: false };
    let search = json!({ "path": "ROOT", "pattern": "secret" });
    let files =
        |found: String| found.lines().map(|line| line.rsplit(' ').next().unwrap()).collect::<Vec<_>>().join(" ");
    assert_eq!(files(site.make("search_files", search.clone(), in_a_room).await), "ops.md");
    assert_eq!(files(site.make("search_files", search, SPONSOR).await), "notes.md ops.md");
    assert_eq!(
        site.make("list_files", json!({ "path": "ROOT" }), in_a_room).await,
        ".env (14 bytes)\nops.md (16 bytes)"
    );
    assert_eq!(site.make("list_files", json!({ "path": ".." }), SPONSOR).await, "ops/");
}

#[tokio::test]
async fn a_link_swapped_in_after_the_check_is_not_entered() {
    let site = Site::new(SandboxChoice::Off);
    let calls =
        [("list_files", json!({ "path": "shared" })), ("search_files", json!({ "path": "shared", "pattern": "." }))];
    let approved = calls.map(|(tool, args)| site.describe(&site.call(tool, &args)).unwrap());
    fs::remove_dir(site.folder.join("shared")).unwrap();
    site.link("shared", "ROOT");
    for call in &approved {
        assert!(matches!(site.carry_out(call, TEAMMATE).await, Err(ToolError::Changed)));
    }
}

#[tokio::test]
async fn a_long_result_is_cut_and_says_so() {
    let site = Site::new(SandboxChoice::Off);
    site.write("file", "a\n".repeat(5000));
    let found = site.make("search_files", json!({ "pattern": "a" }), SPONSOR).await;
    assert_eq!(found.lines().count(), 1001);
    assert!(found.ends_with("Ask for less.]"));
}
