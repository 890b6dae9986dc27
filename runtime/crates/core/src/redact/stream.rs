//! Redaction of text that arrives in pieces.

use super::finder::Extent;
use super::redactor::Redactor;

/// Redacts one text piece by piece. What it gives adds up to what the whole text would be redacted to.
pub struct RedactingStream {
    redactor: Redactor,
    /// The end of the text so far, where that could be the start of a secret or of a marker.
    held: String,
}

impl Redactor {
    /// Starts on a text that arrives in pieces, between which a secret may be split.
    pub fn stream(&self) -> RedactingStream {
        RedactingStream { redactor: self.clone(), held: String::new() }
    }
}

impl RedactingStream {
    /// Takes the next piece, and gives what can be shown now, which may be nothing.
    pub fn push(&mut self, piece: &str) -> String {
        self.held.push_str(piece);
        self.release(Extent::MoreMayFollow)
    }

    /// Ends the text, and gives what was held back. The stream is then ready for another text.
    pub fn finish(&mut self) -> String {
        self.release(Extent::Whole)
    }

    fn release(&mut self, extent: Extent) -> String {
        if self.redactor.is_empty() {
            return std::mem::take(&mut self.held);
        }
        let mut clean = String::with_capacity(self.held.len());
        self.held = self.redactor.replace(&self.held, extent, &mut clean).to_owned();
        clean
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::super::finder::MARKER;
    use super::*;

    /// Pieces that make up secrets, escapes and markers, so that random texts are full of near misses.
    const PIECES: [&str; 20] = [
        "a",
        "b",
        "ab",
        " ",
        "+",
        "/",
        "%",
        "%2",
        "%20",
        "%2f",
        "\\",
        "\\/",
        "\\u00e9",
        "\\ud83d",
        "\\ude00",
        "é",
        "😀",
        "[helve:",
        "redacted]",
        MARKER,
    ];

    fn pieces(random: &mut Rng, count: usize) -> String {
        (0..count).map(|_| PIECES[random.usize(..PIECES.len())]).collect()
    }

    fn redactor_of(secret: &str) -> Redactor {
        let redactor = Redactor::default();
        redactor.add(secret);
        redactor
    }

    /// A redactor with some secrets, and a text that holds them whole and in part.
    fn case(random: &mut Rng) -> (Redactor, String) {
        let redactor = redactor_of("dact");
        let secrets: Vec<String> = (2..6).map(|count| pieces(random, count)).collect();
        let mut text = String::new();
        for _ in 0..6 {
            let secret = &secrets[random.usize(..secrets.len())];
            redactor.add(secret);
            text += &secret[..secret.floor_char_boundary(random.usize(..secret.len() * 2))];
            let count = random.usize(..3);
            text += &pieces(random, count);
        }
        (redactor, text)
    }

    #[test]
    fn however_a_text_is_cut_its_pieces_add_up_to_the_whole_redacted() {
        let mut changed = 0;
        for seed in 0..3000 {
            let mut random = Rng::with_seed(seed);
            let (redactor, text) = case(&mut random);
            let (mut stream, mut shown, mut rest) = (redactor.stream(), String::new(), text.as_str());
            while !rest.is_empty() {
                let (piece, after) = rest.split_at(rest.floor_char_boundary(random.usize(..7)));
                shown += &stream.push(piece);
                rest = after;
            }
            shown += &stream.finish();
            assert_eq!(shown, redactor.text(&text), "seed {seed}: {text}");
            changed += usize::from(shown != text);
        }
        assert!(changed > 2000, "only {changed} texts held a secret");
    }

    #[test]
    fn redacting_twice_changes_nothing_and_markers_stay_whole() {
        for seed in 0..3000 {
            let (redactor, text) = case(&mut Rng::with_seed(seed));
            let once = redactor.text(&text);
            assert_eq!(redactor.text(&once), once, "seed {seed}: {text}");
            assert!(once.matches(MARKER).count() >= text.matches(MARKER).count(), "seed {seed}: {text}");
        }
    }

    #[test]
    fn only_the_possible_start_of_a_secret_is_held_back() {
        let mut stream = redactor_of("open-sesame").stream();
        assert_eq!(stream.push("say open-"), "say ");
        assert_eq!(stream.push("air, 100%41, open-ses"), "open-air, 100%41, ");
        assert_eq!(stream.push("ame"), MARKER);
        assert_eq!(stream.push(" or op"), " or ");
        assert_eq!(stream.finish(), "op");
    }

    #[test]
    fn a_secret_of_backslashes_takes_no_exponential_time() {
        let secret = "\\".repeat(100);
        assert_eq!(redactor_of(&secret).text(&secret.repeat(2)), MARKER);
    }
}
