//! A secret that has to be stored.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Text that is kept and handed on, but never shown.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sealed(pub String);

impl fmt::Debug for Sealed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Sealed").finish_non_exhaustive()
    }
}
