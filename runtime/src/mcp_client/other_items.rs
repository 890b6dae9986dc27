//! A server's resources, prompts and instructions, as items of our catalogs.

use std::sync::Arc;
use std::time::Duration;

use helve::__private::Shared;
use helve::catalog::{Completing, Instruction, Item, McpServer, Resource, Template};
use helve::{Args, BoxFuture};
use helve_core::agent::imported_names;
use helve_core::pipeline::state_of;
use helve_core::text::{printable, shortened};
use rmcp::ErrorData;
use rmcp::model::{ErrorCode, Reference};
use serde::Deserialize;
use serde_json::{Value, json};

use super::asked::{Asked, List};
use super::connection::Connection;
use super::error::ServerError;
use super::import::Forward;

/// Every request of every session pays for them.
const LONGEST_INSTRUCTIONS: usize = 4096;

/// One server, as its items need it.
pub(super) struct Source<'a> {
    pub(super) server: &'a McpServer,
    pub(super) connection: &'a Connection,
    pub(super) forward: &'a Forward,
    /// The time for each list. A server's tools are of use without them, so they mustn't hold those up for long.
    pub(super) patience: Duration,
}

impl Source<'_> {
    pub(super) async fn items(&self) -> Vec<Shared> {
        let (resources, templates, prompts) = tokio::join!(
            self.listed(List::Resources),
            self.listed(List::ResourceTemplates),
            self.listed(List::Prompts)
        );
        let mut items = Vec::new();
        for entry in resources.iter().chain(&templates) {
            items.extend(self.usable(self.resource(entry), entry));
        }
        for entry in &prompts {
            items.extend(self.usable(self.template(entry), entry));
        }
        items.extend(self.instruction().map(|instruction| Arc::new(instruction) as Shared));
        items
    }

    async fn listed(&self, list: List) -> Vec<Value> {
        if !self.connection.offers(list) {
            return Vec::new();
        }
        match tokio::time::timeout(self.patience, self.connection.list(list)).await.unwrap_or(Err(ServerError::Silent))
        {
            Ok(entries) => return entries,
            // Many that have resources have no templates for them.
            Err(ServerError::Answered(ErrorData { code: ErrorCode::METHOD_NOT_FOUND, .. })) => {}
            Err(_) => tracing::warn!("the MCP server `{}` gave no list of its {}", self.server.name(), list.key()),
        }
        Vec::new()
    }

    fn usable<T: Item>(&self, item: Option<T>, entry: &Value) -> Option<Shared> {
        let checked = item
            .ok_or_else(|| helve::Error::msg("it has no name or address"))
            .and_then(|item| item.check().map(|()| item));
        let skipped = |reason: &helve::Error| {
            let what = format!("{} of the MCP server `{}`: {reason}", entry["name"], self.server.name());
            tracing::warn!("skipped {}", printable(&shortened(&what, 400)));
        };
        Some(Arc::new(checked.inspect_err(skipped).ok()?))
    }

    fn resource(&self, entry: &Value) -> Option<Resource> {
        // A brace in a plain address is no variable.
        let plain = entry["uri"].as_str().filter(|uri| !uri.contains('{'));
        let uri = plain.or(entry["uriTemplate"].as_str())?;
        let name = imported_names::imported(self.server.name(), entry["name"].as_str().unwrap_or(uri));
        let forward = self.forward.clone();
        let mut resource =
            Resource::raw(uri, name, entry["description"].as_str().unwrap_or_default(), move |_, call| {
                // As it was asked for. Expanded anew from its variables, it could be spelt in a way that the server doesn't know.
                forward(Asked::Resource { uri: state_of(&call).address().unwrap_or_default().to_owned() }, call)
            });
        if let Some(mime) = entry["mimeType"].as_str() {
            resource = resource.with_mime(mime);
        }
        if let Some(title) = entry["title"].as_str() {
            resource = resource.with_title(title);
        }
        if let Some(timeout) = self.timeout() {
            resource = resource.with_timeout(timeout);
        }
        let variables: Vec<String> = resource.variables().map(String::from).collect();
        for variable in variables.into_iter().filter(|_| self.connection.offers_completions()) {
            resource =
                resource.with_completion(variable.clone(), self.completer(Reference::for_resource(uri), variable));
        }
        Some(resource)
    }

    fn template(&self, entry: &Value) -> Option<Template> {
        let own_name = entry["name"].as_str().filter(|name| !name.is_empty())?;
        let (mut properties, mut required) = (Args::new(), Vec::new());
        for argument in entry["arguments"].as_array().into_iter().flatten() {
            let name = argument["name"].as_str()?;
            let description = argument["description"].as_str().unwrap_or_default();
            properties.insert(name.to_owned(), json!({ "type": "string", "description": description }));
            if argument["required"] == true && !required.contains(&name) {
                required.push(name);
            }
        }
        let schema = json!({ "type": "object", "properties": properties, "required": required });
        let (name, description) =
            (imported_names::imported(self.server.name(), own_name), entry["description"].as_str());
        let (forward, asked_name) = (self.forward.clone(), own_name.to_owned());
        let fill = move |args, call| forward(Asked::Prompt { name: asked_name.clone(), args }, call);
        let mut template = Template::raw(name, description.unwrap_or_default(), schema, fill);
        if let Some(title) = entry["title"].as_str() {
            template = template.with_title(title);
        }
        if let Some(timeout) = self.timeout() {
            template = template.with_timeout(timeout);
        }
        for parameter in properties.keys().filter(|_| self.connection.offers_completions()) {
            template =
                template.with_completion(parameter, self.completer(Reference::for_prompt(own_name), parameter.clone()));
        }
        Some(template)
    }

    fn completer(
        &self,
        of: Reference,
        parameter: String,
    ) -> impl Fn(Completing) -> BoxFuture<'static, helve::Result<Vec<String>>> + use<> {
        let forward = self.forward.clone();
        move |completing| {
            let (typed, others) = (completing.typed().to_owned(), completing.others().clone());
            let asked = Asked::Completion { of: of.clone(), parameter: parameter.clone(), typed, others };
            let answer = forward(asked, completing.call().clone());
            Box::pin(async move {
                let answer = answer.await?;
                Ok(answer.value().and_then(|values| Vec::deserialize(values).ok()).ok_or_else(|| answer.to_text())?)
            })
        }
    }

    fn timeout(&self) -> Option<Duration> {
        self.server.call_timeout().or(self.server.timeout())
    }

    fn instruction(&self) -> Option<Instruction> {
        let (name, text) = (self.server.name(), self.connection.instructions()?);
        let text =
            format!("The MCP server `{name}` says of its tools:\n{}", shortened(text.trim(), LONGEST_INSTRUCTIONS));
        Some(Instruction::new(text).with_key(format!("mcp:{name}")))
    }
}
