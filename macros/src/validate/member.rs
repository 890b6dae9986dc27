//! What each kind of member may take.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{LitStr, Type};

use super::readable::{self, Resource};
use super::signature::{self, Callee, LocalNames, Signature, TypedParameter, bare};
use super::tool::{self, Tool};
use super::{parameter, values};
use crate::errors::Errors;
use crate::parse::{Function, ImplBlock, Key, Keys, Kind, Marker, WrongForm, description};

const HOOK_KEYS: Keys =
    Keys { attribute: "#[hook]", known: &[Key::new("tool", &["tool = \"notes_*\""]), Key::flag("guard")], inner: &[] };

const COMMAND_KEYS: Keys = Keys {
    attribute: "#[command]",
    known: &[
        Key::new("name", &["name = \"new-note\""]),
        Key::new("description", &["description = \"Adds a note.\""]),
        Key::new("complete", &["complete = method"]),
    ],
    inner: &[],
};

pub struct Member {
    pub callee: Callee,
    pub role: Role,
    /// Its `#[cfg]` attributes.
    pub conditions: TokenStream,
}

pub enum Role {
    Tool(Box<Tool>),
    Resource(Box<Resource>),
    Template(Box<Tool>),
    Create(Option<ContextType>),
    Connect(Option<ContextType>),
    Prompt,
    Hook(Hook),
    Command(Command),
    Transform { editor: TokenStream },
    Contribute,
    Start,
    Stop,
}

pub struct Hook {
    /// The type of its parameter.
    pub event: TokenStream,
    /// The pattern of the tools' names that it is for.
    pub tools: Option<TokenStream>,
    pub is_guard: bool,
}

pub struct Command {
    pub name: LitStr,
    pub description: Option<TokenStream>,
    /// Their types.
    pub parameters: Vec<TokenStream>,
    pub completion: Option<TokenStream>,
}

pub struct ContextType {
    pub ty: TokenStream,
    /// The function takes a reference to it.
    pub is_lent: bool,
}

impl Role {
    /// The name that it is called by, if it has one.
    pub(super) fn name(&self) -> Option<&LitStr> {
        match self {
            Self::Tool(tool) | Self::Template(tool) => Some(&tool.name),
            Self::Command(command) => Some(&command.name),
            _ => None,
        }
    }

    /// The function's arguments, as a tool has them.
    pub fn tool(&self) -> Option<&Tool> {
        match self {
            Self::Tool(tool) | Self::Template(tool) => Some(tool),
            Self::Resource(resource) => Some(&resource.reader),
            _ => None,
        }
    }

    pub(super) fn clashes_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Tool(one), Self::Tool(other)) | (Self::Template(one), Self::Template(other)) => {
                one.name.value() == other.name.value()
            }
            (Self::Resource(one), Self::Resource(other)) => one.uri.value() == other.uri.value(),
            (Self::Command(one), Self::Command(other)) => one.name.value() == other.name.value(),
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
        block: Option<&ImplBlock>,
        conditions: TokenStream,
        errors: &mut Errors,
    ) -> Option<Self> {
        let before = errors.count();
        let names = LocalNames::of(function, block);
        let Signature { callee, parameters } = signature::check(function, marker.kind, &names, errors);
        if !marker.kind.takes_arguments() {
            check_shape(function, marker, &parameters, &names, errors);
        }
        let role = role(function, marker, &parameters, &names, errors);
        (errors.count() == before).then_some(Self { callee, role, conditions })
    }
}

