//! Writes the static descriptors.
//!
//! Paths start with a relative `helve`, which the prelude also exports, so that a renamed dependency
//! works. Whatever a trait judges is written with the author's own tokens, where errors then point.

mod argument;
mod call;
mod judge;
mod member;
mod readable;
mod suitability;
mod syntax;
mod tool;
mod tool_options;

use std::collections::BTreeSet;

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};

use self::syntax::{location, option, text_or_empty};
use crate::validate::{Block, Extension, Role};

pub fn extension(extension: &Extension) -> TokenStream {
    let Extension { ty, name, description, provides, requires, required, is_unit, field_types } = extension;
    let description = text_or_empty(description.as_ref());
    let location = location(ty.span());
    let create = if *is_unit {
        quote!({
            use helve::__private::Absent as _;
            helve::__private::Known::<#ty>::CREATE
        })
    } else {
        quote_spanned!(ty.span()=> <#ty as helve::__private::Create>::CREATE)
    };
    let unit = option(is_unit.then(|| quote!(|| helve::__private::share(#ty {}))));
    let fields_checked = (!is_unit).then(|| check_fields(ty, field_types));
    // `for<…>` keeps the compiler from checking this once more in its own words.
    let is_shared =
        (!is_unit).then(|| quote!(where for<'__helve> #ty: helve::__private::SharedByThreads<__HELVE_FIELDS>));
    quote! {
        #[allow(deprecated, unused_imports, unused_qualifications)]
        const _: () = {
            const __HELVE_SPEC: &helve::__private::ExtensionSpec = &helve::__private::ExtensionSpec {
                id: ::core::any::TypeId::of::<#ty>(),
                name: #name,
                description: #description,
                provides: &[#(#provides),*],
                requires: &[#(#requires),*],
                required: #required,
                location: #location,
                create: #create,
                unit: #unit,
            };
            #fields_checked
            impl helve::Extension for #ty #is_shared {
                const SPEC: &'static helve::__private::ExtensionSpec = __HELVE_SPEC;
            }
            impl helve::__private::HasMembers for #ty {}
            helve::__private::inventory::submit! { helve::__private::ExtensionLink(__HELVE_SPEC) }
        };
    }
}

/// Reports each field that threads can't share, or else the whole type, if the fault is in a field that isn't listed.
fn check_fields(ty: &Ident, field_types: &[TokenStream]) -> TokenStream {
    quote! {
        const __HELVE_FIELDS: ::core::primitive::bool = {
            use helve::__private::Absent as _;
            #(let _ = helve::__private::Instance::<#ty>::holds::<#field_types>;)*
            true
        };
        let _ = helve::__private::is_shared_by_threads::<#ty, __HELVE_FIELDS>;
    }
}

pub fn block(block: &Block) -> TokenStream {
    // A refused method stands where no constant may, so even an empty one would be a second error.
    if block.owner.is_none() && block.members.is_empty() {
        return TokenStream::new();
    }
    let mut members = Vec::new();
    let mut constructors = Vec::new();
    for member in &block.members {
        let conditions = &member.conditions;
        let descriptor = member::descriptor(member);
        if matches!(member.role, Role::Create(_)) {
            let implementation = create_impl(block, Some(descriptor));
            constructors.push(quote!(#conditions #implementation));
        } else {
            members.push(quote!(#conditions #descriptor));
        }
    }
    if block.has_faulty_create && constructors.is_empty() {
        constructors.push(create_impl(block, None));
    }
    let registration = (!block.members.is_empty()).then(|| register(block, &members));
    let imports = imports(block);
    let checks = suitability::checks(block);
    quote! {
        #[allow(deprecated, unused_imports, unused_qualifications)]
        const _: () = {
            use helve::__private::Absent as _;
            #imports
            #(#constructors)*
            #registration
        };
        #checks
    }
}

/// Tells the extension of its `#[create]`. Only a block with an owner can have one.
fn create_impl(block: &Block, constructor: Option<TokenStream>) -> TokenStream {
    let Some(owner) = &block.owner else { return TokenStream::new() };
    let constructor = option(constructor);
    quote! {
        impl helve::__private::Create for #owner {
            const CREATE: ::core::option::Option<helve::__private::Constructor> = #constructor;
        }
    }
}

/// The members are a constant of their own because `submit!` copies its tokens several times.
fn register(block: &Block, members: &[TokenStream]) -> TokenStream {
    let owner = option(block.owner.as_ref().map(|owner| quote!(<#owner as helve::__private::HasMembers>::ID)));
    let location = location(block.span);
    quote! {
        const __HELVE_MEMBERS: &[helve::__private::Member] = &[#(#members),*];
        helve::__private::inventory::submit! {
            helve::__private::Block { owner: #owner, location: #location, members: __HELVE_MEMBERS }
        }
    }
}

/// Uses the import of each attribute that was stripped, once.
fn imports(block: &Block) -> TokenStream {
    let mut seen = BTreeSet::new();
    let mut imports = TokenStream::new();
    for attribute in &block.stripped {
        let (conditions, path) = (&attribute.conditions, &attribute.path);
        let import = quote!(#conditions use #path as _;);
        if seen.insert(import.to_string()) {
            imports.extend(import);
        }
    }
    imports
}
