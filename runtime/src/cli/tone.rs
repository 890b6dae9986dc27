//! What each kind of text looks like.

use clap::builder::styling::{AnsiColor, Style};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tone {
    Plain,
    Strong,
    Faint,
    Good,
    Caution,
    Bad,
    /// The prompt, headings and what is chosen in a list.
    Accent,
    Added,
    Removed,
    /// Code within a sentence.
    Code,
    Keyword,
    /// A string or a number in code.
    Literal,
    Comment,
}

impl Tone {
    /// Only the terminal's own sixteen colours, which suit its background.
    pub(super) fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Strong => Style::new().bold(),
            Self::Faint | Self::Comment => Style::new().dimmed(),
            Self::Good | Self::Added | Self::Literal => AnsiColor::Green.on_default(),
            Self::Caution => AnsiColor::Yellow.on_default().bold(),
            Self::Bad => AnsiColor::Red.on_default().bold(),
            Self::Accent => AnsiColor::Cyan.on_default().bold(),
            Self::Removed => AnsiColor::Red.on_default(),
            Self::Code => AnsiColor::Cyan.on_default(),
            Self::Keyword => AnsiColor::Magenta.on_default(),
        }
    }
}
