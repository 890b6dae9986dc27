//! Reads a `SKILL.md` without a YAML parser.
//!
//! A server needs only a skill's name, description and body. Those two keys hold text, in any of YAML's five styles.
//! Other keys are passed over.

use helve::catalog::Skill;

#[derive(Debug, PartialEq, thiserror::Error)]
pub(super) enum SkillError {
    #[error("it must start with front matter, between lines of `---`")]
    NoFrontMatter,
    #[error("the front matter needs a `{0}`")]
    Missing(&'static str),
    #[error("`name`: expected 1 to 64 letters, digits and hyphens")]
    BadName,
}

pub(super) fn read(text: &str) -> Result<Skill, SkillError> {
    let lines: Vec<&str> = text.trim_start_matches('\u{feff}').trim_start().lines().collect();
    let mut fences = (0..lines.len()).filter(|&number| lines[number].trim_end() == "---");
    let (Some(0), Some(end)) = (fences.next(), fences.next()) else { return Err(SkillError::NoFrontMatter) };
    let front = &lines[1..end];
    let name = value_of(front, "name").ok_or(SkillError::Missing("name"))?;
    if name.chars().count() > 64 || !name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) {
        return Err(SkillError::BadName);
    }
    let description = value_of(front, "description").ok_or(SkillError::Missing("description"))?;
    Ok(Skill::new(name, description, lines[end + 1..].join("\n").trim_start_matches('\n').trim_end()))
}

/// A key's text, unless it has none.
fn value_of(front: &[&str], key: &str) -> Option<String> {
    let mut lines = front.iter();
    let first = lines.find_map(|line| line.strip_prefix(key)?.trim_start().strip_prefix(':'))?.trim();
    let more: Vec<&str> = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t'])).copied().collect();
    let value = match first.chars().next() {
        Some('|') => literal(&more),
        Some('>') => folded(&more),
        _ => unquoted(folded(&[&[first], more.as_slice()].concat()).trim()),
    };
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// The lines, less the first one's indentation.
fn literal(lines: &[&str]) -> String {
    let first = lines.iter().find(|line| !line.trim().is_empty()).copied().unwrap_or_default();
    let indentation = &first[..first.len() - first.trim_start().len()];
    lines.iter().map(|line| line.strip_prefix(indentation).unwrap_or(line.trim_start())).collect::<Vec<_>>().join("\n")
}

/// A line's end is a space, and a blank line is a line's end.
fn folded(lines: &[&str]) -> String {
    let lines: Vec<&str> = lines.iter().map(|line| line.trim()).collect();
    lines.split(|line| line.is_empty()).map(|paragraph| paragraph.join(" ")).collect::<Vec<_>>().join("\n")
}

/// Prose that merely starts with a quotation stays as it is.
fn unquoted(text: &str) -> String {
    if let Some(inner) = text.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')) {
        return inner.replace("''", "'");
    }
    // JSON's escapes are the usual ones of YAML's double quotes.
    serde_json::from_str(&text.replace('\n', "\\n")).unwrap_or_else(|_| text.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_description_is_read_in_every_style() {
        let cases = [
            ("Tidy logs: fix #12", "Tidy logs: fix #12"),
            ("Tidy\n  logs", "Tidy logs"),
            ("\n  Tidy logs", "Tidy logs"),
            ("'Ada''s logs'", "Ada's logs"),
            (r#""Say \"hi\"\u0021""#, "Say \"hi\"!"),
            (r#""Tidy" means trim"#, r#""Tidy" means trim"#),
            (">-\n  Tidy\n  logs\n\n  often", "Tidy logs\noften"),
            ("|\n  Tidy:\n    - logs", "Tidy:\n  - logs"),
        ];
        for (written, meant) in cases {
            let text = format!("---\ndescription: {written}\nname: tidy\n---\nBody");
            assert_eq!(read(&text).unwrap().description(), meant, "{written}");
        }
    }

    #[test]
    fn a_file_from_windows_is_read() {
        let skill = read("\u{feff}\r\n--- \r\nname: \"tidy\"\r\ndescription: Logs\r\n---\r\n\r\nOne\r\n---\r\nTwo\r\n")
            .unwrap();
        assert_eq!([skill.name(), skill.description(), skill.body()], ["tidy", "Logs", "One\n---\nTwo"]);
    }

    #[test]
    fn a_nested_key_is_not_the_skills_own() {
        let text = "---\nmetadata:\n  description: Inner\nname: tidy\n---";
        assert_eq!(read(text).err(), Some(SkillError::Missing("description")));
    }

    #[test]
    fn what_is_not_a_skill_is_refused() {
        assert_eq!(read("Prose\n---\nname: a\n---").err(), Some(SkillError::NoFrontMatter));
        assert_eq!(read("---\nname: a\ndescription: b").err(), Some(SkillError::NoFrontMatter));
        assert_eq!(read("---\nname: a/b\ndescription: c\n---").err(), Some(SkillError::BadName));
    }
}
