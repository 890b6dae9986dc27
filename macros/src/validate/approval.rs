//! The keys of `approval(…)`.

use proc_macro2::TokenStream;
use syn::LitStr;

use super::parameter::Argument;
use super::signature::LocalNames;
use super::{template, values};
use crate::errors::Errors;
use crate::parse::{Entry, Key, Keys, WrongForm};

pub(super) const KEYS: Keys = Keys {
    attribute: "approval",
    known: &[
        Key::new("preview", &["preview = \"Delete {id}\"", "preview = method"]),
        Key::new("filter", &["filter = method"]),
        Key::new("expires", &["expires = \"10m\""]),
        Key::new("approver", &["approver = \"owner\"", "approver = \"participant\""]),
    ],
    inner: &[],
};

#[derive(Default)]
pub struct Approval {
    pub preview: Option<Preview>,
    /// The path of a function that returns a `Decision`.
    pub filter: Option<TokenStream>,
    pub expires_millis: Option<u64>,
    pub is_owner_only: bool,
}

pub enum Preview {
    Template(LitStr),
    /// The path of a function that returns the text.
    Function(TokenStream),
}

pub(super) fn read(
    entry: &Entry,
    arguments: &[Argument],
    names: &LocalNames<'_>,
    errors: &mut Errors,
) -> Result<Approval, WrongForm> {
    let mut approval = Approval::default();
    if entry.is_bare() {
        return Ok(approval);
    }
    KEYS.read(entry.nested()?, errors, &mut |entry, errors| {
        match entry.name.as_str() {
            "preview" if entry.literal().is_ok() => {
                approval.preview = Some(Preview::Template(template::read(entry, arguments, errors)?));
            }
            "preview" => approval.preview = Some(Preview::Function(names.function(&entry.path()?))),
            "filter" => approval.filter = Some(names.function(&entry.path()?)),
            "expires" => approval.expires_millis = values::millis(&entry.literal()?, errors),
            "approver" => match entry.literal()?.value().as_str() {
                "owner" => approval.is_owner_only = true,
                "participant" => approval.is_owner_only = false,
                _ => return Err(WrongForm),
            },
            _ => return Err(WrongForm),
        }
        Ok(())
    });
    Ok(approval)
}
