//! A caller's tools, behind the gate, as an MCP server. It has no sessions: each request stands on its own token.

use std::sync::Arc;

use axum::{
    body::Body,
    extract::Request,
    response::{IntoResponse, Response},
};
use countersign_agent::{Called, Gate, framing};
use countersign_channel::http::{Refusal, read_body};
use countersign_types::{ToolCall, ToolSpec};
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, JsonObject,
        ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    },
    service::RequestContext,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
    },
};
use serde_json::Value;

use crate::admitted::Admitted;

/// The caller's tools, by the Model Context Protocol's streamable HTTP. That protocol describes the messages.
///
/// `Accept` must name both `application/json` and `text/event-stream`.
#[utoipa::path(
    post,
    path = "/w/{workspace}/mcp",
    operation_id = "mcp",
    tag = "agents",
    security(("agent_token" = [])),
    request_body(content = Object, example = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})),
    responses(
        (status = OK, content((Object = "application/json"), (String = "text/event-stream"))),
        (status = ACCEPTED, description = "A notification was taken."),
        (status = "4XX", description = "Refused by the gateway, or as the protocol says.")
    )
)]
pub(crate) async fn serve(Admitted { gate, body_limit, .. }: Admitted, request: Request) -> Result<Response, Refusal> {
    let (head, body) = request.into_parts();
    let request = Request::from_parts(head, Body::from(read_body(body, body_limit).await?));
    // Behind a proxy the `Host` can be anything. A page that rebinds a name to this address still has no token.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(body_limit);
    let tools = move || Ok(Tools(Arc::clone(&gate)));
    let service = StreamableHttpService::new(tools, Arc::new(NeverSessionManager::default()), config);
    Ok(service.handle(request).await.into_response())
}

/// What the MCP server says of itself.
pub fn introduction() -> ServerConfig {
    ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
        .with_server_info(Implementation::new("countersign", env!("CARGO_PKG_VERSION")))
}

struct Tools(Arc<dyn Gate>);

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        introduction()
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.0.tools().await.into_iter().map(offered).collect();
        Ok(ListToolsResult::with_all_items(tools).with_cache_scope(CacheScope::Private))
    }

    /// A call that needs the sponsor returns at once and says so, because clients give up on one that is held.
    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let call = ToolCall { tool: request.name.into(), args: request.arguments.unwrap_or_default().into() };
        let called = context.ct.run_until_cancelled(self.0.call(call)).await;
        let called = called.ok_or_else(|| ErrorData::internal_error("the caller has gone", None))?;
        let result = if matches!(called, Called::Failed(_)) { CallToolResult::error } else { CallToolResult::success };
        Ok(result(vec![ContentBlock::text(framing::result(&called))]).into())
    }
}

fn offered(ToolSpec { name, description, schema }: ToolSpec) -> Tool {
    let schema = if let Value::Object(schema) = schema { schema } else { JsonObject::new() };
    Tool::new(name, description, schema)
}
