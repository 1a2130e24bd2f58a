//! The protocol's methods, for one request.

use std::sync::Arc;

use axum::body::Bytes;
use parking_lot::Mutex;
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    handler::server::common::reject_cursor,
    model::{
        CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
        ListToolsResult, PaginatedRequestParams, ProtocolVersion, ServerCapabilities, ServerConfig,
    },
    service::RequestContext,
};

use super::{call::Call, tools};
use crate::{
    api::budget::Held,
    dispatch::Context,
    error::{ApiError, excerpt},
    gateway::Gateway,
};

const INSTRUCTIONS: &str = "Capitoline reaches other AI models on its owner's accounts. Use it for a second opinion, \
    a cross-checked answer or an image. Those models see only what you send: not this conversation, your files or \
    your tools. Every call but list_models spends the owner's quota.";

pub struct Server {
    /// Those of a tool's call, until it has read them.
    pub arguments: Mutex<Bytes>,
    pub gateway: Arc<Gateway>,
    pub context: Context,
    pub _held: Held,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("capitoline", env!("CARGO_PKG_VERSION")).with_title("Capitoline"))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        request: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        reject_cursor(page.as_ref())?;
        let tools = tools::ALL.iter().map(|tool| (tool.describe)(&self.gateway.config));
        let mut list = ListToolsResult::with_all_items(tools.collect());
        // Required from this revision on.
        if request.protocol_version().is_some_and(|version| version >= ProtocolVersion::V_2026_07_28) {
            (list.ttl_ms, list.cache_scope) = (Some(0), Some(CacheScope::Private));
        }
        Ok(list)
    }

    async fn call_tool(
        &self,
        asked: CallToolRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = tools::ALL.iter().find(|tool| tool.name == asked.name) else {
            let (name, known) = (excerpt(&asked.name, 64), tools::ALL.map(|tool| tool.name).join(", "));
            return Err(ErrorData::invalid_params(format!("there is no tool {name}; there are: {known}"), None));
        };
        let arguments = std::mem::take(&mut *self.arguments.lock());
        let call = Call::new(self.gateway.clone(), self.context.clone(), &request);
        let work = call.reporting((tool.run)(&call, arguments));
        // On a disconnect rmcp only signals. It is dropping the work that stops the models.
        let result = request.ct.run_until_cancelled(work).await;
        let result = result.ok_or_else(|| ErrorData::internal_error("the client has gone", None))?;
        Ok(result.unwrap_or_else(|error| failure(&error)).into())
    }
}

/// A result, not a protocol error, so that the calling model reads it. It has no structured content, which clients
/// would check against the tool's output schema.
fn failure(error: &ApiError) -> CallToolResult {
    let wait = error.retry_after_s.map(|seconds| format!("\nDo not repeat this call for {seconds} s."));
    CallToolResult::error(vec![ContentBlock::text(format!("{error}{}", wait.unwrap_or_default()))])
}
