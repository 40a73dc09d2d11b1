//! The command and the variables of a program that the gateway starts: an app, or an outside agent.

use std::{collections::BTreeMap, path::Path};

use secrecy::SecretString;
use toml::Spanned;

use super::{Source, source::Mistake};

/// A program that is given by a path is found from the file's folder, and any other on the `PATH`.
pub(super) fn argv(command: Spanned<Vec<String>>, source: &Source) -> Result<Vec<String>, Mistake> {
    if command.get_ref().first().is_none_or(|program| program.trim().is_empty()) {
        return Err(Mistake::at(&command, "this names no program", r#"write ["program", "argument"]"#));
    }
    let mut argv = command.into_inner();
    // The program's own name stays as it is, since a link there is how a virtual environment is chosen.
    if let Some(program) = argv.first_mut()
        && let Some((folder, name)) = program.rsplit_once('/').filter(|_| !program.starts_with('/'))
    {
        *program = source.path(Path::new(folder)).join(name).to_string_lossy().into();
    }
    Ok(argv)
}

pub(super) fn variables(
    given: BTreeMap<Spanned<String>, SecretString>,
) -> Result<Vec<(String, SecretString)>, Mistake> {
    let is_variable = |name: &str| {
        name.starts_with(|first: char| !first.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    if let Some(name) = given.keys().find(|name| !is_variable(name.get_ref())) {
        return Err(Mistake::at(name, "this cannot be a variable's name", "use letters, digits and `_`"));
    }
    Ok(given.into_iter().map(|(name, value)| (name.into_inner(), value)).collect())
}
