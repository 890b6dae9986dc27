//! An argument's type, as the trait that judges it.

use proc_macro2::TokenStream;
use quote::quote;

use crate::validate::Argument;

pub fn as_parameter(argument: &Argument) -> TokenStream {
    let ty = &argument.ty;
    let marker = match argument.name {
        // No name would mend it, and nothing that is spelt so is supplied.
        None if argument.looks_like_state => quote!(helve::__private::Supplied),
        _ if argument.is_optional_slice => quote!(helve::__private::Slice),
        _ => quote!(_),
    };
    let judge = if argument.looks_like_state { quote!(WrittenByModel) } else { quote!(ToolParameter) };
    quote!(<#ty as helve::__private::#judge<'_, #marker>>)
}
