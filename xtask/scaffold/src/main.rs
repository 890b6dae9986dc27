//! `scaffold TEMPLATE NAME [QUESTION=ANSWER…]` is `cargo generate --silent --no-workspace` on a local template.

use std::env;

use anyhow::{Result, bail};
use cargo_generate::{GenerateArgs, TemplatePath, Vcs};

fn main() -> Result<()> {
    let mut arguments = env::args().skip(1);
    let (Some(template), Some(name)) = (arguments.next(), arguments.next()) else {
        bail!("usage: scaffold TEMPLATE NAME [QUESTION=ANSWER…]");
    };
    cargo_generate::generate(GenerateArgs {
        template_path: TemplatePath { path: Some(template), ..TemplatePath::default() },
        name: Some(name),
        define: arguments.collect(),
        silent: true,
        no_workspace: true,
        vcs: Some(Vcs::None),
        ..GenerateArgs::default()
    })?;
    Ok(())
}
