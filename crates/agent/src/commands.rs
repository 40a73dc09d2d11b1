//! Chat-ops with no model: `run df -h` and `get shared/report.pdf`.

use std::path::PathBuf;

use async_trait::async_trait;
use bytesize::ByteSize;
use countersign_types::{
    Exit, Outcome, Prompt, Resolution, ToolCall, ToolOutput, fenced,
    typed::{order, run_order},
};

use crate::{Agent, Called, Handle, Reply, Turn};

const USAGE: &str = "Send `run` and a command, as in `run df -h`, or `get` and a file's path. `/help` lists the rest.";

#[derive(Debug)]
pub struct Commands;

#[async_trait]
impl Agent for Commands {
    async fn take_turn(&self, turn: Turn, handle: &dyn Handle) -> Reply {
        let reply = match turn.prompts.into_iter().next() {
            Some(Prompt::Resolved(Resolution { outcome, call: Some(call), .. })) if outcome.allows() => {
                report(handle.call(call).await)
            }
            Some(Prompt::Resolved(resolution)) => Reply::failure(not_run(&resolution)),
            Some(Prompt::Message { text, attachments, .. }) => match requested_call(&text) {
                Some(call) => report(handle.call(call).await),
                None if attachments.is_empty() => Reply::failure(USAGE),
                None => Reply::default(),
            },
            None => Reply::default(),
        };
        Reply { markdown: saved(&turn.files) + &reply.markdown, ..reply }
    }
}

fn requested_call(text: &str) -> Option<ToolCall> {
    let run = run_order(text).map(|command| ToolCall::shell(&command));
    run.or_else(|| order("get", text).map(|path| ToolCall::read_file(&path)))
}

fn saved(files: &[PathBuf]) -> String {
    if files.is_empty() {
        return String::new();
    }
    let paths: Vec<_> = files.iter().map(|path| path.to_string_lossy()).collect();
    format!("Your commands can read what you attached at:\n{}\n\n", fenced(&paths.join("\n")))
}

fn report(called: Called) -> Reply {
    match called {
        Called::Ran(ToolOutput::Command { exit, output, omitted }) => {
            Reply { failed: exit != Exit::Code(0), ..transcript(exit, &output, omitted).into() }
        }
        Called::Ran(ToolOutput::File { name, bytes }) if bytes.is_empty() => {
            format!("This file is empty:\n{}", fenced(&name)).into()
        }
        Called::Ran(ToolOutput::File { name, bytes }) => Reply { files: vec![(name, bytes)], ..Reply::default() },
        Called::Ran(ToolOutput::Text(text)) => fenced(&text).into(),
        Called::Failed(words) => Reply::failure(words),
        Called::Told(words) => words.into(),
        Called::Waiting(_) => Reply::default(),
    }
}

fn transcript(exit: Exit, output: &str, omitted: u64) -> String {
    let output = output.trim_end();
    let mut paragraphs = Vec::new();
    if output.is_empty() {
        paragraphs.push(format!("The command printed nothing, and {exit}."));
    } else {
        paragraphs.push(fenced(output));
        paragraphs.extend((exit != Exit::Code(0)).then(|| format!("The command {exit}.")));
    }
    if omitted > 0 {
        paragraphs.push(format!("Another {} of output was past the limit, and was not kept.", ByteSize(omitted)));
    }
    paragraphs.join("\n")
}

fn not_run(Resolution { outcome, call, words, .. }: &Resolution) -> String {
    let why = match outcome {
        Outcome::Refused => "The sponsor refused",
        Outcome::Expired => "The sponsor did not answer in time",
        Outcome::Dropped => "The sponsor could not be reached",
        _ => "The sponsor replied, but neither approved nor refused",
    };
    let command = call.as_ref().and_then(|call| call.args.get("command")?.as_str());
    let request = command.map_or_else(|| ".".into(), |command| format!(":\n{}", fenced(command)));
    let words = words.as_deref().map(|words| format!("\nThey said:\n{}", fenced(words))).unwrap_or_default();
    let again = if *outcome == Outcome::Refused { "" } else { "\nYou may ask again." };
    format!("{why}, so this did not run{request}{words}{again}")
}
