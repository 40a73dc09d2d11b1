//! The tools for tasks and routines.

use countersign_types::ToolSpec;
use serde_json::json;

use super::spec;

pub(super) fn check_task(instruction: &str) -> Result<(), String> {
    (!instruction.trim().is_empty()).then_some(()).ok_or_else(|| "A task needs an instruction.".into())
}

pub(super) fn specs() -> Vec<ToolSpec> {
    let text = |description: &str| json!({ "type": "string", "description": description });
    let instruction = text("Everything that is needed, since it will not see this conversation");
    let name = text("Short, with no spaces, such as disk-check");
    vec![
        spec(
            "start_task",
            "Start work in the background, for your sponsor only. It reports to this chat when it is done.",
            json!({ "instruction": instruction }),
            &["instruction"],
        ),
        spec(
            "save_routine",
            "Save an instruction to run on a schedule or at a later time, or replace the routine of that name. Your \
             sponsor confirms it first.",
            json!({
                "name": name,
                "instruction": instruction,
                "schedule": text("Five fields of cron, such as 0 9 * * 1-5, or one local time, such as 2030-01-07 09:00"),
                "timezone": text("Such as Europe/Berlin. Leave it out for the team's own"),
                "chat": text("Where it reports, as channel:id. Leave it out for your sponsor's own chat"),
            }),
            &["name", "instruction", "schedule"],
        ),
        spec(
            "list_routines",
            "List your routines, a page at a time.",
            json!({ "after": text("The last name on the page before") }),
            &[],
        ),
        spec(
            "remove_routine",
            "Remove a routine, once your sponsor has confirmed it.",
            json!({ "name": name }),
            &["name"],
        ),
        spec("run_routine", "Run a saved routine now, besides its schedule.", json!({ "name": name }), &["name"]),
    ]
}
