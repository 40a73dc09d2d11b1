//! A workspace's text, and mistakes that point into it. No message quotes a line, since that may hold a secret.

use std::{
    collections::BTreeMap,
    fs, io,
    ops::Range,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use countersign_tools::resolve;
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use super::{NAME_RULE, is_name};

pub(crate) struct Source {
    workspace: String,
    text: io::Result<String>,
    file: Option<Location>,
    /// Each is read once, so that a change to it takes a reload, as one to the file does.
    secret_files: Mutex<BTreeMap<PathBuf, String>>,
}

struct Location {
    /// As the admin wrote it.
    shown: PathBuf,
    absolute: PathBuf,
    /// The file itself, or the folder of files that it came from.
    given: PathBuf,
}

impl Source {
    pub(crate) fn built_in(text: String) -> Self {
        Self { workspace: "default".into(), text: Ok(text), file: None, secret_files: Mutex::default() }
    }

    pub(super) fn read(path: &Path, given: &Path) -> io::Result<Self> {
        let workspace = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let file =
            Location { shown: path.into(), absolute: std::path::absolute(path)?, given: std::path::absolute(given)? };
        Ok(Self { workspace, text: fs::read_to_string(path), file: Some(file), secret_files: Mutex::default() })
    }

    pub(super) fn parse(&self) -> Result<Spanned<DeTable<'_>>, Mistake> {
        let unreadable = |error| Mistake::in_file(&format!("this cannot be read: {error}"), "check its path and mode");
        let text = self.text.as_ref().map_err(unreadable)?;
        if !is_name(&self.workspace) {
            return Err(Mistake::in_file("this cannot name a workspace", NAME_RULE));
        }
        DeTable::parse(text).map_err(|error| Mistake::in_syntax(&error))
    }

    pub(super) fn read_secret(&self, path: &Path) -> io::Result<String> {
        let mut files = self.secret_files.lock().unwrap_or_else(PoisonError::into_inner);
        if !files.contains_key(path) {
            files.insert(path.into(), fs::read_to_string(path)?);
        }
        Ok(files.get(path).cloned().unwrap_or_default())
    }

    pub(super) fn secret_files(&self) -> Vec<PathBuf> {
        self.secret_files.lock().unwrap_or_else(PoisonError::into_inner).keys().cloned().collect()
    }

    /// The secret files, folders and notes that can be made out, even if the text is full of mistakes.
    pub(super) fn named_paths(&self) -> Vec<PathBuf> {
        // The parser may give up at the first mistake, so each line is also read by itself.
        let texts = self.text().lines().chain([self.text()]);
        let documents: Vec<_> = texts.map(|text| DeTable::parse_recoverable(text).0).collect();
        let (mut tables, mut paths): (Vec<_>, _) = (documents.iter().map(Spanned::get_ref).collect(), Vec::new());
        while let Some(table) = tables.pop() {
            tables.extend(table.values().filter_map(|value| value.get_ref().as_table()));
            let written = ["file", "folder", "notes"].iter().filter_map(|&key| table.get(key)?.get_ref().as_str());
            paths.extend(written.map(|written| self.path(written.as_ref())));
        }
        paths
    }

    pub(super) fn workspace(&self) -> &str {
        &self.workspace
    }

    pub(super) fn text(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    /// What must be hidden from agents: the file, and then what it was found through.
    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.file.iter().flat_map(|file| [file.absolute.as_path(), &file.given])
    }

    /// Where a path in the file leads. A relative one starts from the file's folder, and `~` is the home folder.
    pub(super) fn path(&self, written: &Path) -> PathBuf {
        let folder = self.file.as_ref().and_then(|file| file.absolute.parent()).unwrap_or(Path::new("/"));
        let at_home = written.strip_prefix("~").ok().zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
        resolve(&at_home.unwrap_or_else(|| folder.join(written)))
    }

    pub(super) fn locate(&self, Mistake { span, problem, fix }: Mistake) -> ConfigError {
        let mut place = self.file.as_ref().map(|file| file.shown.display().to_string());
        if let Some((file, before)) = place.as_ref().zip(span.as_ref().and_then(|span| self.text().get(..span.start))) {
            place = Some(format!("{file}, line {}", before.matches('\n').count() + 1));
        }
        let document = DeTable::parse_recoverable(self.text()).0;
        let key = span.and_then(|span| key_at(self.text(), document.get_ref(), span.start));
        ConfigError { place: place.into_iter().chain(key).collect::<Vec<_>>().join(", "), problem, fix }
    }
}

