//! One person's chat, as it is shown.

use countersign_types::{Content, Identity, Outgoing};
use countersign_webchat::{Entry, Said, Transcript};
use maud::{Markup, Render, html};
use serde::Deserialize;

use super::files;
use crate::{guard::Trouble, icon::Icon, message, parts::capitalised, visit::Member};

pub(super) const DEMO_NAME: &str = "Demo teammate";
const SUGGESTION: &str = "run df -h";
const SHOWN: usize = 40;

/// Whose chat. A request can name nobody else's.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Seat {
    Own,
    Demo,
}

#[derive(Deserialize)]
pub(crate) struct Seated {
    pub(super) seat: Seat,
}

impl Seat {
    fn key(self) -> &'static str {
        if self == Self::Own { "own" } else { "demo" }
    }

    pub(super) fn occupant(self, member: &Member) -> (&str, Identity) {
        match self {
            Self::Own => (&member.visitor.session.name, member.identity()),
            Self::Demo => (DEMO_NAME, Identity::demo_teammate()),
        }
    }

    pub(super) fn transcript(self, member: &Member) -> Result<Transcript, Trouble> {
        if self == Self::Demo && !member.visitor.session.admin {
            return Err(Trouble::forbidden("Only an admin can be the demonstration teammate."));
        }
        let transcript = member.transcript(&self.occupant(member).1.user);
        transcript.ok_or_else(|| Trouble::not_found("This workspace has no web chat."))
    }
}

pub(super) struct Pane<'a> {
    member: &'a Member,
    seat: Seat,
    /// The latest first.
    entries: Vec<Entry>,
    /// Where the entries that are not shown begin.
    earlier: Option<u64>,
    is_latest: bool,
    at_work: bool,
}

impl<'a> Pane<'a> {
    pub(super) async fn read(member: &'a Member, seat: Seat, from: u64) -> Result<Self, Trouble> {
        let transcript = seat.transcript(member)?;
        let mut entries = transcript.entries(from, SHOWN + 1).await?;
        let earlier = entries.get(SHOWN).map(|entry| entry.position);
        entries.truncate(SHOWN);
        Ok(Self {
            member,
            seat,
            entries,
            earlier,
            is_latest: from == u64::MAX,
            at_work: transcript.bot_is_at_work().await?,
        })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    fn href(&self) -> String {
        self.member.href(&format!("chat/{}", self.seat.key()))
    }

    fn is_sponsors(&self) -> bool {
        self.seat == Seat::Own && !self.member.visitor.sponsors.is_empty()
    }

    fn standing(&self) -> String {
        match (self.seat, self.member.visitor.role) {
            _ if self.is_sponsors() => "Sponsor".into(),
            (Seat::Demo, _) => "Teammate".into(),
            (Seat::Own, Some(role)) => capitalised(&role.to_string()),
            (Seat::Own, None) => "Not admitted".into(),
        }
    }

    /// Says why no card will come here, if an admin may be expecting one.
    fn caveat(&self) -> Option<Markup> {
        let visitor = &self.member.visitor;
        let questions = self.member.href("questions");
        match visitor.sponsors.first() {
            _ if self.seat == Seat::Demo || !visitor.session.admin => None,
            None => Some(
                html! { "This sign-in is not a sponsor's, so no card comes here. If you are the sponsor, " a href=(questions) { "link it" } "." },
            ),
            Some((_, chat)) if *chat == self.member.identity().direct_chat() => None,
            Some((_, chat)) => Some(
                html! { "Your cards go to " code { (chat.to_string()) } ". You can also answer them under " a href=(questions) { "Questions" } "." },
            ),
        }
    }

    fn form(&self, class: &str, content: &Markup) -> Markup {
        html! { form class=(class) method="post" enctype="multipart/form-data" action=(self.href()) { (content) } }
    }

    fn beginning(&self) -> Markup {
        html! {
            div.empty {
                @if self.seat == Seat::Own && self.member.visitor.session.admin {
                    (Icon::Question) strong { "Nothing to approve yet" }
                    p { "When a teammate asks for more than their role allows, the sponsor gets a card." }
                    @if self.is_sponsors() { p { "To get yours on Telegram, Discord or Slack, send " code { "/link" } " here." } }
                } @else {
                    (Icon::Prompt) strong { "Ask the agent for something" }
                    p { "A teammate's command runs only once the sponsor has approved it. Try this one:" }
                    (self.form("", &html! { button.primary.suggestion name="message" value=(SUGGESTION) { (SUGGESTION) } }))
                }
            }
        }
    }

    fn entry(&self, entry: &Entry) -> Markup {
        let files = files::list(&self.href(), entry);
        let is_own = matches!(entry.said, Said::ByPerson { .. });
        html! {
            li.message.own[is_own] id={ (self.seat.key()) "-" (entry.position) } {
                span.unseen { @if is_own { "You: " } @else { "Countersign: " } }
                @match &entry.said {
                    Said::ByPerson { text, .. } => div.bubble { @if !text.is_empty() { p.words dir="auto" { (text) } } (files) },
                    Said::ByBot(Outgoing { content, buttons, .. }) => {
                        @let answers = html! { @if !buttons.is_empty() { (self.form("answers row", &message::buttons(buttons))) } };
                        @if let Content::Card(card) = content { (message::card(card, &html! {}, &answers)) (files) }
                        @else { div.bubble { (message::content(content.clone())) (files) (answers) } }
                    }
                }
                time data-local datetime=(format!("{:.0}", entry.at())) { (entry.at().strftime("%F %R UTC").to_string()) }
            }
        }
    }

    fn composer(&self, name: &str) -> Markup {
        let label = format!("Write as {name}");
        let content = html! {
            p.problem data-keep role="alert" {}
            output.hint data-keep {}
            div.box {
                label.button.bare title="Attach files" { (Icon::Clip) input.unseen type="file" name="file" multiple aria-label="Attach files"; }
                textarea name="message" rows="1" aria-label=(label) placeholder={ (label) "…" } dir="auto"
                    autocapitalize="off" spellcheck="false" enterkeyhint="send" {}
                button.primary aria-label="Send" { (Icon::Send) }
            }
        };
        self.form("composer", &content)
    }
}

impl Render for Pane<'_> {
    fn render(&self) -> Markup {
        let (name, identity) = self.seat.occupant(self.member);
        html! {
            section.pane.panel id=(self.seat.key()) aria-label={ "The chat of " (identity.to_string()) } {
                header {
                    span.avatar.other[!self.is_sponsors()] aria-hidden="true" { (name.chars().next().unwrap_or('?')) }
                    (crate::parts::who(name, &identity))
                    span.tag.accent[self.is_sponsors()] { (self.standing()) }
                }
                @if let Some(caveat) = self.caveat() { p.note { (caveat) } }
                div.log role="log" tabindex="0" aria-label="Messages" {
                    @if self.is_empty() { (self.beginning()) } @else {
                        ol {
                            @if let Some(from) = self.earlier { li.earlier { a href={ (self.href()) "?from=" (from) } { "Earlier messages" } } }
                            @for entry in self.entries.iter().rev() { (self.entry(entry)) }
                            @if !self.is_latest { li.earlier { a href=(self.member.href("")) { "Back to the latest" } } }
                            @else if self.at_work { li.bubble.working { i {} i {} i {} span.unseen { "The agent is working." } } }
                        }
                    }
                }
                @if self.is_latest { (self.composer(name)) }
            }
        }
    }
}
