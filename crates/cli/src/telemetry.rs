//! Where every workspace's observations go.

use std::sync::Arc;

use countersign_gateway::{Observer, Secrets};
use countersign_server::Metrics;

#[cfg(feature = "traces")]
use crate::traces::Traces;

#[derive(Clone)]
pub(crate) struct Telemetry {
    pub(crate) metrics: Arc<Metrics>,
    #[cfg(feature = "traces")]
    pub(crate) traces: Option<Arc<Traces>>,
}

#[cfg_attr(not(feature = "traces"), expect(unused_variables, reason = "only traces hold secrets and names"))]
impl Telemetry {
    pub(crate) fn start(secrets: &Secrets) -> Self {
        Self {
            metrics: Arc::default(),
            #[cfg(feature = "traces")]
            traces: Traces::from_environment(secrets).map(Arc::new),
        }
    }

    pub(crate) fn observer(&self, workspace: &str) -> Observer {
        let (telemetry, workspace) = (self.clone(), workspace.to_owned());
        Box::new(move |took, observed| {
            telemetry.metrics.count_commit(took, observed);
            #[cfg(feature = "traces")]
            if let Some(traces) = &telemetry.traces {
                traces.record(&workspace, observed);
            }
        })
    }
}
