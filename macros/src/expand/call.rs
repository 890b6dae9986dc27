//! Calling the author's function, and taking its result.
//!
//! Locals start with `__helve`: hygiene doesn't keep a pattern from matching the author's constants.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};

use crate::validate::{Callee, Receiver};

/// The call, awaited if need be. `instance` is an expression for the `&Shared`.
pub fn call(callee: &Callee, instance: &TokenStream, arguments: &[TokenStream]) -> TokenStream {
    let Callee { name, owner, .. } = callee;
    let receiver = match callee.receiver {
        Receiver::None => None,
        Receiver::Reference => Some(quote!(helve::__private::this(#instance),)),
        Receiver::Arc => Some(quote!(helve::__private::shared_this(#instance),)),
        Receiver::ArcReference => Some(quote!(&helve::__private::shared_this(#instance),)),
    };
    let owner = owner.as_ref().map(|owner| quote!(<#owner>::));
    let wait = callee.is_async.then(|| quote!(.await));
    quote!(#owner #name(#receiver #(#arguments),*) #wait)
}

/// The return type as an implementor of one of the SDK's traits.
pub fn returned_as(callee: &Callee, judge: &TokenStream) -> TokenStream {
    let ty = callee.returns.clone().unwrap_or_else(|| quote_spanned!(callee.returns_span=> _));
    quote!(<#ty as helve::__private::#judge>)
}

/// Turns a call's result into an `Outcome`.
pub fn outcome(callee: &Callee, call: &TokenStream) -> TokenStream {
    let result = returned_as(callee, &quote!(ToolResult<_>));
    quote! {
        let __helve_value = #call;
        let __helve_shape = helve::__private::probe(&__helve_value).helve_shape();
        #result::finish(__helve_value, __helve_shape)
    }
}

/// Boxes statements as a future. If that isn't `Send`, the error is on the function's name.
pub fn future(callee: &Callee, body: &TokenStream) -> TokenStream {
    let span = proc_macro2::Span::call_site().located_at(callee.name.span());
    quote_spanned!(span=> helve::__private::drop_values_that_are_not_send_before_await(async move { #body }))
}
