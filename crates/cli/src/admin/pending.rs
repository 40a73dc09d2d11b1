//! `countersign pending`.

use anyhow::Context;
use countersign_channel::render;
use countersign_core::admin::{QuestionFilter, QuestionPage, QuestionView};
use countersign_types::Content;

use super::{
    link::Link,
    screen::{Screen, from_now, table},
};

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// Show this question's whole card
    id: Option<String>,
    /// Only this agent's
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
}

impl Options {
    pub(super) async fn run(self, link: &Link, screen: Screen) -> anyhow::Result<()> {
        let mut filter = QuestionFilter { agent: self.agent.as_deref().map(Into::into), ..QuestionFilter::default() };
        let mut waiting = Vec::new();
        loop {
            let QuestionPage { questions, next, .. } = link.get("questions", &filter).await?;
            waiting.extend(questions);
            let Some(next) = next else { break };
            filter.offset = next;
        }
        let Some(id) = self.id else {
            let headings = ["ID", "KIND", "AGENT", "FROM", "SPONSOR", "ASKED", "ABOUT"];
            return screen.show(&waiting, |all| table(headings, all.iter().map(row), "No question is waiting."));
        };
        let question = waiting.iter().find(|question| question.id.eq_ignore_ascii_case(id.trim_start_matches('#')));
        let question =
            question.with_context(|| format!("{id:?} is not waiting: see `countersign audit --question`"))?;
        screen.show(question, |question| render::plain(&Content::Card(question.card.clone())))
    }
}

fn row(question: &QuestionView) -> [String; 7] {
    [
        question.id.clone(),
        question.kind.clone(),
        question.agent.to_string(),
        question.asker.identity.to_string(),
        question.sponsor.as_ref().map(|sponsor| sponsor.person.to_string()).unwrap_or_default(),
        from_now(question.raised_at),
        question.summary.clone(),
    ]
}
