//! The paths that one source file names.

use std::collections::HashMap;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// A path's segments, as they are written.
pub type Segments = Vec<String>;

#[derive(Default)]
pub struct Source {
    /// What each `use` brings in, by the name that it gives.
    pub imports: HashMap<String, Segments>,
    /// The paths in its code and its private imports. A re-export alone is no use of a thing.
    pub mentions: Vec<Segments>,
}

/// Where some tokens stand.
#[derive(Clone, Copy, Default)]
struct Place {
    /// How many inline modules are around them, each of which takes one `super` to leave.
    depth: usize,
    is_re_export: bool,
}

impl Source {
    pub fn read(text: &str) -> Self {
        let mut source = Self::default();
        source.scan(text.parse().unwrap(), Place::default());
        source
    }

    fn scan(&mut self, tokens: TokenStream, place: Place) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let mut rest = tokens.as_slice();
        let mut is_public = false;
        while let Some(first) = rest.first() {
            let was_public = std::mem::take(&mut is_public);
            let length = match rest {
                [TokenTree::Ident(word), TokenTree::Group(scope), ..]
                    if word == "pub" && scope.delimiter() == Delimiter::Parenthesis =>
                {
                    is_public = true;
                    2
                }
                [TokenTree::Ident(word), ..] if word == "pub" => {
                    is_public = true;
                    1
                }
                [TokenTree::Ident(word), name, TokenTree::Group(body), ..] if word == "mod" => {
                    if name.to_string() != "tests" {
                        self.scan(body.stream(), Place { depth: place.depth + 1, ..place });
                    }
                    3
                }
                [TokenTree::Ident(word), next, ..] if word == "use" && !is_mark(next, '<') => {
                    let end = rest.iter().position(|token| is_mark(token, ';')).unwrap_or(rest.len());
                    self.import(&[], &rest[1..end], Place { is_re_export: was_public, ..place });
                    end
                }
                [TokenTree::Ident(_), ..] => self.mention(rest, place),
                [TokenTree::Group(group), ..] => {
                    self.scan(group.stream(), place);
                    1
                }
                // A field or a method.
                [_, TokenTree::Ident(_), ..] if is_mark(first, '.') => 2,
                _ => 1,
            };
            rest = &rest[length..];
        }
    }

    /// Takes the path at the start of the tokens, and gives the number of tokens in it.
    fn mention(&mut self, tokens: &[TokenTree], place: Place) -> usize {
        let (mut path, mut length) = (vec![tokens[0].to_string()], 1);
        while let [first, second, TokenTree::Ident(segment), ..] = &tokens[length..]
            && is_mark(first, ':')
            && is_mark(second, ':')
        {
            path.push(segment.to_string());
            length += 3;
        }
        // A lone word in lower case is most often a variable.
        if path.len() > 1 || path[0].starts_with(char::is_uppercase) {
            self.mentions.push(from_file(path, place));
        }
        length
    }

    fn import(&mut self, prefix: &[String], tokens: &[TokenTree], place: Place) {
        for tree in tokens.split(|token| is_mark(token, ',')).filter(|tree| !tree.is_empty()) {
            let mut words: Vec<String> =
                tree.iter().filter(|token| is_segment(token)).map(TokenTree::to_string).collect();
            let alias = words.iter().position(|word| word == "as").and_then(|at| words.split_off(at).pop());
            let mut path = [prefix, &words].concat();
            if let Some(TokenTree::Group(branches)) = tree.last() {
                self.import(&path, &branches.stream().into_iter().collect::<Vec<_>>(), place);
                continue;
            }
            path.pop_if(|last| last == "self");
            let Some(name) = alias.or(path.last().cloned()) else { continue };
            let path = from_file(path, place);
            if !place.is_re_export {
                self.mentions.push(path.clone());
            }
            // An inline module's import of its own file's item says nothing of where that is from.
            if path != [name.as_str()] {
                self.imports.insert(name, path);
            }
        }
    }
}

/// A path as it would be written outside the file's inline modules.
fn from_file(mut path: Segments, place: Place) -> Segments {
    let inside = path.iter().take(place.depth).take_while(|segment| *segment == "super").count();
    path.split_off(inside)
}

fn is_segment(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Ident(_)) || is_mark(token, '*')
}

fn is_mark(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark)
}
