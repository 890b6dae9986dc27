//! `#[extension]` on a type.

use proc_macro2::{Ident, TokenStream};
use quote::ToTokens;
use syn::{Attribute, Data, DeriveInput, Field, LitStr};

use super::signature::mentions;
use super::values;
use crate::errors::Errors;
use crate::parse::{Key, Keys, WrongForm, description};

pub(super) const NOT_GENERIC: &str =
    "an extension can't be generic, as nothing would choose the type; use a concrete type or a `Box<dyn Trait>`";

const KEYS: Keys = Keys {
    attribute: "#[extension]",
    known: &[
        Key::new("name", &["name = \"team-notes\""]),
        Key::new("provides", &["provides = [\"memory\"]"]),
        Key::new("requires", &["requires = [\"memory\"]"]),
        Key::flag("required"),
    ],
    inner: &[],
};

pub struct Extension {
    pub ty: Ident,
    pub name: LitStr,
    pub description: Option<TokenStream>,
    pub provides: Vec<LitStr>,
    pub requires: Vec<LitStr>,
    pub required: bool,
    /// It has no fields, so it needs no `#[create]`.
    pub is_unit: bool,
    /// Those that can be named outside of its definition, for the error if one isn't `Send + Sync`.
    pub field_types: Vec<TokenStream>,
}

/// A mistake in a key still gives an extension, or each of its `impl` blocks would be an error too.
pub fn extension(declared: &DeriveInput, options: TokenStream, errors: &mut Errors) -> Option<Extension> {
    if !declared.generics.params.is_empty() {
        errors.at(&declared.generics, NOT_GENERIC);
        return None;
    }
    let mut extension = Extension {
        ty: declared.ident.clone(),
        name: LitStr::new(&kebab_case(&values::published(&declared.ident).value()), declared.ident.span()),
        description: description(&declared.attrs),
        provides: Vec::new(),
        requires: Vec::new(),
        required: false,
        is_unit: matches!(&declared.data, Data::Struct(data) if data.fields.is_empty()),
        field_types: field_types(declared),
    };
    KEYS.read(options, errors, &mut |entry, _| {
        match entry.name.as_str() {
            "name" => extension.name = entry.literal()?,
            "provides" => extension.provides = entry.literals()?,
            "requires" => extension.requires = entry.literals()?,
            "required" => extension.required = entry.flag()?,
            _ => return Err(WrongForm),
        }
        Ok(())
    });
    values::check_name(&extension.name, "an extension", errors);
    Some(extension)
}

fn field_types(declared: &DeriveInput) -> Vec<TokenStream> {
    let is_certain = |attributes: &[Attribute]| {
        !attributes.iter().any(|attribute| attribute.path().is_ident("cfg") || attribute.path().is_ident("cfg_attr"))
    };
    let fields: Vec<&Field> = match &declared.data {
        Data::Struct(data) => data.fields.iter().collect(),
        Data::Enum(data) => data.variants.iter().filter(|it| is_certain(&it.attrs)).flat_map(|it| &it.fields).collect(),
        Data::Union(_) => Vec::new(),
    };
    // A type that names the extension may ask whether that is one, which would be circular.
    let is_circular = |ty: &TokenStream| mentions(ty, "Self") || mentions(ty, &declared.ident.to_string());
    let types = fields.iter().filter(|field| is_certain(&field.attrs)).map(|field| field.ty.to_token_stream());
    types.filter(|ty| !is_circular(ty)).collect()
}

/// `HTTPServer` becomes `http-server`, and `S3Store` becomes `s3-store`.
fn kebab_case(name: &str) -> String {
    let letters: Vec<char> = name.trim_matches('_').chars().collect();
    let mut kebab = String::new();
    for (at, letter) in letters.iter().enumerate() {
        let follows_capital = at > 0 && letters[at - 1].is_uppercase();
        let starts_word = !follows_capital || letters.get(at + 1).is_some_and(|next| next.is_lowercase());
        if at > 0 && !kebab.ends_with('-') && (*letter == '_' || letter.is_uppercase() && starts_word) {
            kebab.push('-');
        }
        kebab.extend(letter.to_lowercase().filter(|letter| *letter != '_'));
    }
    kebab
}
