//! Listings and the replies to commands.

use std::time::Duration;

use countersign_types::{AgentName, Text, spelled, unicode::one_line};
use jiff::Timestamp;

use super::{counted, joined, notice};
use crate::{
    BadPattern, Who,
    gate::{Cover, Rule, RuleId},
    questions::{QuestionId, Subject},
};

pub(super) const EXCERPT_CHARS: usize = 80;

pub(crate) fn sponsors_only() -> Text {
    notice("Only the agent's sponsor can do that.")
}

pub(crate) fn sent_to_reports() -> Text {
    notice("I have sent that to your reports chat.")
}

/// `working` is the count of messages behind the running turn, if there is one.
pub(crate) fn status<'a>(working: Option<usize>, waiting: impl Iterator<Item = (&'a Subject, Duration)>) -> Text {
    let working =
        working.map(|queued| notice(format!("I am working for you here, with {} queued.", counted(queued, "message"))));
    let waiting = waiting.map(|(subject, age)| {
        let about = match subject {
            _ if let Some(app) = subject.app_to_connect() => app.into(),
            Subject::Action(proposal) => one_line(&proposal.action.quote(), EXCERPT_CHARS),
            Subject::Decision { question, .. } => one_line(question, EXCERPT_CHARS),
        };
        notice(format!("Waiting for the sponsor for {}: ", spelled(age))).code(about)
    });
    let lines = joined(working.into_iter().chain(waiting), "\n");
    if lines == Text::default() { notice("Nothing of yours is running or waiting.") } else { lines }
}

pub(crate) fn pending(agent: &AgentName, waiting: usize, shown: usize) -> Text {
    let rest = if shown < waiting { format!(" Here are the oldest {shown}.") } else { String::new() };
    notice(format!("{agent} has {} waiting for you.{rest}", counted(waiting, "question")))
}

pub(crate) fn no_such_question(id: &QuestionId) -> Text {
    notice("You have had no question ").code(id.to_string()).plain(" in the last 30 days.")
}

pub(crate) fn already_waiting(id: &QuestionId) -> Text {
    notice("That is already waiting, as ").code(id.to_string()).plain(".")
}

pub(crate) fn asker_gone() -> Text {
    notice("The person who asked no longer has access.")
}

pub(crate) fn grantee(who: &Who) -> String {
    match who {
        Who::Person(person) => person.to_string(),
        Who::Role(role) => format!("any {role}"),
    }
}

pub(crate) fn coverage(cover: &Cover) -> (&'static str, String) {
    match cover {
        Cover::Action { excerpt, .. } => ("exactly", excerpt.clone()),
        Cover::Path { tool, path } => ("the path", format!("{path} ({tool})")),
        Cover::Pattern(pattern) => ("the pattern", pattern.to_string()),
    }
}

/// A rule as the audit log has it.
pub(crate) fn rule_summary(rule: &Rule) -> String {
    let (kind, covered) = coverage(&rule.cover);
    let until = rule.expires_at.map(|expiry| format!(" until {expiry}")).unwrap_or_default();
    format!("{}{until}, {kind} {covered}", grantee(&rule.who))
}

fn rule_line(rule: &Rule, now: Timestamp) -> Text {
    let (kind, covered) = coverage(&rule.cover);
    let term = match (rule.id, rule.expires_at) {
        (RuleId::File(_), _) => " (in the workspace file)".into(),
        (_, Some(expiry)) => format!(" for {}", spelled(expiry.duration_since(now).unsigned_abs())),
        (_, None) => String::new(),
    };
    let line = Text::default().code(rule.id.to_string()).plain(" allows ").foreign(grantee(&rule.who));
    line.plain(format!(" {kind} ")).code(covered).plain(term)
}

pub(crate) fn rules(agent: &AgentName, rules: &[Rule], now: Timestamp) -> Text {
    let heading = notice(format!("{agent} has {}.", counted(rules.len(), "rule")));
    rules.iter().fold(heading, |text, rule| text.plain("\n").then(rule_line(rule, now)))
}

pub(crate) fn rule_added(rule: &Rule, now: Timestamp) -> Text {
    notice("Rule ")
        .then(rule_line(rule, now))
        .plain(". To remove it, send ")
        .code(format!("/revoke {}", rule.id))
        .plain(".")
}

pub(crate) fn bad_pattern(error: BadPattern) -> Text {
    notice(format!("No rule was made: {error}."))
}

pub(crate) fn bad_duration(text: &str) -> Text {
    let text = notice("No rule was made: ").foreign(one_line(text, EXCERPT_CHARS));
    text.plain(" is not a duration such as 30m, 2h or 7d. If \"for\" is part of the command, put it in quotes.")
}

/// Takes each id with whether it was revoked.
pub(crate) fn revoked(results: &[(RuleId, bool)]) -> Text {
    let line = |&(id, revoked): &(RuleId, bool)| {
        Text::default().code(id.to_string()).plain(match id {
            _ if revoked => " is revoked.",
            RuleId::File(_) => " would be in the workspace file, so only the admin can remove it.",
            RuleId::Chat(_) => " is no rule of yours, or has already ended.",
        })
    };
    joined(results.iter().map(line), "\n")
}
