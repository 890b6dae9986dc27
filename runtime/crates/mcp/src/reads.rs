//! Answers the requests for a resource, a prompt and a completion.

use std::sync::Arc;

use helve::{Args, Failure, Output};
use helve_core::pipeline::{Reading, Suggester, Typing};
use helve_core::text;
use rmcp::ErrorData;
use rmcp::model::{
    CompleteRequestParams, CompleteResult, CompletionInfo, GetPromptResponse, GetPromptResult, ReadResourceResponse,
    ReadResourceResult, Reference, ResourceContents,
};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::client::Client;
use crate::client_call::{ClientCall, Ending, Request};
use crate::content;
use crate::offer::MARKDOWN;
use crate::state::ServerState;

/// The protocol's limit.
const MOST_COMPLETIONS: usize = 100;

type Reply<T> = Result<T, ErrorData>;

pub(crate) async fn resource(state: &Arc<ServerState>, request: Request, uri: String) -> Reply<ReadResourceResponse> {
    // Looked up among all, so that a client who lacks a scope is told which.
    let whole = state.offers().whole.clone();
    if let Some(document) = whole.document(&uri) {
        let contents = ResourceContents::text(&document.text, uri).with_mime_type(MARKDOWN);
        return Ok(ReadResourceResult::new(vec![contents]).into());
    }
    let Some(reading) = whole.reading(&uri) else { return Err(unknown_resource(state, &request.client, &uri)) };
    match ClientCall::of_reading(state, request, "resources/read", reading).await? {
        Ending::NeedsInput(question) => Ok((*question).into()),
        Ending::Done(output) if output.failure() == Some(Failure::NotFound) => Err(not_found(output.to_text(), &uri)),
        Ending::Done(output) => {
            Ok(ReadResourceResult::new(succeeded(output)?.content().iter().filter_map(content::document).collect())
                .into())
        }
    }
}

pub(crate) fn unknown_resource(state: &ServerState, client: &Client, uri: &str) -> ErrorData {
    let offer = state.offer(client);
    let templates = offer.resource_templates().iter().map(|listed| listed.uri_template.as_str());
    let known = offer.resources().iter().map(|listed| listed.uri.as_str()).chain(templates);
    not_found(text::unknown("resource", uri, known), uri)
}

fn not_found(message: String, uri: &str) -> ErrorData {
    ErrorData::resource_not_found(message, Some(json!({ "uri": uri })))
}

pub(crate) async fn prompt(
    state: &Arc<ServerState>,
    request: Request,
    name: &str,
    mut args: Args,
) -> Reply<GetPromptResponse> {
    let whole = state.offers().whole.clone();
    let output = if let Some(entry) = whole.templates.entry(name) {
        // Clients send an empty text for a field that the person left alone.
        args.retain(|name, value| value != "" || !may_be_left_out(entry.item().input_schema(), name));
        match ClientCall::of_reading(state, request, "prompts/get", Reading::of_template(entry, args)).await? {
            Ending::NeedsInput(question) => return Ok((*question).into()),
            Ending::Done(output) => succeeded(output)?,
        }
    } else if let Some(skill) = whole.skills.get(name) {
        Output::text(skill.body())
    } else {
        return Err(unknown_prompt(state, &request.client, name));
    };
    Ok(GetPromptResult::new(content::messages(&output)).into())
}

/// An empty text is a value where the parameter takes text.
fn may_be_left_out(schema: &Value, name: &str) -> bool {
    let parameter = &schema["properties"][name];
    let takes_any_text = helve::__private::types(parameter).contains(&"string") && parameter["enum"].is_null();
    !takes_any_text && !helve::__private::is_required(schema, name)
}

fn unknown_prompt(state: &ServerState, client: &Client, name: &str) -> ErrorData {
    let offer = state.offer(client);
    let names = offer.prompts().iter().map(|prompt| prompt.name.as_str());
    ErrorData::invalid_params(text::unknown("prompt", name, names), None)
}

pub(crate) async fn completion(
    state: &Arc<ServerState>,
    request: Request,
    asked: CompleteRequestParams,
) -> Reply<CompleteResult> {
    let offer = state.offer(&request.client);
    let others = asked.context.and_then(|context| context.arguments).unwrap_or_default();
    let others = others.into_iter().map(|(name, value)| (name, value.into())).collect();
    let typing = Typing { parameter: &asked.argument.name, typed: &asked.argument.value, others };
    let suggester = match &asked.r#ref {
        Reference::Prompt(named) => match offer.templates.entry(&named.name) {
            Some(entry) => Suggester::of_template(entry, typing),
            None if offer.skills.get(&named.name).is_some() => Suggester::Known(Vec::new()),
            None => return Err(unknown_prompt(state, &request.client, &named.name)),
        },
        Reference::Resource(named) => match offer.all_resources().find(|entry| entry.item().uri() == named.uri) {
            Some(entry) => Suggester::of_resource(entry, typing),
            None => {
                return Err(ErrorData::invalid_params(
                    unknown_resource(state, &request.client, &named.uri).message,
                    None,
                ));
            }
        },
        _ => return Err(ErrorData::invalid_params("only a prompt or a resource has completions", None)),
    };
    let mut values = match suggester {
        Suggester::Known(values) => values,
        Suggester::Function(reading) => {
            match ClientCall::of_reading(state, request, "completion/complete", reading).await? {
                Ending::Done(output) => {
                    succeeded(output)?.value().and_then(|list| Vec::deserialize(list).ok()).unwrap_or_default()
                }
                // The protocol has no way to ask a question here.
                Ending::NeedsInput(_) => Vec::new(),
            }
        }
    };
    let mut completion = CompletionInfo::default();
    completion.total = u32::try_from(values.len()).ok();
    completion.has_more = Some(values.len() > MOST_COMPLETIONS);
    values.truncate(MOST_COMPLETIONS);
    completion.values = values;
    Ok(CompleteResult::new(completion))
}

fn succeeded(output: Output) -> Reply<Output> {
    match output.failure() {
        None => Ok(output),
        Some(Failure::BadArguments) => Err(ErrorData::invalid_params(output.to_text(), None)),
        Some(_) => Err(ErrorData::internal_error(output.to_text(), None)),
    }
}
