//! Messages and cards as HTML. They go through the same renderer as on every platform, and no text in them is markup.

use countersign_channel::render::{self, Block, Dialect, Kind, Limits, Piece, Style};
use countersign_types::{Button, Card, Content, Text, Tone};
use maud::{Markup, html};

/// A page has room for anything.
struct Browser;

impl Dialect for Browser {
    fn limits(&self) -> Limits {
        Limits { units: 1 << 28, marks: 1 << 28, pages: 1, buttons: 0, file_bytes: u64::MAX }
    }

    fn fits(&self, _button: &Button) -> bool {
        true
    }
}

/// `aside` goes beside the title. A card with no `answers` has closed.
pub(crate) fn card(card: &Card, aside: &Markup, answers: &Markup) -> Markup {
    html! {
        article.card.open[!answers.0.is_empty()] {
            header { strong { (card.title) } (aside) }
            @for block in &card.blocks {
                figure { figcaption.hint { (text(&block.label)) } (verbatim(&block.text)) }
            }
            dl { @for field in &card.fields { dt { (field.label) } dd { (text(&field.value)) } } }
            (answers)
            div.hint { (text(&card.footer)) }
        }
    }
}

/// Each sends the message that it stands for.
pub(crate) fn buttons(buttons: &[Button]) -> Markup {
    html! {
        @for Button { label, text, tone } in buttons {
            button.primary[*tone == Tone::Primary].danger[*tone == Tone::Danger] name="message" value=(text) { (label) }
        }
    }
}

/// Exactly this text, with what cannot be seen spelled out.
pub(crate) fn verbatim(words: &str) -> Markup {
    text(&Text::default().verbatim(words))
}

pub(crate) fn text(text: &Text) -> Markup {
    content(Content::Notice(text.clone()))
}

pub(crate) fn content(content: Content) -> Markup {
    // Output scrolls sideways, so a keyboard must be able to reach it. What is to be approved wraps.
    let scrolls = matches!(content, Content::Markdown(_));
    html! {
        @for piece in render::pieces(&Browser, &content.into()) {
            @if let Piece::Page(page) = piece { @for each in &page.blocks { (block(each, scrolls)) } }
        }
    }
}

fn block(block: &Block, scrolls: bool) -> Markup {
    let runs = || html! { @for (words, style) in block.runs() { (run(words, style)) } };
    html! {
        @match block.kind {
            Kind::Prose => p.words { (runs()) },
            Kind::Quote => blockquote.words { (runs()) },
            Kind::Code { .. } => pre.output[scrolls] tabindex=[scrolls.then_some("0")] { (block.text()) },
        }
    }
}

fn run(words: &str, style: &Style) -> Markup {
    let mut run = html! { (words) };
    if style.code {
        run = html! { code { (run) } };
    }
    if style.bold {
        run = html! { strong { (run) } };
    }
    if style.italic {
        run = html! { em { (run) } };
    }
    if style.strike {
        run = html! { s { (run) } };
    }
    match style.link.as_deref() {
        Some(address) => html! { a href=(address) title=(address) target="_blank" rel="noreferrer" { (run) } },
        None => run,
    }
}
