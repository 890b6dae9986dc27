//! Putting files in place for a test, in the ways that people save them.

use std::path::Path;

/// Writes a file, and makes its folders.
pub fn put(folder: impl AsRef<Path>, name: &str, contents: impl AsRef<[u8]>) {
    let path = folder.as_ref().join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, contents).unwrap();
}

pub fn text_of(folder: impl AsRef<Path>, name: &str) -> String {
    std::fs::read_to_string(folder.as_ref().join(name)).unwrap()
}

/// One text as different editors save it, each with its name.
pub fn savings(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    vec![
        ("plain", text.into()),
        ("byte-order mark", format!("\u{feff}{text}").into()),
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("CR", text.replace('\n', "\r").into()),
        ("no final newline", text.trim_end().into()),
        ("blank lines around", format!("\n{text}\n\n").into()),
        ("UTF-16LE", marked.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("UTF-16BE", marked.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("Latin-1", text.chars().map(|c| u8::try_from(c).unwrap()).collect()),
    ]
}

#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

/// Runs the calling test again in a process of its own, and returns whether this is that process.
pub fn alone(env: &[(&str, &str)]) -> bool {
    alone_under(&[], env)
}

/// The same, with the process started by a command that confines it.
pub fn alone_under(command: &[&str], env: &[(&str, &str)]) -> bool {
    if std::env::var_os("TEST_IS_ALONE").is_some() {
        return true;
    }
    let name = std::thread::current().name().unwrap().to_owned();
    let this = std::env::current_exe().unwrap();
    let words = [command, &[this.to_str().unwrap(), "--exact", &name]].concat();
    let mut test = std::process::Command::new(words[0]);
    let output = test.args(&words[1..]).env("TEST_IS_ALONE", "1").envs(env.iter().copied()).output().unwrap();
    assert_says(&String::from_utf8_lossy(&[output.stdout, output.stderr].concat()), &["1 passed"]);
    false
}
