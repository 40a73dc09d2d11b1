//! A platform with every quirk of the real ones, and messages to put to it.

use countersign_channel::render::{self, Block, Dialect, Kind, Limits, Page, Piece, Style, utf16_len};
use countersign_types::{Button, Card, Content, Field, Outgoing, Text, Tone, Verbatim};

pub(crate) const LIMITS: Limits = Limits { units: 2000, marks: 50, pages: 3, buttons: 3, file_bytes: 10 << 20 };

pub(crate) struct Quirky;

impl Dialect for Quirky {
    fn limits(&self) -> Limits {
        LIMITS
    }

    fn measure(&self, kind: &Kind, style: &Style, text: &str) -> usize {
        let markup = match kind {
            Kind::Code { .. } => 30,
            _ if *style == Style::PLAIN => text.matches('*').count(),
            _ => 8 + style.link.as_deref().map_or(0, str::len),
        };
        utf16_len(text) + markup
    }

    fn alters(&self, before: &str, c: char, inline: bool) -> bool {
        c == '`' && (inline || before.ends_with("``"))
    }

    fn pings(&self, word: &str) -> bool {
        word.starts_with('@')
    }

    fn fits(&self, button: &Button) -> bool {
        button.text.len() <= 64
    }
}

pub(crate) fn pieces(message: impl Into<Outgoing>) -> Vec<Piece> {
    render::pieces(&Quirky, &message.into())
}

pub(crate) fn pages(pieces: &[Piece]) -> Vec<&Page> {
    pieces.iter().filter_map(|piece| if let Piece::Page(page) = piece { Some(page) } else { None }).collect()
}

pub(crate) fn only_page(message: impl Into<Outgoing>) -> Page {
    match &pieces(message)[..] {
        [Piece::Page(page)] => page.clone(),
        other => panic!("expected one page: {other:?}"),
    }
}

pub(crate) fn code(pieces: &[Piece]) -> Vec<&str> {
    let blocks = pages(pieces).into_iter().flat_map(|page| &page.blocks);
    blocks.filter(|block| matches!(block.kind, Kind::Code { .. })).map(Block::text).collect()
}

/// The name and the contents of the first file that the renderer made.
pub(crate) fn attached(pieces: &[Piece]) -> Option<(&str, String)> {
    let file = pieces.iter().find_map(|piece| if let Piece::File(file) = piece { Some(file) } else { None })?;
    let bytes = futures_util::FutureExt::now_or_never(file.read()).unwrap().unwrap();
    Some((&file.name, String::from_utf8(bytes.into()).unwrap()))
}

/// A page with its styles written as tags.
pub(crate) fn sketch(page: &Page) -> String {
    let run = |(text, style): (&str, &Style)| {
        let flags = [(style.bold, "b"), (style.italic, "i"), (style.strike, "s"), (style.code, "c")];
        let mut tags: Vec<_> = flags.into_iter().filter_map(|(is_set, tag)| is_set.then_some(tag)).collect();
        tags.extend(style.link.as_deref());
        if tags.is_empty() { text.into() } else { format!("{{{}:{text}}}", tags.join(",")) }
    };
    let block = |block: &Block| match (&block.kind, block.runs().map(run).collect::<String>()) {
        (Kind::Prose, text) => text,
        (Kind::Quote, text) => format!("{{quote:{text}}}"),
        (Kind::Code { language }, text) => format!("{{{}:{text}}}", language.as_deref().unwrap_or("code")),
    };
    page.blocks.iter().map(block).collect::<Vec<_>>().join("\n")
}

pub(crate) fn button(label: &str, text: &str) -> Button {
    Button { label: label.into(), text: text.into(), tone: Tone::Neutral }
}

pub(crate) fn card(asker: &str, action: &str, footer: impl Into<Text>) -> Outgoing {
    let fields = vec![Field { label: "From".into(), value: Text::default().foreign(asker) }];
    let blocks = vec![Verbatim { label: "Command".into(), text: action.into() }];
    Content::Card(Card { title: "May I?".into(), fields, blocks, footer: footer.into() }).into()
}
