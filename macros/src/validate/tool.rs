//! The keys of `#[tool]`.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::LitStr;

use super::{Argument, Scope, template, values};
use crate::errors::Errors;
use crate::parse::{Entry, Function, Options, description};

const KEYS: Options = Options {
    attribute: "#[tool]",
    examples: &[
        "name = \"notes_search\"",
        "title = \"Search notes\"",
        "description = \"Finds notes.\"",
        "read_only",
        "destructive",
        "concurrent` or `concurrent = method",
        "self_asking",
        "replaces",
        "timeout = \"30s\"",
        "label = \"Reading {path}\"",
        "folded = [\"read {n} file\", \"read {n} files\"]",
        "snippet = \"Finds notes by their words\"",
        "guidelines = [\"Search before you add a note.\"]",
        "group = \"Notes\"",
        "needs(secret = \"token\", program = \"git\")",
        "approval` or `approval(preview = \"Delete {id}\")",
    ],
    may_repeat: false,
    inner: &[&APPROVAL, &NEEDS],
};

const NEEDS: Options = Options {
    attribute: "needs",
    examples: &["secret = \"token\"", "program = \"git\"", "feature = \"browser\""],
    may_repeat: true,
    inner: &[],
};

const APPROVAL: Options = Options {
    attribute: "approval",
    examples: &[
        "preview = \"Delete {id}\"` or `preview = method",
        "filter = method",
        "expires = \"10m\"",
        "approver = \"owner\"` or `approver = \"participant\"",
    ],
    may_repeat: false,
    inner: &[],
};

pub struct Tool {
    pub name: LitStr,
    pub description: TokenStream,
    pub arguments: Vec<Argument>,
    pub options: Vec<ToolOption>,
}

