//! Parses a pattern. Beside ECMA-262 it takes what Rust's and Python's authors write: `(?i)`, `(?P<name>`, `\A`, `\z`.

use regex_syntax::hir::ClassUnicode;

use super::class::{Class, LINE_ENDS, all_but, set_of};
use super::error::PatternError;
use super::escape::{Cursor, Member, range};
use super::tree::{Boundary, Case, Direction, GroupName, Look, Parsed, Times, Tree};

/// How deep groups may nest, since every later step recurses over them.
const DEEPEST: usize = 100;

const LOOKS: [(&str, Look); 4] = [
    ("?=", Look { direction: Direction::Forward, must_match: true }),
    ("?!", Look { direction: Direction::Forward, must_match: false }),
    ("?<=", Look { direction: Direction::Backward, must_match: true }),
    ("?<!", Look { direction: Direction::Backward, must_match: false }),
];

pub(super) fn parse(source: &str) -> Result<Parsed, PatternError> {
    let mut parser = Parser {
        text: Cursor(source),
        flags: Flags::default(),
        depth: 0,
        groups: Vec::new(),
        has_back_references: false,
    };
    let tree = parser.alternatives()?;
    if parser.text.peek().is_some() {
        return Err(PatternError::Unopened);
    }
    Ok(Parsed { tree, groups: parser.groups, has_back_references: parser.has_back_references })
}

#[derive(Clone, Copy, Default)]
struct Flags {
    case: Case,
    anchors_match_lines: bool,
    dot_matches_all: bool,
    skips_spaces: bool,
}

struct Parser<'a> {
    text: Cursor<'a>,
    flags: Flags,
    depth: usize,
    groups: Vec<Option<String>>,
    has_back_references: bool,
}

