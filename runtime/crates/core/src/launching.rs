//! What differs between systems in starting a program.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The flag of Windows that keeps the console's Ctrl-C from a child, as a process group of its own does on Unix.
#[cfg(windows)]
pub const NEW_PROCESS_GROUP: u32 = 0x200;

/// A command that runs in `folder`. `search_path` is the child's own `PATH`, if it is given one.
pub fn command(program: &OsStr, args: &[OsString], folder: &Path, search_path: Option<&OsStr>) -> Command {
    let folder = plain(folder);
    let mut command = Command::new(locate(program, folder, search_path));
    command.current_dir(folder);
    #[cfg(windows)]
    if let Some(line) = line_for_cmd(program, args) {
        std::os::windows::process::CommandExt::raw_arg(&mut command, line);
        return command;
    }
    command.args(args);
    command
}

/// The value of `PATH` among a child's own variables.
pub fn search_path_in<Text: AsRef<OsStr>>(variables: &[(Text, Text)]) -> Option<&OsStr> {
    variables.iter().rfind(|(name, _)| name.as_ref().eq_ignore_ascii_case("PATH")).map(|(_, value)| value.as_ref())
}

/// A path as other programs take it. Windows resolves paths to the form `\\?\C:\…`, in which a `/` separates
/// nothing, and which neither cmd nor Node can use.
pub fn plain(path: &Path) -> &Path {
    #[cfg(windows)]
    let path = dunce::simplified(path);
    path
}

/// The same, as text.
pub fn plain_text(path: &Path) -> String {
    plain(path).to_string_lossy().into_owned()
}

#[cfg(not(windows))]
fn locate(program: &OsStr, folder: &Path, _: Option<&OsStr>) -> PathBuf {
    from_folder(program, folder)
}

/// By itself Windows tries only `.exe`, and `npx` is `npx.cmd`.
#[cfg(windows)]
fn locate(program: &OsStr, folder: &Path, search_path: Option<&OsStr>) -> PathBuf {
    let path = from_folder(program, folder);
    let folders = search_path.map(OsStr::to_owned).or_else(|| std::env::var_os("PATH"));
    which::which_in(plain(&path), folders, folder).unwrap_or(path)
}

/// Systems differ on whether `./tool` starts at the parent's folder or the child's.
fn from_folder(program: &OsStr, folder: &Path) -> PathBuf {
    let is_path = Path::new(program).components().count() > 1;
    let in_folder = is_path.then(|| std::path::absolute(folder.join(program)).ok()).flatten();
    in_folder.unwrap_or_else(|| program.into())
}

/// The arguments of `cmd /C LINE`, as cmd reads them. It doesn't know the `\"` with which others get a quote, and
/// with `/S` takes all between the outer quotes as it is.
#[cfg(any(windows, test))]
fn line_for_cmd(program: &OsStr, args: &[OsString]) -> Option<OsString> {
    let is_cmd = program.eq_ignore_ascii_case("cmd") || program.eq_ignore_ascii_case("cmd.exe");
    match args {
        [switch, line] if is_cmd && switch.eq_ignore_ascii_case("/C") => {
            Some([OsStr::new("/S /C \""), line, OsStr::new("\"")].into_iter().collect())
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_reaches_cmd_with_its_quotes_as_typed() {
        let line = line_for_cmd("CMD".as_ref(), &["/c".into(), r#"git commit -m "a b""#.into()]);
        assert_eq!(line.unwrap(), r#"/S /C "git commit -m "a b"""#);
    }

    #[test]
    fn other_arguments_are_not_taken_for_a_line() {
        assert_eq!(line_for_cmd("robocopy".as_ref(), &["/C".into(), "a b".into()]), None);
        assert_eq!(line_for_cmd("cmd".as_ref(), &["/C".into(), "npx".into(), "a b".into()]), None);
    }
}
