//! Cards, receipts and everything else that a sponsor reads about a question.

use std::time::Duration;

use countersign_types::{
    Action, Card, Content, Field, Outcome, Outgoing, Text, Tone, Verbatim, WriteResult, spelled, unicode::display_name,
};

use super::{
    Reach,
    actions::{self, Body},
    button, doubted, errand, joined, notice, someone,
};
use crate::{
    Timeouts,
    conversations::{Origin, is_token},
    gate::RuleId,
    people::Person,
    questions::{Closed, Ground, Proposal, Question, QuestionId, Subject},
};

/// `mentioned` is the sponsor, in a room. The mention is in the footer, so that it goes when the card closes.
pub(crate) fn open_card(
    question: &Question,
    mentioned: Option<&Person>,
    reach: Reach,
    timeouts: &Timeouts,
    left: Duration,
) -> Outgoing {
    let id = &question.id;
    let answer = |label: &str, words: &str, tone| button(label, format!("{id} {words}"), tone);
    let buttons = match &question.subject {
        subject if subject.app_to_connect().is_some() => {
            vec![answer("Connect", "approve", Tone::Primary), answer("Deny", "no", Tone::Danger)]
        }
        Subject::Action(_) if !question.offers_always() => {
            vec![answer("Approve", "approve", Tone::Primary), answer("Deny", "no", Tone::Danger)]
        }
        Subject::Action(_) => vec![
            answer("Approve once", "approve", Tone::Primary),
            answer("Always allow", "always", Tone::Neutral),
            answer("Deny", "no", Tone::Danger),
        ],
        Subject::Decision { choices, .. } => {
            choices.iter().map(|choice| answer(choice, choice, Tone::Neutral)).collect()
        }
    };
    let mention = mentioned.map(|sponsor| {
        Text::default().mention(&sponsor.name, sponsor.identity.user.clone()).plain(": this is for you to answer.\n")
    });
    let footer =
        mention.unwrap_or_default().then(how_to_answer(question)).plain(format!(" Expires in {}.", spelled(left)));
    card(question, reach, timeouts, footer).with_buttons(buttons)
}

pub(crate) fn closed_card(closed: &Closed, reach: Reach, timeouts: &Timeouts) -> Outgoing {
    card(&closed.question, reach, timeouts, ending(closed, reach))
}

pub(crate) fn card(question: &Question, reach: Reach, timeouts: &Timeouts, footer: Text) -> Outgoing {
    let origin = &question.origin;
    let agent = &origin.conversation.agent;
    let field = |label: &str, value| Field { label: label.into(), value };
    let mut fields = vec![field("From", someone(&origin.name, &origin.identity))];
    fields.extend(errand(origin).map(|(kind, name)| field(kind, Text::default().code(name))));
    let (title, body) = match &question.subject {
        Subject::Action(proposal) => {
            let (title, why) = match proposal.ground {
                Ground::Permission => ("needs your permission", "Their role does not cover this."),
                Ground::Review => ("needs your review", "What this does depends on its content."),
                Ground::Authorization => ("needs your authorization", "This app is not connected to an account."),
                Ground::Confirmation => ("needs your confirmation", "Others may see what this does."),
            };
            let why = proposal
                .reason
                .iter()
                .fold(proposal.doubt.as_ref().map_or_else(|| notice(why), doubted), |why, reason| {
                    why.plain(" The agent says: ").foreign(reason)
                });
            let life = spelled(proposal.ground.grant_life(timeouts));
            let once = notice(match proposal.ground {
                _ if proposal.is_run_by_gateway() => "does exactly this, at once and only once.".into(),
                Ground::Permission => format!("runs exactly this, once, within {life}."),
                _ => format!("lets the agent do exactly this, once, within {life}."),
            });
            fields.push(field("Why", why));
            if question.offers_always() {
                fields.extend([field("Approve once", once), field("Always allow", always_covers(proposal))]);
            } else if proposal.ground == Ground::Authorization {
                fields
                    .push(field("Connect", notice("sends you a sign-in link in a direct chat. It approves no call.")));
            } else {
                fields.push(field("Approve", once));
            }
            // An authorization approves no call, so it shows none.
            let app = question.subject.app_to_connect().map(|app| field("App", Text::default().code(app)));
            let body =
                app.map_or_else(|| actions::body(proposal), |app| Body { fields: vec![app], blocks: Vec::new() });
            (format!("{agent} {title}"), body)
        }
        Subject::Decision { question, .. } => {
            fields.push(field("Your answer", notice("is passed on as written, and allows nothing.")));
            let blocks = vec![Verbatim { label: notice("Question"), text: question.clone() }];
            (format!("{agent} asks for your decision"), Body { fields: Vec::new(), blocks })
        }
    };
    fields.push(field("Result goes to", destination(origin, reach)));
    fields.extend(body.fields);
    Content::Card(Card { title, fields, blocks: body.blocks, footer }).into()
}

fn always_covers(proposal: &Proposal) -> Text {
    let covered = match &proposal.action {
        Action::Shell { scripts, .. } if scripts.is_empty() => "run exactly this command",
        Action::Shell { .. } => "run exactly this command with these same files",
        Action::Edit { .. } => "make any change to this file",
        Action::Paths { .. } => "use this tool on each of these paths",
        Action::Read { .. } | Action::List { .. } | Action::Search { .. } | Action::Other { .. } => {
            "make exactly this call"
        }
    };
    notice(format!("lets them {covered} until you revoke it."))
}

