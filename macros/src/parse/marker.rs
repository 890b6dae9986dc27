//! The attributes that make a function a member.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::ParseStream;
use syn::{Attribute, Meta, Path, Token};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Tool,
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

const NAMES: [(Kind, &str); 10] = [
    (Kind::Tool, "tool"),
    (Kind::Create, "create"),
    (Kind::Prompt, "prompt"),
    (Kind::Hook, "hook"),
    (Kind::Command, "command"),
    (Kind::Transform, "transform"),
    (Kind::Contribute, "contribute"),
    (Kind::Start, "start"),
    (Kind::Stop, "stop"),
    (Kind::Connect, "connect"),
];

impl Kind {
    pub fn name(self) -> &'static str {
        NAMES[self as usize].1
    }

    /// Another crate's attribute of the same name, such as `tauri::command`, is not ours.
    fn of(path: &Path) -> Option<Self> {
        let (first, last) = (&path.segments.first()?.ident, &path.segments.last()?.ident);
        let name = (path.segments.len() == 1 || first == "helve").then(|| last.to_string())?;
        NAMES.iter().find(|(_, known)| *known == name).map(|(kind, _)| *kind)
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
            let condition = super::tokens_until(input, true, |input| input.peek(Token![,]))?;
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
