//! Tool calls, described as the tools would describe them.

use countersign_core::Referral;
use countersign_types::{
    Access, Action, Change, Described, Digest, Effect, Script, ShellReading, ToolCall, Touch, Zone,
    review::{Assessment, Unassessed},
};
use serde_json::{Value, json};

#[derive(Debug, Clone)]
pub(crate) struct Call {
    pub(crate) made: ToolCall,
    pub(crate) described: Described,
    pub(super) reason: Option<String>,
}

fn described(call: ToolCall, action: Action, effect: Effect) -> Call {
    Call { made: call, described: Described::new(action, effect), reason: None }
}

/// Here a command is simple unless it has a pipe or a list.
pub(crate) fn shell(command: &str) -> Call {
    let parts: Vec<_> = command.split(['|', ';', '&']).filter_map(shlex::split).collect();
    let simple = parts.first().filter(|_| parts.len() == 1).cloned();
    let action = Action::Shell { command: command.into(), folder: "/srv/ops".into(), scripts: Vec::new() };
    let mut call = described(ToolCall::shell(command), action, Effect::Open);
    call.described.shell = Some(ShellReading { simple, parts, read_only: false, sandbox: "landlock" });
    call
}

pub(crate) fn read(zone: Zone) -> Call {
    reading(Action::Read { path: "/srv/file".into(), lines: None }, zone)
}

pub(crate) fn reading(action: Action, zone: Zone) -> Call {
    described(ToolCall::read_file(&action.quote()), action, Effect::Read).touching(zone, Access::Read)
}

pub(crate) fn edit(path: &str, change: &str, zone: Zone) -> Call {
    let call = ToolCall { tool: "edit_file".into(), args: json!({ "path": path, "change": change }) };
    let effect = if zone == Zone::Folder { Effect::Own } else { Effect::Open };
    described(call, Action::Edit { path: path.into(), change: Change::Content(change.into()) }, effect)
        .touching(zone, Access::Write)
}

/// A tool that is approved by its paths.
pub(crate) fn paint(paths: &[&str], prompt: &str) -> Call {
    let call = ToolCall { tool: "paint".into(), args: json!({ "paths": paths, "prompt": prompt }) };
    let paths = paths.iter().map(ToString::to_string).collect();
    described(call, Action::Paths { tool: "paint".into(), paths }, Effect::Open)
}

pub(crate) fn app(effect: Effect, args: Value) -> Call {
    described(ToolCall { tool: "app".into(), args: args.clone() }, Action::other("app", args), effect)
}

pub(crate) fn fetch(url: &str) -> Call {
    let args = json!({ "url": url });
    described(ToolCall { tool: "fetch".into(), args: args.clone() }, Action::other("fetch", args), Effect::Open)
}

/// One of the tools for agents.
pub(crate) fn staffing(tool: &str, args: Value) -> Call {
    let mut call =
        described(ToolCall { tool: tool.into(), args: args.clone() }, Action::other(tool, args), Effect::Visible);
    call.described.delegates = true;
    call
}

/// A call to the app `wiki` while it is not connected.
pub(crate) fn unconnected(tool: &str) -> Call {
    let made = ToolCall { tool: format!("wiki__{tool}"), args: json!({}) };
    let mut call = described(made.clone(), Action::other(made.tool, made.args), Effect::Open);
    call.described.unconnected = true;
    call
}

pub(crate) fn message(to: &str, text: &str) -> Call {
    let call = ToolCall { tool: ToolCall::SEND_MESSAGE.into(), args: json!({ "to": to, "text": text }) };
    described(call.clone(), Action::other(call.tool, call.args), Effect::Visible)
}

/// Replaces some text in a file outside the agent's folder.
pub(crate) fn patch(old: &str, new: &str) -> Call {
    let mut call = edit("/etc/app.conf", new, Zone::Outside);
    let change = Change::Replace { old: old.into(), new: new.into(), all: false };
    call.described.action = Action::Edit { path: "/etc/app.conf".into(), change };
    call
}

impl Call {
    pub(crate) fn touching(mut self, zone: Zone, access: Access) -> Self {
        self.described.touches.push(Touch { access, zone });
        self
    }

    pub(crate) fn read_only(mut self) -> Self {
        self.described.shell.as_mut().unwrap().read_only = true;
        self
    }

    /// It comes back from its review.
    pub(crate) fn after(&self, review: &Referral, finding: Result<Assessment, Unassessed>) -> Self {
        let mut call = self.clone();
        call.described.opinion = Some(review.answer(finding));
        call
    }

    pub(crate) fn with_effect(mut self, effect: Effect) -> Self {
        self.described.effect = effect;
        self
    }

    pub(crate) fn outbound(mut self) -> Self {
        self.described.outbound = true;
        self
    }

    /// The agent asks about the call, rather than making it.
    pub(crate) fn because(self, reason: &str) -> Self {
        Self { reason: Some(reason.into()), ..self }
    }

    pub(crate) fn in_folder(mut self, path: &str) -> Self {
        let Action::Shell { folder, .. } = &mut self.described.action else { panic!("only a command has a folder") };
        *folder = path.into();
        self
    }

    pub(crate) fn with_script(mut self, path: &str, text: &str) -> Self {
        let Action::Shell { scripts, .. } = &mut self.described.action else { panic!("only a command has scripts") };
        scripts.push(Script { path: path.into(), digest: Some(Digest::of(text)), text: Some(text.into()) });
        self
    }
}
