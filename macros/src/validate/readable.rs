//! The keys of `#[resource]` and `#[template]`. Each is read by a tool that nothing lists, whose keys it shares.

use proc_macro2::TokenStream;
use syn::LitStr;

use super::parameter::Argument;
use super::signature::LocalNames;
use super::tool::Tool;
use super::{address, values};
use crate::errors::Errors;
use crate::parse::{Function, Key, Keys};

const NAME: Key = Key::new("name", &["name = \"note\""]);
const TITLE: Key = Key::new("title", &["title = \"A note\""]);
const DESCRIPTION: Key = Key::new("description", &["description = \"One note.\""]);
const SCOPES: Key = Key::new("scopes", &["scopes = [\"notes:read\"]"]);
const TIMEOUT: Key = Key::new("timeout", &["timeout = \"30s\""]);

const RESOURCE_KEYS: Keys = Keys {
    attribute: "#[resource]",
    known: &[
        Key::new("uri", &["uri = \"notes://{id}\""]),
        Key::new("mime", &["mime = \"text/plain\""]),
        NAME,
        TITLE,
        DESCRIPTION,
        SCOPES,
        TIMEOUT,
    ],
    inner: &[],
};

const TEMPLATE_KEYS: Keys =
    Keys { attribute: "#[template]", known: &[NAME, TITLE, DESCRIPTION, SCOPES, TIMEOUT], inner: &[] };

pub struct Resource {
    pub uri: LitStr,
    pub mime: Option<TokenStream>,
    pub reader: Tool,
}

pub(super) fn resource(
    function: &Function,
    entries: TokenStream,
    arguments: Vec<Argument>,
    names: &LocalNames<'_>,
    errors: &mut Errors,
) -> Resource {
    let mut reader = Tool::of(function, arguments);
    let (mut uri, mut mime) = (None, None);
    let errors_before = errors.count();
    RESOURCE_KEYS.read(entries, errors, &mut |entry, errors| {
        match entry.name.as_str() {
            "uri" => uri = Some(entry.literal()?),
            "mime" => mime = Some(names.export(entry.text()?)),
            _ => reader.read(entry, names, errors)?,
        }
        Ok(())
    });
    match &uri {
        Some(uri) => address::check(uri, &reader.arguments, errors),
        // A key that was refused may have been meant as the address.
        None if errors.count() > errors_before => {}
        None => errors.at(&function.name, "a resource needs an address; write `#[resource(uri = \"notes://{id}\")]`"),
    }
    Resource { uri: uri.unwrap_or_else(|| reader.name.clone()), mime, reader }
}

pub(super) fn template(
    function: &Function,
    entries: TokenStream,
    arguments: Vec<Argument>,
    names: &LocalNames<'_>,
    errors: &mut Errors,
) -> Tool {
    let mut reader = Tool::of(function, arguments);
    TEMPLATE_KEYS.read(entries, errors, &mut |entry, errors| reader.read(entry, names, errors));
    values::check_name(&reader.name, "a template", errors);
    reader
}
