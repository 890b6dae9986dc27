//! Turns tokens into the parts that the macros read. Nothing here judges them.

mod docs;
mod function;
mod item;
mod marker;
mod options;

pub use docs::description;
pub use function::{Function, Parameter};
pub use item::{ImplBlock, Item};
pub use marker::{Kind, Marker};
pub use options::{Entry, Options};

use proc_macro2::{Spacing, TokenStream, TokenTree};
use syn::Result;
use syn::parse::ParseStream;

/// Takes tokens up to the first place, outside angle brackets, where `ends` holds.
///
/// In an expression only `::<` opens a bracket, because `<` alone compares or shifts.
fn tokens_until(input: ParseStream, is_expression: bool, ends: fn(ParseStream) -> bool) -> Result<TokenStream> {
    let mut tokens = Vec::new();
    let mut depth = 0_usize;
    while !input.is_empty() && (depth > 0 || !ends(input)) {
        let token: TokenTree = input.parse()?;
        if let TokenTree::Punct(punct) = &token {
            let before = match tokens.last() {
                Some(TokenTree::Punct(before)) => Some((before.as_char(), before.spacing())),
                _ => None,
            };
            match (punct.as_char(), before) {
                ('<', Some((':', _))) => depth += 1,
                ('<', _) if !is_expression || depth > 0 => depth += 1,
                ('>', Some(('-', Spacing::Joint))) => {}
                ('>', _) => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
        tokens.push(token);
    }
    Ok(tokens.into_iter().collect())
}
