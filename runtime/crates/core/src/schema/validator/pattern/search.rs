//! Searches a text by backtracking, in a time that is linear in its length.
//!
//! Once a search is slow it records the forks that it has tried, and never tries one twice at one position. That is
//! unsound inside a look-around and beside back-references, so there is also an allowance of steps.

use super::class::LINE_ENDS;
use super::error::PatternError;
use super::parse::parse;
use super::program::{Program, Step};
use super::tree::{Boundary, Case, Direction};

/// The allowance for each byte of the text grows with the pattern, from the least to the most.
const LEAST_STEPS_PER_BYTE: usize = 512;
const MOST_STEPS_PER_BYTE: usize = 16_384;
const MOST_STEPS: usize = 200_000_000;

/// How often a search goes back before it starts its record. Most end sooner, and allocate nothing for it.
const RETRIES_UNRECORDED: usize = 64;

/// In bits, which makes 32 MiB.
const LARGEST_RECORD: usize = 1 << 28;

/// Keeps the ways back within 100 MB.
const MOST_WAYS_BACK: usize = 1 << 22;

pub struct Pattern(Program);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Found,
    NotFound,
    GaveUp,
}

impl Pattern {
    pub fn new(source: &str) -> Result<Self, PatternError> {
        Program::new(&parse(source)?).map(Self)
    }

    /// Whether the pattern matches anywhere in the text.
    pub fn search(&self, text: &str) -> Outcome {
        let program = &self.0;
        let per_byte = (4 * program.steps.len()).clamp(LEAST_STEPS_PER_BYTE, MOST_STEPS_PER_BYTE);
        let allowance = (text.len() + 32).saturating_mul(per_byte).min(MOST_STEPS) + program.steps.len();
        let registers = if program.registers == 0 { Vec::new() } else { vec![None; program.registers] };
        let mut search =
            Search { program, text, allowance, registers, ways_back: Vec::new(), retries: 0, tried: Vec::new() };
        let is_anchored = matches!(program.steps[0], Step::Boundary(Boundary::TextStart));
        let last_start = if is_anchored { 0 } else { text.len() };
        for position in (0..=last_start).filter(|position| text.is_char_boundary(*position)) {
            match search.run(Place { step: 0, position }, Context::Whole) {
                Outcome::NotFound => {}
                outcome => return outcome,
            }
        }
        Outcome::NotFound
    }
}

#[derive(Clone, Copy)]
struct Place {
    step: usize,
    position: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Context {
    Whole,
    Look(Direction),
}

enum WayBack {
    Retry(Place),
    Restore { register: u32, position: Option<usize> },
}

struct Search<'a> {
    program: &'a Program,
    text: &'a str,
    allowance: usize,
    registers: Vec<Option<usize>>,
    ways_back: Vec<WayBack>,
    retries: usize,
    /// A bit for each fork at each position, or nothing.
    tried: Vec<u64>,
}

