//! What a command line would run.

use brush_parser::ast::{
    AndOr, Command, CommandPrefixOrSuffixItem as Item, CompoundCommand, CompoundList, IoFileRedirectKind as Kind,
    IoFileRedirectTarget as Target, IoRedirect, Pipeline, RedirectList, SimpleCommand,
};
use brush_parser::{Parser, ParserOptions};

use crate::builtins;
use crate::word::Word;

/// The parser recurses and backtracks at each of these, so a line with more is not parsed.
const MOST_BRACKETS: usize = 12;
const MOST_KEYWORDS: usize = 24;
const KEYWORDS: [&str; 9] = ["if", "for", "while", "until", "case", "coproc", "function", "[[", "!"];

/// Each command of a line. An empty item is added if the line does anything else, such as a substitution, an
/// assignment or a redirection to a file. Its commands are still listed, so that a rule can deny them.
pub(crate) fn commands(line: &str) -> Vec<String> {
    let options = ParserOptions { enable_extended_globbing: false, ..ParserOptions::default() };
    let mut reading = Reading { options, commands: Vec::new(), is_opaque: false };
    reading.line(line);
    reading.commands.extend(reading.is_opaque.then(String::new));
    reading.commands
}

struct Reading {
    options: ParserOptions,
    commands: Vec<String>,
    is_opaque: bool,
}

impl Reading {
    fn line(&mut self, line: &str) {
        // Parsers disagree on these: on which are spaces, and on whether a comment goes on after a backslash.
        let is_odd = |letter: char| (letter.is_control() || letter.is_whitespace()) && !" \t\n".contains(letter);
        self.is_opaque |= line.contains(is_odd) || line.contains("\\\n") || line.ends_with('\\');
        // The parser never ends on some unfinished here-documents, so it gets only what comes before one.
        let before_document = line.split_once("<<").map(|(before, _)| before);
        self.is_opaque |= before_document.is_some();
        let line = before_document.unwrap_or(line);
        let parse = || Parser::new(line.as_bytes(), &self.options).parse_program().ok();
        // The parser panics at some numbers, and a line that it can't read is only asked about.
        let program = is_shallow(line).then(|| std::panic::catch_unwind(parse).ok().flatten()).flatten();
        match program {
            Some(program) => self.lists(&program.complete_commands),
            None => self.is_opaque = true,
        }
    }

    fn lists<'a>(&mut self, lists: impl IntoIterator<Item = &'a CompoundList>) {
        for item in lists.into_iter().flat_map(|list| &list.0) {
            self.pipeline(&item.0.first);
            for AndOr::And(pipeline) | AndOr::Or(pipeline) in &item.0.additional {
                self.pipeline(pipeline);
            }
        }
    }

    fn pipeline(&mut self, pipeline: &Pipeline) {
        self.is_opaque |= pipeline.timed.is_some();
        for command in &pipeline.seq {
            self.command(command);
        }
    }

    fn command(&mut self, command: &Command) {
        match command {
            Command::Simple(simple) => self.simple(simple),
            Command::Compound(compound, redirections) => {
                self.compound(compound);
                for redirection in redirections.iter().flat_map(|RedirectList(all)| all) {
                    self.redirection(redirection);
                }
            }
            Command::Function(function) => {
                self.is_opaque = true;
                self.compound(&function.body.0);
            }
            Command::ExtendedTest(..) => self.is_opaque = true,
        }
    }

    fn compound(&mut self, compound: &CompoundCommand) {
        self.is_opaque |= !matches!(compound, CompoundCommand::BraceGroup(_) | CompoundCommand::Subshell(_));
        match compound {
            CompoundCommand::BraceGroup(group) => self.lists([&group.list]),
            CompoundCommand::Subshell(subshell) => self.lists([&subshell.list]),
            CompoundCommand::ForClause(clause) => {
                for value in clause.values.iter().flatten() {
                    self.word(&value.value);
                }
                self.lists([&clause.body.list]);
            }
            CompoundCommand::ArithmeticForClause(clause) => self.lists([&clause.body.list]),
            CompoundCommand::CaseClause(clause) => self.lists(clause.cases.iter().flat_map(|case| &case.cmd)),
            CompoundCommand::IfClause(clause) => {
                self.lists([&clause.condition, &clause.then]);
                for other in clause.elses.iter().flatten() {
                    self.lists(other.condition.iter().chain([&other.body]));
                }
            }
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                self.lists([&clause.0, &clause.1.list]);
            }
            CompoundCommand::Coprocess(coprocess) => self.command(&coprocess.body),
            CompoundCommand::Arithmetic(_) => {}
        }
    }

    fn simple(&mut self, command: &SimpleCommand) {
        let assignments: Vec<Word> =
            command.prefix.iter().flat_map(|it| &it.0).filter_map(|it| self.item(it)).collect();
        let name = command.word_or_name.as_ref().map(|name| self.word(&name.value));
        let arguments: Vec<Word> = command.suffix.iter().flat_map(|it| &it.0).filter_map(|it| self.item(it)).collect();
        let literals: Vec<Option<String>> = arguments.iter().map(Word::literal).collect();
        // Bash takes a word such as `a[0]=1` or `a+=1` for an assignment, whatever the parser made of it.
        let is_plain = |name: String| !name.is_empty() && !name.contains('=') && builtins::is_plain(&name, &literals);
        self.is_opaque |= !assignments.is_empty() || !name.as_ref().and_then(Word::literal).is_some_and(is_plain);
        if let Some(name) = name {
            self.commands.push([name].iter().chain(&arguments).map(Word::spelt).collect::<Vec<_>>().join(" "));
        }
    }

    fn item(&mut self, item: &Item) -> Option<Word> {
        match item {
            Item::Word(word) | Item::AssignmentWord(_, word) => return Some(self.word(&word.value)),
            Item::IoRedirect(redirection) => self.redirection(redirection),
            Item::ProcessSubstitution(_, subshell) => {
                self.is_opaque = true;
                self.lists([&subshell.list]);
            }
        }
        None
    }

    /// Only joining the two output streams, or throwing one away, touches no file.
    fn redirection(&mut self, redirection: &IoRedirect) {
        let is_harmless = match redirection {
            IoRedirect::File(None | Some(1 | 2), Kind::DuplicateOutput, Target::Fd(1 | 2)) => true,
            IoRedirect::File(None | Some(1 | 2), Kind::DuplicateOutput, Target::Duplicate(word)) => {
                self.word(&word.value);
                word.value == "1" || word.value == "2"
            }
            IoRedirect::File(None | Some(0..=2), _, Target::Filename(word)) | IoRedirect::OutputAndError(word, _) => {
                self.word(&word.value);
                word.value == "/dev/null"
            }
            IoRedirect::File(_, _, Target::ProcessSubstitution(_, subshell)) => {
                self.lists([&subshell.list]);
                false
            }
            _ => false,
        };
        self.is_opaque |= !is_harmless;
    }

    fn word(&mut self, written: &str) -> Word {
        let word = Word::read(written, &self.options);
        self.is_opaque |= word.is_opaque;
        for line in &word.substitutions {
            self.line(line);
        }
        word
    }
}

/// Quotes are not looked at, so no quoting can hide a bracket from the count.
fn is_shallow(line: &str) -> bool {
    let words = line.split(|letter: char| letter.is_whitespace() || ";&|()`".contains(letter));
    words.filter(|word| KEYWORDS.contains(word)).count() <= MOST_KEYWORDS
        && line.matches(['(', '{', '[']).count() <= MOST_BRACKETS
}
