//! What people receive.

use std::ops::Deref;

use countersign_types::{Content, Delivery, DeliveryId, MessageId, Outgoing, Parcel, Span, Text};

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Mail {
    pub(crate) delivery: DeliveryId,
    pub(crate) chat: String,
    /// All of it as plain text, with others' words in «these».
    pub(crate) text: String,
    /// Each button's label, and the message that it stands for.
    pub(crate) buttons: Vec<(String, String)>,
    pub(crate) is_card: bool,
    pub(crate) reply_to: Option<MessageId>,
    pub(crate) replaces: Option<MessageId>,
    pub(crate) urgent: bool,
}

impl Mail {
    fn new(delivery: DeliveryId, message: Outgoing) -> Self {
        Self {
            delivery,
            chat: String::new(),
            text: written(&message.content),
            buttons: message.buttons.into_iter().map(|button| (button.label, button.text)).collect(),
            is_card: matches!(message.content, Content::Card(_)),
            reply_to: None,
            replaces: None,
            urgent: false,
        }
    }

    /// The id that the platform gives it.
    pub(crate) fn message_id(&self) -> MessageId {
        MessageId::new(self.delivery)
    }

    /// The word that follows `prefix`, in the first piece of code that starts with it.
    #[track_caller]
    pub(crate) fn word_after(&self, prefix: &str) -> String {
        let Some((_, rest)) = self.text.split_once(&format!("`{prefix}")) else { panic!("no {prefix:?} in {self:#?}") };
        rest.chars().take_while(char::is_ascii_alphanumeric).collect()
    }

    /// The id of the question that it is about, with its `#`.
    #[track_caller]
    pub(crate) fn id(&self) -> String {
        format!("#{}", self.word_after("#"))
    }

    /// The message that answers it with these words.
    #[track_caller]
    pub(crate) fn answer(&self, words: &str) -> String {
        format!("{} {words}", self.id())
    }

    #[track_caller]
    pub(crate) fn button(&self, label: &str) -> &str {
        let found = self.buttons.iter().find(|(shown, _)| shown == label);
        found.map_or_else(|| panic!("no {label:?} button on {self:#?}"), |(_, text)| text)
    }

    #[track_caller]
    pub(crate) fn says(&self, words: &str) -> &Self {
        assert!(self.text.contains(words), "expected {words:?} in {:?}", self.text);
        self
    }

    #[track_caller]
    pub(crate) fn omits(&self, words: &str) -> &Self {
        assert!(!self.text.contains(words), "expected no {words:?} in {:?}", self.text);
        self
    }
}

impl From<Parcel> for Mail {
    fn from(parcel: Parcel) -> Self {
        Self::new(parcel.id, parcel.message)
    }
}

impl From<Delivery> for Mail {
    fn from(Delivery { id, chat, reply_to, replaces, urgent, message }: Delivery) -> Self {
        Self { chat: chat.to_string(), reply_to, replaces, urgent, ..Self::new(id, message) }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Mails(pub(super) Vec<Mail>);

impl Deref for Mails {
    type Target = [Mail];

    fn deref(&self) -> &[Mail] {
        &self.0
    }
}

impl Mails {
    #[track_caller]
    pub(crate) fn none(&self) {
        assert!(self.is_empty(), "expected nothing, got {self:#?}");
    }

    /// There is just one message, and it has these words.
    #[track_caller]
    pub(crate) fn only(&self, words: &str) -> Mail {
        assert_eq!(self.len(), 1, "expected one message with {words:?}, got {self:#?}");
        self[0].says(words).clone()
    }

    /// Just one of the messages has these words.
    #[track_caller]
    pub(crate) fn one(&self, words: &str) -> Mail {
        let found: Vec<_> = self.iter().filter(|mail| mail.text.contains(words)).collect();
        assert_eq!(found.len(), 1, "expected {words:?} once in {self:#?}");
        found[0].clone()
    }

    /// The one card among them that is still open.
    #[track_caller]
    pub(crate) fn card(&self) -> Mail {
        self.one("Expires in")
    }

    pub(crate) fn texts(&self) -> Vec<&str> {
        self.iter().map(|mail| mail.text.as_str()).collect()
    }
}

fn written(content: &Content) -> String {
    match content {
        Content::Markdown(markdown) => markdown.clone(),
        Content::Notice(text) => spans(text),
        Content::Card(card) => {
            let fields = card.fields.iter().map(|field| format!("{}: {}", field.label, spans(&field.value)));
            let blocks = card.blocks.iter().map(|block| format!("{}:\n{}", spans(&block.label), block.text));
            let lines = [card.title.clone()].into_iter().chain(fields).chain(blocks).chain([spans(&card.footer)]);
            lines.collect::<Vec<_>>().join("\n")
        }
    }
}

fn spans(text: &Text) -> String {
    let span = |span: &Span| match span {
        Span::Plain(words) | Span::Strong(words) => words.clone(),
        Span::Code(code) => format!("`{code}`"),
        Span::Foreign(words) => format!("«{words}»"),
        Span::Mention { user, .. } => format!("@{user}"),
        Span::Verbatim(text) => format!("\n{text}\n"),
    };
    text.0.iter().map(span).collect()
}
