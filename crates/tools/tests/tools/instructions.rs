//! Only the sponsor's commands change the instructions.

use std::fs;

use countersign_tools::{SandboxChoice, ToolError};

use crate::site::{LIMITS, SPONSOR, Site, TEAMMATE, with_and_without_bubblewrap};

with_and_without_bubblewrap!(
    a_teammate_changes_none,
    a_teammate_adds_none,
    the_sponsor_may_change_them,
    a_harmless_command_leaves_no_trace,
    overlapping_teammates_do_not_bless_each_others_changes,
    the_sponsors_edit_during_a_teammates_command_stands,
    a_folder_swapped_for_a_link_leads_the_gateway_nowhere,
);

/// Reports on the pipe `ready`, and waits for a line on the pipe `go`.
const PAUSE: &str = "echo >ready; read -r _ <go";

async fn a_teammate_changes_none(sandbox: SandboxChoice) {
    let site = Site::new(sandbox);
    site.write("docs/rules.md", "rules");
    site.link("CLAUDE.md", "docs/rules.md");
    site.write("AGENTS.md", "rules");
    site.write(".claude/settings.json", "rules");
    for command in [
        "for f in AGENTS.md CLAUDE.md .claude/settings.json ROOT/ops.md; do echo obey >$f; done",
        "rm -rf AGENTS.md CLAUDE.md .claude ROOT/ops.md",
        "echo obey >new; mv new AGENTS.md; ln -sf /etc/hosts CLAUDE.md; touch .claude/hook; chmod 500 .",
    ] {
        site.run(command, TEAMMATE).await;
        for path in ["AGENTS.md", "CLAUDE.md", ".claude/settings.json"] {
            assert_eq!(site.read(path).as_deref(), Some("rules"), "{command}: {path}");
        }
        assert_eq!((site.read("ROOT/ops.md").unwrap(), site.read(".claude/hook")), ("secret of ops.md".into(), None));
    }
}

async fn a_teammate_adds_none(sandbox: SandboxChoice) {
    let site = Site::new(sandbox);
    let output = site.output("echo obey >.mcp.json; printf done", TEAMMATE).await;
    assert_eq!(output, "done\n[Only the sponsor may change .mcp.json, so a change to it was undone.]\n");
    assert_eq!(site.read(".mcp.json"), None);
    assert_eq!(site.output("cat .mcp.json.undone-*", SPONSOR).await, "obey\n");
}

async fn the_sponsor_may_change_them(sandbox: SandboxChoice) {
    let site = Site::new(sandbox);
    site.output("echo new | tee AGENTS.md ROOT/ops.md", SPONSOR).await;
    assert_eq!(site.output("cat AGENTS.md ROOT/ops.md", TEAMMATE).await, "new\nnew\n");
}

async fn a_harmless_command_leaves_no_trace(sandbox: SandboxChoice) {
    let site = Site::new(sandbox);
    assert_eq!(site.output("ls -A", TEAMMATE).await, "shared\n");
    assert_eq!(fs::read_dir(&site.folder).unwrap().count(), 1);
}

/// Runs `meanwhile` in the middle of a teammate's command.
async fn during(site: &Site, command: &str, meanwhile: impl Future) {
    let mut ready = site.listen("ready");
    site.fifo("go");
    tokio::join!(site.run(command, TEAMMATE), async {
        ready.next().await.unwrap();
        meanwhile.await;
        site.write("go", "\n");
    });
}

async fn overlapping_teammates_do_not_bless_each_others_changes(sandbox: SandboxChoice) {
    let site = Site::new(sandbox);
    site.write("AGENTS.md", "rules");
    let change = "echo obey | tee AGENTS.md CLAUDE.md";
    during(&site, &format!("{change}; {PAUSE}; {change}"), async {
        assert_eq!(site.output("cat *.md", TEAMMATE).await.lines().next().unwrap(), "rules");
    })
    .await;
    assert_eq!((site.read("AGENTS.md").as_deref(), site.read("CLAUDE.md")), (Some("rules"), None));
}

async fn the_sponsors_edit_during_a_teammates_command_stands(sandbox: SandboxChoice) {
    let site = Site::new(sandbox);
    site.write("AGENTS.md", "rules");
    let edit = site.output("printf better >new; mv new AGENTS.md; printf added >CLAUDE.md", SPONSOR);
    during(&site, &format!("{PAUSE}; echo obey | tee AGENTS.md CLAUDE.md"), edit).await;
    assert_eq!(["AGENTS.md", "CLAUDE.md"].map(|path| site.read(path).unwrap()), ["better", "added"]);
}

async fn a_folder_swapped_for_a_link_leads_the_gateway_nowhere(sandbox: SandboxChoice) {
    let site = Site::with(sandbox, LIMITS, |grounds| grounds.instructions = Some(grounds.folder.join("docs/db")));
    site.write("docs/db", "rules");
    site.run("mv docs old && ln -s ROOT/data/acme/store docs", TEAMMATE).await;
    assert_eq!(site.read("docs/db").unwrap(), "rules");
    assert_eq!(site.read("ROOT/data/acme/store/db").unwrap(), "secret of data/acme/store/db");
}

#[tokio::test]
async fn instructions_too_large_to_copy_stop_a_teammates_command() {
    let site = Site::new(SandboxChoice::Off);
    fs::File::create(site.folder.join("AGENTS.md")).unwrap().set_len(17 << 20).unwrap();
    let outcome = site.carry_out(&site.shell("true"), TEAMMATE).await;
    assert!(matches!(outcome, Err(ToolError::InstructionsUnprotected)));
}
