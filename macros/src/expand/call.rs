//! Calling the author's function, and taking its result.
//!
//! Locals start with `__helve`: hygiene doesn't keep a pattern from matching the author's constants.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};

use crate::validate::{Callee, Receiver};

/// What a function's value is turned into.
#[derive(Clone, Copy, PartialEq)]
pub enum Returns {
    /// Of a tool or a command.
    Result,
    /// Of a resource.
    Contents,
    /// Of a template.
    Messages,
}

impl Returns {
    /// The SDK's trait for what may be returned.
    pub fn judge(self) -> TokenStream {
        match self {
            Self::Result => quote!(ToolResult<_>),
            Self::Contents => quote!(ResourceResult<_>),
            Self::Messages => quote!(TemplateResult<_>),
        }
    }

    /// The SDK's function that tells a value's shape.
    fn probe(self) -> TokenStream {
        match self {
            Self::Result => quote!(probe),
            Self::Contents => quote!(probe_resource),
            Self::Messages => quote!(probe_template),
        }
    }

    /// The same for the future of a value.
    pub fn probe_future(self) -> TokenStream {
        match self {
            Self::Result => quote!(probe_future),
            Self::Contents => quote!(probe_resource_future),
            Self::Messages => quote!(probe_template),
        }
    }
}

/// The call, not yet awaited. `instance` is an expression for the `&Shared`.
pub fn start(callee: &Callee, instance: &TokenStream, arguments: &[TokenStream]) -> TokenStream {
    let Callee { name, owner, .. } = callee;
    let receiver = match callee.receiver {
        Receiver::None => None,
        Receiver::Reference => Some(quote!(helve::__private::this(#instance),)),
        Receiver::Arc => Some(quote!(helve::__private::Instance::<#owner>::shared_this(#instance),)),
        Receiver::ArcReference => Some(quote!(&helve::__private::Instance::<#owner>::shared_this(#instance),)),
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
pub fn outcome(callee: &Callee, call: &TokenStream, returns: Returns) -> TokenStream {
    let result = returned_as(callee, &returns.judge());
    let probe = returns.probe();
    let finish = if callee.may_fail {
        quote! {
            let __helve_causes = helve::__private::probe_causes(&__helve_value, &__helve_shape).helve_causes();
            helve::__private::finish_with_causes(__helve_value, __helve_causes, __helve_shape, #result::finish)
        }
    } else {
        quote!(#result::finish(__helve_value, __helve_shape))
    };
    quote! {
        let __helve_value = #call;
        let __helve_shape = helve::__private::#probe(&__helve_value).helve_shape();
        #finish
    }
}

/// A call's result as a `Result` of what is wanted, whether or not the function returns a `Result`.
///
/// `judge` is the SDK's trait for what it may return.
pub fn settle(callee: &Callee, call: &TokenStream, judge: &TokenStream) -> TokenStream {
    let result = returned_as(callee, judge);
    if callee.may_fail { settle_with_causes(call, &result) } else { quote!(#result::settle(#call)) }
}

/// `result` is the return type as an implementor of such a trait.
pub fn settle_with_causes(call: &TokenStream, result: &TokenStream) -> TokenStream {
    // Unlike `let`, `match` keeps the call's temporaries, which an error may borrow.
    quote!(match #call {
        __helve_value => {
            let __helve_causes = helve::__private::probe_member_causes(&__helve_value).helve_causes();
            helve::__private::settle_with_causes(__helve_value, __helve_causes, #result::settle)
        }
    })
}

/// Boxes a future. If it isn't `Send`, the error is on the function's name, unless the extension is at fault.
pub fn boxed(callee: &Callee, future: &TokenStream) -> TokenStream {
    let held = callee.owner.as_ref().filter(|_| callee.is_async && callee.receiver != Receiver::None);
    let held = held.map(|owner| quote_spanned!(at_name(callee)=> Instance::<#owner>::));
    quote_spanned!(at_name(callee)=> helve::__private::#held drop_values_that_are_not_send_before_await(#future))
}

/// Shown at the function's name, but known as generated, so that the author's lints don't apply.
pub fn at_name(callee: &Callee) -> Span {
    Span::call_site().located_at(callee.name.span())
}
