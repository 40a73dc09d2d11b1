//! Checks the chain, a page at a time.

use countersign_types::Digest;
use serde::Serialize;

use super::{Filter, Link, Page};

#[derive(Debug, PartialEq, Serialize, utoipa::ToSchema)]
pub struct Verification {
    pub intact: bool,
    /// The last record that is known to be sound.
    pub verified_to: Link,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

#[derive(Debug)]
pub struct Verifier {
    reached: Link,
    /// A hash that the chain must pass through, until it has.
    anchor: Option<Digest>,
}

impl Verifier {
    pub fn new(anchor: Option<Digest>) -> Self {
        Self { reached: Link::default(), anchor }
    }

    /// Asks for the page that `read` wants next.
    pub fn wanted(&self) -> Filter {
        Filter { after: Some(self.reached.seq), ..Filter::default() }
    }

    /// Returns the result, once there is one.
    pub fn read(&mut self, page: &Page) -> Option<Verification> {
        if page.ends.pruned.seq > self.reached.seq {
            self.pass(page.ends.pruned);
        }
        // Pruning may have passed some while the page was being read.
        for record in page.records.iter().filter(|record| record.seq > page.ends.pruned.seq) {
            if record.seq != self.reached.seq + 1
                || record.previous != self.reached.hash
                || record.hash != record.computed_hash()
            {
                return Some(
                    self.conclude(Some(format!("record {} is missing or has been altered", self.reached.seq + 1))),
                );
            }
            self.pass(record.link());
        }
        let problem = match (page.next, self.anchor) {
            (Some(_), _) => return None,
            _ if self.reached != page.ends.head => Some("the last records are missing"),
            (_, Some(_)) => Some("no record that is still kept has the given hash"),
            (_, None) => None,
        };
        Some(self.conclude(problem.map(String::from)))
    }

    fn pass(&mut self, link: Link) {
        self.reached = link;
        self.anchor.take_if(|anchor| *anchor == link.hash);
    }

    fn conclude(&self, problem: Option<String>) -> Verification {
        Verification { intact: problem.is_none(), verified_to: self.reached, problem }
    }
}
