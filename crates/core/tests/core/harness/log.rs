//! Reads the audit log as an admin would.

use countersign_core::audit::{self, Filter, Page, Pager, Record, Verification, Verifier};
use countersign_types::Digest;
use serde_json::{Value, json};

use super::{Store, Team};

#[derive(Debug)]
pub(crate) struct Log(pub(crate) Vec<Record>);

impl Log {
    /// One field of each record, or `-` where it has none.
    pub(crate) fn column(&self, field: &str) -> Vec<&str> {
        self.0.iter().map(|record| record.fields.get(field).and_then(Value::as_str).unwrap_or("-")).collect()
    }
}

impl Team {
    pub(crate) fn audit_page(&mut self, filter: &Value) -> Page {
        self.store.page(serde_json::from_value(filter.clone()).unwrap())
    }

    pub(crate) fn audit(&mut self, filter: Value) -> Log {
        self.store.audit(filter)
    }

    pub(crate) fn recorded(&mut self, event: &str) -> Log {
        self.audit(json!({ "event": event }))
    }

    /// The step of the gate that made the last decision.
    pub(crate) fn deciding_step(&mut self) -> String {
        (*self.recorded("decided").column("step").last().unwrap()).into()
    }

    pub(crate) fn verify(&mut self, head: Option<Digest>) -> Verification {
        self.store.verify(head)
    }
}

impl Store {
    fn page(&mut self, filter: Filter) -> Page {
        let mut pager = Pager::new(filter);
        while let Some(wanted) = pager.wanted() {
            pager = pager.with(audit::excerpt(self, &wanted));
        }
        pager.page()
    }

    /// Every record that passes the filter, through all the pages.
    pub(crate) fn audit(&mut self, mut filter: Value) -> Log {
        let mut records = Vec::new();
        loop {
            let page = self.page(serde_json::from_value(filter.clone()).unwrap());
            records.extend(page.records);
            match page.next {
                Some(next) => filter["after"] = next.into(),
                None => return Log(records),
            }
        }
    }

    pub(crate) fn verify(&mut self, head: Option<Digest>) -> Verification {
        let mut verifier = Verifier::new(head);
        loop {
            let page = self.page(verifier.wanted());
            if let Some(verification) = verifier.read(&page) {
                return verification;
            }
        }
    }
}
