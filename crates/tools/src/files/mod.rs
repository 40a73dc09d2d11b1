//! The file tools. No sandbox stands around them, so they keep to what one would allow, and follow no link.

mod browse;
mod calls;
mod read;
mod write;

use std::path::Path;

use countersign_types::{Access, Action, Clearance, ToolOutput, Zone};

pub(crate) use self::calls::describe;
use crate::{
    ToolError,
    layout::View,
    names,
    paths::Resolved,
    toolbox::{self, Tools},
};

pub(crate) fn run(
    tools: &Tools,
    action: &Action,
    clearance: Clearance,
    attachments: &Path,
) -> Result<ToolOutput, ToolError> {
    let view = View { layout: &tools.layout, attachments: &toolbox::resolve(attachments)? };
    let admit = |path, access| Spot::admit(view, path, access, clearance);
    match action {
        Action::Read { path, lines } => read::read(admit(path, Access::Read)?.path, *lines, tools.limits.file_bytes),
        Action::List { path } => browse::list(&admit(path, Access::Read)?, tools.limits),
        Action::Search { path, pattern } => browse::search(&admit(path, Access::Read)?, pattern, tools.limits),
        Action::Edit { path, change } => write::apply(tools, &admit(path, Access::Write)?, change),
        _ => Err(ToolError::UnknownTool),
    }
}

/// An action's path, checked again at the moment of use.
struct Spot<'a> {
    view: View<'a>,
    clearance: Clearance,
    path: &'a Path,
    zone: Zone,
}

impl<'a> Spot<'a> {
    fn admit(view: View<'a>, path: &'a str, access: Access, clearance: Clearance) -> Result<Self, ToolError> {
        let path = Path::new(path);
        if Resolved::of(path).path != path {
            return Err(ToolError::Changed);
        }
        let zone = zone_of(view, path, access);
        let is_closed = match zone {
            Zone::Gateway | Zone::OtherAgent => true,
            Zone::Notes => !clearance.notes,
            Zone::Secrets => !clearance.sponsor,
            Zone::Instructions => access == Access::Write && !clearance.sponsor,
            Zone::Attachments => access == Access::Write,
            Zone::Shared | Zone::Folder | Zone::Outside => false,
        };
        if is_closed { Err(ToolError::OffLimits) } else { Ok(Self { view, clearance, path, zone }) }
    }

    /// The zone of a resolved path that was come upon from here, if the speaker could read it by naming it.
    fn sees(&self, path: &Path) -> Option<Zone> {
        Some(zone_of(self.view, path, Access::Read)).filter(|zone| match zone {
            Zone::Gateway | Zone::OtherAgent => false,
            Zone::Notes => self.clearance.notes,
            // The gate has found that their role covers this spot's zone, and nothing is known of any other.
            _ => self.clearance.sponsor || *zone == self.zone,
        })
    }
}

pub(crate) fn zone_of(view: View<'_>, path: &Path, access: Access) -> Zone {
    // It is the gateway that opens the file, so "self" is the gateway, and its apps' secrets are within its reach.
    let is_own_process = |rest: &Path| {
        rest.starts_with("self")
            || rest.starts_with("thread-self")
            || rest.ends_with("environ")
            || rest.ends_with("mem")
    };
    let is_linked_instruction =
        || names::INSTRUCTIONS.iter().any(|name| path.starts_with(view.layout.start().join(name).path));
    match view.zone(path, access) {
        _ if path.strip_prefix("/proc").is_ok_and(is_own_process) => Zone::Gateway,
        Zone::Shared | Zone::Folder | Zone::Outside if access == Access::Write && is_linked_instruction() => {
            Zone::Instructions
        }
        zone => zone,
    }
}

/// Whether a path is among the agent's own work. Dot-paths are not: programs act on them unasked, as Git does on hooks.
pub(crate) fn is_own(view: View<'_>, path: &Path, zone: Zone) -> bool {
    let inside = path.strip_prefix(&view.layout.folder).unwrap_or(path);
    zone == Zone::Folder && !inside.iter().any(|name| name.as_encoded_bytes().starts_with(b"."))
}
