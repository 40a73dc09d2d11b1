//! `countersign mcp`: the gateway's MCP endpoint, for a client that can only start a program.
//!
//! The endpoint has no sessions, so each request is forwarded by itself, and the gateway can restart in between.

use anyhow::{Context, anyhow};
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ListToolsResult, PaginatedRequestParams,
        ServerConfig,
    },
    service::RequestContext,
};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::remote::{Options, Remote, block_on};

pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    let forwarder = Forwarder(Remote::new(options)?);
    block_on(async {
        let serving = forwarder.serve(rmcp::transport::stdio()).await.context("no MCP client introduced itself")?;
        serving.waiting().await?;
        Ok(())
    })
}

struct Forwarder(Remote);

#[derive(Deserialize)]
#[serde(untagged)]
enum Response<T> {
    Done { result: T },
    Failed { error: ErrorData },
}

impl Forwarder {
    /// A client that gives up closes the request, and the gateway then ends the call.
    async fn forward<T: DeserializeOwned>(
        &self,
        method: &str,
        params: Value,
        context: &RequestContext<RoleServer>,
    ) -> Result<T, String> {
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let response = context.ct.run_until_cancelled(self.0.post("mcp", &request)).await;
        match response.unwrap_or_else(|| Err(anyhow!("the request was cancelled"))) {
            Ok(Response::Done { result }) => Ok(result),
            Ok(Response::Failed { error }) => Err(error.message.into()),
            Err(error) => Err(format!("{error:#}")),
        }
    }
}

impl ServerHandler for Forwarder {
    fn get_info(&self) -> ServerConfig {
        countersign_server::introduction()
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        self.forward("tools/list", json!({}), &context).await.map_err(|error| ErrorData::internal_error(error, None))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let params = json!({ "name": request.name, "arguments": request.arguments.unwrap_or_default() });
        let result = self.forward("tools/call", params, &context).await;
        Ok(result.unwrap_or_else(|error| CallToolResult::error(vec![ContentBlock::text(error)])).into())
    }
}
