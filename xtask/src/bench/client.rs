//! Has the client in tests/bench/client drive a stdio server.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use super::cargo;
use crate::process;

pub const MEBIBYTE: f64 = 1024.0 * 1024.0;

pub struct Client {
    program: PathBuf,
    call: Call,
}

/// A call, and the text that must answer it.
pub struct Call {
    pub tool: &'static str,
    pub arguments: &'static str,
    pub result: &'static str,
}

#[derive(Clone, Copy)]
pub enum Load {
    InFlight(usize),
    /// The client sends all that it can, and reads nothing for three seconds.
    Flood,
}

/// What a server took, from its start to its last answer.
pub struct Usage {
    pub seconds: f64,
    /// Includes its exit.
    pub cpu_seconds: f64,
    pub peak_mebibytes: f64,
}

impl Client {
    pub fn build(call: Call) -> Result<Self> {
        Ok(Self { program: cargo::release("client", "client")?, call })
    }

    /// Starts the server with this command line, and makes so many calls.
    pub fn drive(&self, server: &[OsString], load: Load, calls: usize) -> Result<Usage> {
        let load = match load {
            Load::InFlight(calls) => calls.to_string(),
            Load::Flood => "flood".to_owned(),
        };
        let Call { tool, arguments, result } = self.call;
        let mut client = Command::new(&self.program);
        client.args([&load, &calls.to_string(), tool, arguments, result]).args(server);
        let printed: Value = serde_json::from_str(&process::run(&mut client)?)?;
        let figure = |key: &str| printed[key].as_f64().with_context(|| format!("the client gave no `{key}`"));
        Ok(Usage {
            seconds: figure("seconds")?,
            cpu_seconds: figure("cpu_seconds")?,
            peak_mebibytes: figure("peak_bytes")? / MEBIBYTE,
        })
    }
}
