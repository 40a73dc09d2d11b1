//! Taking the bot's name off a message.

use std::ops::Range;

use countersign_types::typed;

/// `text` without the mentions at either end and the spaces that set them off. The rest stays exactly as typed.
///
/// `mentions` are the byte ranges, in order, where `text` names the bot. A comma or colon after a leading one goes too.
pub fn without_mentions<'a>(text: &'a str, mentions: &[Range<usize>]) -> &'a str {
    let (mut start, mut end) = (0, text.len());
    let is_gap = |range| text.get(range).is_some_and(|gap: &str| typed::trim(gap).is_empty());
    for mention in mentions {
        let Some(after) = text.get(mention.end..).filter(|_| is_gap(start..mention.start)) else { break };
        start = text.len() - after.strip_prefix([',', ':']).unwrap_or(after).trim_start().len();
    }
    for mention in mentions.iter().rev() {
        let Some(before) = text.get(start..mention.start).filter(|_| is_gap(mention.end..end)) else { break };
        end = start + before.trim_end().len();
    }
    text.get(start..end).unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stripped(text: &str) -> &str {
        let mentions: Vec<_> = text.match_indices("@bot").map(|(at, name)| at..at + name.len()).collect();
        without_mentions(text, &mentions)
    }

    #[test]
    fn mentions_go_from_either_end() {
        assert_eq!(stripped(" @bot, @bot: run  a\n b @bot @bot\n"), "run  a\n b");
        assert_eq!(stripped("@bot"), "");
        assert_eq!(stripped("\u{200F}@bot hello @bot\u{200E}"), "hello");
    }

    #[test]
    fn everything_else_stays_as_typed() {
        assert_eq!(stripped("  ask @bot about é \n"), "  ask @bot about é \n");
        assert_eq!(stripped("@bot echo a  "), "echo a  ");
    }
}
