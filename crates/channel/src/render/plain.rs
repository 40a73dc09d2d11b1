//! Any content as one string.

use countersign_types::{Card, Content, Span, Text, fenced, unicode::one_line};

use super::visible;

/// `content` for a channel with no styles and no limit. Markdown is left as it is.
///
/// In the gateway's own messages, other people's words and things to type are set between backticks, so that the
/// text reads well as it stands and is safe to show as Markdown.
pub fn plain(content: &Content) -> String {
    match content {
        Content::Markdown(source) => source.clone(),
        Content::Notice(text) => flatten(text),
        Content::Card(card) => {
            let body = card_body(card, |_, text| Text::default().verbatim(text));
            flatten(&body.plain("\n").then(card.footer.clone()))
        }
    }
}

/// Everything above the footer. `show` is given the number and the text of each verbatim block.
pub(super) fn card_body(card: &Card, mut show: impl FnMut(usize, &str) -> Text) -> Text {
    let mut body = Text::default().strong(one_line(&card.title, usize::MAX));
    for field in &card.fields {
        body = body.plain("\n").strong(format!("{}:", field.label)).plain(" ").then(field.value.clone());
    }
    for (number, block) in card.blocks.iter().enumerate() {
        if !block.label.0.is_empty() {
            body = body.plain("\n").then(block.label.clone());
        }
        body = body.plain("\n").then(show(number, &block.text));
    }
    body
}

fn flatten(text: &Text) -> String {
    let mut flat = String::new();
    let mut after_block = false;
    for span in &text.0 {
        let is_block = matches!(span, Span::Verbatim(_));
        let shown = match span {
            Span::Plain(words) | Span::Strong(words) => words.clone(),
            Span::Code(code) => ticked(&visible::exact(code, |_, c| c == '\n')),
            Span::Foreign(words) => ticked(&one_line(words, usize::MAX)),
            Span::Mention { name, .. } => visible::inert_name(name),
            Span::Verbatim(text) => fenced(&visible::exact(text, |_, _| false)),
        };
        if shown.is_empty() {
            continue;
        }
        if (is_block || after_block) && !flat.is_empty() && !flat.ends_with('\n') && !shown.starts_with('\n') {
            flat.push('\n');
        }
        flat.push_str(&shown);
        after_block = is_block;
    }
    flat.truncate(flat.trim_end().len());
    flat
}

/// One line as inline code that nothing inside can close.
fn ticked(line: &str) -> String {
    match line.split(|c| c != '`').map(str::len).max().unwrap_or(0) {
        _ if line.is_empty() => String::new(),
        0 => format!("`{line}`"),
        longest_run => format!("{0} {line} {0}", "`".repeat(longest_run + 1)),
    }
}