fn check_shape(
    function: &Function,
    marker: &Marker,
    parameters: &[TypedParameter<'_>],
    names: &LocalNames<'_>,
    errors: &mut Errors,
) {
    let attribute = marker.kind.name();
    let (allowed, takes) = match marker.kind {
        Kind::Create | Kind::Connect => (0..=1, "one `Context`, or nothing"),
        Kind::Hook => (1..=1, "one event, such as `event: &mut BeforeTool`"),
        Kind::Transform => (1..=1, "one editor, such as `tools: &mut Editor<ToolDefinition>`"),
        Kind::Command => (0..=2, "at most the text after the command (`&str`) and the `&Session`"),
        Kind::Prompt => (
            0..=0,
            "nothing but `&self`, as the model is always told it; for a prompt that a person picks and gives arguments, write `#[template]`",
        ),
        _ => (0..=0, "nothing but `&self`; keep what it needs in the extension, from `#[create]`"),
    };
    if !allowed.contains(&parameters.len()) {
        let extra = parameters.get(*allowed.end()).map(|TypedParameter { written, ty }| {
            let pattern = &written.pattern;
            quote!(#pattern #ty)
        });
        errors.at(&extra.unwrap_or(function.name.to_token_stream()), format!("a `#[{attribute}]` takes {takes}"));
    }
    if !matches!(marker.kind, Kind::Hook | Kind::Command) && !marker.options.is_empty() {
        errors.at(&marker.options, format!("`#[{attribute}]` takes no keys; remove them"));
    }
    let is_tool_too = function.markers.iter().any(|marker| marker.kind.takes_arguments());
    if !is_tool_too && let Some(options) = parameters.iter().find_map(|parameter| parameter.written.options.first()) {
        errors.at(options, "`#[arg]` is for the parameters of a `#[tool]`; remove it");
    }
    if let (Some(keyword), Kind::Transform | Kind::Prompt) = (&function.asyncness, marker.kind) {
        let advice = "fetch what it needs in `#[start]`, and keep that in the extension";
        errors.at(keyword, format!("a `#[{attribute}]` may run at any time, so it can't be `async`; {advice}"));
    }
    if marker.kind == Kind::Create && names.owner.is_none() {
        errors.at(&function.name, "`#[create]` builds a type, so it belongs in that type's `#[extension] impl` block");
    }
}

fn role(
    function: &Function,
    marker: &Marker,
    parameters: &[TypedParameter<'_>],
    names: &LocalNames<'_>,
    errors: &mut Errors,
) -> Role {
    let types: Vec<TokenStream> = parameters.iter().map(|it| names.export(it.ty.to_token_stream())).collect();
    // One that is missing has been reported.
    let first_type = types.first().cloned().unwrap_or_default();
    let context = || parameters.first().map(|parameter| context_type(parameter.ty, names));
    match marker.kind {
        Kind::Tool => {
            let arguments = parameter::check_all(parameters, names, errors);
            Role::Tool(Box::new(tool::check(function, marker.options.clone(), arguments, names, errors)))
        }
        Kind::Resource => {
            let arguments = parameter::check_all(parameters, names, errors);
            Role::Resource(Box::new(readable::resource(function, marker.options.clone(), arguments, names, errors)))
        }
        Kind::Template => {
            let arguments = parameter::check_all(parameters, names, errors);
            Role::Template(Box::new(readable::template(function, marker.options.clone(), arguments, names, errors)))
        }
        Kind::Create => Role::Create(context()),
        Kind::Connect => Role::Connect(context()),
        Kind::Prompt => Role::Prompt,
        Kind::Hook => Role::Hook(hook(marker, first_type, names, errors)),
        Kind::Command => Role::Command(command(function, marker, types, names, errors)),
        Kind::Transform => Role::Transform { editor: first_type },
        Kind::Contribute => Role::Contribute,
        Kind::Start => Role::Start,
        Kind::Stop => Role::Stop,
    }
}

fn context_type(written: &Type, names: &LocalNames<'_>) -> ContextType {
    match bare(written) {
        Type::Reference(reference) if reference.mutability.is_none() => {
            ContextType { ty: names.export(reference.elem.to_token_stream()), is_lent: true }
        }
        owned => ContextType { ty: names.export(owned.to_token_stream()), is_lent: false },
    }
}

fn hook(marker: &Marker, event: TokenStream, names: &LocalNames<'_>, errors: &mut Errors) -> Hook {
    let mut hook = Hook { event, tools: None, is_guard: false };
    HOOK_KEYS.read(marker.options.clone(), errors, &mut |entry, _| {
        match entry.name.as_str() {
            "tool" => hook.tools = Some(names.export(entry.text()?)),
            "guard" => hook.is_guard = entry.flag()?,
            _ => return Err(WrongForm),
        }
        Ok(())
    });
    hook
}

fn command(
    function: &Function,
    marker: &Marker,
    parameters: Vec<TokenStream>,
    names: &LocalNames<'_>,
    errors: &mut Errors,
) -> Command {
    let name = values::published(&function.name);
    let mut command = Command { name, description: description(&function.attributes), parameters, completion: None };
    COMMAND_KEYS.read(marker.options.clone(), errors, &mut |entry, _| {
        match entry.name.as_str() {
            "name" => command.name = entry.literal()?,
            "complete" => command.completion = Some(names.function(&entry.path()?)),
            "description" => command.description = Some(names.export(entry.text()?)),
            _ => return Err(WrongForm),
        }
        Ok(())
    });
    values::check_name(&command.name, "a command", errors);
    command
}
