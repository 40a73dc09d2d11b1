//! Pages as Block Kit.
//!
//! All text goes in a `rich_text` block, which Slack shows literally. Its `mrkdwn` has no escape for its own marks.

use countersign_channel::render::{Block, Dialect, Kind, Limits, Page, Style, utf16_len};
use countersign_types::{Button, Tone};
use linkify::{LinkFinder, LinkKind};
use slack_morphism::{
    SlackMessageContent, SlackRelaxedUrl,
    blocks::{
        SlackActionBlockElement, SlackActionsBlock, SlackBlockButtonElement, SlackBlockButtonStyle,
        SlackBlockPlainText, SlackRichTextBlock, SlackRichTextElement, SlackRichTextInlineElement, SlackRichTextLink,
        SlackRichTextPreformatted, SlackRichTextQuote, SlackRichTextSection, SlackRichTextStyle, SlackRichTextText,
        SlackRichTextUser,
    },
};

const LABEL_LIMIT: usize = 75;
const VALUE_LIMIT: usize = 2000;
const URL_LIMIT: usize = 3000;
/// Slack's reference says characters, but an edit counts bytes.
const NOTIFICATION_BYTES: usize = 4000;

pub(crate) struct BlockKit;

impl Dialect for BlockKit {
    /// Slack advises no more than 4,000 characters in a message.
    fn limits(&self) -> Limits {
        Limits { units: 4000, marks: 100, pages: 3, buttons: 25, file_bytes: 1_000_000_000 }
    }

    fn measure(&self, _kind: &Kind, style: &Style, text: &str) -> usize {
        let mention = style.mention.as_ref().map_or(0, |user| user.as_str().len());
        utf16_len(&escaped(text)) + style.link.as_deref().map_or(0, str::len) + mention
    }

    fn fits(&self, button: &Button) -> bool {
        utf16_len(&button.label) <= LABEL_LIMIT && utf16_len(&button.text) <= VALUE_LIMIT
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Finish {
    Styled,
    /// No link and no emphasis. Code stays, since it sets other people's words apart.
    Plain,
}

/// `tag` becomes the id of the first block, by which the message can be found in history.
pub(super) fn content(page: &Page, tag: String, finish: Finish) -> SlackMessageContent {
    let mut elements = Vec::new();
    for block in &page.blocks {
        add(&mut elements, block, finish);
    }
    let mut blocks = vec![SlackRichTextBlock::new(elements).with_block_id(tag.into()).into()];
    if !page.buttons.is_empty() {
        blocks.push(SlackActionsBlock::new(page.buttons.iter().enumerate().map(button).collect()).into());
    }
    SlackMessageContent::new().with_text(notification(page)).with_blocks(blocks)
}

/// As much of the page as fits, ending on a whole character or entity. The blocks show all of it.
fn notification(page: &Page) -> String {
    let mut text = escaped(&page.text());
    text.truncate(text.floor_char_boundary(NOTIFICATION_BYTES));
    if let Some(last_entity) = text.rfind('&').filter(|&start| text.rfind(';') < Some(start)) {
        text.truncate(last_entity);
    }
    text
}

fn add(elements: &mut Vec<SlackRichTextElement>, block: &Block, finish: Finish) {
    match (&block.kind, elements.last_mut()) {
        // Nothing promises a line break between one section and the next.
        (Kind::Prose, Some(SlackRichTextElement::Section(section))) => {
            section.elements.push("\n".into());
            section.elements.extend(inline(block, finish));
        }
        (Kind::Prose, _) => elements.push(SlackRichTextSection::new(inline(block, finish)).into()),
        (Kind::Quote, _) => elements.push(SlackRichTextQuote::new(inline(block, finish)).into()),
        (Kind::Code { .. }, _) => elements.push(SlackRichTextPreformatted::new(vec![block.text().into()]).into()),
    }
}

fn inline(block: &Block, finish: Finish) -> Vec<SlackRichTextInlineElement> {
    let mut finder = LinkFinder::new();
    finder.kinds(&[LinkKind::Url]);
    let mut elements = Vec::new();
    for (text, style) in block.runs() {
        if let Some(user) = &style.mention {
            elements.push(SlackRichTextUser::new(user.as_str().into()).into());
            continue;
        }
        if finish == Finish::Plain {
            elements.push(run(text, &Style { code: style.code, ..Style::PLAIN }, None));
            continue;
        }
        if style.code || style.link.is_some() {
            elements.push(run(text, style, style.link.as_deref()));
            continue;
        }
        // Nothing in rich text becomes a link by itself.
        for part in finder.spans(text) {
            let words = part.as_str();
            let is_web = part.kind().is_some() && (words.starts_with("https://") || words.starts_with("http://"));
            elements.push(run(words, style, (is_web && words.len() <= URL_LIMIT).then_some(words)));
        }
    }
    elements
}

fn run(text: &str, style: &Style, link: Option<&str>) -> SlackRichTextInlineElement {
    let marks = SlackRichTextStyle::new()
        .opt_bold(style.bold.then_some(true))
        .opt_italic(style.italic.then_some(true))
        .opt_strike(style.strike.then_some(true))
        .opt_code(style.code.then_some(true));
    let marks = (marks != SlackRichTextStyle::new()).then_some(marks);
    match link {
        Some(url) => {
            let label = (text != url).then(|| text.into());
            SlackRichTextLink::new(SlackRelaxedUrl(url.into())).opt_text(label).opt_style(marks).into()
        }
        None => SlackRichTextText::new(text.into()).opt_style(marks).into(),
    }
}

fn button((number, button): (usize, &Button)) -> SlackActionBlockElement {
    let style = match button.tone {
        Tone::Primary => Some(SlackBlockButtonStyle::Primary),
        Tone::Neutral => None,
        Tone::Danger => Some(SlackBlockButtonStyle::Danger),
    };
    SlackBlockButtonElement::new(SlackBlockPlainText::new(button.label.clone()).with_emoji(false).into())
        .with_action_id(format!("button-{number}").into())
        .with_value(button.text.clone())
        .opt_style(style)
        .into()
}

/// Without `<` there is no mention and no link.
fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
