//! One request to a model: streamed, limited in time and size, and tried again where that may help.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use futures_util::StreamExt;
use genai::chat::{ChatOptions, ChatStreamEvent, StopReason, StreamEnd};
use tokio::{
    sync::OnceCell,
    time::{sleep, timeout},
};

use crate::{Api, Completion, Endpoint, Failure, Message, Request, failure::Fault, wire};

pub(crate) const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const FIRST_RETRY: Duration = Duration::from_millis(500);
const RETRIES: usize = 3;
/// Somebody is waiting in a chat, so a provider that asks for longer is not waited for.
const LONGEST_WAIT: Duration = Duration::from_mins(1);
const LONGEST_ANSWER: Duration = Duration::from_mins(30);
const ANSWER_BYTES: usize = 1 << 20;
const DETAIL_CHARS: usize = 1000;

/// Making one costs nothing: it connects when it is first used.
#[derive(Debug)]
pub struct Model {
    pub(crate) endpoint: Endpoint,
    client: OnceCell<genai::Client>,
}

impl Model {
    pub fn new(endpoint: Endpoint) -> Self {
        Self { endpoint, client: OnceCell::new() }
    }

    pub fn api(&self) -> Api {
        self.endpoint.api
    }

    pub fn name(&self) -> &str {
        &self.endpoint.name
    }

    pub fn context_tokens(&self) -> usize {
        self.endpoint.context_tokens
    }

    /// Hands the answer's text to `show` as it comes. Once there has been some, a failure is final.
    pub async fn complete(&self, request: &Request<'_>, show: impl FnMut(&str)) -> Result<Completion, Failure> {
        self.complete_with(request, None, show).await
    }

    /// Makes one small request, once. The error is for the admin: it has the fix, and then the provider's own words.
    pub async fn probe(&self) -> Result<(), String> {
        let greeting = Message::user("Are you there?");
        let request = Request { system: "Answer in one word.", messages: vec![&greeting], tools: &[] };
        let streamed = self.stream(&request, None, &mut String::new(), &mut |_| {}).await;
        streamed.map(drop).map_err(|fault| format!("{} ({})", fault.failure.remedy(), fault.detail))
    }

    pub(crate) async fn complete_with(
        &self,
        request: &Request<'_>,
        options: Option<&ChatOptions>,
        mut show: impl FnMut(&str),
    ) -> Result<Completion, Failure> {
        let mut backoff = backoff();
        loop {
            let mut text = String::new();
            let streamed = timeout(LONGEST_ANSWER, self.stream(request, options, &mut text, &mut show)).await;
            match streamed.unwrap_or_else(|_| Err(Fault::new(Failure::TimedOut, "the answer never ended"))) {
                Ok(end) => return Ok(completion(request, end, text)),
                Err(fault) if text.is_empty() => self.recover(&fault, &mut backoff).await?,
                Err(fault) => return Err(self.report(&fault)),
            }
        }
    }

    async fn stream(
        &self,
        request: &Request<'_>,
        options: Option<&ChatOptions>,
        text: &mut String,
        show: &mut impl FnMut(&str),
    ) -> Result<StreamEnd, Fault> {
        let client = self.client.get_or_try_init(async || self.connect()).await?;
        let target = self.endpoint.target(options.is_some_and(|options| options.response_format.is_some()));
        let mut events = client.exec_chat_stream(target, wire::request(request), options).await?.stream;
        let silent = |_| Fault::new(Failure::TimedOut, format!("it was silent for {:?}", self.endpoint.timeout));
        let (mut thought, mut arguments) = (0, 0);
        while let Some(event) = timeout(self.endpoint.timeout, events.next()).await.map_err(silent)? {
            match event? {
                ChatStreamEvent::Chunk(chunk) => {
                    show(&chunk.content);
                    text.push_str(&chunk.content);
                }
                ChatStreamEvent::ReasoningChunk(chunk) => thought += chunk.content.len(),
                // Each holds the whole call so far.
                ChatStreamEvent::ToolCallChunk(chunk) => {
                    arguments = chunk.tool_call.fn_arguments.as_str().map_or(0, str::len);
                }
                // genai reports an end for these two even if the stream merely stopped.
                ChatStreamEvent::End(StreamEnd { captured_stop_reason: None, .. })
                    if matches!(self.endpoint.api, Api::Gemini | Api::Ollama) =>
                {
                    break;
                }
                ChatStreamEvent::End(end) => return Ok(end),
                ChatStreamEvent::Start | ChatStreamEvent::Heartbeat | ChatStreamEvent::ThoughtSignatureChunk(_) => {}
            }
            if text.len() + thought + arguments > ANSWER_BYTES {
                return Err(Fault::new(Failure::Flood, format!("the answer passed {ANSWER_BYTES} bytes")));
            }
        }
        Err(Fault::new(Failure::Unavailable, "the stream stopped before the answer's end"))
    }

    fn connect(&self) -> Result<genai::Client, Fault> {
        // A redirect would take the key along.
        let mut http =
            reqwest13::Client::builder().connect_timeout(CONNECT_TIMEOUT).redirect(reqwest13::redirect::Policy::none());
        if self.endpoint.base_url.scheme() == "http" {
            // Loading the system's certificates takes time and memory.
            http = http.tls_certs_only([]);
        }
        let mut options = ChatOptions::default()
            .with_capture_tool_calls(true)
            .with_capture_reasoning_content(true)
            .with_capture_usage(true);
        if let Some(key) = self.endpoint.exposed_key().filter(|_| self.endpoint.api == Api::Ollama) {
            options = options.with_extra_headers(("authorization", format!("Bearer {key}")));
        }
        let http = http.build().map_err(|error| Fault::broken(&error))?;
        Ok(genai::Client::builder().with_reqwest(http).with_chat_options(options).build()?)
    }

    /// Waits until it is time to try again, or else gives up.
    pub(crate) async fn recover(&self, fault: &Fault, backoff: &mut ExponentialBackoff) -> Result<(), Failure> {
        let failure = self.report(fault);
        let wait = backoff.next().map(|usual| fault.retry_after.unwrap_or(usual));
        sleep(wait.filter(|wait| fault.may_pass() && *wait <= LONGEST_WAIT).ok_or(failure)?).await;
        Ok(())
    }

    fn report(&self, Fault { failure, detail, .. }: &Fault) -> Failure {
        let detail = self.endpoint.exposed_key().map_or_else(|| detail.clone(), |key| detail.replace(key, "[key]"));
        let detail = format!("{detail:.DETAIL_CHARS$}");
        tracing::warn!(model = self.endpoint.name, ?failure, detail, "a request to the model failed");
        *failure
    }
}

pub(crate) fn backoff() -> ExponentialBackoff {
    ExponentialBuilder::new().with_min_delay(FIRST_RETRY).with_max_times(RETRIES).with_jitter().build()
}

fn completion(request: &Request, end: StreamEnd, text: String) -> Completion {
    let counted = end.captured_usage.as_ref().and_then(|usage| u64::try_from(usage.total_tokens?).ok());
    let cut_short = matches!(end.captured_stop_reason, Some(StopReason::MaxTokens(_)));
    let speech = wire::speech(end, text);
    let tokens = counted.unwrap_or_else(|| (request.tokens() + speech.tokens()) as u64);
    Completion { speech, tokens, cut_short }
}
