//! The function that a key of `approval` names, and which of the tool's arguments it takes.

use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::Token;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;

use super::parameter::{Argument, binding};
use super::signature::{self, Callee, LocalNames, Receiver, TypedParameter, last_name, referent};
use super::values;
use crate::errors::{Errors, suggest};
use crate::parse::{Entry, Function, Kind, WrongForm};

pub enum Judge {
    /// A function of the tool's own block, whose parameters' names say what it takes.
    Seen { callee: Callee, parameters: Vec<JudgeParameter> },
    /// A function with a list of what to pass it, as in `filter = is_large(amount)`.
    Listed { function: TokenStream, arguments: Vec<ListedArgument> },
    /// The path of any other function, which takes `&Args`.
    Unseen(TokenStream),
}

pub struct JudgeParameter {
    pub ty: TokenStream,
    pub source: Source,
}

pub enum Source {
    /// The tool's parameter at this index.
    Moved(usize),
    /// A reference to it.
    Lent(usize),
    /// Its type is spelt `Args` or `Call`.
    Call,
    /// Its name is a mistake, unless its type is an alias of one of those.
    Misnamed { span: Span, message: String, advice: String },
}

pub struct ListedArgument {
    pub ampersand: Option<Token![&]>,
    pub name: Ident,
    pub value: ListedValue,
}

pub enum ListedValue {
    /// The tool's parameter at this index.
    Argument(usize),
    Instance,
    Call,
}

pub(super) fn read(
    entry: &Entry,
    arguments: &[Argument],
    names: &LocalNames<'_>,
    errors: &mut Errors,
) -> Result<Judge, WrongForm> {
    let mut tokens: Vec<TokenTree> = entry.value()?.into_iter().collect();
    let is_list =
        |last: &mut TokenTree| matches!(last, TokenTree::Group(it) if it.delimiter() == Delimiter::Parenthesis);
    if let Some(TokenTree::Group(list)) = tokens.pop_if(is_list) {
        let path = syn::parse2(tokens.into_iter().collect()).map_err(|_| WrongForm)?;
        let arguments = listed(list.stream(), arguments, names, errors)?;
        return Ok(Judge::Listed { function: names.function(&path), arguments });
    }
    let path = entry.path()?;
    let sibling = names.sibling(&path);
    if let Some(keyword) = sibling.as_ref().and_then(|function| function.asyncness.as_ref()) {
        let advice = "remove this, and do what has to wait in a `BeforeTool` hook";
        errors.at(keyword, format!("a `{}` can't be `async`; {advice}", entry.name));
    }
    let seen = sibling.and_then(|function| seen(&function, arguments, names));
    Ok(seen.unwrap_or_else(|| Judge::Unseen(names.function(&path))))
}

fn listed(
    list: TokenStream,
    arguments: &[Argument],
    names: &LocalNames<'_>,
    errors: &mut Errors,
) -> Result<Vec<ListedArgument>, WrongForm> {
    let one = |input: ParseStream| Ok((input.parse::<Option<Token![&]>>()?, input.call(Ident::parse_any)?));
    let all = |input: ParseStream| input.parse_terminated(one, Token![,]);
    let mut listed = Vec::new();
    for (ampersand, name) in all.parse2(list).map_err(|_| WrongForm)? {
        let text = values::published(&name).value();
        let value = match position(text.strip_prefix('_').unwrap_or(&text), arguments) {
            Some(index) => ListedValue::Argument(index),
            None if text == "self" && names.owner.is_some() => ListedValue::Instance,
            None if text == "call" => ListedValue::Call,
            None => {
                errors.at(&name, format!("the tool has no parameter `{text}`; {}", advice(&text, arguments)));
                continue;
            }
        };
        listed.push(ListedArgument { ampersand, name, value });
    }
    Ok(listed)
}

/// `None` for a signature that only the SDK's traits can judge.
fn seen(function: &Function, arguments: &[Argument], tool_names: &LocalNames<'_>) -> Option<Judge> {
    let names = LocalNames::of(function, tool_names.block);
    let mut refusals = Errors::default();
    let signature = signature::check(function, Kind::Tool, &names, &mut refusals);
    let is_owner = |first: &TypedParameter<'_>| {
        let ty = referent(first.ty).map(|ty| names.export(ty.to_token_stream()).to_string());
        ty == names.owner.map(ToString::to_string)
    };
    let takes_owner = signature.callee.receiver == Receiver::None && signature.parameters.first().is_some_and(is_owner);
    if refusals.count() > 0 || takes_owner {
        return None;
    }
    let parameter = |parameter: &TypedParameter<'_>| JudgeParameter {
        ty: names.export(parameter.ty.to_token_stream()),
        source: source(parameter, arguments),
    };
    Some(Judge::Seen { parameters: signature.parameters.iter().map(parameter).collect(), callee: signature.callee })
}

fn source(parameter: &TypedParameter<'_>, arguments: &[Argument]) -> Source {
    let pattern = &parameter.written.pattern;
    let name = binding(pattern).map(|name| name.value());
    let referent = referent(parameter.ty);
    let is_of_call = last_name(referent.unwrap_or(parameter.ty)).is_some_and(|ty| ty == "Args" || ty == "Call");
    match name.as_ref().and_then(|name| position(name, arguments)) {
        Some(index) if referent.is_some() => Source::Lent(index),
        Some(index) => Source::Moved(index),
        None if is_of_call => Source::Call,
        None => {
            let message = match &name {
                Some(name) => format!("the tool has no parameter `{name}`"),
                None => "this needs the name of one of the tool's parameters".to_owned(),
            };
            Source::Misnamed { span: pattern.span(), message, advice: advice(&name.unwrap_or_default(), arguments) }
        }
    }
}

fn position(name: &str, arguments: &[Argument]) -> Option<usize> {
    arguments.iter().position(|argument| argument.name_in_rust() == Some(name))
}

fn advice(name: &str, arguments: &[Argument]) -> String {
    let renamed = arguments.iter().find(|argument| argument.name.as_deref() == Some(name));
    match renamed.and_then(Argument::name_in_rust) {
        Some(in_rust) => format!("use its name in Rust, `{in_rust}`"),
        None => suggest(name, &arguments.iter().filter_map(Argument::name_in_rust).collect::<Vec<_>>()),
    }
}
