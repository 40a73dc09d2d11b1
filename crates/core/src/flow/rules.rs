//! The sponsor's commands over rules.

use countersign_types::{
    Identity, Text,
    typed::{first_word, unwrap_code},
};

use super::{Workspace, inbound::Heard};
use crate::{
    Pattern, Role, Who,
    audit::{Entry, Kind},
    command::Command,
    gate::{Cover, Rule, RuleId},
    settings::parse_duration,
    step::Step,
    wording,
};

impl Workspace {
    pub(super) fn list_rules(&mut self, step: &mut Step, heard: &Heard) -> Option<Text> {
        self.report_on_each_agent(step, heard, |workspace, step, agent| {
            wording::rules(&agent.name, &workspace.rules.of(agent), step.now)
        })
    }

    pub(super) fn add_rule(&mut self, step: &mut Step, heard: &Heard, arguments: &str) -> Text {
        if !self.people.sponsors(&heard.person.id, heard.agent) {
            let own = self.sponsored_by(&heard.person.id).into_iter().next();
            return own
                .map_or_else(wording::sponsors_only, |own| wording::another_sponsors_agent(&heard.agent.name, &own));
        }
        let (who, rest) = first_word(arguments);
        if rest.is_empty() {
            return wording::usage(Command::Allow);
        }
        let Some(who) = self.grantee(unwrap_code(who)) else { return wording::no_such_person(who) };
        let (pattern, life) = match split_lifetime(rest) {
            (pattern, None) => (pattern, None),
            (pattern, Some(life)) => match parse_duration(life) {
                Some(life) => (pattern, Some(life)),
                None => return wording::bad_duration(life),
            },
        };
        let pattern = match unwrap_code(pattern).parse::<Pattern>() {
            Ok(pattern) => pattern,
            Err(error) => return wording::bad_pattern(error),
        };
        let expires_at = life.map(|life| step.after(life));
        let rule = self.rules.add(step.records, &heard.agent.name, who, Cover::Pattern(pattern), expires_at);
        record(step, Kind::RuleAdded, &rule, Some(&heard.person.identity));
        wording::rule_added(&rule, step.now)
    }

    fn grantee(&self, who: &str) -> Option<Who> {
        match who.trim_end_matches(['s', 'S']).parse() {
            Ok(Role::Blocked) => None,
            Ok(role) => Some(Who::Role(role)),
            Err(_) => Some(Who::Person(self.people.find(&self.people.named(who)?)?.id)),
        }
    }

    pub(super) fn revoke(&mut self, step: &mut Step, heard: &Heard, arguments: &str) -> Text {
        let ids: Result<Vec<RuleId>, _> =
            arguments.split_whitespace().map(|id| unwrap_code(id).to_owned().try_into()).collect();
        let Some(ids) = ids.ok().filter(|ids| !ids.is_empty()) else { return wording::usage(Command::Revoke) };
        let sponsored = self.sponsored_by(&heard.person.id);
        let revoke = |id| {
            let theirs = self.rules.get(id).is_some_and(|rule| sponsored.contains(&rule.agent));
            (id, theirs && self.end_rule(step, id, &heard.person.identity))
        };
        wording::revoked(&ids.into_iter().map(revoke).collect::<Vec<_>>())
    }

    /// Returns whether there was such a rule.
    pub(super) fn end_rule(&mut self, step: &mut Step, id: RuleId, by: &Identity) -> bool {
        self.rules.take(step.records, id).inspect(|rule| record_end(step, rule, Some(by))).is_some()
    }
}

/// Splits off a closing `for 2h`. Whatever follows an unquoted `for` is meant as a duration, even if it is none.
fn split_lifetime(text: &str) -> (&str, Option<&str>) {
    let at = text.to_ascii_lowercase().rfind(" for ");
    let split = at.and_then(|at| Some((text.get(..at)?, text.get(at + " for ".len()..)?)));
    split
        .filter(|(_, tail)| !tail.contains(['"', '\'', '`', '*']))
        .map_or((text, None), |(pattern, life)| (pattern, Some(life)))
}

/// With nobody to have revoked it, it expired.
pub(super) fn record_end(step: &mut Step, rule: &Rule, by: Option<&Identity>) {
    record(step, Kind::RuleEnded, rule, by);
}

fn record(step: &mut Step, event: Kind, rule: &Rule, by: Option<&Identity>) {
    let detail = wording::rule_summary(rule);
    Entry { agent: Some(&rule.agent), rule: Some(rule.id), by, detail: Some(&detail), ..Entry::new(event) }
        .record(step);
}
