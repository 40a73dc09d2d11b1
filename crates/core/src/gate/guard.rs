//! What is refused outright. No rule or grant opens it, and no question is raised about it.

use countersign_types::{Access, Action, Clearance, ToolCall, Touch, Zone};

use super::{DenyPattern, Facts, pattern::program_name, role_may_read};

#[derive(Debug)]
pub(crate) enum Forbidden {
    /// The action holds one of the gateway's own secrets.
    GatewaySecret,
    Place(Zone),
    /// A file that the speaker's role may not read.
    Unshared,
    /// Only the sponsor starts tasks, and makes routines and agents.
    Delegation,
    /// It would act beyond a conversation that is marked for injection.
    Injection,
    PrivacyPermissions,
    Denied(DenyPattern),
}

pub(super) fn check(facts: &Facts) -> Option<Forbidden> {
    let described = facts.described;
    if described.action.was_redacted() {
        return Some(Forbidden::GatewaySecret);
    }
    if let Some(touch) = described.touches.iter().find(|touch| is_off_limits(touch, facts.clearance)) {
        return Some(Forbidden::Place(touch.zone));
    }
    if reads_files(&described.action) && !facts.clearance.sponsor && !role_may_read(facts) {
        return Some(Forbidden::Unshared);
    }
    if described.delegates && !facts.clearance.sponsor {
        return Some(Forbidden::Delegation);
    }
    if facts.suspect && (described.outbound || described.delegates) {
        return Some(Forbidden::Injection);
    }
    let parts = described.shell.as_ref().map_or(&[][..], |shell| &shell.parts);
    if parts.iter().any(|words| changes_privacy_permissions(words)) {
        return Some(Forbidden::PrivacyPermissions);
    }
    let denied = facts.agent.deny.iter().find(|pattern| parts.iter().any(|words| pattern.matches(words)));
    denied.cloned().map(Forbidden::Denied)
}

/// An outside agent's read that has extra arguments is known only by its tool's name.
fn reads_files(action: &Action) -> bool {
    match action {
        Action::Other { tool, .. } => {
            [ToolCall::READ_FILE, ToolCall::LIST_FILES, ToolCall::SEARCH_FILES].contains(&tool.as_str())
        }
        _ => matches!(action, Action::Read { .. } | Action::List { .. } | Action::Search { .. }),
    }
}

fn is_off_limits(touch: &Touch, clearance: Clearance) -> bool {
    match touch.zone {
        Zone::Gateway | Zone::OtherAgent => true,
        Zone::Notes => !clearance.notes,
        Zone::Secrets => !clearance.sponsor,
        Zone::Instructions => !clearance.sponsor && touch.access == Access::Write,
        Zone::Attachments | Zone::Shared | Zone::Folder | Zone::Outside => false,
    }
}

/// The tools and the database behind the privacy settings of macOS, and their counterpart on Linux desktops.
fn changes_privacy_permissions(words: &[String]) -> bool {
    let Some((program, arguments)) = words.split_first() else { return false };
    let flatpak = arguments.iter().any(|word| word.starts_with("permission-") && word != "permission-show");
    match program_name(program) {
        "tccutil" => true,
        "flatpak" => flatpak,
        _ => arguments.iter().any(|word| word.to_ascii_lowercase().contains("com.apple.tcc")),
    }
}
