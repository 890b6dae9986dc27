//! The closure that asks an approval's filter or preview. It takes each argument with the code that the tool does.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};

use super::argument::as_parameter;
use super::call;
use crate::validate::{Callee, Judge, JudgeParameter, ListedArgument, ListedValue, Source, Tool};

/// `returns` is the SDK's trait for what it may return. `owner` is the tool's extension, or `()`.
pub fn closure(judge: &Judge, returns: &TokenStream, tool: &Tool, owner: &TokenStream) -> TokenStream {
    let body = match judge {
        Judge::Seen { callee, parameters } => seen(callee, parameters, returns, tool),
        Judge::Listed { function, arguments } => listed(function, arguments, returns, tool, owner),
        Judge::Unseen(function) => {
            let value = quote!(helve::__private::CallJudge::<#owner, _>::judge(#function, __helve_judging));
            settle_inferred(function, &value, returns)
        }
    };
    quote!(|__helve_judging| { #body })
}

fn seen(callee: &Callee, parameters: &[JudgeParameter], returns: &TokenStream, tool: &Tool) -> TokenStream {
    let mut takes = TokenStream::new();
    let mut arguments = Vec::new();
    for (position, JudgeParameter { ty, source }) in parameters.iter().enumerate() {
        let local = format_ident!("__helve_{position}");
        if let Source::Moved(index) | Source::Lent(index) = source {
            let taken = take(tool, *index);
            takes.extend(quote! {
                let #local = helve::__private::Known::<#ty>::unless_of_the_call(__helve_judging, #taken)?;
            });
        }
        arguments.push(match source {
            Source::Moved(_) => quote!(<#ty as helve::__private::SameArgument<_>>::of(#local)),
            Source::Lent(_) => quote!(<#ty as helve::__private::LentArgument<'_, _>>::of(&#local)),
            Source::Call => quote!(<#ty as helve::__private::OfTheCall<'_>>::take(__helve_judging)),
            Source::Misnamed { span, message, advice } => misnamed(ty, *span, message, advice),
        });
    }
    let value = call::start(callee, &quote!(__helve_judging.instance()), &arguments);
    let settled = call::settle(callee, &value, returns);
    quote!(#takes #settled)
}

/// Only a trait can tell an alias of `&Args` from a mistake, and only one that is written here can suggest a name.
fn misnamed(ty: &TokenStream, name: Span, message: &str, advice: &str) -> TokenStream {
    let at_name = |mut token: TokenTree| {
        token.set_span(token.span().located_at(name));
        token
    };
    let ty: TokenStream = ty.clone().into_iter().map(at_name).collect();
    quote!({
        #[diagnostic::on_unimplemented(message = #message, label = #advice)]
        trait UnderAnyName<'a>: ::core::marker::Sized {
            fn take(__helve_judging: &'a helve::__private::Judging) -> Self;
        }
        #[diagnostic::do_not_recommend]
        impl<'a, T: helve::__private::OfTheCall<'a>> UnderAnyName<'a> for T {
            fn take(__helve_judging: &'a helve::__private::Judging) -> Self {
                <T as helve::__private::OfTheCall<'a>>::take(__helve_judging)
            }
        }
        <#ty as UnderAnyName<'_>>::take(__helve_judging)
    })
}

/// The call is written with the author's tokens, so the compiler's advice on it fits the attribute.
fn listed(
    function: &TokenStream,
    listed: &[ListedArgument],
    returns: &TokenStream,
    tool: &Tool,
    owner: &TokenStream,
) -> TokenStream {
    let mut takes = TokenStream::new();
    let mut arguments = Vec::new();
    for (position, ListedArgument { ampersand, name, value }) in listed.iter().enumerate() {
        let local = Ident::new(&format!("__helve_{position}"), name.span());
        let value = match value {
            ListedValue::Argument(index) => {
                let taken = take(tool, *index);
                let lend = tool.arguments[*index].is_lent.then(|| quote!(&));
                quote!(#lend #taken?)
            }
            ListedValue::Instance => quote!(helve::__private::this::<#owner>(__helve_judging.instance())),
            ListedValue::Call => quote!(&__helve_judging.invocation.call),
        };
        takes.extend(quote!(let #local = #value;));
        arguments.push(quote!(#ampersand #local));
    }
    let value = quote_spanned!(at_name(function)=> #function(#(#arguments),*));
    let settled = settle_inferred(function, &value, returns);
    quote!(#takes #settled)
}

fn take(tool: &Tool, index: usize) -> TokenStream {
    let parameter = as_parameter(&tool.arguments[index]);
    quote!(#parameter::take(&__helve_judging.invocation, #index))
}

/// For a function whose return type the macro can't see. A wrong one is shown at the function's name in the attribute.
fn settle_inferred(function: &TokenStream, value: &TokenStream, returns: &TokenStream) -> TokenStream {
    let inferred = quote_spanned!(name_span(function)=> _);
    call::settle_with_causes(value, &quote!(<#inferred as helve::__private::#returns>))
}

fn name_span(function: &TokenStream) -> Span {
    function.clone().into_iter().last().map_or_else(Span::call_site, |name| name.span())
}

fn at_name(function: &TokenStream) -> Span {
    Span::call_site().located_at(name_span(function))
}
