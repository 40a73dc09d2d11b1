//! One turn: ask the model, make its calls, and ask again until it has no more.

use std::{mem, ops::ControlFlow};

use countersign_llm::{Completion, Failure, Message, Request, Speech};
use countersign_types::ToolSpec;
use jiff::Timestamp;

use super::{
    ModelAgent, history,
    tools::{self, Finds},
    window::{self, Exchange},
};
use crate::{Handle, Reply, Turn, framing};

const MOST_MALFORMED_CALLS: usize = 3;
/// How often a request is halved when the provider finds it too long after all.
const MOST_HALVINGS: usize = 4;

pub(super) struct Talk<'a> {
    agent: &'a ModelAgent,
    handle: &'a dyn Handle,
    system: String,
    tools: Vec<ToolSpec>,
    history: Vec<Exchange>,
    /// What is remembered of the first message. The room's context is not, since each turn brings its own.
    news: String,
    exchange: Exchange,
    budget: usize,
    reply: Draft<'a>,
    finds: Finds,
    calls: usize,
    malformed_calls: usize,
}

impl<'a> Talk<'a> {
    pub(super) async fn begin(agent: &'a ModelAgent, turn: &Turn, handle: &'a dyn Handle) -> Self {
        let (mut reply, mut finds) = (Draft { handle, markdown: String::new(), in_paragraph: false }, Finds::default());
        let now = Timestamp::now().strftime("It is %A %F %R UTC.").to_string();
        let mut news = vec![framing::said(&now), framing::news(turn)];
        for path in &turn.files {
            match agent.perceive(path, &mut finds.album, handle).await {
                Ok(transcript) => news.extend(transcript),
                Err(apology) => {
                    reply.paragraph(&apology);
                    news.push(framing::quoted("The speaker has been told", &apology));
                }
            }
        }
        let news = news.join("\n");
        Self {
            system: agent.papers.briefing(turn),
            tools: tools::offered(handle).await,
            history: agent.historian.recall(turn, handle),
            exchange: vec![Message::User { text: framing::context(turn) + &news, pictures: finds.album.take() }],
            budget: window::budget(agent.model.context_tokens()),
            calls: 0,
            malformed_calls: 0,
            agent,
            handle,
            news,
            reply,
            finds,
        }
    }

    pub(super) async fn finish(mut self) -> Reply {
        let (last_words, failed) = loop {
            match self.ask().await {
                Ok(Completion { speech, cut_short, .. }) if speech.calls.is_empty() => {
                    if cut_short {
                        self.reply.paragraph("That is as much as the model can write at once.");
                    }
                    break (speech.text, false);
                }
                Ok(Completion { speech, .. }) => {
                    if let ControlFlow::Break(why) = self.act(speech).await {
                        self.reply.paragraph(&why);
                        break (why, true);
                    }
                }
                Err(failure) => {
                    if failure == Failure::Overflow {
                        // What did not fit now would only crowd out the history later.
                        window::clip(&mut self.news, window::STUB_BYTES);
                        window::squeeze(&mut self.exchange, 0);
                    }
                    self.reply.paragraph(&failure.to_string());
                    break (failure.to_string(), true);
                }
            }
        };
        self.remember(last_words);
        Reply { markdown: self.reply.markdown, files: self.finds.files, failed }
    }

    /// Some models insist that the two sides take turns, so an exchange always ends with words of the model's.
    fn remember(&mut self, last_words: String) {
        let mut exchange = mem::take(&mut self.exchange);
        let mut news = mem::take(&mut self.news);
        window::clip(&mut news, Message::bytes_in(self.budget / 3));
        exchange.retain(|message| matches!(message, Message::Model(_)));
        exchange.insert(0, Message::user(news));
        exchange.push(Message::model(if last_words.trim().is_empty() { "…".into() } else { last_words }));
        history::remember(exchange, self.handle);
    }

    async fn ask(&mut self) -> Result<Completion, Failure> {
        let mut refused_sizes = Vec::new();
        loop {
            let mut request = Request { system: &self.system, messages: Vec::new(), tools: &self.tools };
            let room = self.budget.saturating_sub(request.tokens());
            window::squeeze(&mut self.exchange, room);
            let history = window::newest(&self.history, room.saturating_sub(window::tokens(&self.exchange)));
            request.messages.extend(history.iter().flatten().chain(&self.exchange));
            let size = request.tokens();
            // The estimate is high, so the provider is left to judge all but the hopeless.
            if size / 3 * 2 > self.agent.model.context_tokens() || refused_sizes.contains(&size) {
                return Err(Failure::Overflow);
            }

            self.reply.in_paragraph = false;
            match self.agent.model.complete(&request, |text| self.reply.write(text)).await {
                Ok(completion) => {
                    self.handle.count_tokens(completion.tokens);
                    return Ok(completion);
                }
                Err(Failure::Overflow) if refused_sizes.len() < MOST_HALVINGS => {
                    refused_sizes.push(size);
                    self.budget = size / 2;
                }
                Err(Failure::Rejected) if self.remove_pictures() => {
                    self.reply.paragraph("The model would not look at the pictures.");
                }
                Err(failure) => return Err(failure),
            }
        }
    }

    /// Says whether there were any.
    fn remove_pictures(&mut self) -> bool {
        let mut removed = false;
        for message in &mut self.exchange {
            if let Message::User { text, pictures } = message
                && !mem::take(pictures).is_empty()
            {
                text.extend(["\n", &framing::said("The pictures cannot be shown to you.")]);
                removed = true;
            }
        }
        removed
    }

    /// Gives every call a result. It breaks with the reason, for the speaker, when the turn must stop.
    async fn act(&mut self, mut speech: Speech) -> ControlFlow<String> {
        let limit = self.agent.calls_per_turn;
        for call in &mut speech.calls {
            self.calls += 1;
            call.result = if self.calls > limit {
                framing::said("This was not run, because the turn is at its limit of tool calls.")
            } else if call.asked.args.is_object() {
                self.finds.call(&call.asked, self.handle).await
            } else {
                tracing::warn!(tool = call.asked.tool, "the model made a call whose arguments are not a JSON object");
                self.malformed_calls += 1;
                call.asked.args.take();
                framing::said("This was not run, because its arguments were not a JSON object.")
            };
            window::clip(&mut call.result, window::result_bytes(self.budget));
        }
        self.exchange.push(Message::Model(speech));
        let pictures = self.finds.album.take();
        if !pictures.is_empty() {
            self.exchange
                .push(Message::User { text: framing::said("These are the pictures that you read."), pictures });
        }

        if self.calls > limit {
            ControlFlow::Break(format!("I have reached the limit of {limit} tool calls in one turn. Shall I continue?"))
        } else if self.malformed_calls >= MOST_MALFORMED_CALLS {
            ControlFlow::Break(
                "The model kept making tool calls that could not be read, so I stopped. Try again.".into(),
            )
        } else {
            ControlFlow::Continue(())
        }
    }
}

/// The reply so far, which the chat is shown as it grows.
struct Draft<'a> {
    handle: &'a dyn Handle,
    markdown: String,
    in_paragraph: bool,
}

impl Draft<'_> {
    fn write(&mut self, text: &str) {
        let start = self.markdown.len();
        if self.in_paragraph {
            self.markdown.push_str(text);
        } else if !text.trim().is_empty() {
            self.markdown.extend([if start == 0 { "" } else { "\n\n" }, text.trim_start()]);
            self.in_paragraph = true;
        }
        self.handle.stream(self.markdown.split_at(start).1);
    }

    fn paragraph(&mut self, text: &str) {
        self.in_paragraph = false;
        self.write(text);
    }
}