/// A variant of the SDK's `ToolOption`, by its name and what it holds.
pub enum ToolOption {
    Flag(&'static str),
    Value(&'static str, TokenStream),
    /// The path of a function that takes `&Args`.
    Judge(&'static str, TokenStream),
    Label(LitStr, Option<[LitStr; 2]>),
}

/// A tool whose keys are being read.
struct Draft<'a> {
    tool: Tool,
    scope: &'a Scope<'a>,
    label: Option<LitStr>,
    folded: Option<[LitStr; 2]>,
    read_only: bool,
    destructive: Option<Ident>,
}

pub(super) fn check(
    function: &Function,
    options: TokenStream,
    arguments: Vec<Argument>,
    scope: &Scope<'_>,
    errors: &mut Errors,
) -> Tool {
    let name = values::published(&function.name);
    let description = description(&function.attributes).unwrap_or_default();
    let tool = Tool { name, description, arguments, options: Vec::new() };
    let mut draft = Draft { tool, scope, label: None, folded: None, read_only: false, destructive: None };
    let before = errors.count();
    KEYS.read(options, errors, &mut |entry, errors| draft.read(entry, errors));
    let Draft { mut tool, label, folded, .. } = draft;
    // A key that was refused may have been meant as the description.
    if tool.description.is_empty() && errors.count() == before {
        let advice = "add a doc comment (`/// …`) or `description = \"…\"`";
        errors.at(&function.name, format!("a model needs a description to choose this tool; {advice}"));
    }
    values::check_name(&tool.name, "a tool", errors);
    if let Some(key) = draft.destructive.filter(|_| draft.read_only) {
        errors.at(&key, "a tool can't be both `read_only` and `destructive`; remove one");
    }
    if label.is_some() || folded.is_some() {
        tool.options.push(ToolOption::Label(label.unwrap_or_else(|| tool.name.clone()), folded));
    }
    tool
}

impl Draft<'_> {
    fn read(&mut self, entry: &Entry, errors: &mut Errors) -> Option<()> {
        match entry.name.as_str() {
            "name" => self.tool.name = entry.literal()?,
            "title" => self.text("Title", entry)?,
            "description" if entry.literal().is_some_and(|text| text.value().trim().is_empty()) => return None,
            "description" => self.tool.description = self.scope.export(entry.text()?),
            "read_only" => self.read_only = self.flag("ReadOnly", entry).map(|()| true)?,
            "destructive" => self.destructive = self.flag("Destructive", entry).map(|()| Some(entry.key.clone()))?,
            "concurrent" => self.flag("Concurrent", entry).or_else(|| self.judge("ConcurrentIf", entry))?,
            "self_asking" => self.flag("SelfAsking", entry)?,
            "replaces" => self.flag("Replaces", entry)?,
            "timeout" => self.duration("Timeout", entry, errors)?,
            "label" => self.label = Some(self.template(entry, errors)?),
            "folded" => {
                let phrases: [LitStr; 2] = entry.literals()?.try_into().ok()?;
                phrases.iter().for_each(|phrase| template::check_folded(phrase, errors));
                self.folded = Some(phrases);
            }
            "snippet" => self.text("Snippet", entry)?,
            "guidelines" => {
                let lines = entry.literals()?;
                self.tool.options.push(ToolOption::Value("Guidelines", quote!(&[#(#lines),*])));
            }
            "group" => self.text("Group", entry)?,
            "needs" => NEEDS.read(entry.nested.clone()?, errors, &mut |need, _| self.read_need(need)),
            _ if entry.value.is_some() => return None,
            _ => {
                self.tool.options.push(ToolOption::Flag("Approval"));
                let keys = entry.nested.clone().unwrap_or_default();
                APPROVAL.read(keys, errors, &mut |entry, errors| self.read_approval(entry, errors));
            }
        }
        Some(())
    }

    fn read_need(&mut self, entry: &Entry) -> Option<()> {
        match entry.name.as_str() {
            "secret" => self.text("NeedsSecret", entry),
            "program" => self.text("NeedsProgram", entry),
            _ => self.text("NeedsFeature", entry),
        }
    }

    fn read_approval(&mut self, entry: &Entry, errors: &mut Errors) -> Option<()> {
        match entry.name.as_str() {
            "preview" => match self.template(entry, errors) {
                Some(preview) => self.tool.options.push(ToolOption::Value("Preview", preview.to_token_stream())),
                None => self.judge("PreviewBy", entry)?,
            },
            "filter" => self.judge("Filter", entry)?,
            "expires" => self.duration("Expires", entry, errors)?,
            _ => match entry.literal()?.value().as_str() {
                "owner" => self.tool.options.push(ToolOption::Flag("OwnerOnly")),
                "participant" => {}
                _ => return None,
            },
        }
        Some(())
    }

    fn flag(&mut self, variant: &'static str, entry: &Entry) -> Option<()> {
        entry.flag().map(|()| self.tool.options.push(ToolOption::Flag(variant)))
    }

    fn text(&mut self, variant: &'static str, entry: &Entry) -> Option<()> {
        entry.text().map(|text| self.tool.options.push(ToolOption::Value(variant, self.scope.export(text))))
    }

    fn duration(&mut self, variant: &'static str, entry: &Entry, errors: &mut Errors) -> Option<()> {
        let millis = values::duration(&entry.literal()?, errors);
        self.tool.options.push(ToolOption::Value(variant, millis.to_token_stream()));
        Some(())
    }

    fn template(&self, entry: &Entry, errors: &mut Errors) -> Option<LitStr> {
        entry.literal().inspect(|text| template::check(text, &self.tool.arguments, errors))
    }

    /// In an `impl` block a bare name is a function of the type, from any of its blocks.
    fn judge(&mut self, variant: &'static str, entry: &Entry) -> Option<()> {
        let path = entry.path()?;
        let path = match path.get_ident().filter(|_| self.scope.owner.is_some()) {
            Some(name) => quote::quote_spanned!(name.span()=> Self::#name),
            None => path.to_token_stream(),
        };
        self.tool.options.push(ToolOption::Judge(variant, self.scope.export(path)));
        Some(())
    }
}
