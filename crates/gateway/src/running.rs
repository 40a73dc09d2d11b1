//! The one place where a tool is run.

use countersign_core::{Event, Order, OwnCall, Permit, Receipt};
use countersign_types::{ToolCall, ToolOutput};

use crate::{
    Secrets,
    gate::{Passage, STORE_DOWN},
    gateway::Shared,
};

impl Passage {
    pub(crate) async fn run(&self, permit: Permit, call: &ToolCall) -> Result<ToolOutput, String> {
        let (action, clearance, receipt) = permit.spend();
        if let Some(call) = OwnCall::of(&action) {
            return self.perform(receipt, call).await;
        }
        let mut account = Account { shared: &self.shared, receipt: Some(receipt), result: "stopped".into() };
        let _errand = self.shared.workload.errand();
        let _slot = self.shared.run_slots.acquire().await;
        let run = self.toolbox.run(&action, &call.args, clearance, &self.attachments);
        let mut ran = self.shared.tenure.guard(run).await.map_err(|error| error.to_string());
        scrub(&self.shared.secrets, &mut ran);
        account.result = summary(&ran);
        self.screen_result(&call.tool, &ran);
        ran.inspect(|output| self.witness(call, &action, output))
    }

    async fn perform(&self, receipt: Receipt, call: OwnCall) -> Result<ToolOutput, String> {
        let ticket = self.shared.mailbox.ticket();
        match self.shared.mailbox.ask(ticket, Event::Performed { ticket, receipt, call }).await {
            Ok(Order::Done(_, result)) => result.map(ToolOutput::Text),
            _ => Err(STORE_DOWN.into()),
        }
    }
}

fn scrub(secrets: &Secrets, ran: &mut Result<ToolOutput, String>) {
    match ran {
        Ok(ToolOutput::Command { output: text, .. } | ToolOutput::Text(text)) | Err(text) => secrets.scrub(text),
        Ok(ToolOutput::File { bytes, .. }) => secrets.scrub_bytes(bytes),
    }
}

fn summary(ran: &Result<ToolOutput, String>) -> String {
    match ran {
        Ok(ToolOutput::Command { exit, .. }) => exit.to_string(),
        Ok(ToolOutput::File { bytes, .. }) => format!("read {} bytes", bytes.len()),
        Ok(ToolOutput::Text(_)) => "done".into(),
        Err(reason) => reason.clone(),
    }
}

/// Reports a run's end for the audit log, even if its caller goes away and the future is dropped.
struct Account<'a> {
    shared: &'a Shared,
    receipt: Option<Receipt>,
    result: String,
}

impl Drop for Account<'_> {
    fn drop(&mut self) {
        if let Some(receipt) = self.receipt.take() {
            self.shared.mailbox.tell(Event::Ran { receipt, result: std::mem::take(&mut self.result) });
        }
    }
}