impl Parser<'_> {
    fn alternatives(&mut self) -> Result<Tree, PatternError> {
        let mut alternatives = vec![self.sequence()?];
        while self.text.eat("|") {
            alternatives.push(self.sequence()?);
        }
        Ok(Tree::Alternatives(alternatives))
    }

    fn sequence(&mut self) -> Result<Tree, PatternError> {
        let mut sequence = Vec::new();
        self.skip_spaces();
        while let Some(first) = self.text.peek().filter(|next| !matches!(next, '|' | ')')) {
            if self.times()?.is_some() {
                return Err(PatternError::NothingToRepeat(first));
            }
            self.text.take();
            let atom = self.atom(first)?;
            sequence.push(self.repeated(atom)?);
        }
        Ok(Tree::Sequence(sequence))
    }

    fn repeated(&mut self, mut tree: Tree) -> Result<Tree, PatternError> {
        // A second quantifier repeats the first, as in `a++`.
        for _ in 0..2 {
            self.skip_spaces();
            let Some(times) = self.times()? else { break };
            tree = Tree::Repeat { body: Box::new(tree), times };
        }
        self.skip_spaces();
        Ok(tree)
    }

    fn skip_spaces(&mut self) {
        while self.flags.skips_spaces {
            self.text = Cursor(self.text.0.trim_start());
            if !self.text.eat("#") {
                break;
            }
            if self.text.until('\n').is_none() {
                self.text = Cursor("");
            }
        }
    }

    /// Takes a quantifier, if one is next. A `{` that starts none is an ordinary character.
    fn times(&mut self) -> Result<Option<Times>, PatternError> {
        let mut ahead = self.text;
        let (least, most) = match ahead.take() {
            Some('*') => (0, None),
            Some('+') => (1, None),
            Some('?') => (0, Some(1)),
            Some('{') => {
                let Some(least) = ahead.decimal() else { return Ok(None) };
                let has_comma = ahead.eat(", ") || ahead.eat(",");
                let most = if has_comma { ahead.decimal() } else { Some(least) };
                if !ahead.eat("}") {
                    return Ok(None);
                }
                (least, most)
            }
            _ => return Ok(None),
        };
        if most.is_some_and(|most| most < least) {
            return Err(PatternError::BackwardRange);
        }
        self.text = ahead;
        Ok(Some(Times { least, most, is_lazy: self.text.eat("?") }))
    }

    fn atom(&mut self, first: char) -> Result<Tree, PatternError> {
        Ok(match first {
            '(' => self.group()?,
            '[' => self.brackets()?,
            '\\' => self.escape()?,
            '^' if self.flags.anchors_match_lines => Tree::Boundary(Boundary::LineStart),
            '$' if self.flags.anchors_match_lines => Tree::Boundary(Boundary::LineEnd),
            '^' => Tree::Boundary(Boundary::TextStart),
            '$' => Tree::Boundary(Boundary::TextEnd),
            '.' => character(&all_but(set_of(if self.flags.dot_matches_all { &[] } else { LINE_ENDS }))),
            _ => character(&self.in_any_case(set_of(&[(first, first)]))),
        })
    }

    fn escape(&mut self) -> Result<Tree, PatternError> {
        let boundaries =
            [("b", Boundary::Word), ("B", Boundary::NotWord), ("A", Boundary::TextStart), ("z", Boundary::TextEnd)];
        for (letter, boundary) in boundaries {
            if self.text.eat(letter) {
                return Ok(Tree::Boundary(boundary));
            }
        }
        let group = if self.text.eat("k<") {
            GroupName::Name(self.text.until('>').ok_or(PatternError::Unclosed('<'))?.into())
        } else if matches!(self.text.peek(), Some('1'..='9')) {
            GroupName::Number(self.text.decimal().unwrap_or_default())
        } else {
            let set = self.text.escape()?.into_set();
            return Ok(character(&self.in_any_case(set)));
        };
        self.has_back_references = true;
        Ok(Tree::BackReference { group, case: self.flags.case })
    }

    fn group(&mut self) -> Result<Tree, PatternError> {
        let outer = self.flags;
        for (opening, look) in LOOKS {
            if self.text.eat(opening) {
                return Ok(Tree::Look { look, body: Box::new(self.body(outer)?) });
            }
        }
        let name = if self.text.eat("?<") || self.text.eat("?P<") {
            Some(self.text.until('>').ok_or(PatternError::Unclosed('<'))?.to_owned())
        } else if self.text.eat("?") {
            return self.flagged(outer);
        } else {
            None
        };
        self.groups.push(name);
        Ok(Tree::Group { number: self.groups.len(), body: Box::new(self.body(outer)?) })
    }

    /// `(?:…)`, `(?i:…)`, or `(?i)`, which holds to the end of the group around it.
    fn flagged(&mut self, outer: Flags) -> Result<Tree, PatternError> {
        let mut is_on = true;
        loop {
            match self.text.take() {
                Some(':') => return self.body(outer),
                Some(')') => return Ok(Tree::Sequence(Vec::new())),
                Some('-') => is_on = false,
                Some('i') => self.flags.case = if is_on { Case::Ignored } else { Case::Exact },
                Some('m') => self.flags.anchors_match_lines = is_on,
                Some('s') => self.flags.dot_matches_all = is_on,
                Some('x') => self.flags.skips_spaces = is_on,
                Some('u') => {}
                _ => return Err(PatternError::GroupKind),
            }
        }
    }

    /// The rest of a group, after which the flags are the outer ones again.
    fn body(&mut self, outer: Flags) -> Result<Tree, PatternError> {
        if self.depth == DEEPEST {
            return Err(PatternError::TooLarge);
        }
        self.depth += 1;
        let body = self.alternatives()?;
        self.depth -= 1;
        self.flags = outer;
        if self.text.eat(")") { Ok(body) } else { Err(PatternError::Unclosed('(')) }
    }

    fn brackets(&mut self) -> Result<Tree, PatternError> {
        let is_negated = self.text.eat("^");
        let mut set = ClassUnicode::empty();
        while !self.text.eat("]") {
            let first = self.member()?;
            if self.text.0.starts_with("-]") || !self.text.eat("-") {
                set.union(&first.into_set());
                continue;
            }
            match (first, self.member()?) {
                (Member::One(first), Member::One(last)) if first > last => return Err(PatternError::BackwardRange),
                (Member::One(first), Member::One(last)) => set.union(&range(first, last)),
                // A set can't end a range, so the hyphen of `[\w-.]` is itself.
                (first, last) => {
                    for member in [first, Member::One('-'.into()), last] {
                        set.union(&member.into_set());
                    }
                }
            }
        }
        let set = self.in_any_case(set);
        Ok(character(&if is_negated { all_but(set) } else { set }))
    }

    fn member(&mut self) -> Result<Member, PatternError> {
        match self.text.take() {
            Some('\\') => self.text.escape(),
            Some(character) => Ok(Member::One(character.into())),
            None => Err(PatternError::Unclosed('[')),
        }
    }

    fn in_any_case(&self, mut set: ClassUnicode) -> ClassUnicode {
        if self.flags.case == Case::Ignored {
            set.case_fold_simple();
        }
        set
    }
}

fn character(set: &ClassUnicode) -> Tree {
    Tree::Character(Class::new(set))
}
