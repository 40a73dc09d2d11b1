//! The tokens that Discord's client puts in place of what someone typed.

use std::ops::Range;

use serenity::model::id::{ChannelId, RoleId, UserId};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Token<'a> {
    User(UserId),
    Role(RoleId),
    Channel(ChannelId),
    /// A server's own emoji, by its name.
    Emoji(&'a str),
}

impl<'a> Token<'a> {
    /// Reads what stands between `<` and `>`.
    fn read(inner: &'a str) -> Option<Self> {
        let (mark, id) = inner.split_at(inner.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        let id: std::num::NonZeroU64 = id.parse().ok()?;
        Some(match mark {
            "@" | "@!" => Self::User(id.into()),
            "@&" => Self::Role(id.into()),
            "#" => Self::Channel(id.into()),
            _ => {
                let name = mark.strip_prefix('a').unwrap_or(mark).strip_prefix(':')?.strip_suffix(':')?;
                let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
                is_name.then_some(Self::Emoji(name))?
            }
        })
    }
}

pub(super) fn find(content: &str) -> impl Iterator<Item = (Range<usize>, Token<'_>)> {
    content.match_indices('<').filter_map(|(start, _)| {
        let rest = content.get(start + 1..)?;
        let (inner, after) = rest.split_at(rest.find(['<', '>'])?);
        Some((start..start + inner.len() + 2, Token::read(inner).filter(|_| after.starts_with('>'))?))
    })
}

/// `content` with each token that `spell` knows written as it was typed.
pub(super) fn undo(content: &str, spell: impl Fn(Token<'_>) -> Option<String>) -> String {
    let (mut typed, mut copied) = (String::with_capacity(content.len()), 0);
    for (range, spelling) in find(content).filter_map(|(range, token)| Some((range, spell(token)?))) {
        typed.extend([content.get(copied..range.start).unwrap_or_default(), &spelling]);
        copied = range.end;
    }
    typed + content.get(copied..).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    const NOISE: &str = "[<>@#!&:é 😀\n]{0,20}";

    #[test]
    fn only_whole_tokens_are_found() {
        let content = "é<@1> <@!2><<@&3> <#4> <a:wave:5> <@0> <@6 <@+7> <@8é> <t:9> a < b > c <@";
        let found: Vec<_> = find(content).map(|(range, token)| (content.get(range).unwrap(), token)).collect();
        let expected = [
            ("<@1>", Token::User(UserId::new(1))),
            ("<@!2>", Token::User(UserId::new(2))),
            ("<@&3>", Token::Role(RoleId::new(3))),
            ("<#4>", Token::Channel(ChannelId::new(4))),
            ("<a:wave:5>", Token::Emoji("wave")),
        ];
        assert_eq!(found, expected);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(3),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn text_around_a_token_stays_as_it_is(before in NOISE, after in NOISE) {
            let undone = undo(&format!("{before}<@12>{after}"), |_| Some("@sam".into()));
            prop_assert_eq!(undone, format!("{before}@sam{after}"));
        }
    }
}
