//! Paths as people type them into settings.

use std::fs;
use std::path::Path;

use helve_setting_path::{expand, file, folder};

#[test]
fn a_tilde_is_the_home_folder() {
    let home = std::env::home_dir().unwrap();
    for (written, expected) in [("~", home.clone()), ("~/a/b", home.join("a/b")), ("~//a/", home.join("a"))] {
        assert_eq!(expand("folder", Path::new(written), Path::new("base")).unwrap(), expected);
    }
}

#[test]
fn what_only_a_shell_expands_is_refused() {
    let base = tempfile::tempdir().unwrap();
    for written in ["~ann/notes", "$HOME/notes", "${HOME}/notes", "%APPDATA%/notes", " ~/notes"] {
        let error = folder("folder", Path::new(written), base.path()).unwrap_err().to_string();
        assert!(error.contains("`folder`") && error.contains(written) && error.contains("only `~/`"), "{error}");
    }
}

#[test]
fn such_a_name_is_kept_if_it_exists_or_follows_a_dot() {
    let base = tempfile::tempdir().unwrap();
    fs::create_dir(base.path().join("$there")).unwrap();
    for written in ["$there/notes", "./$new", "./~", "a/~"] {
        assert_eq!(folder("folder", Path::new(written), base.path()).unwrap(), base.path().join(written));
    }
}

#[test]
fn a_file_is_no_folder_and_holds_none() {
    let base = tempfile::tempdir().unwrap();
    fs::write(base.path().join("plain"), "").unwrap();
    for written in ["plain", "plain/", "plain/a/b"] {
        let error = folder("folder", Path::new(written), base.path()).unwrap_err().to_string();
        assert!(error.contains("plain is not a folder"), "{error}");
    }
}

#[cfg(unix)]
#[test]
fn a_link_to_nothing_is_no_folder() {
    let base = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink("gone", base.path().join("link")).unwrap();
    let error = folder("folder", Path::new("link"), base.path()).unwrap_err().to_string();
    assert!(error.contains("link is not a folder"), "{error}");
}

#[test]
fn a_folder_is_no_file() {
    let base = tempfile::tempdir().unwrap();
    let error = file("path", Path::new("."), base.path()).unwrap_err().to_string();
    assert!(error.contains("name a file"), "{error}");
}
