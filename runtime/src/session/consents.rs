//! What was approved in a session.

use std::collections::HashSet;
use std::path::Path;

use helve::Approved;
use helve_core::pipeline::{Consent, Item};
use helve_core::redact::{Redact, Redactor};
use serde::{Deserialize, Serialize};

/// One yes, as the log has it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Yes {
    pub(super) tool: String,
    pub(super) preview: String,
    pub(super) lasts: Consent,
    pub(super) folder: String,
    /// None stands for the whole tool.
    pub(super) items: Vec<String>,
}

impl Redact for Yes {
    fn redact(&mut self, redactor: &Redactor) {
        self.preview.redact(redactor);
        self.items.redact(redactor);
    }
}

#[derive(Default)]
pub(super) struct Consents {
    all: Vec<Approved>,
    tools: HashSet<String>,
    items: HashSet<GrantedItem>,
}

#[derive(PartialEq, Eq, Hash)]
struct GrantedItem {
    tool: String,
    folder: String,
    name: String,
}

impl Consents {
    pub(super) fn add(&mut self, Yes { tool, preview, lasts, folder, items }: Yes) {
        if lasts == Consent::Session {
            self.tools.extend(items.is_empty().then(|| tool.clone()));
            let granted =
                |name: &String| GrantedItem { tool: tool.clone(), folder: folder.clone(), name: name.clone() };
            self.items.extend(items.iter().map(granted));
        }
        self.all.push(Approved::__new(tool, preview, items, lasts != Consent::Once));
    }

    /// As logs before version 3 have it.
    pub(super) fn add_whole_tool(&mut self, tool: String) {
        let (preview, folder) = (String::new(), String::new());
        self.add(Yes { tool, preview, lasts: Consent::Session, folder, items: Vec::new() });
    }

    pub(super) fn cover(&self, tool: &str, item: Option<Item<'_>>) -> bool {
        let Some(Item { folder, name }) = item else { return self.tools.contains(tool) };
        self.items.contains(&GrantedItem { tool: tool.to_owned(), folder: spelt(folder), name: name.to_owned() })
    }

    pub(super) fn all(&self) -> &[Approved] {
        &self.all
    }
}

pub(super) fn spelt(folder: &Path) -> String {
    folder.to_string_lossy().into_owned()
}
