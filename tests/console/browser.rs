//! Chromium, driven by the scenarios in `browser.mjs`.

use std::{env, path::PathBuf, time::Duration};

use countersign_testkit::{components, program::Plan};
use tokio::{process::Command, time::timeout};

use crate::plan;

/// Chromium is slow on a busy machine. Each of the script's own waits gives up sooner.
const PATIENCE: Duration = Duration::from_mins(20);

fn chromium() -> PathBuf {
    let path = env::var_os("PATH").unwrap();
    let found = env::split_paths(&path).map(|folder| folder.join("chromium")).find(|program| program.is_file());
    found.expect("chromium is not on PATH: install Debian's package")
}

async fn play(scenario: &str, plan: Plan) {
    let program = plan.serve().await;
    let link = program.prints("/join/").await;
    let mut node = Command::new(components::find("node"));
    node.args(["--input-type=module", "--eval", include_str!("browser.mjs"), scenario, link.trim()]).arg(chromium());
    // A script that is given as text finds its packages from the working folder.
    node.current_dir(components::find("node").parent().unwrap()).env_clear().env("PATH", components::search_path());
    node.env("HOME", program.plan.path("")).kill_on_drop(true);
    let output = timeout(PATIENCE, node.output()).await.unwrap().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_fresh_start_goes_from_asking_through_approval_to_the_audit_log() {
    play("firstMinute", plan()).await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn every_page_keeps_hostile_text_as_text_and_is_accessible_on_a_desk_and_a_phone() {
    play("everyPage", plan()).await;
}
