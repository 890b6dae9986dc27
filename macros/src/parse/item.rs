//! What `#[extension]` goes on: a type, or an `impl` block.

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::discouraged::Speculative;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, DeriveInput, Generics, Result, Token, Visibility, token};

use super::function::Function;
use super::marker::Marker;
use super::tokens::{Syntax, tokens_until};

pub enum Item {
    Type(Box<DeriveInput>),
    Impl(Box<ImplBlock>),
}

pub struct ImplBlock {
    pub generics: Generics,
    pub implemented_trait: Option<TokenStream>,
    pub owner: TokenStream,
    /// Only those that are members.
    pub functions: Vec<Result<Function>>,
    /// The block as written, without what only we understand.
    pub kept: TokenStream,
    /// The part of that inside the braces.
    contents: TokenStream,
}

impl ImplBlock {
    /// Its function of this name, member or not, if it has just one.
    pub fn function(&self, name: &Ident) -> Option<Function> {
        let search = |input: ParseStream| {
            let mut found = Vec::new();
            while !input.is_empty() {
                let (start, ahead) = (input.fork(), input.fork());
                ahead.parse::<Option<Token![async]>>()?;
                ahead.parse::<Option<Token![unsafe]>>()?;
                if ahead.parse::<Token![fn]>().is_ok() && ahead.parse::<Ident>().is_ok_and(|it| it == *name) {
                    found.push(Function::parse(Vec::new(), None, &start).ok());
                    input.advance_to(&ahead);
                } else {
                    input.parse::<TokenTree>()?;
                }
            }
            Ok(found)
        };
        let [only] = <[_; 1]>::try_from(search.parse2(self.contents.clone()).ok()?).ok()?;
        only
    }
}

impl Item {
    pub fn parse(item: TokenStream) -> Result<Self> {
        let either = |input: ParseStream| {
            let ahead = input.fork();
            ahead.call(Attribute::parse_outer)?;
            ahead.parse::<Visibility>()?;
            if ahead.peek(Token![impl]) {
                Ok(Self::Impl(Box::new(impl_block(input)?)))
            } else if ahead.peek(Token![struct]) || ahead.peek(Token![enum]) {
                Ok(Self::Type(input.parse()?))
            } else {
                Err(ahead.error("`#[extension]` goes on a struct, an enum or an `impl` block"))
            }
        };
        either.parse2(item)
    }
}

fn impl_block(input: ParseStream) -> Result<ImplBlock> {
    let attributes = input.call(Attribute::parse_outer)?;
    let keyword: Token![impl] = input.parse()?;
    let generics: Generics = input.parse()?;
    let ends_type =
        |input: ParseStream| input.peek(Token![for]) || input.peek(Token![where]) || input.peek(token::Brace);
    let first = tokens_until(input, Syntax::Type, ends_type)?;
    let for_keyword: Option<Token![for]> = input.parse()?;
    let second = tokens_until(input, Syntax::Type, ends_type)?;
    let bounds = tokens_until(input, Syntax::Type, |input| input.peek(token::Brace))?;
    let written: Group = input.parse()?;
    let Members { functions, kept: contents } = members.parse2(written.stream())?;
    let mut body = Group::new(Delimiter::Brace, contents.clone());
    body.set_span(written.span());
    let kept = quote!(#(#attributes)* #keyword #generics #first #for_keyword #second #bounds #body);
    let (implemented_trait, owner) = if for_keyword.is_some() { (Some(first), second) } else { (None, first) };
    Ok(ImplBlock { generics, implemented_trait, owner, functions, kept, contents })
}

struct Members {
    functions: Vec<Result<Function>>,
    /// The block's contents, without what only we understand.
    kept: TokenStream,
}

/// Every member starts with an attribute, so all other tokens pass through unread.
fn members(input: ParseStream) -> Result<Members> {
    let mut functions = Vec::new();
    let mut kept = TokenStream::new();
    while !input.is_empty() {
        if !(input.peek(Token![#]) && input.peek2(token::Bracket)) {
            input.parse::<TokenTree>()?.to_tokens(&mut kept);
            continue;
        }
        let attributes = input.call(Attribute::parse_outer)?;
        let foreign: Vec<&Attribute> = attributes.iter().filter(|attribute| Marker::of(attribute).is_none()).collect();
        if foreign.len() == attributes.len() {
            kept.extend(quote!(#(#foreign)*));
            continue;
        }
        let ahead = input.fork();
        let function = Function::parse(attributes.clone(), None, &ahead);
        if let Ok(function) = &function {
            input.advance_to(&ahead);
            function.kept.to_tokens(&mut kept);
        } else {
            kept.extend(quote!(#(#foreign)*));
        }
        functions.push(function);
    }
    Ok(Members { functions, kept })
}
