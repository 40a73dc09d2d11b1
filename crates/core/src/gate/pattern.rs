//! Patterns over a command's words. One that allows errs toward not matching, and one that denies toward matching.

use std::{
    fmt,
    hash::{DefaultHasher, Hash, Hasher},
    str::FromStr,
};

use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

const ANY_ARGUMENTS: &str = "*";

#[derive(Debug, Clone, Copy, PartialEq, thiserror::Error)]
pub enum BadPattern {
    #[error("a pattern must start with a program's name, as in \"df *\"")]
    NoProgram,
    #[error("a quote in the pattern is not closed")]
    OpenQuote,
    #[error("a pattern is one simple command, with no pipe, list, redirect, substitution, variable or backslash")]
    NotSimple,
    #[error("a star stands for whole arguments, so put a space on each side of it, as in \"git log *\"")]
    StarInWord,
    #[error("a star stands for any arguments even in quotes; to allow a literal one, answer its card with \"always\"")]
    QuotedStar,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Words {
    written: String,
    words: Vec<String>,
}

impl Words {
    fn parse(written: &str) -> Result<Self, BadPattern> {
        let written = written.trim();
        if written.contains(|c: char| "|&;<>()$`\\#".contains(c) || c.is_control()) {
            return Err(BadPattern::NotSimple);
        }
        let words = shlex::split(written).ok_or(BadPattern::OpenQuote)?;
        match words.first() {
            Some(program) if program.contains('=') => Err(BadPattern::NotSimple),
            Some(program) if !program.is_empty() && program != ANY_ARGUMENTS => {
                Ok(Self { written: written.into(), words })
            }
            _ => Err(BadPattern::NoProgram),
        }
    }

    /// For each of `command`'s words in turn, whether the pattern has been matched by the words up to it.
    /// `fits` compares two words, and `skippable` says which of the command's may be passed over.
    fn progress<'a>(
        &'a self,
        command: &'a [String],
        fits: impl Fn(usize, &str, &str) -> bool + 'a,
        skippable: impl Fn(usize) -> bool + 'a,
    ) -> impl Iterator<Item = bool> + 'a {
        // `reached` holds every count of pattern words that the command so far can have matched.
        command.iter().enumerate().scan(vec![0], move |reached, (position, word)| {
            let mut next = Vec::new();
            for &count in reached.iter() {
                let Some(wanted) = self.words.get(count) else { continue };
                if wanted == ANY_ARGUMENTS || skippable(position) {
                    self.reach(count, &mut next);
                }
                if fits(count, wanted, word) {
                    self.reach(count + 1, &mut next);
                }
            }
            *reached = next;
            (!reached.is_empty()).then(|| reached.contains(&self.words.len()))
        })
    }

    /// Adds `count`, and what follows from stars there standing for nothing.
    fn reach(&self, count: usize, reached: &mut Vec<usize>) {
        let stars = self.words.iter().skip(count).take_while(|word| *word == ANY_ARGUMENTS).count();
        reached.extend(count..=count + stars);
        reached.sort_unstable();
        reached.dedup();
    }
}

/// A hash of the words that a command starts with. Patterns are filed under it, so that only a few are ever tried.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Stem(u64);

impl Stem {
    const MOST_WORDS: usize = 8;

    /// Shortest first.
    pub(crate) fn all_of(words: &[String]) -> impl Iterator<Item = Self> {
        words.iter().take(Self::MOST_WORDS).scan(DefaultHasher::new(), |hasher, word| {
            word.hash(hasher);
            Some(Self(hasher.finish()))
        })
    }
}

/// Covers one simple command. `*` stands for any arguments, options included.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pattern(Words);

impl FromStr for Pattern {
    type Err = BadPattern;

    fn from_str(written: &str) -> Result<Self, BadPattern> {
        let parsed = Words::parse(written)?;
        let star_in_word = parsed.words.iter().any(|word| word != ANY_ARGUMENTS && word.contains('*'));
        let bare_stars = written.split_whitespace().filter(|word| *word == ANY_ARGUMENTS).count();
        if star_in_word {
            Err(BadPattern::StarInWord)
        } else if bare_stars < written.matches('*').count() {
            Err(BadPattern::QuotedStar)
        } else {
            Ok(Self(parsed))
        }
    }
}

