//! Tools that are approved on their paths.

use countersign_testkit::program::{Team, Via};
use serde_json::json;

use super::{RECEIPT, calls, start, with_app};
use crate::model::order;

fn paint(paths: &[&str], prompt: &str) -> String {
    order("desk__paint", json!({ "paths": paths, "prompt": prompt }))
}

fn place(team: &Team, name: &str) -> String {
    team.program.plan.path("work").join(name).display().to_string()
}

#[tokio::test]
async fn always_writes_a_rule_for_each_path_and_a_call_passes_when_all_of_its_paths_have_one() {
    let plan = with_app().toml("apps.desk.tools.paint = { effect = 'open', approve_on = 'paths' }");
    let (team, _model) = start(plan, Via::TelegramPolling).await;
    team.priya.say(&paint(&["b.png", "a.png"], "sepia")).await;
    let card = team.sam.card().await;
    assert_eq!(card.code, [format!("{}\n{}", place(&team, "b.png"), place(&team, "a.png"))]);
    assert!(card.says("each of these paths") && !card.says("sepia"), "{card}");
    team.sam.tap(&card, "Always allow").await;
    let receipt = team.sam.hears("r1, r2").await;
    team.priya.hears(RECEIPT).await;

    team.priya.say(&paint(&["./a.png"], "blurred")).await;
    team.priya.hears(RECEIPT).await;
    assert_eq!(calls(&team)[1], json!({ "paths": [place(&team, "a.png")], "prompt": "blurred" }));
    team.priya.say(&paint(&["a.png", "c.png"], "blurred")).await;
    team.sam.hears("c.png").await;

    team.sam.tap(&receipt, "Undo").await;
    team.sam.hears("r2").await;
    team.priya.say(&paint(&["a.png"], "blurred")).await;
    team.sam.hears("needs your permission").await;
    assert_eq!(calls(&team).len(), 2);
}

#[tokio::test]
async fn a_write_that_others_see_is_confirmed_whole_and_not_made_if_its_path_has_moved() {
    let plan = with_app().toml("apps.desk.tools.paint.approve_on = 'paths'");
    let (team, _model) = start(plan, Via::TelegramPolling).await;
    team.priya.say(&paint(&["a.png"], "sepia")).await;
    let card = team.sam.card().await;
    assert!(card.says(&place(&team, "a.png")) && card.says("prompt: sepia"), "{card}");

    std::os::unix::fs::symlink("b.png", place(&team, "a.png")).unwrap();
    team.sam.tap(&card, "Approve").await;
    team.sam.hears("did not run").await;
    team.priya.hears("has changed").await;
    assert!(calls(&team).is_empty());
}
