//! The members of one `impl` block, or of one free function.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;

use super::extension;
use super::member::{Member, Role};
use crate::errors::Errors;
use crate::parse::{Function, ImplBlock, Kind};

/// An `impl` block, or one free function.
pub struct Block {
    pub owner: Option<TokenStream>,
    pub span: Span,
    pub members: Vec<Member>,
    pub stripped: Vec<StrippedAttribute>,
    /// Its `#[create]` has a mistake, which must not also be reported as a missing one.
    pub has_faulty_create: bool,
}

/// A member's attribute that is gone from the output. Its import must still count as used.
pub struct StrippedAttribute {
    pub path: syn::Path,
    /// The `#[cfg]` attributes that it was under.
    pub conditions: TokenStream,
}

pub fn free_function(function: &Function, errors: &mut Errors) -> Block {
    let mut block = Block::new(None, function.name.span());
    block.add(function, None, errors);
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
            Ok(function) => block.add(function, Some(parsed), errors),
            Err(error) => errors.push(error.clone()),
        }
    }
    block
}

impl Block {
    fn new(owner: Option<TokenStream>, span: Span) -> Self {
        Self { owner, span, members: Vec::new(), stripped: Vec::new(), has_faulty_create: false }
    }

    fn add(&mut self, function: &Function, parsed: Option<&ImplBlock>, errors: &mut Errors) {
        let conditions = function.attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
        let conditions = quote!(#(#conditions)*);
        for marker in &function.markers {
            let mut conditions = conditions.clone();
            marker.condition.to_tokens(&mut conditions);
            if let Some(path) = &marker.path {
                self.stripped.push(StrippedAttribute { path: path.clone(), conditions: conditions.clone() });
            }
            match Member::new(function, marker, parsed, conditions, errors) {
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
        if let Role::Resource(resource) = &member.role {
            errors.at(&resource.uri, format!("this is already the address of `fn {first}`; give one another"));
            return false;
        }
        match member.role.name() {
            Some(name) => {
                let taken = name.value();
                let advice = "give one another `name = \"…\"`";
                errors.at(name, format!("`{taken}` is already the name of `fn {first}`; {advice}"));
            }
            None => errors.at(&member.callee.name, format!("`fn {first}` already has this attribute; keep only one")),
        }
        false
    }
}
