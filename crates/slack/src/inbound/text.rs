//! Undoing what Slack does to typed text.

use countersign_channel::without_mentions;

/// A stretch of a message. Slack writes each `<` that was typed as an entity, so any other opens a token.
enum Part<'a> {
    Words(&'a str),
    Token { target: &'a str, label: Option<&'a str> },
}

pub(super) struct Decoded {
    pub(super) text: String,
    pub(super) mentions_bot: bool,
}

/// The channels that `raw` refers to without giving their names.
pub(super) fn unnamed_channels(raw: &str) -> impl Iterator<Item = &str> {
    parts(raw).filter_map(|part| match part {
        Part::Token { target, label: None } => target.strip_prefix('#'),
        _ => None,
    })
}

/// `raw` as it was typed, less any mention of `bot` at either end.
///
/// A person stays `@U012AB3CD`. Their name is theirs to choose, and must not become part of someone else's command.
pub(super) fn decode<'a>(raw: &str, bot: &str, channel_name: impl Fn(&str) -> Option<&'a str>) -> Decoded {
    let mut text = String::with_capacity(raw.len());
    let mut mentions = Vec::new();
    for part in parts(raw) {
        let start = text.len();
        match part {
            Part::Words(words) => text.push_str(&unescaped(words)),
            Part::Token { target, label } => {
                text.push_str(&unescaped(&as_typed(target, label, &channel_name)));
                mentions.extend((target.strip_prefix('@') == Some(bot)).then_some(start..text.len()));
            }
        }
    }
    Decoded { text: without_mentions(&text, &mentions).into(), mentions_bot: !mentions.is_empty() }
}

/// Whether Slack shows any line of `raw` as a quotation.
pub(super) fn has_quotation(raw: &str) -> bool {
    let mut outside_code = raw.split("```").step_by(2);
    outside_code.any(|prose| prose.starts_with("&gt;") || prose.contains("\n&gt;"))
}

fn parts(raw: &str) -> impl Iterator<Item = Part<'_>> {
    raw.split_inclusive('>').flat_map(|stretch| {
        let Some((words, token)) = stretch.strip_suffix('>').and_then(|open| open.rsplit_once('<')) else {
            return [Part::Words(stretch), Part::Words("")];
        };
        let (target, label) = token.split_once('|').unwrap_or((token, ""));
        [Part::Words(words), Part::Token { target, label: (!label.is_empty()).then_some(label) }]
    })
}

fn as_typed<'a>(target: &str, label: Option<&str>, channel_name: impl Fn(&str) -> Option<&'a str>) -> String {
    match (target.split_at_checked(1), label) {
        (Some(("#", id)), _) => format!("#{}", label.or_else(|| channel_name(id)).unwrap_or(id)),
        (Some(("!", _)), Some(label)) => label.into(),
        (Some(("!", crowd)), None) => format!("@{crowd}"),
        (Some(("@", _)), _) | (_, None) => target.into(),
        (_, Some(label)) if is_automatic_link(target, label) => label.into(),
        (_, Some(label)) => format!("{label} ({target})"),
    }
}

fn is_automatic_link(target: &str, label: &str) -> bool {
    target.starts_with("tel:") || matches!(target.strip_suffix(label), Some("" | "http://" | "https://" | "mailto:"))
}

fn unescaped(text: &str) -> String {
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn typed(raw: &str) -> String {
        decode(raw, "UBOT", |id| (id == "C1").then_some("k7mq")).text
    }

    #[test]
    fn entities_are_undone_once() {
        assert_eq!(typed("a &amp;&amp; b &gt; c &lt;@UBOT&gt; &amp;lt;"), "a && b > c <@UBOT> &lt;");
    }

    #[test]
    fn links_that_slack_made_go_back_to_what_was_typed() {
        assert_eq!(typed("ping <http://a.example|a.example>"), "ping a.example");
        assert_eq!(typed("<https://a.example/?b=1&amp;c=2>"), "https://a.example/?b=1&c=2");
        assert_eq!(typed("<mailto:me@a.example|me@a.example> <tel:5550100|555-0100>"), "me@a.example 555-0100");
    }

    #[test]
    fn a_link_that_a_person_made_keeps_its_address() {
        assert_eq!(typed("<https://a.example/x|the plan>"), "the plan (https://a.example/x)");
    }

    #[test]
    fn channels_get_their_names_back() {
        assert_eq!(typed("<#C9|k7mq> <#C1|> <#C1> <#C2>"), "#k7mq #k7mq #k7mq #C2");
    }

    #[test]
    fn only_this_bots_mention_is_removed() {
        assert_eq!(typed("<@UBOT|bot> <@UBOT2> <@U1|rm> <!here> <!subteam^S1|@ops>"), "@UBOT2 @U1 @here @ops");
        assert!(!decode("<@UBOT2> &lt;@UBOT&gt;", "UBOT", |_| None).mentions_bot);
    }

    #[test]
    fn a_redirect_is_not_a_quotation() {
        assert!(has_quotation("see\n&gt; this"));
        assert!(!has_quotation("a &gt; b ```\n&gt; c```"));
    }
}
