//! A parsed pattern.

use super::class::Class;

pub(super) enum Tree {
    Character(Class),
    Boundary(Boundary),
    Sequence(Vec<Tree>),
    Alternatives(Vec<Tree>),
    Repeat {
        body: Box<Tree>,
        times: Times,
    },
    /// Groups are numbered from 1.
    Group {
        number: usize,
        body: Box<Tree>,
    },
    BackReference {
        group: GroupName,
        case: Case,
    },
    Look {
        look: Look,
        body: Box<Tree>,
    },
}

#[derive(Clone, Copy)]
pub(super) enum Boundary {
    TextStart,
    TextEnd,
    LineStart,
    LineEnd,
    Word,
    NotWord,
}

#[derive(Clone, Copy)]
pub(super) struct Times {
    pub(super) least: usize,
    pub(super) most: Option<usize>,
    pub(super) is_lazy: bool,
}

pub(super) enum GroupName {
    Number(usize),
    Name(String),
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Case {
    #[default]
    Exact,
    Ignored,
}

#[derive(Clone, Copy)]
pub(super) struct Look {
    pub(super) direction: Direction,
    pub(super) must_match: bool,
}

/// A look-behind reads the text, and so its own pattern, from right to left.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Forward,
    Backward,
}

pub(super) struct Parsed {
    pub(super) tree: Tree,
    /// The name of each group, in order.
    pub(super) groups: Vec<Option<String>>,
    pub(super) has_back_references: bool,
}
