//! A tool's descriptor. This is compiled once per tool, so it holds as little code as it can.

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;

use super::{call, line, option, text};
use crate::validate::{Argument, Callee, Default, Receiver, Tool, ToolOption};

pub fn descriptor(tool: &Tool, callee: &Callee) -> TokenStream {
    let Tool { name, description, .. } = tool;
    let line = line(callee.name.span());
    let is_read_only = tool.options.iter().any(|option| matches!(option, ToolOption::Flag("ReadOnly")));
    let parameters = tool.arguments.iter().map(|argument| parameter(argument, is_read_only));
    let options = tool.options.iter().map(|option| tool_option(option, callee));
    let returns = match &callee.returns {
        Some(ty) => quote!([helve::__private::Known::<#ty>::OK_SCHEMA, helve::__private::Known::<#ty>::SCHEMA]),
        None => quote!([::core::option::Option::None; 2]),
    };
    let run = run(tool, callee);
    quote! {
        helve::__private::Member::Tool(&helve::__private::ToolSpec {
            name: #name,
            description: #description,
            line: #line,
            params: &[#(#parameters),*],
            returns: #returns,
            options: &[#(#options),*],
            run: #run,
        })
    }
}

/// A named function, unlike a closure, is checked on its own and needs no shim to become a pointer.
fn run(tool: &Tool, callee: &Callee) -> TokenStream {
    let (mut takes, mut arguments) = (TokenStream::new(), Vec::new());
    for (index, argument) in tool.arguments.iter().enumerate() {
        let (local, ty) = (format_ident!("__helve_{index}"), as_parameter(argument));
        takes.extend(quote!(let #local = #ty::take(__helve_call, #index)?;));
        arguments.push(if argument.is_lent { quote!(&#local) } else { quote!(#local) });
    }
    let instance = quote!(__helve_call.instance());
    let (variant, returns, body) = if callee.is_async {
        let lends = callee.receiver == Receiver::ArcReference || tool.arguments.iter().any(|argument| argument.is_lent);
        let started = call::start(callee, &instance, &arguments);
        // What is lent needs an owner for as long as the future runs.
        let owning = lends.then(|| quote_spanned!(call::at_name(callee)=> async move { #started.await }));
        let future = call::boxed(callee, &owning.unwrap_or(started));
        let result = call::returned_as(callee, &quote!(ToolResult<_>));
        let body = quote! {
            let __helve_future = #future;
            let __helve_shape = helve::__private::probe_future(&__helve_future).helve_shape();
            ::core::result::Result::Ok(helve::__private::finish_future(__helve_future, __helve_shape, #result::finish))
        };
        (quote!(Async), quote!(Started<'_>), body)
    } else {
        (quote!(Blocking), quote!(Outcome), call::outcome(callee, &call::start(callee, &instance, &arguments)))
    };
    quote!({
        fn __helve_run(__helve_call: &helve::__private::Invocation) -> helve::__private::#returns {
            #takes
            #body
        }
        helve::__private::ToolFn::#variant(__helve_run)
    })
}

fn as_parameter(argument: &Argument) -> TokenStream {
    let ty = &argument.ty;
    let marker = if argument.is_optional_slice { quote!(helve::__private::Slice) } else { quote!(_) };
    quote!(<#ty as helve::__private::ToolParameter<'_, #marker>>)
}

fn parameter(argument: &Argument, is_read_only: bool) -> TokenStream {
    let Argument { ty, flatten, .. } = argument;
    let name = argument.name.as_deref().unwrap_or_default();
    let description = text(argument.description.as_ref());
    let kind =
        if argument.name.is_some() { as_parameter(argument) } else { quote!(<#ty as helve::__private::Unnamed>) };
    let at_type = Span::call_site().located_at(ty.span());
    let kind = if is_read_only {
        quote_spanned!(at_type=> helve::__private::only_reading(#kind::KIND))
    } else {
        quote!(#kind::KIND)
    };
    let default = option(argument.default.as_ref().map(|default| match default {
        Default::Value(value) => json(value),
        Default::OfType => json(&quote_spanned!(ty.span()=> <#ty as ::core::default::Default>::default())),
    }));
    let rules = argument.rules.iter().map(|(key, value)| {
        let (key, value) = (key.to_string(), json(value));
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
    let whole = syn::parse2::<syn::LitInt>(value.clone()).ok().filter(|whole| whole.suffix().is_empty());
    let signed = whole.as_ref().and_then(|whole| whole.base10_parse().ok()).map(Literal::i64_suffixed);
    let typed = signed.or_else(|| whole?.base10_parse().ok().map(Literal::u64_suffixed));
    let value = match (typed, value.to_string().replace(' ', "").as_str()) {
        (Some(literal), _) => quote!(#literal),
        (_, "[]" | "&[]" | "vec![]" | "Vec::new()") => quote!([(); 0]),
        (_, "None") => quote!(()),
        _ => value.clone(),
    };
    quote!(|| helve::__private::SchemaValue::json(#value))
}

fn tool_option(given: &ToolOption, callee: &Callee) -> TokenStream {
    let (variant, inside) = match given {
        ToolOption::Flag(variant) => (variant, None),
        ToolOption::Value(variant, value) => (variant, Some(quote!((#value)))),
        ToolOption::Judge(variant, path) => {
            let owner = callee.owner.clone().unwrap_or_else(|| quote!(()));
            let with_call = |wanted: TokenStream| {
                let judge = quote!(helve::__private::CallJudge::<#owner, #wanted, _>::judge);
                quote!(|__helve_this, __helve_args, __helve_call| #judge(#path, __helve_this, __helve_args, __helve_call))
            };
            let judge = match *variant {
                "Filter" => with_call(quote!(helve::Decision)),
                "PreviewBy" => with_call(quote!(::std::string::String)),
                _ => {
                    let judge = quote!(helve::__private::Judge::<#owner, ::core::primitive::bool, _>::judge);
                    quote!(|__helve_this, __helve_args| #judge(#path, __helve_this, __helve_args))
                }
            };
            (variant, Some(quote!((#judge))))
        }
        ToolOption::Label(line, folded) => {
            let folded = option(folded.as_ref().map(|[one, several]| quote!((#one, #several))));
            (&"Label", Some(quote!((#line, #folded))))
        }
    };
    let variant = Ident::new(variant, Span::call_site());
    quote!(helve::__private::ToolOption::#variant #inside)
}
