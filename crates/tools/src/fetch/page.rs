//! A response as text to read.
//!
//! HTML is read token by token. Building its tree takes quadratic time on a page that nests deeply.

use encoding_rs::{Encoding, UTF_8};
use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};
use url::Url;

use crate::ToolError;

const UNSEEN: &str = "iframe noscript script style svg template";
const BLOCKS: &str = "address article aside blockquote br dd div dl dt figcaption figure footer form h1 h2 h3 h4 h5 h6 \
                      header hr li main nav ol option p pre section summary table title tr ul";
/// A longer address is left out, since each of many short links would repeat the page's own.
const LINK_BYTES: usize = 300;

pub(super) fn text_of(body: &[u8], content_type: &str, url: &Url) -> Result<String, ToolError> {
    let content_type = content_type.to_ascii_lowercase();
    let charset = content_type.split(';').find_map(|part| part.trim().strip_prefix("charset="));
    let encoding = charset.and_then(|label| Encoding::for_label(label.trim_matches('"').as_bytes()));
    let (text, ..) = encoding.unwrap_or(UTF_8).decode(body);
    match text {
        _ if content_type.contains("html") => Ok(render(&text, url)),
        _ if text.contains('\0') || content_type.contains("pdf") => Err(ToolError::Fetch("it is not text".into())),
        _ => Ok(text.into()),
    }
}

fn render(html: &str, url: &Url) -> String {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let base = Some(url).filter(|url| url.as_str().len() <= LINK_BYTES);
    let mut page = Page { base, ..Page::default() };
    for token in Tokenizer::new_with_emitter(html, emitter).flatten() {
        match token {
            Token::StartTag(tag) => page.open(&tag),
            Token::EndTag(tag) => page.close(&tag.name),
            Token::String(text) if page.unseen == 0 => page.write(&String::from_utf8_lossy(&text)),
            _ => {}
        }
    }
    page.text.trim().into()
}

#[derive(Default)]
struct Page<'a> {
    base: Option<&'a Url>,
    text: String,
    /// How many elements are open whose content is not shown.
    unseen: usize,
    preformatted: bool,
    link: Option<Url>,
}

impl Page<'_> {
    fn open(&mut self, tag: &StartTag<()>) {
        self.unseen += usize::from(is_among(&tag.name, UNSEEN) && !tag.self_closing);
        if self.unseen > 0 {
            return;
        }
        self.break_at(&tag.name);
        match tag.name.as_slice() {
            [b'h', level @ b'1'..=b'6'] => self.write(&("#".repeat((level - b'0').into()) + " ")),
            b"li" => self.write("- "),
            b"td" | b"th" => self.write(" | "),
            b"pre" => self.preformatted = true,
            b"a" => {
                let target = tag.attributes.get(&b"href"[..]).map(|target| String::from_utf8_lossy(target));
                let target = target.filter(|target| !target.starts_with('#'));
                self.link = target.and_then(|target| Url::options().base_url(self.base).parse(&target).ok());
            }
            _ => {}
        }
    }

    fn close(&mut self, name: &[u8]) {
        self.unseen = self.unseen.saturating_sub(is_among(name, UNSEEN).into());
        self.preformatted &= name != b"pre";
        let link = self.link.take_if(|_| name == b"a");
        if let Some(link) = link.filter(|link| link.scheme().starts_with("http") && link.as_str().len() <= LINK_BYTES) {
            self.write(&format!(" <{link}>"));
        }
        self.break_at(name);
    }

    fn break_at(&mut self, name: &[u8]) {
        if is_among(name, BLOCKS) {
            self.text.truncate(self.text.trim_end().len());
            self.text.push('\n');
        }
    }

    fn write(&mut self, text: &str) {
        for character in text.chars() {
            if self.preformatted || !character.is_whitespace() {
                self.text.push(character);
            } else if !self.text.ends_with(char::is_whitespace) {
                self.text.push(' ');
            }
        }
    }
}

fn is_among(name: &[u8], names: &str) -> bool {
    names.split_ascii_whitespace().any(|known| known.as_bytes() == name)
}