fn destination(origin: &Origin, reach: Reach) -> Text {
    let chat = &origin.conversation.chat;
    if is_token(chat) {
        return notice("the program that asked, with the agent's token, at its next call.");
    }
    let place = match origin.chat_name.as_deref().map(display_name) {
        _ if chat.is_direct() => notice(format!("their direct chat on {}", chat.channel)),
        Some(name) if !name.is_empty() => notice("the room ").foreign(name).plain(" ").code(chat.to_string()),
        _ => notice("the room ").code(chat.to_string()),
    };
    place.plain(match reach {
        Reach::AtOnce => ", at once.",
        Reach::Held => ", held until they next write there.",
    })
}

/// It says nothing of the action, which the card that it points at does.
pub(crate) fn reminder(question: &Question, left: Duration) -> Text {
    let text = notice("Reminder: ").code(question.id.to_string());
    text.plain(format!(" still waits for you, and expires in {}. ", spelled(left))).then(how_to_answer(question))
}

pub(crate) fn how_to_answer(question @ Question { id, subject, .. }: &Question) -> Text {
    if subject.proposal().is_none() {
        return notice("To answer, send ").code(id.to_string()).plain(" and then your words.");
    }
    let mut text = notice("To answer, tap a button or send ").code(format!("{id} approve"));
    if question.offers_always() {
        text = text.plain(", ").code(format!("{id} always"));
    }
    text.plain(" or ").code(format!("{id} no")).plain(".")
}

pub(crate) fn no_always(question: &Question) -> Text {
    let why = match question.subject.app_to_connect() {
        Some(_) => "An app is connected once, and that makes no rule",
        None => "What others may see is confirmed each time",
    };
    notice(format!("{why}, so nothing has changed. ")).then(how_to_answer(question))
}

fn outcome_name(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Approved => "Approved",
        Outcome::AlwaysAllowed => "Always allowed",
        Outcome::Refused => "Refused",
        Outcome::Answered => "Answered",
        Outcome::Expired => "Expired",
        Outcome::Dropped => "Dropped",
        Outcome::Cancelled => "Cancelled",
    }
}

/// How a question ended. It says nothing of the action, so it is fit for any chat.
pub(crate) fn ending(Closed { question, outcome, answered_in }: &Closed, reach: Reach) -> Text {
    let about_action = question.subject.proposal().is_some();
    let consequence = if about_action && !outcome.allows() { " Nothing will run." } else { "" };
    let news = match reach {
        _ if *outcome == Outcome::Cancelled => "",
        _ if outcome.allows() && answered_in.is_some() && question.subject.app_to_connect().is_some() => {
            " The sign-in link goes to the sponsor's direct chat."
        }
        _ if is_token(&question.origin.conversation.chat) => " The program that asked learns of it at its next call.",
        Reach::AtOnce => " The outcome goes to the asker at once.",
        Reach::Held => " The outcome is held until the asker next writes.",
    };
    Text::default()
        .strong(outcome_name(*outcome))
        .plain(" ")
        .code(question.id.to_string())
        .plain(format!(".{consequence}{news}"))
}

pub(crate) fn receipt(closed: &Closed, reach: Reach, rules: &[RuleId]) -> Outgoing {
    let id = &closed.question.id;
    let ending = ending(closed, reach);
    match closed.outcome {
        Outcome::AlwaysAllowed => {
            let ids: Vec<_> = rules.iter().map(ToString::to_string).collect();
            let text = ending
                .plain(" The rule is ")
                .then(joined(ids.iter().map(|id| Text::default().code(id)), ", "))
                .plain(".");
            Outgoing::from(text).with_buttons([button("Undo", format!("/revoke {}", ids.join(" ")), Tone::Danger)])
        }
        Outcome::Answered if closed.question.subject.proposal().is_some() => {
            let text = notice("That was not an approval: only ").code("approve").plain(" or ").code("always");
            let text = text.plain(", alone after the id, is one. Your words were passed on.\n").then(ending);
            let again = format!("/again {}", id.to_string().trim_start_matches('#'));
            Outgoing::from(text).with_buttons([button("Ask again", again, Tone::Neutral)])
        }
        _ => ending.into(),
    }
}

pub(crate) fn not_yours_to_answer() -> Text {
    notice("Only the agent's sponsor can answer that. Nothing has changed.")
}

pub(crate) fn already_closed(closed: &Closed) -> Text {
    let text = Text::default().code(closed.question.id.to_string()).plain(" has already closed: ");
    text.strong(outcome_name(closed.outcome)).plain(". Nothing has changed.")
}

pub(crate) fn grant_expired_for_sponsor(id: &QuestionId) -> Text {
    notice("Your approval of ").code(id.to_string()).plain(" expired unused, so it did not run.")
}

pub(crate) fn grant_voided_for_sponsor(id: &QuestionId) -> Text {
    notice("Your approval of ").code(id.to_string()).plain(" had not been used, and is withdrawn.")
}

/// Nothing, for a write that went as its sponsor expects.
pub(crate) fn write_trouble(id: &QuestionId, result: &WriteResult) -> Option<Text> {
    let approved = notice("What you approved with ").code(id.to_string());
    match result {
        WriteResult::Done(_) => None,
        WriteResult::Failed(reason) => Some(approved.plain(" was started, and failed: ").foreign(reason)),
        WriteResult::NotRun(reason) => Some(approved.plain(" did not run: ").foreign(reason)),
        WriteResult::Unknown => Some(approved.plain(
            " had started when the gateway was interrupted: outcome unknown. It will not be run again, so check \
             whether it took effect.",
        )),
    }
}
