//! What the hook makes of each host's calls.

use std::path::Path;

use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::{
    hook::{event, hook, verdict},
    serve, team, workspace_url,
};

/// Each case is the host's tool and input, and then the gateway's, which are null if it is not asked.
async fn translates(host: &str, cases: Value) {
    let (asked, mut checks) = mpsc::unbounded_channel();
    let gateway = serve(Router::new().fallback(async move |Json(check): Json<Value>| {
        asked.send(check).unwrap();
        r#"{"decision": "allow"}"#
    }));
    for case in cases.as_array().unwrap() {
        let input = event(host, Path::new("/p"), case[0].as_str().unwrap(), &case[1]);
        assert_eq!(verdict(hook(host, gateway.url()).env("HOME", "/home/sam"), &input).await, Ok(()));
        let check = checks.try_recv().unwrap_or_default();
        assert_eq!((&check["tool"], &check["args"]), (&case[2], &case[3]), "{input}");
    }
}

fn patch(body: &str) -> Value {
    json!({ "command": format!("*** Begin Patch\n{body}\n*** End Patch\n") })
}

#[tokio::test]
async fn claudes_calls() {
    let cases = json!([
        ["Bash", { "command": "ls", "description": "Lists", "timeout": 5, "run_in_background": false },
            "shell", { "command": "ls", "cwd": "/p" }],
        ["Bash", { "command": "ls", "dangerouslyDisableSandbox": true, "novel": false },
            "shell", { "command": "ls", "cwd": "/p", "extra": { "dangerouslyDisableSandbox": true, "novel": false } }],
        ["Read", { "file_path": "~/a", "limit": 9 }, "read_file", { "path": "/home/sam/a" }],
        ["Glob", { "pattern": "**/*.{c,h}" }, "list_files", { "path": "/p" }],
        ["Glob", { "pattern": "../*" }, "list_files", { "path": "/p", "extra": { "pattern": "../*" } }],
        ["Glob", { "pattern": "{a,/b}/*" }, "list_files", { "path": "/p", "extra": { "pattern": "{a,/b}/*" } }],
        ["Grep", { "pattern": "x", "path": "./src", "-i": true }, "search_files", { "pattern": "x", "path": "/p/src" }],
        ["Write", { "file_path": "/q/a", "content": "x" }, "write_file", { "path": "/q/a", "content": "x" }],
        ["Edit", { "file_path": "a", "old_string": "x", "new_string": "y", "replace_all": true },
            "edit_file", { "path": "/p/a", "old": "x", "new": "y", "all": true }],
        ["Edit", { "file_path": "a", "old_string": "", "new_string": "y", "replace_all": false },
            "write_file", { "path": "/p/a", "content": "y" }],
        ["TodoWrite", { "todos": [] }],
        ["mcp__tracker__file", { "description": "x" }, "mcp__tracker__file", { "cwd": "/p", "input": { "description": "x" } }],
    ]);
    translates("claude", cases).await;
}

#[tokio::test]
async fn codexs_calls() {
    let mut cases = json!([
        ["Bash", { "command": "ls" }, "shell", { "command": "ls", "cwd": "/p" }],
        ["view_image", { "path": "a.png" }, "read_file", { "path": "/p/a.png" }],
        ["apply_patch", patch("*** Add File: a\n+x\n+y"), "write_file", { "path": "/p/a", "content": "x\ny\n" }],
        ["apply_patch", patch("*** Update File: a\n@@\n w\n-x\n+y"),
            "edit_file", { "path": "/p/a", "old": "w\nx\n", "new": "w\ny\n" }],
        ["update_plan", { "plan": [] }],
    ]);
    for body in [
        "*** Delete File: a",
        "*** Add File: a\n+x\n*** Add File: b\n+y",
        "*** Update File: a\n*** Move to: b\n@@\n-x\n+y",
        "*** Update File: a\n@@\n-x\n+y\n@@\n-z",
        "*** Update File: a\n@@ fn main\n-x\n+y",
        "*** Update File: a\n@@\n-x\n+y\n *** Delete File: b",
        "*** Update File: a\n@@\n+y",
    ] {
        let whole = json!(["apply_patch", patch(body), "apply_patch", { "cwd": "/p", "input": patch(body) }]);
        cases.as_array_mut().unwrap().push(whole);
    }
    translates("codex", cases).await;
}

#[tokio::test]
async fn geminis_calls() {
    let cases = json!([
        ["run_shell_command", { "command": "ls", "dir_path": "src", "description": "Lists", "wait_for_previous": true },
            "shell", { "command": "ls", "cwd": "/p/src" }],
        ["run_shell_command", { "command": "ls", "is_background": true },
            "shell", { "command": "ls", "cwd": "/p", "extra": { "is_background": true } }],
        ["read_file", { "file_path": "a", "start_line": 2 }, "read_file", { "path": "/p/a" }],
        ["list_directory", { "dir_path": "." }, "list_files", { "path": "/p" }],
        ["glob", { "pattern": "*.rs", "dir_path": null }, "list_files", { "path": "/p" }],
        ["grep_search", { "pattern": "x", "include_pattern": "*.rs" }, "search_files", { "pattern": "x", "path": "/p" }],
        ["write_file", { "file_path": "a", "content": "x" }, "write_file", { "path": "/p/a", "content": "x" }],
        ["replace", { "file_path": "a", "instruction": "Fix", "old_string": "x", "new_string": "y" },
            "edit_file", { "path": "/p/a", "old": "x", "new": "y" }],
        ["grep_search", { "pattern": "f(", "fixed_strings": true }, "search_files", { "pattern": r"f\(", "path": "/p" }],
        ["write_todos", { "todos": [] }],
        ["web_fetch", { "prompt": "x" }, "web_fetch", { "cwd": "/p", "input": { "prompt": "x" } }],
    ]);
    translates("gemini", cases).await;
}

#[tokio::test]
async fn the_gate_understands_the_file_calls() {
    let team = team("").await;
    let plan = &team.program.plan;
    plan.write("work/a.txt", "one");
    let run = async |tool, input: Value| {
        let input = event("claude", &plan.path("work"), tool, &input);
        verdict(hook("claude", &workspace_url(&team.program)).args(["--wait", "0"]), &input).await
    };
    for (tool, input) in [
        ("Read", json!({ "file_path": "a.txt" })),
        ("Glob", json!({ "pattern": "*" })),
        ("Grep", json!({ "pattern": "on+e" })),
        ("Write", json!({ "file_path": "b.txt", "content": "" })),
        ("Edit", json!({ "file_path": "a.txt", "old_string": "one", "new_string": "two" })),
        ("Edit", json!({ "file_path": "c.txt", "old_string": "", "new_string": "new" })),
    ] {
        assert_eq!(run(tool, input).await, Ok(()), "{tool}");
    }
    let guarded = run("Read", json!({ "file_path": "../acme.toml" })).await;
    assert!(guarded.unwrap_err().contains("the gateway's own files"));
    let elsewhere = run("Write", json!({ "file_path": "../elsewhere.txt", "content": "Hello there" })).await;
    assert!(elsewhere.unwrap_err().contains("sponsor has been asked"));
    assert!(team.sam.card().await.says("Hello there"));
}
