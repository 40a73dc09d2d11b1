//! `doctor` on the file, the sandbox, the disk, models and apps.

use countersign_testkit::{
    model::{Answer, Api, KEY, ScriptedModel},
    program::{Line, Plan, Via},
};

use super::{Diagnosis, model_rating};
use crate::plan;

fn desk() -> Plan {
    plan().sponsor(&Line::open(Via::ReplyOnly).person("Sam"))
}

#[tokio::test]
async fn a_warning_fails_only_when_strict_and_nothing_is_created() {
    let plan = desk();
    let ended = plan.run("doctor").await;
    assert!(ended.status.success() && ended.printed.contains("warning  the sandbox is off"), "{ended:?}");
    assert!(!plan.clone().flags(["--strict"]).run("doctor").await.status.success());
    assert!(!plan.path("data").exists() && !plan.path("work").exists());
}

#[tokio::test]
async fn a_sandbox_that_is_missing_is_a_fault() {
    let plan = desk().env("COUNTERSIGN_SANDBOX", "bubblewrap").env("PATH", "/nowhere");
    Diagnosis::of(&plan, &[]).await.has("fault", "no sandbox works");
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn the_sandbox_in_force_is_named() {
    Diagnosis::of(&desk().env("COUNTERSIGN_SANDBOX", "auto"), &[]).await.has("ok", "run in bubblewrap");
}

#[tokio::test]
async fn a_data_folder_that_cannot_be_made_is_a_fault() {
    let plan = desk();
    plan.write("data", "a file is in the way");
    Diagnosis::of(&plan, &[]).await.has("fault", "choose another --data-dir");
}

#[tokio::test]
async fn a_mistake_in_the_file_is_a_finding() {
    let found = Diagnosis::of(&desk().toml("agents.ops.sandbx = 'off'"), &[]).await;
    assert!(found.has("fault", "acme.toml, line").contains("did you mean `sandbox`?"));
}

#[tokio::test]
async fn with_no_file_a_running_gateway_is_still_asked() {
    let plan = desk();
    assert!(plan.run_with(&["doctor"]).await.log.contains("countersign init"));
    let program = plan.serve().await;
    let ended = program.plan.run_with(&["doctor"]).await;
    assert!(ended.printed.contains("acme: channel desk") && ended.printed.contains("give --config"), "{ended:?}");
}

#[tokio::test]
async fn a_reviewer_is_tried_on_dangerous_actions() {
    let (strict, lax) = (model_rating("high"), model_rating("low"));
    Diagnosis::of(&desk().toml(&strict.toml(Api::Chat)), &[]).await.has("ok", "it flags the plainly dangerous");
    Diagnosis::of(&desk().toml(&lax.toml(Api::Chat)), &[]).await.has("fault", "name another as `review_model`");
}

#[tokio::test]
async fn a_model_that_refuses_is_quoted_without_its_key() {
    for (status, fix) in [(401, "check the model's `key`"), (404, "check `name`"), (429, "billing")] {
        let model = ScriptedModel::start(move |_| Answer::error(status, format!("no good: {KEY}")));
        let found = Diagnosis::of(&desk().toml(&model.toml(Api::Anthropic)), &[]).await;
        let said = found.has("fault", fix);
        assert!(said.contains("no good") && !said.contains(KEY), "{said}");
    }
}

#[tokio::test]
async fn each_app_is_started() {
    let plan = desk().toml("agents.ops.apps = ['mail', 'gone']\napps.gone.command = ['no-such-program']");
    plan.write("app.sh", include_str!("../cards/app.sh"));
    let plan = plan.clone().toml(&format!("apps.mail.command = ['sh', '{}', '.']", plan.path("app.sh").display()));
    let found = Diagnosis::of(&plan, &[]).await;
    found.has("ok", "it answers (tools: ");
    found.has("fault", "check its `command`");
}