impl Search<'_> {
    fn run(&mut self, mut place: Place, context: Context) -> Outcome {
        let outer = self.ways_back.len();
        loop {
            match self.advance(place, context) {
                Outcome::NotFound => {}
                outcome => return outcome,
            }
            self.count_retry();
            let Some(earlier) = self.go_back(outer) else { return Outcome::NotFound };
            place = earlier;
        }
    }

    /// Follows one path to its end, and notes the ways back.
    fn advance(&mut self, Place { mut step, mut position }: Place, context: Context) -> Outcome {
        let direction = if let Context::Look(direction) = context { direction } else { Direction::Forward };
        let steps = &self.program.steps;
        while self.allowance > 0 {
            self.allowance -= 1;
            let current = &steps[step];
            step += 1;
            match current {
                Step::Character(class) => match self.read(position, direction) {
                    Some(character) if class.contains(character) => position = moved(position, character, direction),
                    _ => return Outcome::NotFound,
                },
                Step::Fork { first, second, number } => {
                    if context == Context::Whole && !self.is_first_try(*number, position) {
                        return Outcome::NotFound;
                    }
                    step = self.fork(*first, Place { step: *second, position }, direction);
                }
                Step::Jump(target) => step = *target,
                Step::Boundary(boundary) if self.is_at(*boundary, position) => {}
                Step::Moved(register) if self.registers[*register] != Some(position) => {}
                Step::Boundary(_) | Step::Moved(_) => return Outcome::NotFound,
                Step::Mark(register) => {
                    let earlier = self.registers[*register].replace(position);
                    self.note(WayBack::Restore { register: *register as u32, position: earlier });
                }
                Step::BackReference { register, case } => {
                    match self.read_again(*register, *case, position, direction) {
                        Some(end) => position = end,
                        None => return Outcome::NotFound,
                    }
                }
                Step::Look { look, after } => match self.look(Place { step, position }, look.direction) {
                    Outcome::GaveUp => return Outcome::GaveUp,
                    outcome if (outcome == Outcome::Found) == look.must_match => step = *after,
                    _ => return Outcome::NotFound,
                },
                Step::Done => return Outcome::Found,
            }
        }
        Outcome::GaveUp
    }

    /// The step to take now. Passing over a way that fails at once spares most patterns any backtracking.
    fn fork(&mut self, first: usize, second: Place, direction: Direction) -> usize {
        if self.fails_at_once(second, direction) {
            return first;
        }
        // Only a back-reference could tell where a match ends.
        let may_stop = matches!(self.program.steps[second.step], Step::Done) && !self.program.has_back_references;
        if may_stop || self.fails_at_once(Place { step: first, ..second }, direction) {
            return second.step;
        }
        self.note(WayBack::Retry(second));
        first
    }

    fn fails_at_once(&self, place: Place, direction: Direction) -> bool {
        match &self.program.steps[place.step] {
            Step::Character(class) => !self.read(place.position, direction).is_some_and(|next| class.contains(next)),
            Step::Boundary(Boundary::TextEnd) => place.position < self.text.len(),
            _ => false,
        }
    }

    /// A look-around is never retried, but the groups that it has matched stay until the search goes back past it.
    fn look(&mut self, start: Place, direction: Direction) -> Outcome {
        let outer = self.ways_back.len();
        let outcome = self.run(start, Context::Look(direction));
        let mut inner = self.ways_back.split_off(outer);
        inner.retain(|way| matches!(way, WayBack::Restore { .. }));
        self.ways_back.append(&mut inner);
        outcome
    }

    fn note(&mut self, way: WayBack) {
        if self.ways_back.len() >= MOST_WAYS_BACK {
            self.allowance = 0;
        }
        self.ways_back.push(way);
    }

    fn go_back(&mut self, outer: usize) -> Option<Place> {
        while self.ways_back.len() > outer {
            match self.ways_back.pop()? {
                WayBack::Retry(place) => return Some(place),
                WayBack::Restore { register, position } => self.registers[register as usize] = position,
            }
        }
        None
    }

    fn count_retry(&mut self) {
        self.retries += 1;
        if self.retries == RETRIES_UNRECORDED && !self.program.has_back_references {
            let bits = self.program.forks.saturating_mul(self.text.len() + 1);
            if bits <= LARGEST_RECORD {
                self.tried = vec![0; bits.div_ceil(64)];
            }
        }
    }

    fn is_first_try(&mut self, fork: usize, position: usize) -> bool {
        if self.tried.is_empty() {
            return true;
        }
        let index = position * self.program.forks + fork;
        let (word, bit) = (&mut self.tried[index / 64], 1 << (index % 64));
        let is_first = *word & bit == 0;
        *word |= bit;
        is_first
    }

    #[inline]
    fn read(&self, position: usize, direction: Direction) -> Option<char> {
        match direction {
            Direction::Forward => match *self.text.as_bytes().get(position)? {
                byte if byte.is_ascii() => Some(byte.into()),
                _ => self.text[position..].chars().next(),
            },
            Direction::Backward => self.text[..position].chars().next_back(),
        }
    }

    /// Reads a group's text once more, and returns where it ends. A group that took no part has matched nothing.
    fn read_again(&mut self, register: usize, case: Case, mut position: usize, direction: Direction) -> Option<usize> {
        let mut group = match (self.registers[register], self.registers[register + 1]) {
            (Some(start), Some(end)) => self.text.get(start..end).unwrap_or_default().chars(),
            _ => "".chars(),
        };
        while let Some(wanted) = if direction == Direction::Forward { group.next() } else { group.next_back() } {
            self.allowance = self.allowance.saturating_sub(1);
            let given = self.read(position, direction)?;
            if given != wanted && !(case == Case::Ignored && given.to_lowercase().eq(wanted.to_lowercase())) {
                return None;
            }
            position = moved(position, given, direction);
        }
        Some(position)
    }

    fn is_at(&self, boundary: Boundary, position: usize) -> bool {
        let is_line_end = |direction: Direction| {
            let next = self.read(position, direction);
            next.is_none_or(|next| LINE_ENDS.iter().any(|&(first, last)| (first..=last).contains(&next)))
        };
        let is_word = |direction: Direction| {
            self.read(position, direction).is_some_and(|next| next.is_ascii_alphanumeric() || next == '_')
        };
        match boundary {
            Boundary::TextStart => position == 0,
            Boundary::TextEnd => position == self.text.len(),
            Boundary::LineStart => is_line_end(Direction::Backward),
            Boundary::LineEnd => is_line_end(Direction::Forward),
            Boundary::Word => is_word(Direction::Backward) != is_word(Direction::Forward),
            Boundary::NotWord => is_word(Direction::Backward) == is_word(Direction::Forward),
        }
    }
}

fn moved(position: usize, over: char, direction: Direction) -> usize {
    match direction {
        Direction::Forward => position + over.len_utf8(),
        Direction::Backward => position - over.len_utf8(),
    }
}
