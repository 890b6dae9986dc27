//! What each kind of member may take.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{LitStr, Type};

use super::signature::{self, bare};
use super::{Callee, Scope, Tool, parameter, tool, values};
use crate::errors::Errors;
use crate::parse::{Function, Kind, Marker, Options, Parameter, description};

const HOOK: Options =
    Options { attribute: "#[hook]", examples: &["tool = \"notes_*\""], may_repeat: false, inner: &[] };

const COMMAND: Options = Options {
    attribute: "#[command]",
    examples: &["name = \"new-note\"", "description = \"Adds a note.\""],
    may_repeat: false,
    inner: &[],
};

pub struct Member {
    pub callee: Callee,
    pub role: Role,
    /// Its `#[cfg]` attributes.
    pub conditions: TokenStream,
}

pub enum Role {
    Tool(Tool),
    Create(Option<ContextType>),
    Connect(Option<ContextType>),
    Prompt,
    Hook { event: TokenStream, tools: Option<TokenStream> },
    Command { name: LitStr, description: Option<TokenStream>, parameters: Vec<TokenStream> },
    Transform { editor: TokenStream },
    Contribute,
    Start,
    Stop,
}

pub struct ContextType {
    pub ty: TokenStream,
    /// The function takes a reference to it.
    pub is_lent: bool,
}

impl Role {
    pub(super) fn clashes_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Tool(Tool { name, .. }), Self::Tool(Tool { name: other, .. }))
            | (Self::Command { name, .. }, Self::Command { name: other, .. }) => name.value() == other.value(),
            (Self::Create(_), Self::Create(_)) | (Self::Connect(_), Self::Connect(_)) => true,
            _ => false,
        }
    }
}

impl Member {
    /// `None` if it has a mistake, so that its descriptor can't add errors of its own.
    pub(super) fn new(
        function: &Function,
        marker: &Marker,
        owner: Option<&TokenStream>,
        conditions: TokenStream,
        errors: &mut Errors,
    ) -> Option<Self> {
        let before = errors.count();
        let scope = Scope::of(function, owner);
        let (callee, parameters) = signature::check(function, marker.kind, &scope, errors);
        let role = if marker.kind == Kind::Tool {
            let arguments = parameter::check_all(&parameters, &scope, errors);
            Role::Tool(tool::check(function, marker.options.clone(), arguments, &scope, errors))
        } else {
            check_shape(function, marker, &parameters, &scope, errors);
            role(function, marker, &parameters, &scope, errors)
        };
        (errors.count() == before).then_some(Self { callee, role, conditions })
    }
}

fn check_shape(
    function: &Function,
    marker: &Marker,
    parameters: &[(&Parameter, &Type)],
    scope: &Scope<'_>,
    errors: &mut Errors,
) {
    let attribute = marker.kind.name();
    let (allowed, takes) = match marker.kind {
        Kind::Create | Kind::Connect => (0..=1, "one `Context`, or nothing"),
        Kind::Hook => (1..=1, "one event, such as `event: &mut BeforeTool`"),
        Kind::Transform => (1..=1, "one editor, such as `tools: &mut Editor<ToolDefinition>`"),
        Kind::Command => (0..=2, "at most the text after the command (`&str`) and the `&Session`"),
        _ => (0..=0, "nothing but `&self`; keep what it needs in the extension, from `#[create]`"),
    };
    if !allowed.contains(&parameters.len()) {
        let extra = parameters.get(*allowed.end()).map(|(Parameter { pattern, .. }, ty)| quote!(#pattern #ty));
        errors.at(&extra.unwrap_or(function.name.to_token_stream()), format!("a `#[{attribute}]` takes {takes}"));
    }
    if !matches!(marker.kind, Kind::Hook | Kind::Command) && !marker.options.is_empty() {
        errors.at(&marker.options, format!("`#[{attribute}]` takes no keys; remove them"));
    }
    let is_tool_too = function.markers.iter().any(|marker| marker.kind == Kind::Tool);
    if let Some(options) =
        parameters.iter().find_map(|(parameter, _)| parameter.options.first()).filter(|_| !is_tool_too)
    {
        errors.at(options, "`#[arg]` is for the parameters of a `#[tool]`; remove it");
    }
    if let (Some(keyword), Kind::Transform | Kind::Prompt) = (&function.asyncness, marker.kind) {
        let advice = "fetch what it needs in `#[start]`, and keep that in the extension";
        errors.at(keyword, format!("a `#[{attribute}]` may run at any time, so it can't be `async`; {advice}"));
    }
    if marker.kind == Kind::Create && scope.owner.is_none() {
        errors.at(&function.name, "`#[create]` builds a type, so it belongs in that type's `#[extension] impl` block");
    }
}

fn role(
    function: &Function,
    marker: &Marker,
    parameters: &[(&Parameter, &Type)],
    scope: &Scope<'_>,
    errors: &mut Errors,
) -> Role {
    let mut types = parameters.iter().map(|(_, ty)| scope.export(ty.to_token_stream()));
    let context = parameters.first().map(|(_, ty)| match bare(ty) {
        Type::Reference(to) if to.mutability.is_none() => (&*to.elem, true),
        owned => (owned, false),
    });
    let context = context.map(|(ty, is_lent)| ContextType { ty: scope.export(ty.to_token_stream()), is_lent });
    match marker.kind {
        Kind::Create => Role::Create(context),
        Kind::Connect => Role::Connect(context),
        Kind::Prompt => Role::Prompt,
        Kind::Contribute => Role::Contribute,
        Kind::Start => Role::Start,
        Kind::Stop => Role::Stop,
        Kind::Transform => Role::Transform { editor: types.next().unwrap_or_default() },
        Kind::Hook => {
            let mut tools = None;
            HOOK.read(marker.options.clone(), errors, &mut |entry, _| {
                entry.text().map(|pattern| tools = Some(scope.export(pattern)))
            });
            Role::Hook { event: types.next().unwrap_or_default(), tools }
        }
        Kind::Command | Kind::Tool => {
            let (mut name, mut description) = (values::published(&function.name), description(&function.attributes));
            COMMAND.read(marker.options.clone(), errors, &mut |entry, _| match entry.name.as_str() {
                "name" => entry.literal().map(|given| name = given),
                _ => entry.text().map(|given| description = Some(scope.export(given))),
            });
            values::check_name(&name, "a command", errors);
            Role::Command { name, description, parameters: types.collect() }
        }
    }
}
