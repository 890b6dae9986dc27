//! What each kind of text looks like.

use clap::builder::styling::{AnsiColor, Style};
use parking_lot::RwLock;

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

/// The tones that a theme can set, by their names there.
pub(super) const NAMED: [(&str, Tone); 12] = [
    ("strong", Tone::Strong),
    ("faint", Tone::Faint),
    ("good", Tone::Good),
    ("caution", Tone::Caution),
    ("bad", Tone::Bad),
    ("accent", Tone::Accent),
    ("added", Tone::Added),
    ("removed", Tone::Removed),
    ("code", Tone::Code),
    ("keyword", Tone::Keyword),
    ("literal", Tone::Literal),
    ("comment", Tone::Comment),
];

static THEME: RwLock<Vec<(Tone, Style)>> = RwLock::new(Vec::new());

pub(super) fn set_theme(styles: Vec<(Tone, Style)>) {
    *THEME.write() = styles;
}

impl Tone {
    pub(super) fn style(self) -> Style {
        THEME.read().iter().find(|(tone, _)| *tone == self).map_or_else(|| self.usual_style(), |(_, style)| *style)
    }

    /// Only the terminal's own sixteen colours, which suit its background.
    fn usual_style(self) -> Style {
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
