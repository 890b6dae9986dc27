//! A tool's keys, as the SDK's `ToolOption`s. A key that is left out costs nothing.

use proc_macro2::TokenStream;
use quote::quote;

use super::judge;
use super::syntax::option;
use crate::validate::{Approval, Callee, Concurrency, Folded, Hints, Need, Preview, Tool};

pub fn list(tool: &Tool, callee: &Callee) -> TokenStream {
    let mut variants = behaviour(tool, callee);
    variants.extend(presentation(tool));
    if let Some(declared) = &tool.options.approval {
        variants.extend(approval(declared, tool, callee));
    }
    quote!(&[#(helve::__private::ToolOption::#variants),*])
}

/// When it may run, and for whom.
fn behaviour(tool: &Tool, callee: &Callee) -> Vec<TokenStream> {
    let options = &tool.options;
    let mut variants = Vec::new();
    if options.is_read_only {
        variants.push(quote!(ReadOnly));
    }
    if options.destructive.is_some() {
        variants.push(quote!(Destructive));
    }
    match &options.concurrency {
        Some(Concurrency::Always) => variants.push(quote!(Concurrent)),
        Some(Concurrency::When(function)) => {
            let judge = arguments_judge(function, &quote!(::core::primitive::bool), callee);
            variants.push(quote!(ConcurrentIf(#judge)));
        }
        None => {}
    }
    if options.is_exclusive {
        variants.push(quote!(Exclusive));
    }
    if options.is_self_asking {
        variants.push(quote!(SelfAsking));
    }
    if options.replaces {
        variants.push(quote!(Replaces));
    }
    if let Some(millis) = options.timeout_millis {
        variants.push(quote!(Timeout(#millis)));
    }
    for need in &options.needs {
        variants.push(match need {
            Need::Secret(name) => quote!(NeedsSecret(#name)),
            Need::Program(name) => quote!(NeedsProgram(#name)),
            Need::Feature(name) => quote!(NeedsFeature(#name)),
        });
    }
    if !options.scopes.is_empty() {
        let scopes = &options.scopes;
        variants.push(quote!(Scopes(&[#(#scopes),*])));
    }
    variants
}

/// What people and models are shown of it.
fn presentation(tool: &Tool) -> Vec<TokenStream> {
    let options = &tool.options;
    let mut variants = Vec::new();
    if let Some(title) = &options.title {
        variants.push(quote!(Title(#title)));
    }
    let Hints { destructive, idempotent, open_world } = options.hints;
    variants.extend(destructive.map(|hint| quote!(DestructiveHint(#hint))));
    variants.extend(idempotent.map(|hint| quote!(IdempotentHint(#hint))));
    variants.extend(open_world.map(|hint| quote!(OpenWorldHint(#hint))));
    if options.is_deferred {
        variants.push(quote!(Deferred));
    }
    if options.label.is_some() || options.folded.is_some() {
        let line = options.label.as_ref().unwrap_or(&tool.name);
        let folded = option(options.folded.as_ref().map(|Folded { one, several }| quote!((#one, #several))));
        variants.push(quote!(Label(#line, #folded)));
    }
    if let Some(snippet) = &options.snippet {
        variants.push(quote!(Snippet(#snippet)));
    }
    if !options.guidelines.is_empty() {
        let guidelines = &options.guidelines;
        variants.push(quote!(Guidelines(&[#(#guidelines),*])));
    }
    if let Some(group) = &options.group {
        variants.push(quote!(Group(#group)));
    }
    variants
}

fn approval(approval: &Approval, tool: &Tool, callee: &Callee) -> Vec<TokenStream> {
    let mut variants = vec![quote!(Approval)];
    match &approval.preview {
        Some(Preview::Template(template)) => variants.push(quote!(Preview(#template))),
        Some(Preview::Function(function)) => {
            let returns = quote!(MemberResult<::std::string::String>);
            let judge = judge::closure(function, &returns, tool, &owner(callee));
            variants.push(quote!(PreviewBy(#judge)));
        }
        None => {}
    }
    if let Some(function) = &approval.filter {
        let judge = judge::closure(function, &quote!(FilterResult), tool, &owner(callee));
        variants.push(quote!(Filter(#judge)));
    }
    if let Some(function) = &approval.covers {
        let judge = judge::closure(function, &quote!(CoversResult), tool, &owner(callee));
        variants.push(quote!(Covers(#judge)));
    }
    if let Some(function) = &approval.diff {
        let judge = judge::closure(function, &quote!(DiffResult), tool, &owner(callee));
        variants.push(quote!(DiffBy(#judge)));
    }
    if let Some(millis) = approval.expires_millis {
        variants.push(quote!(Expires(#millis)));
    }
    if approval.is_owner_only {
        variants.push(quote!(OwnerOnly));
    }
    variants
}

/// A closure that asks the author's function, or method, for a `wanted` about some arguments.
fn arguments_judge(function: &TokenStream, wanted: &TokenStream, callee: &Callee) -> TokenStream {
    let owner = owner(callee);
    let judge = quote!(helve::__private::Judge::<#owner, #wanted, _>::judge);
    quote!(|__helve_this, __helve_args| #judge(#function, __helve_this, __helve_args))
}

fn owner(callee: &Callee) -> TokenStream {
    callee.owner.clone().unwrap_or_else(|| quote!(()))
}
