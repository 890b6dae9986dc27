//! Finds secrets in text, however each of their characters is spelt.
//!
//! Encoders disagree on which characters they escape, so no list of whole spellings would be complete. The secrets
//! are kept in a tree of their bytes, and the text is followed down it both as it stands and as its escapes read.

use std::collections::BTreeSet;
use std::ops::Range;

use super::spelling::{self, ESCAPES, Spelling};

/// What stands where a secret was.
pub const MARKER: &str = "[helve:redacted]";

const ROOT: usize = 0;

/// Whether a text is all that there is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    Whole,
    MoreMayFollow,
}

/// The first thing of note in a text.
pub(super) enum Found {
    Nothing,
    /// A secret. Of those that start at one place it is the longest, so that one which contains another goes whole.
    Secret(Range<usize>),
    /// From this offset on, it depends on what follows.
    Undecided(usize),
}

pub(super) struct Finder {
    nodes: Vec<Node>,
    /// The bytes at which a secret or a marker can start.
    starts: [bool; 256],
}

#[derive(Default)]
struct Node {
    children: Vec<(u8, usize)>,
    ends_secret: bool,
}

/// How far a reading of the text has come, in the text and in the tree.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Reading {
    offset: usize,
    node: usize,
}

impl Default for Finder {
    fn default() -> Self {
        let mut starts = [false; 256];
        for byte in ESCAPES.into_iter().chain(MARKER.bytes().next()) {
            starts[usize::from(byte)] = true;
        }
        Self { nodes: vec![Node::default()], starts }
    }
}

impl Finder {
    pub(super) fn knows(&self, secret: &str) -> bool {
        self.descend(ROOT, secret.as_bytes()).is_some_and(|node| self.nodes[node].ends_secret)
    }

    pub(super) fn add(&mut self, secret: &str) {
        let Some(first) = secret.bytes().next() else { return };
        self.starts[usize::from(first)] = true;
        let mut node = ROOT;
        for byte in secret.bytes() {
            node = self.child(node, byte).unwrap_or_else(|| {
                let child = self.nodes.len();
                self.nodes.push(Node::default());
                self.nodes[node].children.push((byte, child));
                child
            });
        }
        self.nodes[node].ends_secret = true;
    }

    /// No secret is found in or across a marker, which is why redacting twice changes nothing.
    pub(super) fn first_in(&self, text: &str, extent: Extent) -> Found {
        let text = text.as_bytes();
        let mut start = 0;
        while start < text.len() {
            if !self.starts[usize::from(text[start])] {
                start += 1;
            } else if text[start..].starts_with(MARKER.as_bytes()) {
                start += MARKER.len();
            } else {
                match self.starting_at(text, start, extent) {
                    Found::Nothing => start += 1,
                    found => return found,
                }
            }
        }
        Found::Nothing
    }

    fn starting_at(&self, text: &[u8], start: usize, extent: Extent) -> Found {
        let is_open = extent == Extent::MoreMayFollow;
        let mut end: Option<usize> = None;
        let mut branches: Vec<Reading> = Vec::new();
        // A run of backslashes can be read in exponentially many ways, which all lead to the same few places.
        let mut seen: BTreeSet<Reading> = BTreeSet::new();
        let mut next = Some(Reading { offset: start, node: ROOT });
        while let Some(Reading { offset, node }) = next.take().or_else(|| branches.pop()) {
            if self.nodes[node].ends_secret {
                end = end.max(Some(offset));
            }
            let rest = &text[offset..];
            if self.nodes[node].children.is_empty() || rest.starts_with(MARKER.as_bytes()) {
                continue;
            }
            // This holds at the very end of the text too.
            if is_open && MARKER.as_bytes().starts_with(rest) {
                return Found::Undecided(start);
            }
            let Some(byte) = rest.first() else { continue };
            next = self.child(node, *byte).map(|node| Reading { offset: offset + 1, node });
            let (node, length) = match spelling::read(rest) {
                Spelling::Unfinished if is_open => return Found::Undecided(start),
                Spelling::Plain | Spelling::Unfinished => continue,
                Spelling::Byte { byte, length } => (self.child(node, byte), length),
                Spelling::Character { character, length } => {
                    (self.descend(node, character.encode_utf8(&mut [0; 4]).as_bytes()), length)
                }
            };
            let branch = node.map(|node| Reading { offset: offset + length, node });
            branches.extend(branch.filter(|branch| seen.insert(*branch)));
        }
        end.map_or(Found::Nothing, |end| Found::Secret(start..end))
    }

    /// Adds the text to `clean`, with a marker for each secret. Gives back the end that can't be decided yet.
    pub(super) fn replace<'a>(&self, mut text: &'a str, extent: Extent, clean: &mut String) -> &'a str {
        loop {
            let decided = match self.first_in(text, extent) {
                Found::Secret(place) => {
                    clean.push_str(&text[..place.start]);
                    clean.push_str(MARKER);
                    text = &text[place.end..];
                    continue;
                }
                Found::Undecided(start) => start,
                Found::Nothing => text.len(),
            };
            clean.push_str(&text[..decided]);
            return &text[decided..];
        }
    }

    fn child(&self, node: usize, byte: u8) -> Option<usize> {
        self.nodes[node].children.iter().find(|(edge, _)| *edge == byte).map(|(_, child)| *child)
    }

    fn descend(&self, node: usize, bytes: &[u8]) -> Option<usize> {
        bytes.iter().try_fold(node, |node, byte| self.child(node, *byte))
    }
}
