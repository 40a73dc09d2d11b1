//! Questions in a terminal.

use std::fmt;

use dialoguer::{Confirm, Input, Password, Select, theme::Theme};
use secrecy::SecretString;

/// A list hides the cursor, and Ctrl-C would leave it hidden.
struct KeepingCursor;

impl Theme for KeepingCursor {
    fn format_select_prompt(&self, out: &mut dyn fmt::Write, prompt: &str) -> fmt::Result {
        write!(out, "{prompt} (arrow keys, then Enter)\x1b[?25h")
    }

    fn format_select_prompt_selection(&self, out: &mut dyn fmt::Write, prompt: &str, choice: &str) -> fmt::Result {
        write!(out, "{prompt} {choice}")
    }
}

pub(super) fn which<T>(prompt: &str, choices: impl IntoIterator<Item = (String, T)>) -> dialoguer::Result<T> {
    let (labels, mut values): (Vec<_>, Vec<_>) = choices.into_iter().unzip();
    crate::say("");
    let chosen = Select::with_theme(&KeepingCursor).with_prompt(prompt).items(labels).default(0).interact()?;
    Ok(values.swap_remove(chosen))
}

pub(super) fn whether(prompt: &str, usual: bool) -> dialoguer::Result<bool> {
    Confirm::new().with_prompt(prompt).default(usual).wait_for_newline(true).interact()
}

pub(super) fn text<T>(prompt: &str, usual: Option<T>) -> dialoguer::Result<T>
where
    T: Clone + ToString + std::str::FromStr<Err: ToString>,
{
    usual.into_iter().fold(Input::new().with_prompt(prompt), Input::default).interact_text()
}

pub(super) fn secret(variable: &str) -> dialoguer::Result<SecretString> {
    let typed = Password::new().with_prompt(format!("Paste {variable} (it is not shown)")).interact()?;
    Ok(typed.trim().into())
}
