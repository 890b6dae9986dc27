//! The keys of `approval(…)`.

use syn::LitStr;

use super::judge::{self, Judge};
use super::parameter::Argument;
use super::signature::LocalNames;
use super::{template, values};
use crate::errors::Errors;
use crate::parse::{Entry, Key, Keys, WrongForm};

pub(super) const KEYS: Keys = Keys {
    attribute: "approval",
    known: &[
        Key::new("preview", &["preview = \"Delete {id}\"", "preview = method", "preview = function(id, &name)"]),
        Key::new("filter", &["filter = method", "filter = function(id, &name)"]),
        Key::new("covers", &["covers = method", "covers = function(id, &name)"]),
        Key::new("diff", &["diff = method", "diff = function(id, &name)"]),
        Key::new("expires", &["expires = \"10m\""]),
        Key::new("approver", &["approver = \"owner\"", "approver = \"participant\""]),
    ],
    inner: &[],
};

#[derive(Default)]
pub struct Approval {
    pub preview: Option<Preview>,
    pub filter: Option<Judge>,
    pub covers: Option<Judge>,
    pub diff: Option<Judge>,
    pub expires_millis: Option<u64>,
    pub is_owner_only: bool,
}

pub enum Preview {
    Template(LitStr),
    Function(Judge),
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
            "preview" => approval.preview = Some(Preview::Function(judge::read(entry, arguments, names, errors)?)),
            "filter" => approval.filter = Some(judge::read(entry, arguments, names, errors)?),
            "covers" => approval.covers = Some(judge::read(entry, arguments, names, errors)?),
            "diff" => approval.diff = Some(judge::read(entry, arguments, names, errors)?),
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
