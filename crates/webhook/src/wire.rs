//! A message as a response or a callback carries it.

use base64::{Engine, prelude::BASE64_STANDARD};
use countersign_channel::render;
use countersign_types::{Content, DeliveryId, Outgoing, Span, UserId};
use serde::Serialize;

#[derive(Serialize)]
pub(crate) struct Message<'a> {
    id: String,
    text: String,
    /// Whom the caller should notify.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    mentions: Vec<&'a UserId>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    buttons: Vec<Button<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    files: Vec<File<'a>>,
}

#[derive(Serialize)]
struct Button<'a> {
    label: &'a str,
    text: &'a str,
}

#[derive(Serialize)]
struct File<'a> {
    name: &'a str,
    base64: String,
}

impl<'a> Message<'a> {
    pub(crate) async fn new(id: DeliveryId, message: &'a Outgoing) -> Self {
        let mut text = render::plain(&message.content);
        let mut files = Vec::new();
        for file in &message.files {
            match tokio::fs::read(&file.path).await {
                Ok(bytes) => files.push(File { name: &file.name, base64: BASE64_STANDARD.encode(bytes) }),
                Err(_) => text.push_str("\nA file that belongs to this message is no longer kept."),
            }
        }
        let buttons =
            message.buttons.iter().map(|button| Button { label: &button.label, text: &button.text }).collect();
        Self { id: id.to_string(), text, mentions: mentions(&message.content), buttons, files }
    }

    /// For a plain-text response.
    pub(crate) fn paragraph(&self) -> String {
        let missing =
            |file: &File| format!("The file {:?} needs a JSON response: ask again without `Accept`.", file.name);
        let lines = std::iter::once(self.text.clone()).chain(self.files.iter().map(missing));
        lines.filter(|line| !line.is_empty()).map(|line| line + "\n").collect::<String>() + "\n"
    }
}

fn mentions(content: &Content) -> Vec<&UserId> {
    let spans = match content {
        Content::Markdown(_) => return Vec::new(),
        Content::Notice(text) => &text.0,
        Content::Card(card) => &card.footer.0,
    };
    spans.iter().filter_map(|span| if let Span::Mention { user, .. } = span { Some(user) } else { None }).collect()
}
