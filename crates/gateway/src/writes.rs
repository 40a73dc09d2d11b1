//! Makes a call that the sponsor has confirmed. It is described afresh and passes the gate like any other.

use std::{panic::AssertUnwindSafe, sync::Arc};

use countersign_agent::{Called, Gate};
use countersign_core::{Caller, ConfirmedWrite, Event};
use countersign_types::ToolOutput;
use futures_util::FutureExt;

use crate::{gate::Passage, gateway::Shared};

/// The result is stored until its conversation takes it, and then opens a turn.
const RESULT_BYTES: usize = 16 << 10;

pub(crate) async fn perform(shared: Arc<Shared>, ConfirmedWrite { id, conversation, call }: ConfirmedWrite) {
    let result = match Passage::within(&shared, &conversation, Caller::Confirmed(id)) {
        None => Err("Its agent is no longer configured.".into()),
        Some(passage) => match AssertUnwindSafe(passage.call(call)).catch_unwind().await {
            Ok(Called::Ran(output)) => Ok(in_words(output)),
            Ok(Called::Failed(reason) | Called::Waiting(reason) | Called::Told(reason)) => Err(reason),
            Err(_panic) => Err("The gateway met a bug.".into()),
        },
    };
    shared.mailbox.tell(Event::WriteEnded { write: id, result: result.map(clipped).map_err(clipped) });
}

fn in_words(output: ToolOutput) -> String {
    match output {
        ToolOutput::Text(text) | ToolOutput::Command { output: text, .. } => text,
        ToolOutput::File { bytes, .. } => format!("[a file of {} bytes, which was not kept]", bytes.len()),
    }
}

fn clipped(mut text: String) -> String {
    if text.len() > RESULT_BYTES {
        text.truncate(text.floor_char_boundary(RESULT_BYTES));
        text.push_str("\n[the rest was not kept]");
    }
    text
}
