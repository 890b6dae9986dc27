//! Has the SDK warn of a key of `#[arg]` that doesn't suit its parameter's type.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use crate::validate::{ArgKey, Argument, Block, DoubtfulKey};

/// These stand outside the block's constant, which allows what is deprecated.
pub fn checks(block: &Block) -> TokenStream {
    let mut checks = TokenStream::new();
    for member in &block.members {
        let Some(tool) = member.role.tool() else { continue };
        for argument in &tool.arguments {
            for doubtful in &argument.doubtful_keys {
                checks.extend([member.conditions.clone(), check(argument, doubtful)]);
            }
        }
    }
    checks
}

fn check(argument: &Argument, doubtful: &DoubtfulKey) -> TokenStream {
    let ty = &argument.ty;
    let (key, warning) = match doubtful.key {
        ArgKey::BooleanDefault => (quote!(BooleanDefault), "DEFAULT"),
        ArgKey::IntegerDefault(value) => (quote!(IntegerDefault(#value)), "DEFAULT"),
        ArgKey::FractionDefault => (quote!(FractionDefault), "DEFAULT"),
        ArgKey::TextDefault => (quote!(TextDefault), "DEFAULT"),
        ArgKey::ListDefault => (quote!(ListDefault), "DEFAULT"),
        ArgKey::Bound => (quote!(Bound), "BOUND"),
        ArgKey::Length => (quote!(Length), "LENGTH"),
        ArgKey::Pattern => (quote!(Pattern), "PATTERN"),
    };
    let warning = Ident::new(warning, doubtful.span);
    quote! {
        const _: () = {
            #[allow(deprecated, unused_imports, unused_qualifications)]
            const __HELVE_SUITS: ::core::primitive::bool = {
                use helve::__private::Absent as _;
                helve::__private::Known::<#ty>::FORM.allows(helve::__private::ArgKey::#key)
            };
            helve::__private::Arg::<__HELVE_SUITS>::#warning
        };
    }
}
