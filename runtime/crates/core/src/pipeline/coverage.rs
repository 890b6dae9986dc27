//! What a call needs, and how much of that rules and earlier answers cover.

use std::path::Path;

use super::approver::Reach;
use super::conversation::Consent;
use super::grants::{Grants, Item, Standing};
use super::judging::{Demand, Judged, covered};
use super::state::CallState;
use super::stop::Refusal;
use crate::permissions::{Items, Permissions, Ruling};
use crate::text;

pub(super) struct Coverage<'a> {
    call: &'a CallState,
    tool: &'a str,
    items: Items,
    /// Whether the tool has `covers`. If not, its items are the files that it names, and only rules look at them.
    is_itemised: bool,
}

/// What was answered "always", where nothing was answered "never".
pub(super) struct Always {
    whole_tool: bool,
    items: Vec<String>,
}

impl<'a> Coverage<'a> {
    pub(super) async fn of(call: &'a CallState, judged: &Judged<'a>) -> Self {
        let covered = covered(call, judged).await;
        let is_itemised = covered.is_some();
        let mut items = covered.unwrap_or_else(|| files_of(call, judged));
        // A secret is redacted wherever it is stored, so an answer for it would be one for any other.
        items.is_complete &= *call.agent().linked.redactor.redact(items.named.clone()) == items.named;
        Self { call, tool: judged.tool.name(), items, is_itemised }
    }

    fn permissions(&self) -> &'a Permissions {
        &self.call.context().view().settings.agent.permissions
    }

    fn grants(&self) -> Grants<'a> {
        Grants::of_caller(self.call.context().caller())
    }

    fn item<'b>(&'b self, name: &'b str) -> Item<'b> {
        Item { folder: self.call.working_folder(), name }
    }

    fn own_items(&self) -> &[String] {
        if self.is_itemised { &self.items.named } else { &[] }
    }

    pub(super) fn ruling(&self) -> Ruling<'a> {
        self.permissions().ruling(self.tool, &self.items)
    }

    /// Fails if the tool, or any of the items, was answered "never".
    pub(super) async fn standing(&self) -> Result<Always, Refusal> {
        let of_tool = self.grants().get(self.tool, None).await.map_err(Refusal::GrantUnreadable)?;
        if of_tool == Some(Standing::Never) {
            return Err(Refusal::Never { tool: self.tool.to_owned() });
        }
        let mut always = Always { whole_tool: of_tool.is_some(), items: Vec::new() };
        for name in self.own_items() {
            match self.grants().get(self.tool, Some(self.item(name))).await.map_err(Refusal::GrantUnreadable)? {
                Some(Standing::Never) => {
                    return Err(Refusal::NeverForItem { tool: self.tool.to_owned(), item: name.clone() });
                }
                Some(Standing::Always) => always.items.push(name.clone()),
                None => {}
            }
        }
        Ok(always)
    }

    /// The items that nothing covers, or `None` if the whole call is covered.
    pub(super) fn left_open(&self, always: &Always, demand: Demand) -> Option<Vec<String>> {
        let session = self.call.context().conversation();
        let is_granted = |item| session.is_some_and(|session| session.is_granted(self.tool, item));
        // A rule is no answer of the owner's.
        let rules_count = demand != Demand::Owner;
        if always.whole_tool || is_granted(None) || (rules_count && matches!(self.ruling(), Ruling::Allow)) {
            return None;
        }
        let mut open = Vec::new();
        for name in &self.items.named {
            let is_allowed = rules_count && self.permissions().allows_item(self.tool, name);
            if !(is_allowed || always.items.contains(name) || is_granted(Some(self.item(name)))) {
                open.push(name.clone());
            }
        }
        (!open.is_empty() || !self.items.is_complete).then_some(open)
    }

    /// So that "never" for `ls && rm x` says nothing of an `ls` that is allowed.
    pub(super) fn narrowed_to(self, named: Vec<String>) -> Self {
        Self { items: Items { named, ..self.items }, ..self }
    }

    pub(super) fn reach(&self) -> Reach {
        if !self.is_itemised {
            return Reach::Tool;
        }
        if !self.items.is_complete {
            return Reach::ThisCall;
        }
        let shown = |text: &str| text::printable(text).replace('\n', "\\n");
        let folder = shown(&self.call.working_folder().to_string_lossy());
        Reach::Items { items: self.items.named.iter().map(|item| shown(item)).collect(), folder }
    }

    pub(super) async fn store(&self, standing: Standing) -> Result<(), Refusal> {
        let subjects: Vec<Option<Item<'_>>> = match self.reach() {
            Reach::Tool => vec![None],
            Reach::Items { .. } => self.items.named.iter().map(|name| Some(self.item(name))).collect(),
            Reach::ThisCall => Vec::new(),
        };
        for item in subjects {
            self.grants().set(self.tool, item, standing).await.map_err(Refusal::GrantNotStored)?;
        }
        Ok(())
    }

    /// Tells the session of a yes.
    pub(super) fn note(&self, preview: &str, consent: Consent) {
        if let Some(session) = self.call.context().conversation() {
            let consent = if matches!(self.reach(), Reach::ThisCall) { Consent::Once } else { consent };
            session.note_consent(self.tool, preview, self.call.working_folder(), self.own_items(), consent);
        }
    }
}

/// Where the call's paths lead, from the working folder on and with `/` between the parts.
fn files_of(call: &CallState, judged: &Judged<'_>) -> Items {
    let mut rules = call.context().view().settings.agent.permissions.rules();
    if !rules.any(|rule| rule.is_about_items() && rule.names(judged.tool.name())) {
        return Items::default();
    }
    let working = call.working_folder();
    let working = working.canonicalize().unwrap_or_else(|_| working.to_owned());
    let name = |target: &Path| match target.strip_prefix(&working).unwrap_or(target).to_string_lossy() {
        path if path.is_empty() => ".".to_owned(),
        path => path.replace(std::path::MAIN_SEPARATOR, "/"),
    };
    Items::of(judged.files.iter().map(|file| name(&file.target)).collect())
}
