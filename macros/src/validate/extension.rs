//! `#[extension]` on a type.

use proc_macro2::{Ident, TokenStream};
use syn::{Data, DeriveInput, LitStr};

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
