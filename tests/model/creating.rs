//! Agents that are created from chat.

use std::{fs, path::PathBuf};

use countersign_testkit::{
    model::{Api, ScriptedModel},
    program::{Plan, Team, Via},
};
use serde_json::json;

use super::{exchange, last, obedient, order, shell};
use crate::plan;

/// Sam has had `ops` create `docs` in a room, and `docs` has written the file `page`, whose path is returned.
async fn with_docs(plan: Plan) -> (Team, ScriptedModel, PathBuf) {
    let plan = plan.toml("agents.ops.notes = 'notes.md'\nagents.ops.review = 'off'");
    plan.write("notes.md", "inside:notes\n");
    plan.write("work/file", "inside:work\n");
    let model = ScriptedModel::start(obedient);
    let team = Team::with_model(plan, Via::TelegramPolling, &model, Api::Chat).await;
    let room = team.sam.line.room("Ops", &[&team.sam, &team.priya]);
    let create = order("create_agent", json!({ "name": "docs", "instructions": "Write in haiku." }));
    exchange(&team.priya.at(&room), &create, "only the sponsor").await;
    exchange(&team.sam.at(&room), &create, "is saved").await;
    assert!(team.program.audit("event=asked").await.is_empty());

    let write = order("write_file", json!({ "path": "page", "content": "inside:page\n" }));
    exchange(&team.sam, &format!("docs: {write}"), "Result").await;
    let folder = fs::read_dir(team.program.plan.path("data/acme/created")).unwrap().next().unwrap().unwrap();
    (team, model, folder.path().join("page"))
}

#[tokio::test]
async fn a_created_agent_has_its_own_instructions_and_folder_through_a_change_and_a_restart() {
    let (mut team, model, page) = with_docs(plan()).await;
    let request = last(&model);
    assert!(request.holds("Write in haiku.") && !request.holds("inside:notes"));
    assert!(request.offers("shell") && !request.offers("create_agent"));

    let change = json!({ "name": "docs", "instructions": "Write in prose.", "tools": ["read_file"] });
    team.sam.say(&order("change_agent", change)).await;
    let card = team.sam.card().await;
    assert!(card.says("needs your confirmation") && card.says("Write in prose."), "{card}");
    team.sam.tap(&card, "Approve").await;
    team.sam.hears("is saved").await;
    team.program.restart().await;

    let read = |path: PathBuf| order("read_file", json!({ "path": path }));
    exchange(&team.sam, &format!("docs: {}", read("page".into())), "inside:page").await;
    let request = last(&model);
    assert!(request.holds("Write in prose.") && !request.holds("haiku") && !request.offers("shell"));
    for theirs in ["work/file", "notes.md"] {
        exchange(&team.sam, &format!("docs: {}", read(team.program.plan.path(theirs))), "another agent's files").await;
    }
    exchange(&team.sam, &read(page), "no approval can change it").await;
}

/// The paths are put together as the command runs, so only the sandbox is in the way.
async fn assert_kept_apart(sandbox: &str) {
    let (team, _model, page) = with_docs(plan().env("COUNTERSIGN_SANDBOX", sandbox)).await;
    let root = team.program.plan.path("");
    let (page, root) = (page.strip_prefix(&root).unwrap().display(), root.display());
    let probe = shell(&format!(
        "for f in $(echo work/file notes.md {page}); do cat $(echo {root})$f; done; echo $((6 * 7)) done"
    ));
    for (agent, own) in [("ops", &["work", "notes"][..]), ("docs", &["page"])] {
        let output = exchange(&team.sam, &format!("{agent}: {probe}"), "42 done").await;
        assert_eq!(
            output.text.lines().filter_map(|line| line.strip_prefix("inside:")).collect::<Vec<_>>(),
            own,
            "{output}"
        );
    }
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn bubblewrap_keeps_a_created_agent_and_its_creator_apart() {
    assert_kept_apart("bubblewrap").await;
}

#[tokio::test]
#[ignore = "needs Landlock"]
async fn landlock_keeps_a_created_agent_and_its_creator_apart() {
    assert_kept_apart("landlock").await;
}