/// The dotted name of the innermost key whose own text, or whose value's, holds `offset`.
fn key_at(text: &str, table: &DeTable, offset: usize) -> Option<String> {
    table.iter().find_map(|(key, value)| {
        let within = |value: &Spanned<DeValue>| key_at(text, value.get_ref().as_table()?, offset);
        let inner = within(value).or_else(|| value.get_ref().as_array()?.iter().find_map(within));
        // A heading that is never closed runs on into the span of the next one.
        let further_down = text.get(offset..key.span().start).is_some_and(|between| between.contains('\n'));
        let here = key.span().contains(&offset) || (value.span().contains(&offset) && !further_down);
        inner.map(|inner| format!("{}.{inner}", key.get_ref())).or_else(|| here.then(|| key.get_ref().to_string()))
    })
}

/// A [`Mistake`] with its file, line and key.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {problem}\n  fix: {fix}")]
pub(crate) struct ConfigError {
    place: String,
    problem: String,
    fix: String,
}

pub(super) struct Mistake {
    span: Option<Range<usize>>,
    problem: String,
    fix: String,
}

impl Mistake {
    pub(super) fn at<T>(place: &Spanned<T>, problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { span: Some(place.span()), problem: problem.into(), fix: fix.into() }
    }

    pub(super) fn in_file(problem: &str, fix: &str) -> Self {
        Self { span: None, problem: problem.into(), fix: fix.into() }
    }

    pub(super) fn in_syntax(error: &toml::de::Error) -> Self {
        let (problem, fix) = match error.message() {
            "duplicate key" => ("this is set twice".into(), "remove one of the two, or give it another name"),
            message => (
                format!("this is not valid TOML: {message}"),
                r#"write each line as [a.heading] or key = "text", with straight double quotes"#,
            ),
        };
        Self { span: error.span(), problem, fix: fix.into() }
    }

    /// Like `from`, for a table that also takes some keys that its reader does not know of.
    pub(super) fn from_toml(error: &toml::de::Error, more_keys: &[&str]) -> Self {
        let message = error.message();
        // Serde gives the names that it knows only within its message, each between backticks.
        let mut quoted = message.split('`').skip(1).step_by(2);
        let (problem, fix) = if message.starts_with("unknown field") {
            (
                "there is no such key".into(),
                suggest(quoted.next().unwrap_or_default(), quoted.chain(more_keys.iter().copied())),
            )
        } else if message.starts_with("unknown variant") {
            ("there is no such choice".into(), suggest(quoted.next().unwrap_or_default(), quoted))
        } else if let Some(key) = message.strip_prefix("missing field ") {
            (format!("{key} is missing"), format!("add {key} here"))
        } else if let Some((why, _)) = message.split_once(": \"") {
            // Only an address is quoted like this, and its path may be a secret.
            (format!("this is not an address: {why}"), "write it in full, starting with `https://`".into())
        } else if let Some((_, wanted)) = message.rsplit_once("expected ").or_else(|| message.split_once("wanted ")) {
            ("this is not a value that the key takes".into(), format!("write {}", in_plain_words(wanted)))
        } else {
            (message.into(), "correct it as docs/configuration.md shows".into())
        };
        Self { span: error.span(), problem, fix }
    }
}

/// Serde's name for a type, as an admin would say it.
fn in_plain_words(wanted: &str) -> &str {
    match wanted {
        "a string" | "path string" | "string or table" => "text between double quotes",
        "a boolean" => "true or false, with no quotes",
        "usize" | "u64" | "u32" => "a whole number above zero, with no quotes",
        "a sequence" => r#"a list, such as ["one", "two"]"#,
        "a map" => "a table for each, under a heading with a name in it, such as [people.sam]",
        _ => wanted,
    }
}

impl From<toml::de::Error> for Mistake {
    fn from(error: toml::de::Error) -> Self {
        Self::from_toml(&error, &[])
    }
}

/// The likeliest of `known` for what was `written`, or else all of them.
pub(super) fn suggest<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const LIKE_ENOUGH: f64 = 0.8;
    const MOST_LISTED: usize = 20;
    let known: Vec<_> = known.into_iter().collect();
    let likeness = known.iter().map(|name| (strsim::jaro_winkler(&written.to_lowercase(), &name.to_lowercase()), name));
    match likeness.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((likeness, name)) if likeness >= LIKE_ENOUGH => format!("did you mean `{name}`?"),
        Some(_) => format!("use one of `{}`", known.into_iter().take(MOST_LISTED).collect::<Vec<_>>().join("`, `")),
        None => "add it to the file".into(),
    }
}
