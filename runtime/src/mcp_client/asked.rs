//! What can be asked of a server, and the lists that it has.

use helve::{Args, Output};
use rmcp::model::{
    ArgumentInfo, CallToolRequest, CallToolRequestParams, ClientRequest, CompleteRequest, CompleteRequestParams,
    CompletionContext, GetPromptRequest, GetPromptRequestParams, InputResponses, ListPromptsRequest,
    ListResourceTemplatesRequest, ListResourcesRequest, ListToolsRequest, PaginatedRequestParams, ReadResourceRequest,
    ReadResourceRequestParams, Reference,
};
use serde_json::Value;
use tracing::Span;
use tracing::field::Empty;

use super::error::ServerError;
use super::results;

/// Names are the server's own.
pub(super) enum Asked {
    Tool { name: String, args: Args },
    Resource { uri: String },
    Prompt { name: String, args: Args },
    Completion { of: Reference, parameter: String, typed: String, others: Args },
}

/// What a server that asked for input is sent with the next round.
#[derive(Default)]
pub(super) struct Round {
    pub(super) responses: Option<InputResponses>,
    pub(super) state: Option<String>,
}

impl Asked {
    pub(super) fn request(&self, Round { responses, state }: Round) -> ClientRequest {
        match self {
            Self::Tool { name, args } => {
                let mut params = CallToolRequestParams::new(name.clone()).with_arguments(args.clone());
                (params.input_responses, params.request_state) = (responses, state);
                CallToolRequest::new(params).into()
            }
            Self::Resource { uri } => {
                let mut params = ReadResourceRequestParams::new(uri);
                (params.input_responses, params.request_state) = (responses, state);
                ReadResourceRequest::new(params).into()
            }
            Self::Prompt { name, args } => {
                let mut params = GetPromptRequestParams::new(name).with_arguments(args.clone());
                (params.input_responses, params.request_state) = (responses, state);
                GetPromptRequest::new(params).into()
            }
            Self::Completion { of, parameter, typed, others } => {
                let others = others.iter().filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned())));
                let params = CompleteRequestParams::new(of.clone(), ArgumentInfo::new(parameter, typed));
                CompleteRequest::new(params.with_context(CompletionContext::with_arguments(others.collect()))).into()
            }
        }
    }

    pub(super) fn span(&self) -> Span {
        let (method, tool, prompt) = match self {
            Self::Tool { name, .. } => ("tools/call", Some(name), None),
            Self::Resource { .. } => ("resources/read", None, None),
            Self::Prompt { name, .. } => ("prompts/get", None, Some(name)),
            Self::Completion { .. } => ("completion/complete", None, None),
        };
        tracing::info_span!(
            "mcp",
            otel.name = tool.or(prompt).map_or(method.to_owned(), |name| format!("{method} {name}")),
            otel.kind = "client",
            otel.status_code = Empty,
            "error.type" = Empty,
            mcp.method.name = method,
            gen_ai.tool.name = tool,
            gen_ai.prompt.name = prompt,
        )
    }

    pub(super) fn output(&self, result: &Value) -> Result<Output, ServerError> {
        match self {
            Self::Tool { .. } => results::output(result),
            Self::Resource { .. } => results::contents(result),
            Self::Prompt { .. } => results::messages(result),
            Self::Completion { .. } => Ok(Output::json(&result["completion"]["values"])),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum List {
    Tools,
    Resources,
    ResourceTemplates,
    Prompts,
}

impl List {
    pub(super) fn request(self, cursor: Option<String>) -> ClientRequest {
        let page = PaginatedRequestParams::default().with_cursor(cursor);
        match self {
            Self::Tools => ListToolsRequest::with_param(page).into(),
            Self::Resources => ListResourcesRequest::with_param(page).into(),
            Self::ResourceTemplates => ListResourceTemplatesRequest::with_param(page).into(),
            Self::Prompts => ListPromptsRequest::with_param(page).into(),
        }
    }

    /// The key of its items in a page.
    pub(super) fn key(self) -> &'static str {
        match self {
            Self::Tools => "tools",
            Self::Resources => "resources",
            Self::ResourceTemplates => "resourceTemplates",
            Self::Prompts => "prompts",
        }
    }
}
