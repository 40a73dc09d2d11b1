//! The platforms' published specs and recorded payloads, in the folder that `COUNTERSIGN_SPECS` names.
//!
//! Emulators check each request against the specs whenever the variable is set. A test that cannot do without them is
//! marked `#[ignore = "needs COUNTERSIGN_SPECS"]`, and fails if it is not.

use std::{collections::BTreeMap, fs, path::PathBuf};

use serde_json::Value;

const VARIABLE: &str = "COUNTERSIGN_SPECS";

pub fn available() -> bool {
    std::env::var_os(VARIABLE).is_some()
}

/// Reads one file, such as `telegram/bot-api.json`.
pub fn load(file: &str) -> Value {
    let path = locate(file);
    let bytes = fs::read(&path).unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()));
    serde_json::from_slice(&bytes).unwrap_or_else(|error| panic!("{} is not JSON: {error}", path.display()))
}

/// Reads every file in a folder, such as `telegram/updates`, by its name without `.json`.
pub fn load_all(folder: &str) -> BTreeMap<String, Value> {
    let entries = fs::read_dir(locate(folder)).unwrap_or_else(|error| panic!("cannot list {folder}: {error}"));
    let files = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    files.filter_map(|file| Some((file.strip_suffix(".json")?.into(), load(&format!("{folder}/{file}"))))).collect()
}

fn locate(relative: &str) -> PathBuf {
    let folder = std::env::var_os(VARIABLE).unwrap_or_else(|| panic!("set {VARIABLE} to the folder of specs"));
    PathBuf::from(folder).join(relative)
}
