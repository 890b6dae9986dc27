//! The descriptors of resources and templates.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;

use super::call::Returns;
use super::syntax::option;
use super::tool;
use crate::validate::{Callee, Resource, Tool};

pub fn resource(resource: &Resource, callee: &Callee) -> TokenStream {
    let uri = &resource.uri;
    let mime = option(resource.mime.clone());
    let reader = tool::spec(&resource.reader, callee, Returns::Contents);
    let completions = completions(&resource.reader, callee);
    quote!(Resource(&helve::__private::ResourceSpec { uri: #uri, mime: #mime, reader: #reader, completions: #completions }))
}

pub fn template(declared: &Tool, callee: &Callee) -> TokenStream {
    let reader = tool::spec(declared, callee, Returns::Messages);
    let completions = completions(declared, callee);
    quote!(Template(&helve::__private::TemplateSpec { reader: #reader, completions: #completions }))
}

fn completions(reader: &Tool, callee: &Callee) -> TokenStream {
    let mut specs = Vec::new();
    for argument in &reader.arguments {
        if let (Some(parameter), Some(declared)) = (&argument.name, &argument.completion) {
            specs.push(completion(&quote!(#parameter), &declared.function, callee));
        }
    }
    quote!(&[#(#specs),*])
}

pub(super) fn completion(parameter: &TokenStream, function: &TokenStream, callee: &Callee) -> TokenStream {
    let owner = callee.owner.clone().unwrap_or_else(|| quote!(()));
    // So that a function of the wrong shape is pointed at.
    let completing = quote_spanned!(function.span()=> helve::__private::complete::<#owner, _, _>);
    quote!(helve::__private::CompletionSpec {
        parameter: #parameter,
        completer: |__helve_asked| #completing(#function, __helve_asked),
    })
}
