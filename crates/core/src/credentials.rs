//! Spotting what looks like a credential. A false alarm only keeps a card out of a room, so this errs toward them.

/// What a credential is called, where a value is given to a name.
const NAMES: &[&str] = &[
    "passw",
    "passphrase",
    "pwd",
    "secret",
    "token",
    "credential",
    "authorization",
    "cookie",
    "_key",
    "-key",
    "apikey",
];
/// What is seldom written without one.
const SIGNS: &[&str] =
    &["bearer ", "private key-", "sshpass", "--passw", "--token", "--secret", "--api-key", "--user ", "identified by"];
/// How well-known services begin their keys.
const PREFIXES: &[&str] = &[
    "sk-",
    "sk_",
    "rk_",
    "ghp_",
    "gho_",
    "ghs_",
    "github_pat_",
    "glpat-",
    "xox",
    "xapp-",
    "AKIA",
    "ASIA",
    "AIza",
    "eyJ",
];
const SHORTEST_KEY: usize = 20;
/// How far from its name a value may begin.
const NEARBY: usize = 40;

pub(crate) fn seems_to_hold_one(text: &str) -> bool {
    // The text may be JSON.
    let text = text.replace("\\n", " ");
    let lower = text.to_ascii_lowercase();
    let words: Vec<_> = text.split_whitespace().collect();
    SIGNS.iter().any(|sign| lower.contains(sign))
        || NAMES.iter().any(|name| lower.split(name).skip(1).any(gives_a_value))
        || text.split(|c| !is_in_name(c)).any(looks_like_a_key)
        || text.split("://").skip(1).any(starts_with_a_login)
        || words.windows(2).any(|pair| matches!(pair, ["-u", login] if login.contains(':')))
        || lower.contains("mysql") && words.iter().any(|word| word.starts_with("-p") && word.len() > 2)
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

fn gives_a_value(after_name: &str) -> bool {
    let (nearby, _) = after_name.split_at(after_name.floor_char_boundary(NEARBY));
    let rest = nearby.trim_start_matches(is_in_name).trim_start_matches([' ', '"', '\'', '\\']);
    rest.starts_with(['=', ':']) || rest.starts_with("is ")
}

fn looks_like_a_key(word: &str) -> bool {
    let kinds = [char::is_ascii_uppercase, char::is_ascii_lowercase, char::is_ascii_digit];
    let is_random = |part: &str| part.len() >= SHORTEST_KEY && kinds.iter().all(|is| part.chars().any(|c| is(&c)));
    word.len() >= SHORTEST_KEY && PREFIXES.iter().any(|prefix| word.starts_with(prefix))
        || word.split(['-', '_']).any(is_random)
}

fn starts_with_a_login(address: &str) -> bool {
    let authority = address.split(|c: char| c == '/' || c.is_whitespace()).next().unwrap_or_default();
    authority.rsplit_once('@').is_some_and(|(login, _)| login.contains(':'))
}
