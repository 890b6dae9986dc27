//! A process on a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::sync::{Arc, Mutex};

use crate::process::{Running, Sandbox, eventually};

pub struct Terminal {
    pub process: Running,
    keys: File,
    shown: Arc<Mutex<Vec<u8>>>,
    read_up_to: usize,
}

impl Terminal {
    pub fn start(sandbox: &Sandbox, args: &[&str]) -> Self {
        Self::with_columns(sandbox, args, 400)
    }

    pub fn with_columns(sandbox: &Sandbox, args: &[&str], columns: u16) -> Self {
        let size = nix::pty::Winsize { ws_row: 50, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 };
        let pty = nix::pty::openpty(&size, None).unwrap();
        let side = || pty.slave.try_clone().unwrap();
        let mut command = sandbox.command(args);
        command.env("TERM", "xterm").env("NO_COLOR", "1").stdin(side()).stdout(side()).stderr(side());
        let (keys, shown) = (File::from(pty.master.try_clone().unwrap()), Arc::<Mutex<Vec<u8>>>::default());
        let (mut screen, sink) = (keys.try_clone().unwrap(), shown.clone());
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(count @ 1..) = screen.read(&mut buffer) {
                sink.lock().unwrap().extend(&buffer[..count]);
            }
        });
        Self { process: Running::of(&mut command), keys, shown, read_up_to: 0 }
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.shown.lock().unwrap()).into()
    }

    /// All that a terminal of this width and any height would show.
    pub fn screen(&self, columns: u16) -> String {
        let mut terminal = vt100::Parser::new(2000, columns, 0);
        terminal.process(&self.shown.lock().unwrap());
        terminal.screen().contents()
    }

    pub fn types(&mut self, keys: &str) -> &mut Self {
        self.keys.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Waits for words that come after those last seen.
    #[track_caller]
    pub fn sees(&mut self, words: &str) -> &mut Self {
        let find = || self.text().get(self.read_up_to..)?.find(words);
        assert!(eventually(|| find().is_some()), "no `{words}` after byte {} of:\n{}", self.read_up_to, self.text());
        self.read_up_to += find().unwrap() + words.len();
        self
    }

    /// Waits for the prompt, and enters a line.
    #[track_caller]
    pub fn enters(&mut self, prompt: &str, line: &str) -> &mut Self {
        self.sees(prompt).types(&format!("{line}\r"))
    }
}
