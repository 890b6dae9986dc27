//! A tool's descriptor. This is compiled once per tool, so it holds as little code as it can.

use proc_macro2::{Literal, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;

use super::argument::as_parameter;
use super::call::{self, Returns};
use super::syntax::{line, option, text_or_empty};
use super::tool_options;
use crate::validate::{Argument, Callee, DefaultValue, Receiver, Tool};

pub fn spec(tool: &Tool, callee: &Callee, returned: Returns) -> TokenStream {
    let name = &tool.name;
    let description = text_or_empty(Some(&tool.description).filter(|text| !text.is_empty()));
    let only_reads = tool.options.is_read_only || returned != Returns::Result;
    let line = line(callee.name.span());
    let parameters = tool.arguments.iter().map(|argument| parameter(argument, only_reads));
    let options = tool_options::list(tool, callee);
    let returns = match callee.returns.as_ref().filter(|_| returned == Returns::Result) {
        Some(ty) => quote!([helve::__private::Known::<#ty>::OK_SCHEMA, helve::__private::Known::<#ty>::SCHEMA]),
        None => quote!([::core::option::Option::None; 2]),
    };
    let run = run(tool, callee, returned);
    quote! {
        helve::__private::ToolSpec {
            name: #name,
            description: #description,
            line: #line,
            params: &[#(#parameters),*],
            returns: #returns,
            options: #options,
            run: #run,
        }
    }
}

/// A named function, unlike a closure, is checked on its own and needs no shim to become a pointer.
fn run(tool: &Tool, callee: &Callee, returned: Returns) -> TokenStream {
    let mut takes = TokenStream::new();
    let mut arguments = Vec::new();
    for (index, argument) in tool.arguments.iter().enumerate() {
        let local = format_ident!("__helve_{index}");
        let ty = as_parameter(argument);
        takes.extend(quote!(let #local = #ty::take(__helve_call, #index)?;));
        arguments.push(if argument.is_lent { quote!(&#local) } else { quote!(#local) });
    }
    let started = call::start(callee, &quote!(__helve_call.instance()), &arguments);
    if callee.is_async {
        let body = start_future(tool, callee, started, returned);
        quote!({
            fn __helve_run(__helve_call: &helve::__private::Invocation) -> helve::__private::Started<'_> {
                #takes
                #body
            }
            helve::__private::ToolFn::Async(__helve_run)
        })
    } else {
        let body = call::outcome(callee, &started, returned);
        quote!({
            fn __helve_run(__helve_call: &helve::__private::Invocation) -> helve::__private::Outcome {
                #takes
                #body
            }
            helve::__private::ToolFn::Blocking(__helve_run)
        })
    }
}

/// Gives the future of an `async` tool, without awaiting it.
fn start_future(tool: &Tool, callee: &Callee, started: TokenStream, returned: Returns) -> TokenStream {
    let lends = callee.receiver == Receiver::ArcReference || tool.arguments.iter().any(|argument| argument.is_lent);
    // What is lent needs an owner for as long as the future runs.
    let future = if lends { quote_spanned!(call::at_name(callee)=> async move { #started.await }) } else { started };
    let future = call::boxed(callee, &future);
    let result = call::returned_as(callee, &returned.judge());
    let probe = returned.probe_future();
    let finished = if callee.may_fail {
        let causes = quote!(helve::__private::probe_future_causes(&__helve_future, &__helve_shape).helve_causes());
        quote!({
            let __helve_causes = #causes;
            helve::__private::finish_future_with_causes(__helve_future, __helve_causes, __helve_shape, #result::finish)
        })
    } else {
        quote!(helve::__private::finish_future(__helve_future, __helve_shape, #result::finish))
    };
    quote! {
        let __helve_future = #future;
        let __helve_shape = helve::__private::#probe(&__helve_future).helve_shape();
        ::core::result::Result::Ok(#finished)
    }
}

fn parameter(argument: &Argument, only_reads: bool) -> TokenStream {
    let Argument { ty, flatten, .. } = argument;
    let name = argument.name.as_deref().unwrap_or_default();
    let description = text_or_empty(argument.description.as_ref());
    let kind = if argument.name.is_some() || argument.looks_like_state {
        as_parameter(argument)
    } else {
        quote!(<#ty as helve::__private::Unnamed>)
    };
    let at_type = Span::call_site().located_at(ty.span());
    let kind = if only_reads {
        quote_spanned!(at_type=> helve::__private::only_reading(#kind::KIND))
    } else {
        quote!(#kind::KIND)
    };
    let default = option(argument.default.as_ref().map(|default| match default {
        DefaultValue::Given(value) => json(value),
        DefaultValue::OfType => json(&quote_spanned!(ty.span()=> <#ty as ::core::default::Default>::default())),
    }));
    let rules = argument.rules.iter().map(|rule| {
        let key = &rule.key;
        let value = json(&rule.value);
        quote!((#key, #value))
    });
    quote! {
        helve::__private::ParamSpec {
            name: #name,
            description: #description,
            kind: #kind,
            flatten: #flatten,
            default: #default,
            rules: &[#(#rules),*],
        }
    }
}

/// A function for the JSON of an expression. Nothing infers a type here, so a bare literal gets one.
fn json(value: &TokenStream) -> TokenStream {
    let value = match value.to_string().replace(' ', "").as_str() {
        "[]" | "&[]" | "vec![]" | "Vec::new()" => quote!([(); 0]),
        "None" => quote!(()),
        _ => typed_integer(value).map_or_else(|| value.clone(), |literal| quote!(#literal)),
    };
    quote!(|| helve::__private::SchemaValue::json(#value))
}

/// An integer that was written with no suffix, with the first of `i64` and `u64` that holds it.
fn typed_integer(value: &TokenStream) -> Option<Literal> {
    let integer = syn::parse2::<syn::LitInt>(value.clone()).ok().filter(|integer| integer.suffix().is_empty())?;
    match integer.base10_parse() {
        Ok(signed) => Some(Literal::i64_suffixed(signed)),
        Err(_) => integer.base10_parse().ok().map(Literal::u64_suffixed),
    }
}
