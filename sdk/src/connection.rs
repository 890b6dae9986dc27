/// What a [`connect`](crate::connect) function found.
///
/// An operator runs `connect` to learn whether the credentials work, before a model finds out in mid-run.
///
/// ```
/// let found = helve::Connection::ok("signed in as bot").with_item("channel", "C1", "general");
/// let refused = helve::Connection::failed("the token has expired; make a new one");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serialize", derive(serde::Serialize))]
pub struct Connection {
    ok: bool,
    message: String,
    items: Vec<Reachable>,
}

/// One thing that an extension's credentials reach.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serialize", derive(serde::Serialize))]
pub struct Reachable {
    kind: String,
    id: String,
    label: String,
}

impl Connection {
    /// The credentials work.
    pub fn ok(message: impl Into<String>) -> Self {
        Self { ok: true, message: message.into(), items: Vec::new() }
    }

    /// They don't, or not for everything.
    pub fn failed(message: impl Into<String>) -> Self {
        Self { ok: false, ..Self::ok(message) }
    }

    /// Adds to the inventory.
    #[must_use]
    pub fn with_item(mut self, kind: impl Into<String>, id: impl Into<String>, label: impl Into<String>) -> Self {
        self.items.push(Reachable { kind: kind.into(), id: id.into(), label: label.into() });
        self
    }

    /// Whether the credentials work.
    #[inline]
    pub fn is_ok(&self) -> bool {
        self.ok
    }

    properties! {
        /// A sentence for the operator.
        text message;
        /// What was reached.
        list items: Reachable;
    }
}

impl Reachable {
    properties! {
        /// What sort of thing it is, such as `feed` or `channel`.
        text kind;
        /// The value by which a setting names it.
        text id;
        /// Its name for people.
        text label;
    }
}
