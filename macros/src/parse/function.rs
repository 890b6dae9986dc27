//! A function's signature. Its body stays tokens, so that half-typed code can't break the macro.

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Generics, Result, Token, Type, Visibility, token};

use super::marker::{Kind, Marker, options_of};
use super::tokens::{Syntax, tokens_until};

pub struct Function {
    pub markers: Vec<Marker>,
    /// All attributes but the markers.
    pub attributes: Vec<Attribute>,
    pub asyncness: Option<Ident>,
    pub unsafety: Option<Ident>,
    pub name: Ident,
    pub generics: Generics,
    /// With the receiver, if there is one.
    pub parameters: Vec<Parameter>,
    pub returns: Option<TokenStream>,
    /// The function as written, without what only we understand.
    pub kept: TokenStream,
}

pub struct Parameter {
    /// Doc comments, and what isn't ours.
    pub attributes: Vec<Attribute>,
    /// What is inside each `#[arg(…)]`.
    pub options: Vec<TokenStream>,
    pub pattern: TokenStream,
    /// Only a receiver can have none.
    pub ty: Option<Type>,
}

impl Function {
    pub fn parse_free(kind: Kind, options: TokenStream, item: TokenStream) -> Result<Self> {
        let whole = |input: ParseStream| Self::parse(input.call(Attribute::parse_outer)?, Some(kind), input);
        let mut function = whole.parse2(item)?;
        function.markers.insert(0, Marker { kind, options, path: None, condition: TokenStream::new() });
        Ok(function)
    }

    /// Reads the function that follows these attributes.
    pub(super) fn parse(written: Vec<Attribute>, expanding: Option<Kind>, input: ParseStream) -> Result<Self> {
        let mut markers = Vec::new();
        let mut attributes = Vec::new();
        for attribute in written {
            match Marker::of(&attribute) {
                Some(marker) => markers.push(marker),
                None => attributes.push(attribute),
            }
        }
        let visibility: Visibility = input.parse()?;
        let kind = expanding.or(markers.first().map(|marker| marker.kind)).unwrap_or(Kind::Tool);
        let qualifiers = qualifiers(input, kind)?;
        let qualifier = |word: &str| {
            qualifiers.iter().find_map(|token| match token {
                TokenTree::Ident(ident) if ident == word => Some(ident.clone()),
                _ => None,
            })
        };
        let name: Ident = input.parse()?;
        let generics: Generics = input.parse()?;
        let ParameterList { parameters, kept: list } = parameter_list(&input.parse()?)?;
        let arrow: Option<Token![->]> = input.parse()?;
        let returns = tokens_until(input, Syntax::Type, |input| input.peek(Token![where]) || starts_body(input))?;
        let bounds = tokens_until(input, Syntax::Type, starts_body)?;
        let body: TokenTree = input.parse()?;
        Ok(Self {
            kept: quote!(#(#attributes)* #visibility #(#qualifiers)* #name #generics #list #arrow #returns #bounds #body),
            asyncness: qualifier("async"),
            unsafety: qualifier("unsafe"),
            returns: arrow.map(|_| returns),
            markers,
            attributes,
            name,
            generics,
            parameters,
        })
    }
}

fn starts_body(input: ParseStream) -> bool {
    input.peek(token::Brace) || input.peek(Token![;])
}

/// Everything up to and including `fn`.
fn qualifiers(input: ParseStream, kind: Kind) -> Result<Vec<TokenTree>> {
    let misplaced = input.error(format!("`#[{}]` goes on a function", kind.name()));
    let mut words = Vec::new();
    while !input.peek(Token![fn]) {
        let is_keyword = input.peek(Token![const]) || input.peek(Token![async]) || input.peek(Token![unsafe]);
        if !(is_keyword || input.peek(Token![extern]) || input.peek(syn::LitStr)) {
            return Err(misplaced);
        }
        words.push(input.parse()?);
    }
    words.push(input.parse()?);
    Ok(words)
}

struct ParameterList {
    parameters: Vec<Parameter>,
    /// The list as written, without the attributes that rustc would refuse there.
    kept: Group,
}

fn parameter_list(written: &Group) -> Result<ParameterList> {
    let mut kept = TokenStream::new();
    let each = |input: ParseStream| {
        let mut parameters = Vec::new();
        while !input.is_empty() {
            let mut attributes = input.call(Attribute::parse_outer)?;
            let ours = attributes.extract_if(.., |attribute| attribute.path().is_ident("arg"));
            let options = ours.map(|attribute| options_of(&attribute.meta)).collect();
            let pattern = pattern(input)?;
            let colon: Option<Token![:]> = input.parse()?;
            let ty: Option<Type> = colon.as_ref().map(|_| input.parse()).transpose()?;
            let comma: Option<Token![,]> = input.parse()?;
            let others = attributes.iter().filter(|attribute| !attribute.path().is_ident("doc"));
            kept.extend(quote!(#(#others)* #pattern #colon #ty #comma));
            parameters.push(Parameter { attributes, options, pattern, ty });
        }
        Ok(parameters)
    };
    let parameters = each.parse2(written.stream())?;
    let mut list = Group::new(Delimiter::Parenthesis, kept);
    list.set_span(written.span());
    Ok(ParameterList { parameters, kept: list })
}

fn pattern(input: ParseStream) -> Result<TokenStream> {
    let mut pattern = TokenStream::new();
    loop {
        pattern
            .extend(tokens_until(input, Syntax::Expression, |input| input.peek(Token![:]) || input.peek(Token![,]))?);
        match input.parse::<Option<Token![::]>>()? {
            Some(separator) => separator.to_tokens(&mut pattern),
            None => return Ok(pattern),
        }
    }
}
