//! Which zone a path is in.

use std::{
    borrow::Cow,
    env, fs, io,
    path::{self, Path, PathBuf},
};

use countersign_types::{Access, Zone};

use crate::{Grounds, Neighbours, names, paths::Resolved};

/// An agent's grounds, with links resolved.
#[derive(Debug)]
pub(crate) struct Layout {
    pub(crate) folder: PathBuf,
    pub(crate) home: String,
    /// The longest path that holds a file decides its zone, and among equals the last.
    pub(crate) places: Vec<(PathBuf, Zone)>,
    /// Among equals, these give way to `places`.
    pub(crate) neighbours: Neighbours,
}

impl Layout {
    pub(crate) fn new(grounds: &Grounds) -> io::Result<Self> {
        let folder = make_folder(&grounds.folder)?;
        let mut places = Vec::new();
        // The given spelling is kept too, because the sandbox follows it afresh for each command.
        let mut add = |given: &Path, zone| -> io::Result<()> {
            let given = path::absolute(given)?;
            places.extend([(Resolved::of(&given).path, zone), (given, zone)]);
            Ok(())
        };
        for path in &grounds.other_agents {
            add(path, Zone::OtherAgent)?;
        }
        add(&folder, Zone::Folder)?;
        for path in &grounds.shared {
            add(&make_folder(&folder.join(path))?, Zone::Shared)?;
        }
        if let Some(path) = &grounds.instructions {
            add(path, Zone::Instructions)?;
        }
        if let Some(path) = &grounds.notes {
            add(path, Zone::Notes)?;
        }
        for path in &grounds.gateway {
            add(path, Zone::Gateway)?;
        }
        places.dedup();
        let home = env::home_dir().unwrap_or_else(|| "/".into()).to_string_lossy().into();
        Ok(Self { folder, home, places, neighbours: grounds.neighbours.clone() })
    }

    /// Where a tool's relative paths start.
    pub(crate) fn start(&self) -> Resolved {
        Resolved::known(&self.folder)
    }

    /// Where a path that a call names leads.
    pub(crate) fn locate(&self, named: &str) -> Resolved {
        self.start().join(self.expand_tilde(named).as_ref())
    }

    pub(crate) fn expand_tilde<'a>(&self, path: &'a str) -> Cow<'a, str> {
        let Some(tail) = path.strip_prefix('~') else { return path.into() };
        let (user, rest) = tail.split_once('/').unwrap_or((tail, ""));
        match user {
            _ if user.is_empty() || Path::new(&self.home).ends_with(user) => format!("{}/{rest}", self.home),
            "root" => format!("/root/{rest}"),
            _ if cfg!(target_os = "macos") => format!("/Users/{tail}"),
            _ => format!("/home/{tail}"),
        }
        .into()
    }
}

/// Creates a folder unless something is there already, and says where it really is.
fn make_folder(path: &Path) -> io::Result<PathBuf> {
    let made = if path.exists() { Ok(()) } else { fs::create_dir_all(path) };
    made.and_then(|()| path.canonicalize())
        .map_err(|error| io::Error::new(error.kind(), format!("cannot create {}: {error}", path.display())))
}

/// The grounds as one conversation sees them.
#[derive(Debug, Clone, Copy)]
pub(crate) struct View<'a> {
    pub(crate) layout: &'a Layout,
    /// Resolved.
    pub(crate) attachments: &'a Path,
}

impl View<'_> {
    /// Whether a resolved path is a folder above something that the guard may keep from the agent.
    pub(crate) fn is_above_hidden(self, path: &Path) -> bool {
        let is_hidden = |zone| matches!(zone, Zone::Gateway | Zone::OtherAgent | Zone::Notes);
        self.layout.places.iter().any(|(place, zone)| is_hidden(*zone) && place != path && place.starts_with(path))
            || self.layout.neighbours.any_below(path)
    }

    /// The zone of a resolved path.
    pub(crate) fn zone(self, path: &Path, access: Access) -> Zone {
        if is_gateway_process(path) {
            return Zone::Gateway;
        }
        let places = self.layout.places.iter().map(|(place, zone)| (place.as_path(), *zone));
        let (place, zone) = self
            .layout
            .neighbours
            .around(path)
            .into_iter()
            .chain(places)
            .chain([(self.attachments, Zone::Attachments)])
            .filter(|(place, _)| path.starts_with(place))
            .max_by_key(|(place, _)| place.as_os_str().len())
            .unwrap_or((Path::new("/"), Zone::Outside));
        match zone {
            // The folders on the way to the agent's own can be listed, since the sandbox shows no secret in them.
            Zone::Gateway if access == Access::Read && path != place && self.layout.folder.starts_with(path) => {
                Zone::Outside
            }
            _ => refine(zone, path.strip_prefix(place).unwrap_or(path), access),
        }
    }
}

/// What the names in `path` add to the zone that it has by its place.
pub(crate) fn refine(zone: Zone, path: &Path, access: Access) -> Zone {
    match zone {
        Zone::Shared | Zone::Folder | Zone::Outside if names::holds_secrets(path) => Zone::Secrets,
        Zone::Shared if access == Access::Read => zone,
        Zone::Shared | Zone::Folder | Zone::Outside if names::holds_instructions(path) => Zone::Instructions,
        _ => zone,
    }
}

/// Each of the gateway's threads has a folder in /proc that shows the whole process.
fn is_gateway_process(path: &Path) -> bool {
    let id = path.strip_prefix("/proc").ok().and_then(|rest| rest.iter().next());
    id.is_some_and(|id| Path::new("/proc/self/task").join(id).exists())
}
