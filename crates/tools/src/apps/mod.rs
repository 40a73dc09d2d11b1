//! Apps: MCP servers, whose tools pass the gate like any other.

mod app;
mod catalog;
mod output;
mod session;
mod settings;

use std::sync::Arc;

use countersign_types::{Action, Clearance, Described, ToolCall, ToolOutput, ToolSpec};
use futures_util::future::join_all;
use rmcp::model::CallToolRequestParams;
use serde_json::Value;
use tokio::{sync::oneshot, task::spawn_blocking};

use self::app::App;
pub use self::settings::{AppSettings, Server, ToolClass};
use crate::{
    ToolError, arguments,
    layout::View,
    sandbox::Policy,
    toolbox::{self, Tools},
};

#[derive(Debug)]
pub(crate) struct Apps {
    all: Vec<Arc<App>>,
}

impl Apps {
    pub(crate) fn new(apps: Vec<AppSettings>) -> Self {
        Self { all: apps.into_iter().map(|app| Arc::new(App::new(app))).collect() }
    }

    fn owner(&self, tool: &str) -> Result<&Arc<App>, ToolError> {
        self.all.iter().find(|app| tool.starts_with(&app.settings.prefix())).ok_or(ToolError::UnknownTool)
    }

    pub(crate) async fn specs(&self, tools: &Arc<Tools>) -> Vec<ToolSpec> {
        let catalogs = join_all(self.all.iter().map(|app| app.catalog_soon(tools))).await;
        catalogs.iter().flatten().flat_map(|catalog| catalog.values()).map(|tool| tool.spec.clone()).collect()
    }

    pub(crate) async fn prepare(&self, tools: &Arc<Tools>, tool: &str) -> Result<(), ToolError> {
        let Ok(app) = self.owner(tool) else { return Ok(()) };
        app.session(tools).await.map(drop).ok_or_else(|| down(app))
    }

    pub(crate) fn describe(&self, view: View<'_>, call: &ToolCall) -> Result<Described, ToolError> {
        let app = self.owner(&call.tool)?;
        app.catalog().ok_or_else(|| down(app))?.get(&call.tool).ok_or(ToolError::UnknownTool)?.describe(view, call)
    }

    pub(crate) async fn run(
        &self,
        tools: &Arc<Tools>,
        action: &Action,
        args: &Value,
        clearance: Clearance,
    ) -> Result<ToolOutput, ToolError> {
        let (Action::Paths { tool, .. } | Action::Other { tool, .. }) = action else {
            return Err(ToolError::UnknownTool);
        };
        let app = self.owner(tool)?;
        let (session, catalog) = app.session(tools).await.zip(app.catalog()).ok_or_else(|| down(app))?;
        let tool = catalog.get(tool).ok_or(ToolError::UnknownTool)?;
        let args = match action {
            Action::Other { arguments, .. } => catalog::object(&arguments::parse(arguments))?,
            Action::Paths { paths, .. } => tool.with_paths(args, paths)?,
            _ => return Err(ToolError::UnknownTool),
        };
        let call = async {
            let call = CallToolRequestParams::new(tool.own_name.clone()).with_arguments(args);
            session.call(call, app.settings.call_time).await.map_err(|error| {
                tracing::warn!(app = app.settings.name, error = error.to_string(), "a call got no answer");
                ToolError::AppSilent(app.settings.name.clone())
            })
        };
        let result = match app.settings.server {
            Server::Command { .. } if !clearance.sponsor => Self::keeping_instructions(tools, call).await,
            _ => call.await,
        };
        Ok(output::of(&result?, tools.limits))
    }

    /// Undoes what is done to the instructions during `call`, even if it is dropped midway.
    async fn keeping_instructions<T>(
        tools: &Arc<Tools>,
        call: impl Future<Output = Result<T, ToolError>>,
    ) -> Result<T, ToolError> {
        let tools = Arc::clone(tools);
        let ((ready, copied), (under_way, over)) = (oneshot::channel(), oneshot::channel::<()>());
        let keeper = spawn_blocking(move || {
            let view = View { layout: &tools.layout, attachments: &toolbox::resolve(&tools.empty_folder)? };
            let policy = Policy::new(view, session::CLEARANCE, tools.sandbox.level()?);
            tools.custody.put_back();
            let visit = tools.custody.admit_other(policy.unprotected())?;
            ready.send(()).ok();
            over.blocking_recv().ok();
            Ok::<_, ToolError>(visit.leave())
        });
        copied.await.map_err(|_| ToolError::InstructionsUnprotected)?;
        let outcome = call.await;
        drop(under_way);
        keeper.await.ok();
        outcome
    }
}

fn down(app: &App) -> ToolError {
    ToolError::AppDown(app.settings.name.clone())
}
