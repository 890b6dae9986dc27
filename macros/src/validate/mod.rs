//! Judges what was parsed, and builds the only types that expansion takes.
//!
//! Rust types aren't judged here, by their spelling, but by the SDK's traits.

mod extension;
mod member;
mod parameter;
mod signature;
mod template;
mod tool;
mod values;

pub use extension::{Extension, extension};
pub use member::{ContextType, Member, Role};
pub use parameter::{Argument, Default};
pub use signature::{Callee, Receiver, Scope};
pub use tool::{Tool, ToolOption};

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;

use crate::errors::Errors;
use crate::parse::{Function, ImplBlock, Kind};

/// An `impl` block, or one free function.
pub struct Block {
    pub owner: Option<TokenStream>,
    pub span: Span,
    pub members: Vec<Member>,
    /// The attributes that were stripped, each with its `#[cfg]`s. Their imports must still count as used.
    pub imports: Vec<(TokenStream, syn::Path)>,
    /// Its `#[create]` has a mistake, which must not also be reported as a missing one.
    pub has_faulty_create: bool,
}

pub fn free_function(function: &Function, errors: &mut Errors) -> Block {
    let mut block = Block::new(None, function.name.span());
    block.add(function, errors);
    block
}

pub fn impl_block(parsed: &ImplBlock, options: TokenStream, errors: &mut Errors) -> Block {
    let mut block = Block::new(Some(parsed.owner.clone()), parsed.owner.span());
    if !options.is_empty() {
        errors.at(&options, "`#[extension]` takes no keys on an `impl` block; put them on the type's definition");
    }
    if let Some(name) = &parsed.implemented_trait {
        errors
            .at(name, "`#[extension]` can't go on a trait's `impl`; move the members to an `impl` of the type itself");
        return block;
    }
    if !parsed.generics.params.is_empty() {
        errors.at(&parsed.generics, extension::NOT_GENERIC);
        return block;
    }
    for function in &parsed.functions {
        match function {
            Ok(function) => block.add(function, errors),
            Err(error) => errors.push(error.clone()),
        }
    }
    block
}

impl Block {
    fn new(owner: Option<TokenStream>, span: Span) -> Self {
        Self { owner, span, members: Vec::new(), imports: Vec::new(), has_faulty_create: false }
    }

    fn add(&mut self, function: &Function, errors: &mut Errors) {
        let conditions = function.attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
        let conditions = quote!(#(#conditions)*);
        for marker in &function.markers {
            let mut conditions = conditions.clone();
            marker.condition.to_tokens(&mut conditions);
            self.imports.extend(marker.path.clone().map(|path| (conditions.clone(), path)));
            match Member::new(function, marker, self.owner.as_ref(), conditions, errors) {
                Some(member) if self.is_new(&member, errors) => self.members.push(member),
                Some(_) => {}
                None => self.has_faulty_create |= marker.kind == Kind::Create,
            }
        }
    }

    /// Members under different `#[cfg]`s may never meet, so those are left to start-up.
    fn is_new(&self, member: &Member, errors: &mut Errors) -> bool {
        let conditions = member.conditions.to_string();
        let same =
            |other: &&Member| other.role.clashes_with(&member.role) && other.conditions.to_string() == conditions;
        let Some(first) = self.members.iter().find(same) else { return true };
        let first = &first.callee.name;
        match &member.role {
            Role::Tool(Tool { name, .. }) | Role::Command { name, .. } => {
                let taken = name.value();
                errors.at(
                    name,
                    format!("`{taken}` is already the name of `fn {first}`; give one another `name = \"…\"`"),
                );
            }
            _ => errors.at(&member.callee.name, format!("`fn {first}` already has this attribute; keep only one")),
        }
        false
    }
}
