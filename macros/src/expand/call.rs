//! Calling the author's function, and taking its result.
//!
//! Locals start with `__helve`: hygiene doesn't keep a pattern from matching the author's constants.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};

use crate::validate::{Callee, Receiver};

/// The call, not yet awaited. `instance` is an expression for the `&Shared`.
pub fn start(callee: &Callee, instance: &TokenStream, arguments: &[TokenStream]) -> TokenStream {
    let Callee { name, owner, .. } = callee;
    let receiver = match callee.receiver {
        Receiver::None => None,
        Receiver::Reference => Some(quote!(helve::__private::this(#instance),)),
        Receiver::Arc => Some(quote!(helve::__private::shared_this(#instance),)),
        Receiver::ArcReference => Some(quote!(&helve::__private::shared_this(#instance),)),
    };
    let owner = owner.as_ref().map(|owner| quote_spanned!(at_name(callee)=> <#owner>::));
    quote_spanned!(at_name(callee)=> #owner #name(#receiver #(#arguments),*))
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

/// Boxes a future. If it isn't `Send`, the error is on the function's name.
pub fn boxed(callee: &Callee, future: &TokenStream) -> TokenStream {
    quote_spanned!(at_name(callee)=> helve::__private::drop_values_that_are_not_send_before_await(#future))
}

/// Shown at the function's name, but known as generated, so that the author's lints don't apply.
pub fn at_name(callee: &Callee) -> Span {
    Span::call_site().located_at(callee.name.span())
}