impl Pattern {
    /// Every command that the pattern matches has this among its [`Stem::all_of`].
    pub(crate) fn stem(&self) -> Stem {
        let literal = self.0.words.split(|word| word == ANY_ARGUMENTS).next().unwrap_or_default();
        Stem::all_of(literal).last().unwrap_or_default()
    }

    pub(crate) fn matches(&self, command: &[String]) -> bool {
        let mut progress = self.0.progress(command, |_, wanted, word| wanted == word, |_| false);
        progress.nth(command.len().saturating_sub(1)) == Some(true)
    }
}

/// Matches a command that starts this way, by whatever path its program is called and whatever options come between.
/// Here a `*` may also stand inside a word.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DenyPattern(Words);

impl FromStr for DenyPattern {
    type Err = BadPattern;

    fn from_str(written: &str) -> Result<Self, BadPattern> {
        Words::parse(written).map(Self)
    }
}

impl DenyPattern {
    pub(crate) fn matches(&self, command: &[String]) -> bool {
        let fits = |count, wanted: &str, word: &str| match count {
            0 => WildMatch::new(program_name(wanted)).matches(program_name(word)),
            _ => WildMatch::new(wanted).matches(word),
        };
        let is_option = |position| command.get(position).is_some_and(|word: &String| word.starts_with('-'));
        // The word after an option may be its value.
        let skippable = move |position| position > 0 && (is_option(position) || is_option(position - 1));
        self.0.progress(command, fits, skippable).any(|matched| matched)
    }
}

pub(super) fn program_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.written)
    }
}

impl fmt::Display for DenyPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.written)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(command: &str) -> Vec<String> {
        shlex::split(command).unwrap()
    }

    #[test]
    fn a_star_stands_for_any_arguments_and_nothing_else_is_loose() {
        for (pattern, command, expected) in [
            ("df *", "df", true),
            ("df *", "df -h /", true),
            ("df *", "dfx -h", false),
            ("df *", "/tmp/df -h", false),
            ("df", "df -h", false),
            ("git log *", "git -c x=y log", false),
            ("kubectl get * -n staging", "kubectl get pods web -n staging", true),
            ("kubectl get * -n staging", "kubectl get pods -n staging -n prod", false),
            ("echo 'a b'", "echo \"a b\"", true),
            ("echo 'a b'", "echo a b", false),
        ] {
            assert_eq!(
                pattern.parse::<Pattern>().unwrap().matches(&words(command)),
                expected,
                "{pattern} on {command}"
            );
        }
    }

    #[test]
    fn a_denial_sees_through_paths_and_options() {
        for (pattern, command, expected) in [
            ("terraform destroy *", "terraform destroy", true),
            ("terraform destroy *", "/opt/bin/terraform -chdir=prod destroy -auto-approve", true),
            ("git push", "git -C repo push origin main", true),
            ("git push", "git log --grep push", false),
            ("git push", "echo git push", false),
            ("rm * /etc/*", "rm -rf a /etc/passwd", true),
            ("mkfs*", "mkfs.ext4 /dev/sda", true),
        ] {
            assert_eq!(
                pattern.parse::<DenyPattern>().unwrap().matches(&words(command)),
                expected,
                "{pattern} on {command}"
            );
        }
    }

    #[test]
    fn what_would_match_everything_or_nothing_is_refused() {
        for (pattern, error) in [
            ("*", BadPattern::NoProgram),
            ("* -h", BadPattern::NoProgram),
            (" ", BadPattern::NoProgram),
            ("cat logs/*", BadPattern::StarInWord),
            ("find . -name '*'", BadPattern::QuotedStar),
            ("df * | head", BadPattern::NotSimple),
            ("A=1 df", BadPattern::NotSimple),
            ("echo 'a", BadPattern::OpenQuote),
        ] {
            assert_eq!(pattern.parse::<Pattern>(), Err(error), "{pattern}");
        }
    }
}
