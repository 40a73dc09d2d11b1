//! Findings, for a terminal or as JSON. They quote platforms, apps and providers, so each is made one harmless line.

use anyhow::ensure;
use countersign_channel::{Finding, Grade};
use countersign_gateway::Secrets;
use countersign_types::unicode::one_line;
use dialoguer::console::{Term, style};
use serde::Serialize;
use serde_json::json;
use unicode_width::UnicodeWidthStr;

use crate::say;

const LONGEST_LINE: usize = 1000;
/// Where a message starts, after its grade.
const MARGIN: usize = 11;

#[derive(Serialize)]
struct Entry {
    workspace: Option<String>,
    subject: String,
    #[serde(flatten)]
    finding: Finding,
}

pub(crate) struct Report {
    entries: Vec<Entry>,
    secrets: Secrets,
}

impl Report {
    pub(crate) fn new(secrets: Secrets) -> Self {
        Self { entries: Vec::new(), secrets }
    }

    pub(crate) fn add(&mut self, workspace: Option<&str>, subject: &str, findings: impl IntoIterator<Item = Finding>) {
        self.entries.extend(findings.into_iter().map(|Finding { grade, mut message }| {
            self.secrets.scrub(&mut message);
            Entry {
                workspace: workspace.map(|name| one_line(name, LONGEST_LINE)),
                subject: one_line(subject, LONGEST_LINE),
                finding: Finding { grade, message: one_line(&message.replace("\n  fix:", "; fix:"), LONGEST_LINE) },
            }
        }));
    }

    pub(crate) fn count(&self, grade: Grade) -> usize {
        self.entries.iter().filter(|entry| entry.finding.grade == grade).count()
    }

    pub(crate) fn print(&self) {
        let width = Term::stdout().size_checked().map_or(usize::MAX, |(_, columns)| columns.into());
        let mut above = None;
        for Entry { workspace, subject, finding } in &self.entries {
            if above.replace((workspace, subject)) != Some((workspace, subject)) {
                say(style(workspace.as_ref().map_or(subject.clone(), |name| format!("{name}: {subject}"))).bold());
            }
            let grade = match finding.grade {
                Grade::Ok => style("ok     ").green(),
                Grade::Warning => style("warning").yellow(),
                Grade::Fault => style("fault  ").red().bold(),
            };
            say(format_args!("  {grade}  {}", wrapped(&finding.message, width)));
        }
    }

    pub(super) fn conclude(&self, as_json: bool, is_strict: bool) -> anyhow::Result<()> {
        let (faults, warnings) = (self.count(Grade::Fault), self.count(Grade::Warning));
        if as_json {
            say(format_args!("{:#}", json!({ "faults": faults, "warnings": warnings, "findings": self.entries })));
        } else {
            self.print();
            say(format_args!("\nFaults: {faults}. Warnings: {warnings}."));
        }
        ensure!(faults == 0 && (warnings == 0 || !is_strict), "something needs fixing");
        Ok(())
    }
}

/// Breaks only between words, so that a link stays whole.
fn wrapped(message: &str, width: usize) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in message.split(' ') {
        match lines.last_mut().filter(|line| MARGIN + line.width() + word.width() < width) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.into()),
        }
    }
    lines.join(&format!("\n{:MARGIN$}", ""))
}
