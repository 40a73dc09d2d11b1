//! The questions that wait. An answer given here is a message in the web chat, and is judged like any other.

use axum::{
    Form,
    extract::Query,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use countersign_core::admin::{QuestionFilter, QuestionPage, QuestionView};
use countersign_types::typed::order;
use maud::{Markup, html};
use serde::Deserialize;

use super::pane::Seat;
use crate::{
    frame::{Frame, Page, Section},
    guard::Trouble,
    icon::Icon,
    message,
    parts::{Field, empty, heading, panel, relative},
    visit::{Admin, Member},
};

const SHOWN: usize = 20;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Showing {
    offset: usize,
    sent: bool,
}

/// A button's whole `message`, or a question's id and the `words` to follow it.
#[derive(Deserialize)]
pub(crate) struct Answer {
    message: String,
    words: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct Linking {
    code: String,
}

pub(crate) async fn list(Admin(member): Admin, Query(showing): Query<Showing>) -> Result<Page, Trouble> {
    page(&member, &showing, None).await
}

async fn page(member: &Member, showing: &Showing, wrong_code: Option<&str>) -> Result<Page, Trouble> {
    let filter = QuestionFilter { offset: showing.offset, limit: Some(SHOWN), ..QuestionFilter::default() };
    let QuestionPage { questions, total, next } = member.view(move |view| view.questions(&filter)).await?;
    let content = html! {
        (heading("Questions", "What waits for a sponsor, oldest first. None of it runs unanswered.", &html! {}))
        @if showing.sent {
            p #sent .note.accent role="status" { "Your answer was sent. Its receipt is in " a href=(member.href("")) { "your chat" } "." }
        }
        @if questions.is_empty() {
            div #none .panel { (empty(Icon::Question, "Nothing is waiting", "When an agent wants to do more than its asker may, the question shows up here.")) }
        } @else {
            ul #questions .cards { @for question in &questions { li id={ "question-" (question.id) } { (card(member, question)) } } }
        }
        @if let Some(next) = next { p #more { a.button href={ "?offset=" (next) } { "Later questions, of " (total) } } }
        @if member.visitor.sponsors.is_empty() { (linking(member, wrong_code)) }
    };
    Frame { live: wrong_code.is_none(), ..Frame::new(Section::Questions, "Questions") }.around(member, &content).await
}

fn card(member: &Member, question: &QuestionView) -> Markup {
    let QuestionView { id, sponsor, .. } = question;
    let form =
        |class, content| html! { form class=(class) method="post" action=(member.href("questions")) { (content) } };
    let in_words = html! {
        input type="hidden" name="message" value={ "#" (id) };
        label.field { span.unseen { "Your answer" } input name="words" required placeholder="Answer in your own words"; }
        button { "Send" }
    };
    let answers = html! {
        @if member.visitor.sponsors.iter().any(|(agent, _)| *agent == question.agent) {
            @if !question.buttons.is_empty() { (form("answers row", message::buttons(&question.buttons))) }
            @if question.kind == "decision" { (form("answers in-words", in_words)) }
        } @else if let Some(sponsor) = sponsor {
            p.note { "Only " bdi { (sponsor.name) } " " code { (sponsor.identity.to_string()) } " can answer this." }
        }
        @if !question.shown { p.note.warn { "Its card has not reached the sponsor yet." } }
    };
    let age = html! { a.hint.age href=(member.href(&format!("audit/requests/{}", question.request))) { (relative(question.raised_at)) } };
    message::card(&question.card, &age, &answers)
}

fn linking(member: &Member, wrong_code: Option<&str>) -> Markup {
    let problem = wrong_code.map(|_| "it is wrong, used or expired, or this sign-in belongs to someone already.");
    let content = html! {
        div.padded.stack {
            @if member.has_chat() {
                p.soft { "An admin cannot approve. To answer here, send " code { "/link" } " to the bot from your own account, and enter the code that it gives you." }
                form.fields method="post" action=(member.href("link")) {
                    (Field { label: "Code", name: "code", value: wrong_code.unwrap_or_default(), problem, ..Field::default() })
                    button.primary { "Link this sign-in" }
                }
                p.hint { "If the sponsor's account or browser is gone, replace them with " code { "countersign people set-sponsor " (member.identity().to_string()) } "." }
            } @else {
                p.soft { "Answers go through the web chat. To turn it on, add " code { "channels.web.kind = \"web\"" } " at the top of the workspace's file." }
            }
        }
    };
    panel("Are you the sponsor?", &content)
}

pub(crate) async fn answer(
    Admin(member): Admin,
    Form(Answer { message, words }): Form<Answer>,
) -> Result<Response, Trouble> {
    say(&member, &words.iter().fold(message, |id, words| format!("{id} {words}"))).await?;
    Ok(member.redirect("questions?sent=true"))
}

pub(crate) async fn link(Admin(member): Admin, Form(Linking { code }): Form<Linking>) -> Result<Response, Trouble> {
    // People paste the whole line that the bot gave them.
    say(&member, &format!("/pair {}", order("pair", &code).as_deref().unwrap_or(&code))).await?;
    let before = &member.visitor;
    if member.visitor().await?.is_some_and(|after| after.person != before.person || after.sponsors != before.sponsors) {
        return Ok(member.redirect("questions"));
    }
    Ok((StatusCode::UNPROCESSABLE_ENTITY, page(&member, &Showing::default(), Some(&code)).await?).into_response())
}

async fn say(member: &Member, text: &str) -> Result<(), Trouble> {
    let name = &member.visitor.session.name;
    Ok(Seat::Own.transcript(member)?.say(name, text, Vec::new(), &member.gateway.spool()).await?)
}
