//! A secret is a string, `{ env = "NAME" }` or `{ file = "path" }`.

use std::{collections::BTreeSet, env, path::Path};

use secrecy::SecretString;
use toml::{Spanned, de::DeValue};

use super::{Source, source::Mistake};
use crate::{admin_token, stores};

/// The secrets that have been read, and the variables that they came from.
#[derive(Default)]
pub(super) struct Keyring {
    values: Vec<SecretString>,
    variables: BTreeSet<String>,
}

impl Keyring {
    /// Replaces a secret's description with the secret.
    pub(super) fn resolve(&mut self, value: &mut Spanned<DeValue>, source: &Source) -> Result<(), Mistake> {
        let described = value.get_ref();
        let only = |key| described.as_table().filter(|table| table.len() == 1)?.get(key)?.get_ref().as_str();
        let (text, origin) = if let Some(text) = described.as_str() {
            if text.strip_prefix('$').is_some_and(|name| is_variable(name.trim_matches(['{', '}']))) {
                return Err(Mistake::at(value, "a variable is not expanded inside text", r#"write { env = "NAME" }"#));
            }
            (text.to_owned(), "this secret".to_owned())
        } else if let Some(variable) = only("env") {
            // What is no variable's name may be the secret itself, so it is not repeated.
            let unset = |_| {
                if is_variable(variable) {
                    Mistake::at(value, format!("the variable {variable} is not set"), "set it where the gateway starts")
                } else {
                    Mistake::at(value, "this names no variable", "write only its name, such as BOT_TOKEN")
                }
            };
            self.variables.insert(variable.into());
            (env::var(variable).map_err(unset)?, format!("the variable {variable}"))
        } else if let Some(file) = only("file") {
            let path = source.path(Path::new(file));
            let unreadable = |error| {
                Mistake::at(value, format!("{} cannot be read: {error}", path.display()), "put the secret there")
            };
            (source.read_secret(&path).map_err(unreadable)?, path.display().to_string())
        } else {
            return Err(Mistake::at(
                value,
                "this is not a secret",
                r#"write a string, { env = "NAME" } or { file = "path" }"#,
            ));
        };
        let secret = text.trim_start_matches('\u{FEFF}').trim();
        if secret.is_empty() || secret.contains(char::is_control) {
            return Err(Mistake::at(
                value,
                format!("{origin} is empty, or is more than one line"),
                "give it the secret, and only that",
            ));
        }
        self.values.push(secret.into());
        *value.get_mut() = DeValue::String(secret.to_owned().into());
        Ok(())
    }

    /// The secret in a variable that the file does not name, if there is one.
    pub(super) fn variable(&mut self, name: &str) -> Option<SecretString> {
        let secret = SecretString::from(env::var(name).ok().filter(|text| !text.trim().is_empty())?.trim());
        self.variables.insert(name.into());
        self.values.push(secret.clone());
        Some(secret)
    }

    pub(super) fn take_values(&mut self) -> Vec<SecretString> {
        std::mem::take(&mut self.values)
    }

    pub(super) fn holds_variable(&self, name: &str) -> bool {
        [admin_token::VARIABLE, stores::VARIABLE].contains(&name) || self.variables.contains(name)
    }
}

/// Whether `name` is written as variables usually are.
fn is_variable(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_uppercase())
        && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
}
