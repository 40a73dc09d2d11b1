//! Pages in Discord's Markdown, which cannot be turned off.

use countersign_channel::render::{Block, Dialect, Kind, Limits, Page, Style, utf16_len};
use countersign_types::Button;

const LIMITS: Limits = Limits {
    units: 2000,
    // Discord states no limit. This one only keeps a message light to draw.
    marks: 100,
    pages: 5,
    buttons: 25,
    // What every server takes. Boosted ones take more.
    file_bytes: 10 * 1024 * 1024,
};
const LABEL_LIMIT: usize = 80;
const PAYLOAD_LIMIT: usize = 100;

const FENCE: &str = "```";
const QUOTE: &str = "> ";
/// Keeps the stars that close one run apart from those that open the next.
const ZERO_WIDTH_SPACE: char = '\u{200B}';
const LINK_MARKUP: &str = "[](<>)";

#[derive(Debug)]
pub(crate) struct Markup;

impl Dialect for Markup {
    fn limits(&self) -> Limits {
        LIMITS
    }

    fn measure(&self, kind: &Kind, style: &Style, text: &str) -> usize {
        if style.mention.is_some() {
            return utf16_len(&run(text, style)) + utf16_len(text);
        }
        let quote_marks = match kind {
            Kind::Code { language } => return utf16_len(&code_block(language.as_deref(), text)),
            Kind::Quote => QUOTE.len() * text.split('\n').count(),
            Kind::Prose => 0,
        };
        let link = style.link.as_ref().map_or(0, |link| LINK_MARKUP.len() + address(link, style).len());
        let parting = usize::from(style.bold || style.italic);
        utf16_len(&run(text, &Style { link: None, ..style.clone() })) + link + parting + quote_marks
    }

    /// Nothing escapes a backtick in code.
    fn alters(&self, before: &str, c: char, inline: bool) -> bool {
        c == '`' && (inline || before.ends_with("``"))
    }

    fn fits(&self, button: &Button) -> bool {
        utf16_len(&button.label) <= LABEL_LIMIT && utf16_len(&button.text) <= PAYLOAD_LIMIT
    }
}

pub(super) fn write(page: &Page) -> String {
    let block = |block: &Block| match &block.kind {
        Kind::Prose => prose(block),
        Kind::Quote => QUOTE.to_owned() + &prose(block).replace('\n', &format!("\n{QUOTE}")),
        Kind::Code { language } => code_block(language.as_deref(), block.text()),
    };
    page.blocks.iter().map(block).collect::<Vec<_>>().join("\n")
}

fn code_block(language: Option<&str>, code: &str) -> String {
    format!("{FENCE}{}\n{code}\n{FENCE}", language.unwrap_or_default())
}

fn prose(block: &Block) -> String {
    block.runs().map(|(text, style)| run(text, style)).fold(String::new(), |mut written, run| {
        if written.ends_with('*') && run.starts_with('*') {
            written.push(ZERO_WIDTH_SPACE);
        }
        written + &run
    })
}

fn run(text: &str, style: &Style) -> String {
    if let Some(user) = &style.mention {
        return format!("<@{user}>");
    }
    if style.code {
        return format!("`{text}`");
    }
    // Marks count only next to a word, so the spaces stay outside them.
    let (lead, rest) = text.split_at(text.len() - text.trim_start().len());
    let (words, trail) = rest.split_at(rest.trim_end().len());
    if words.is_empty() {
        return text.into();
    }
    let escaped = escape(words, style);
    let body = match style.link.as_deref() {
        None => escaped,
        Some(link) if link.trim_end_matches('/') == words.trim_end_matches('/') => {
            format!("<{}>", address(link, style))
        }
        // A label cannot hold an address, and shows the backslash of an escape.
        Some(link) if escaped != words => format!("{escaped} (<{}>)", address(link, style)),
        Some(link) => format!("[{words}](<{}>)", address(link, style)),
    };
    let marks = [(style.italic, "*"), (style.bold, "**"), (style.strike, "~~")];
    let styled = marks.iter().filter(|(is_set, _)| *is_set).fold(body, |body, (_, mark)| format!("{mark}{body}{mark}"));
    format!("{lead}{styled}{trail}")
}

/// A backslash in an address would become part of it, so addresses are set between angle brackets instead.
fn escape(text: &str, style: &Style) -> String {
    let mut escaped = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let mut rest = line;
        if let Some((before, from_mark)) = line_mark(line).map(|at| line.split_at(at)) {
            escaped.extend([before, "\\"]);
            rest = from_mark;
        }
        while let Some(c) = rest.chars().next() {
            let (taken, after) = rest.split_at(address_len(rest).unwrap_or(c.len_utf8()));
            match c {
                _ if taken.len() > c.len_utf8() => escaped.extend(["<", &address(taken, style), ">"]),
                '\\' | '*' | '_' | '~' | '`' | '|' | '<' | '[' | ']' | '@' => escaped.extend(['\\', c]),
                // Discord would take the escapes that follow for the rest of an address.
                ':' if after.starts_with("//") => escaped.push_str("\\:"),
                _ => escaped.push(c),
            }
            rest = after;
        }
    }
    escaped
}

/// Where the character is that would make this line a heading, a quotation or an item of a list.
fn line_mark(line: &str) -> Option<usize> {
    let indented = line.trim_start();
    let unnumbered = indented.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_mark = if unnumbered.len() == indented.len() {
        indented.starts_with(['#', '>', '-'])
    } else {
        unnumbered.strip_prefix('.').is_some_and(|after| after.is_empty() || after.starts_with(char::is_whitespace))
    };
    is_mark.then_some(line.len() - unnumbered.len())
}

/// The length of the web address that `text` starts with.
fn address_len(text: &str) -> Option<usize> {
    let rest = text.strip_prefix("https://").or_else(|| text.strip_prefix("http://"))?;
    let word = rest.split(|c: char| c.is_whitespace() || "<>\"`\\".contains(c)).next()?;
    let closes = if word.contains('(') { '.' } else { ')' };
    let kept = word.trim_end_matches(['.', ',', ':', ';', '!', '?', '\'', closes]);
    (!kept.is_empty()).then_some(text.len() - rest.len() + kept.len())
}

/// An address that cannot close the marks around it.
fn address(address: &str, style: &Style) -> String {
    let address = address.replace('\\', "%5C");
    if style.bold || style.italic || style.strike { address.replace('*', "%2A").replace("~~", "~%7E") } else { address }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

    use super::*;

    const PARTS: &[&str] =
        &["*", "~", "\\", "(", ")", ".", "1", "#", " ", "a", "😀", "://", "https://", "https://a.example/"];

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(3),
            failure_persistence: None,
            cases: 1000,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_run_measures_no_less_than_it_takes_or_than_its_beginning(
            parts in vec(select(PARTS), 1..8),
            (bold, italic, strike) in any::<(bool, bool, bool)>(),
            link in select(&[None, Some("https://a.example/"), Some("https://a.example/*~~")][..]),
        ) {
            let text = parts.concat();
            let style = Style { bold, italic, strike, link: link.map(Into::into), ..Style::PLAIN };
            let measure = |text| Markup.measure(&Kind::Prose, &style, text);
            prop_assert!(measure(&text) >= utf16_len(&run(&text, &style)));
            for (end, _) in text.char_indices() {
                prop_assert!(measure(&text) >= measure(text.split_at(end).0), "{text:?} up to {end}");
            }
        }
    }
}
