//! What is known of one model at one address, beyond the rules of its API.

use std::collections::{BTreeSet, HashSet};

use helve::catalog::Wire;
use helve::model::Thinking;

/// Beyond this many refused pieces all are forgotten, and each costs one more refusal.
const MOST_REFUSED: usize = 100_000;

/// A way in which a server or a model departs from what we would send.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Quirk {
    NoTemperature,
    /// Many models take one only while they don't think.
    NoTemperatureWith(Thought),
    /// This holds for one request.
    TemperatureOutOfRange,
    NoStopSequences,
    NoForcedTool,
    /// It can be made to call some tool, but not a certain one.
    NoNamedTool,
    /// This holds for one request, as it may be about that one's schema or tools.
    NoOutputSchema,
    NoStreamOptions,
    NoCacheKey,
    NoCacheMarks,
    /// Its gateway charges for writes to its cache, so it has one that must be asked for.
    CacheMarks,
    NoSummary,
    NoEncryptedReasoning,
    NoThinkingWithTools,
    MaxCompletionTokens,
    /// It takes an effort, and no budget.
    AdaptiveThinking,
    /// This is its word for off.
    ThinkingBetweenTools,
    /// A call's id must be nine letters or digits.
    ShortIds,
    NoUserAfterResults,
    /// Even another model's calls need a signature.
    SignedCalls,
    /// Even another model's calls need a `reasoning_content`.
    ReasoningOnCalls,
    DocumentUrls,
    /// It doesn't take back the fields that it added.
    NoVendorFields,
}

/// What a request says of thinking.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Thought {
    Unsaid,
    Off,
    On,
}

pub(crate) enum Lesson {
    Quirk(Quirk),
    /// It lacks these levels.
    Levels(Vec<Thinking>),
    OutputLimit(u32),
    /// It doesn't take the pictures, files or reasoning with these fingerprints.
    Pieces(Vec<u64>),
}

impl Lesson {
    /// Whether it is about the model, and not just about one request.
    pub(crate) fn lasts(&self) -> bool {
        !matches!(self, Self::Quirk(Quirk::NoOutputSchema | Quirk::TemperatureOutOfRange))
    }
}

#[derive(Clone, Default)]
pub(crate) struct Lessons {
    quirks: BTreeSet<Quirk>,
    lacked_levels: Vec<Thinking>,
    pub(crate) output_limit: Option<u32>,
    refused_pieces: HashSet<u64>,
}

impl Lessons {
    pub(crate) fn of_api(wire: Wire) -> Self {
        let quirk = match wire {
            Wire::OpenAi => Some(Quirk::NoStopSequences),
            Wire::Ollama => Some(Quirk::NoForcedTool),
            _ => None,
        };
        Self { quirks: quirk.into_iter().collect(), ..Self::default() }
    }

    /// Says whether it was news.
    pub(crate) fn add(&mut self, lesson: &Lesson) -> bool {
        match lesson {
            Lesson::Quirk(quirk) => self.quirks.insert(*quirk),
            Lesson::Levels(levels) => {
                let new: Vec<Thinking> = levels.iter().copied().filter(|it| !self.lacked_levels.contains(it)).collect();
                self.lacked_levels.extend(&new);
                !new.is_empty()
            }
            Lesson::OutputLimit(limit) => self.output_limit.replace(*limit) != Some(*limit),
            Lesson::Pieces(pieces) => {
                if self.refused_pieces.len() > MOST_REFUSED {
                    self.refused_pieces.clear();
                }
                let before = self.refused_pieces.len();
                self.refused_pieces.extend(pieces);
                self.refused_pieces.len() > before
            }
        }
    }

    pub(crate) fn has(&self, quirk: Quirk) -> bool {
        self.quirks.contains(&quirk)
    }

    /// The fingerprint is taken only if anything was ever refused.
    pub(crate) fn refuses(&self, fingerprint: impl FnOnce() -> u64) -> bool {
        !self.refused_pieces.is_empty() && self.refused_pieces.contains(&fingerprint())
    }

    /// The level that works and is nearest to the one wanted. Of two it is the lower, unless that is off.
    pub(crate) fn nearest(&self, wanted: Thinking) -> Option<Thinking> {
        let rank = |level: Thinking| Thinking::ALL.iter().position(|other| *other == level).unwrap_or(0);
        let working = Thinking::ALL.iter().copied().filter(|level| !self.lacked_levels.contains(level));
        // Who asks for real thinking is better served by the model's default than by none.
        let candidates = working.filter(|level| *level != Thinking::Off || rank(wanted) <= rank(Thinking::Minimal));
        candidates.min_by_key(|level| (rank(*level).abs_diff(rank(wanted)), *level == Thinking::Off))
    }
}

/// A level as OpenAI names it, and most others after them.
pub(crate) fn effort(level: Thinking) -> &'static str {
    if level == Thinking::Off { "none" } else { level.name() }
}

/// The levels that a list of efforts doesn't name.
pub(crate) fn levels_beyond(efforts: &[&str]) -> Vec<Thinking> {
    Thinking::ALL.iter().copied().filter(|level| !efforts.contains(&effort(*level))).collect()
}
