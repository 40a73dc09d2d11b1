//! The files of every workspace in the process, which all their agents share one list of.

use std::{
    collections::BTreeMap,
    ops::Bound,
    path::{Path, PathBuf},
};

use countersign_types::Zone;
use tokio::sync::watch;

use crate::paths::Resolved;

type Places = BTreeMap<PathBuf, Zone>;
/// What is hidden, and whether more has been since.
pub(crate) type News = watch::Receiver<Places>;

/// Clones are the same list. It only grows, so what a removed workspace leaves behind stays hidden.
#[derive(Debug, Clone, Default)]
pub struct Neighbours(watch::Sender<Places>);

impl Neighbours {
    /// Hides absolute paths from every agent whose own grounds do not name them.
    pub fn hide(&self, gateway: impl IntoIterator<Item = PathBuf>, agents: impl IntoIterator<Item = PathBuf>) {
        let agents = agents.into_iter().map(|path| (path, Zone::OtherAgent));
        let given = agents.chain(gateway.into_iter().map(|path| (path, Zone::Gateway)));
        let mut all = self.0.borrow().clone();
        all.extend(given.map(|(path, zone)| (Resolved::of(&path).path, zone)));
        // A folder comes just before what it holds. Leaving that out keeps the list short, however many there are.
        let mut outermost = Places::new();
        for (path, zone) in all {
            if outermost.last_key_value().is_none_or(|(folder, _)| !path.starts_with(folder)) {
                outermost.insert(path, zone);
            }
        }
        self.0.send_if_modified(|places| std::mem::replace(places, outermost) != *places);
    }

    /// The hidden path that is or holds `path`.
    pub(crate) fn around<'a>(&self, path: &'a Path) -> Option<(&'a Path, Zone)> {
        let places = self.0.borrow();
        path.ancestors().find_map(|above| Some((above, *places.get(above)?)))
    }

    pub(crate) fn any_below(&self, folder: &Path) -> bool {
        let after = (Bound::Excluded(folder), Bound::Unbounded);
        self.0.borrow().range::<Path, _>(after).next().is_some_and(|(path, _)| path.starts_with(folder))
    }

    pub(crate) fn news(&self) -> News {
        self.0.subscribe()
    }
}
