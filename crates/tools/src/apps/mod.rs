//! Apps: MCP servers, whose tools pass the gate like any other.

mod account;
mod app;
mod catalog;
mod connect;
mod oauth;
mod output;
mod session;
mod settings;

use std::sync::Arc;

use countersign_types::{Action, Clearance, Described, ToolCall, ToolOutput, ToolSpec};
use futures_util::future::join_all;
use rmcp::model::{CallToolRequestParams, CallToolResult, Tool};
use serde_json::Value;
use tokio::{sync::oneshot, task::spawn_blocking};

pub use self::{
    account::Vault,
    oauth::{Departure, OAuth, secrets_in},
    session::Unauthorized,
    settings::{AppSettings, OAuthSettings, Server, ToolClass},
};
use self::{
    app::App,
    session::{Failure, Session},
};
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

    fn named(&self, name: &str) -> Option<&Arc<App>> {
        self.all.iter().find(|app| app.settings.name == name)
    }

    pub(crate) fn is_remote(&self, tool: &str) -> bool {
        self.owner(tool).is_ok_and(|app| app.settings.is_remote())
    }

    pub(crate) fn oauth(&self, name: &str) -> Option<&OAuth> {
        self.named(name)?.oauth()
    }

    pub(crate) async fn list(&self, tools: &Arc<Tools>, name: &str) -> Result<Vec<Tool>, Failure> {
        let app = self.named(name).ok_or("there is no such app")?;
        app.connect_in_time(Arc::clone(tools)).await.map(|(_, listed)| listed)
    }

    pub(crate) async fn specs(&self, tools: &Arc<Tools>) -> Vec<ToolSpec> {
        let catalogs = join_all(self.all.iter().map(|app| app.catalog_soon(tools))).await;
        let real = catalogs.iter().flatten().flat_map(|catalog| catalog.values()).map(|tool| tool.spec.clone());
        let unconnected = self.all.iter().filter(|app| app.wants_sign_in());
        real.chain(unconnected.filter_map(|app| connect::spec(&app.settings))).collect()
    }

    pub(crate) async fn prepare(&self, tools: &Arc<Tools>, tool: &str) -> Result<(), ToolError> {
        let Ok(app) = self.owner(tool) else { return Ok(()) };
        (app.session(tools).await.is_some() || app.wants_sign_in()).then_some(()).ok_or_else(|| down(app))
    }

    pub(crate) fn describe(&self, view: View<'_>, call: &ToolCall) -> Result<Described, ToolError> {
        let app = self.owner(&call.tool)?;
        if app.wants_sign_in() {
            return Ok(connect::unconnected(call));
        }
        if app.settings.connect_tool().as_ref() == Some(&call.tool) {
            return Ok(connect::needless(call));
        }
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
        if app.settings.connect_tool().as_ref() == Some(tool) {
            return Ok(connect::tools_now(&catalog));
        }
        let tool = catalog.get(tool).ok_or(ToolError::UnknownTool)?;
        let args = match action {
            Action::Other { arguments, .. } => catalog::object(&arguments::parse(arguments))?,
            Action::Paths { paths, .. } => tool.with_paths(args, paths)?,
            _ => return Err(ToolError::UnknownTool),
        };
        let call = send(app, tools, session, CallToolRequestParams::new(tool.own_name.clone()).with_arguments(args));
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

/// A call is sent again only if the app turned it away unread, and then with a fresh token.
async fn send(
    app: &Arc<App>,
    tools: &Arc<Tools>,
    mut session: Arc<Session>,
    call: CallToolRequestParams,
) -> Result<CallToolResult, ToolError> {
    let AppSettings { name, call_time, .. } = &app.settings;
    for _ in 0..2 {
        match session.call(call.clone(), *call_time).await {
            Ok(result) => return Ok(result),
            Err(error) if error.is::<Unauthorized>() => app.note_turned_away(&session),
            Err(error) => {
                tracing::warn!(app = name, error = error.to_string(), "a call got no answer");
                return Err(ToolError::AppSilent(name.clone()));
            }
        }
        session = app.session(tools).await.ok_or_else(|| down(app))?;
    }
    Err(ToolError::AppRefuses(name.clone()))
}

fn down(app: &App) -> ToolError {
    let name = app.settings.name.clone();
    if app.wants_sign_in() { ToolError::SignedOut(name) } else { ToolError::AppDown(name) }
}
