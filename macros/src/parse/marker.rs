//! The attributes that make a function a member.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::ParseStream;
use syn::{Attribute, Meta, Path, Token};

use super::tokens::{Syntax, tokens_until};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Tool,
    Resource,
    Template,
    Create,
    Prompt,
    Hook,
    Command,
    Transform,
    Contribute,
    Start,
    Stop,
    Connect,
}

impl Kind {
    const ALL: [Self; 12] = [
        Self::Tool,
        Self::Resource,
        Self::Template,
        Self::Create,
        Self::Prompt,
        Self::Hook,
        Self::Command,
        Self::Transform,
        Self::Contribute,
        Self::Start,
        Self::Stop,
        Self::Connect,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Tool => "tool",
            Self::Resource => "resource",
            Self::Template => "template",
            Self::Create => "create",
            Self::Prompt => "prompt",
            Self::Hook => "hook",
            Self::Command => "command",
            Self::Transform => "transform",
            Self::Contribute => "contribute",
            Self::Start => "start",
            Self::Stop => "stop",
            Self::Connect => "connect",
        }
    }

    /// Whether its parameters are read from arguments, as a tool's are.
    pub fn takes_arguments(self) -> bool {
        matches!(self, Self::Tool | Self::Resource | Self::Template)
    }

    /// Another crate's attribute of the same name, such as `tauri::command`, is not ours.
    fn of(path: &Path) -> Option<Self> {
        let first = &path.segments.first()?.ident;
        let last = &path.segments.last()?.ident;
        if path.segments.len() > 1 && first != "helve" {
            return None;
        }
        Self::ALL.into_iter().find(|kind| last == kind.name())
    }
}

pub struct Marker {
    pub kind: Kind,
    pub options: TokenStream,
    /// As written, unless this is the attribute that is being expanded.
    pub path: Option<Path>,
    /// The condition of the `cfg_attr` around it, as a `#[cfg]`.
    pub condition: TokenStream,
}

impl Marker {
    pub fn of(attribute: &Attribute) -> Option<Self> {
        if !attribute.path().is_ident("cfg_attr") {
            return Self::of_meta(&attribute.meta, TokenStream::new());
        }
        let conditional = |input: ParseStream| {
            let condition = tokens_until(input, Syntax::Expression, |input| input.peek(Token![,]))?;
            input.parse::<Token![,]>()?;
            let meta: Meta = input.parse()?;
            input.parse::<Option<Token![,]>>()?;
            Ok(Self::of_meta(&meta, quote!(#[cfg(#condition)])))
        };
        attribute.parse_args_with(conditional).ok()?
    }

    fn of_meta(meta: &Meta, condition: TokenStream) -> Option<Self> {
        let kind = Kind::of(meta.path())?;
        Some(Self { kind, options: options_of(meta), path: Some(meta.path().clone()), condition })
    }
}

/// What follows an attribute's name. A value after `=` is passed on, to be refused as a key.
pub(super) fn options_of(meta: &Meta) -> TokenStream {
    match meta {
        Meta::Path(_) => TokenStream::new(),
        Meta::List(list) => list.tokens.clone(),
        Meta::NameValue(pair) => pair.value.to_token_stream(),
    }
}
