//! Why a pattern can't be compiled.

#[derive(Clone, Debug, thiserror::Error)]
pub enum PatternError {
    #[error("a `{0}` is never closed")]
    Unclosed(char),
    #[error("a `)` closes nothing")]
    Unopened,
    #[error("a `{0}` has nothing to repeat")]
    NothingToRepeat(char),
    #[error("a range ends before it starts")]
    BackwardRange,
    #[error("it ends in a backslash")]
    TrailingBackslash,
    #[error("`\\{0}` is not a known escape, or is incomplete")]
    Escape(char),
    #[error("`{0}` is not a known Unicode property")]
    Property(String),
    #[error("a `(?` starts no known kind of group")]
    GroupKind,
    #[error("it refers back to a group that it doesn't have")]
    MissingGroup,
    #[error("it is nested too deeply, or repeats too much")]
    TooLarge,
}
