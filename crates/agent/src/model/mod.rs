//! The built-in agent: a model, with the gateway's tools.

mod history;
mod senses;
mod talk;
mod tools;
mod window;

use std::sync::Arc;

use async_trait::async_trait;
use countersign_llm::Model;

use self::{history::Historian, talk::Talk};
use crate::{Agent, Handle, Papers, Reply, Turn};

#[derive(Debug)]
pub struct ModelAgent {
    model: Arc<Model>,
    transcriber: Option<Arc<Model>>,
    papers: Papers,
    calls_per_turn: usize,
    historian: Historian,
}

impl ModelAgent {
    pub fn new(model: Arc<Model>, transcriber: Option<Arc<Model>>, papers: Papers, calls_per_turn: usize) -> Self {
        Self { historian: Historian::new(Arc::clone(&model)), model, transcriber, papers, calls_per_turn }
    }
}

#[async_trait]
impl Agent for ModelAgent {
    async fn take_turn(&self, turn: Turn, handle: &dyn Handle) -> Reply {
        Talk::begin(self, &turn, handle).await.finish().await
    }
}
