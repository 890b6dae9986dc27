//! Turns a parsed pattern into the steps of a backtracking search.

use super::class::Class;
use super::error::PatternError;
use super::tree::{Boundary, Case, Direction, GroupName, Look, Parsed, Times, Tree};

/// How many parts of the tree may be written out. A counted repeat writes its body once for each time.
const LARGEST: usize = 200_000;

/// Unless it says otherwise, a step that succeeds goes on to the next.
pub(super) enum Step {
    Character(Class),
    Boundary(Boundary),
    Jump(usize),
    /// Goes to `first`, and to `second` if that fails. Forks are numbered so that their visits can be recorded.
    Fork {
        first: usize,
        second: usize,
        number: usize,
    },
    /// Stores the position in a register.
    Mark(usize),
    /// Fails if the position is still that of the register, so that a loop over nothing ends.
    Moved(usize),
    /// The text between the positions in this register and the next.
    BackReference {
        register: usize,
        case: Case,
    },
    /// Its own steps follow, up to a `Done`. The search goes on at `after`.
    Look {
        look: Look,
        after: usize,
    },
    Done,
}

#[derive(Default)]
pub(super) struct Program {
    pub(super) steps: Vec<Step>,
    pub(super) forks: usize,
    pub(super) registers: usize,
    pub(super) has_back_references: bool,
}

impl Program {
    pub(super) fn new(parsed: &Parsed) -> Result<Self, PatternError> {
        let has_back_references = parsed.has_back_references;
        let registers = if has_back_references { 2 * parsed.groups.len() } else { 0 };
        let program = Self { registers, has_back_references, ..Self::default() };
        let mut writer = Writer { program, groups: &parsed.groups, written: 0 };
        writer.write(&parsed.tree, Direction::Forward)?;
        writer.push(Step::Done);
        Ok(writer.program)
    }
}

struct Writer<'a> {
    program: Program,
    groups: &'a [Option<String>],
    written: usize,
}

impl Writer<'_> {
    fn write(&mut self, tree: &Tree, direction: Direction) -> Result<(), PatternError> {
        self.written += 1;
        if self.written > LARGEST {
            return Err(PatternError::TooLarge);
        }
        match tree {
            Tree::Character(class) => self.push(Step::Character(class.clone())),
            Tree::Boundary(boundary) => self.push(Step::Boundary(*boundary)),
            Tree::Sequence(parts) => {
                for index in 0..parts.len() {
                    let index = if direction == Direction::Forward { index } else { parts.len() - 1 - index };
                    self.write(&parts[index], direction)?;
                }
            }
            Tree::Alternatives(alternatives) => self.alternatives(alternatives, direction)?,
            Tree::Repeat { body, times } => self.repeat(body, *times, direction)?,
            Tree::Group { body, .. } if !self.program.has_back_references => self.write(body, direction)?,
            Tree::Group { number, body } => {
                let (start, end) = (2 * (number - 1), 2 * (number - 1) + 1);
                self.push(Step::Mark(if direction == Direction::Forward { start } else { end }));
                self.write(body, direction)?;
                self.push(Step::Mark(if direction == Direction::Forward { end } else { start }));
            }
            Tree::BackReference { group, case } => {
                let register = 2 * self.index_of(group).ok_or(PatternError::MissingGroup)?;
                self.push(Step::BackReference { register, case: *case });
            }
            Tree::Look { look, body } => {
                let start = self.reserve();
                self.write(body, look.direction)?;
                self.push(Step::Done);
                self.program.steps[start] = Step::Look { look: *look, after: self.here() };
            }
        }
        Ok(())
    }

    fn alternatives(&mut self, alternatives: &[Tree], direction: Direction) -> Result<(), PatternError> {
        let Some((last, others)) = alternatives.split_last() else { return Ok(()) };
        let mut exits = Vec::new();
        for alternative in others {
            let fork = self.reserve();
            self.write(alternative, direction)?;
            exits.push(self.reserve());
            self.set_fork(fork, fork + 1, self.here());
        }
        self.write(last, direction)?;
        for exit in exits {
            self.program.steps[exit] = Step::Jump(self.here());
        }
        Ok(())
    }

    fn repeat(&mut self, body: &Tree, times: Times, direction: Direction) -> Result<(), PatternError> {
        for _ in 0..times.least {
            self.write(body, direction)?;
        }
        let mut forks = Vec::new();
        if let Some(most) = times.most {
            for _ in times.least..most {
                forks.push(self.reserve());
                self.write(body, direction)?;
            }
        } else {
            let fork = self.reserve();
            self.loop_body(body, direction)?;
            self.push(Step::Jump(fork));
            forks.push(fork);
        }
        for fork in forks {
            if times.is_lazy {
                self.set_fork(fork, self.here(), fork + 1);
            } else {
                self.set_fork(fork, fork + 1, self.here());
            }
        }
        Ok(())
    }

    fn loop_body(&mut self, body: &Tree, direction: Direction) -> Result<(), PatternError> {
        if !may_be_empty(body) {
            return self.write(body, direction);
        }
        let register = self.program.registers;
        self.program.registers += 1;
        self.push(Step::Mark(register));
        self.write(body, direction)?;
        self.push(Step::Moved(register));
        Ok(())
    }

    fn index_of(&self, group: &GroupName) -> Option<usize> {
        match group {
            GroupName::Number(number) => number.checked_sub(1).filter(|index| *index < self.groups.len()),
            GroupName::Name(name) => self.groups.iter().position(|known| known.as_ref() == Some(name)),
        }
    }

    fn here(&self) -> usize {
        self.program.steps.len()
    }

    fn push(&mut self, step: Step) {
        self.program.steps.push(step);
    }

    /// Leaves room for a step that has to know where later ones end.
    fn reserve(&mut self) -> usize {
        self.push(Step::Done);
        self.here() - 1
    }

    fn set_fork(&mut self, at: usize, first: usize, second: usize) {
        self.program.steps[at] = Step::Fork { first, second, number: self.program.forks };
        self.program.forks += 1;
    }
}

fn may_be_empty(tree: &Tree) -> bool {
    match tree {
        Tree::Character(_) => false,
        Tree::Boundary(_) | Tree::BackReference { .. } | Tree::Look { .. } => true,
        Tree::Sequence(parts) => parts.iter().all(may_be_empty),
        Tree::Alternatives(alternatives) => alternatives.iter().any(may_be_empty),
        Tree::Repeat { body, times } => times.least == 0 || may_be_empty(body),
        Tree::Group { body, .. } => may_be_empty(body),
    }
}
