//! Taking a run of tokens without parsing it.

use proc_macro2::{Spacing, TokenStream, TokenTree};
use syn::Result;
use syn::parse::ParseStream;

/// What a run of tokens is, which decides what `<` means in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// Every `<` opens a bracket.
    Type,
    /// Only `::<` opens one, because `<` alone compares or shifts. Patterns are the same.
    Expression,
}

/// Takes tokens up to the first place, outside angle brackets, where `ends` holds.
pub fn tokens_until(input: ParseStream, syntax: Syntax, ends: fn(ParseStream) -> bool) -> Result<TokenStream> {
    let mut tokens = Vec::new();
    let mut depth = 0_usize;
    while !input.is_empty() && (depth > 0 || !ends(input)) {
        let token: TokenTree = input.parse()?;
        if let TokenTree::Punct(punct) = &token {
            let before = match tokens.last() {
                Some(TokenTree::Punct(before)) => Some(before),
                _ => None,
            };
            let follows_colon = before.is_some_and(|before| before.as_char() == ':');
            let ends_arrow = before.is_some_and(|before| before.as_char() == '-' && before.spacing() == Spacing::Joint);
            match punct.as_char() {
                '<' if follows_colon || syntax == Syntax::Type || depth > 0 => depth += 1,
                '>' if !ends_arrow => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
        tokens.push(token);
    }
    Ok(tokens.into_iter().collect())
}
