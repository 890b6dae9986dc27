//! Filters and previews as people write them.
#![deny(warnings)]

use std::sync::Arc;

use helve::prelude::*;

type Object = helve::Args;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Context {
    depth: u8,
}

#[extension]
struct Shell;

#[extension]
impl Shell {
    /// Has a filter of each kind of parameter.
    #[tool(approval(filter = typed, preview = Self::borrows))]
    fn run(&self, _program: String, _words: &[&str], _script: ReadPath, _type: Option<&str>, _context: Context) {}

    pub(crate) fn typed(self: Arc<Self>, mut program: String, script: &ReadPath, context: Context, _: Call) -> bool {
        program.push('/');
        script.as_given().starts_with(program) && context.depth > 1
    }

    fn borrows<'a>(program: &'a str, words: &[&str], r#type: Option<&'a str>) -> Result<String, &'a str> {
        Ok(words.join(r#type.ok_or(program)?))
    }

    /// Has filters that take all the arguments.
    #[tool(approval(filter = aliased, preview = without_receiver))]
    fn all(&self, _args: Vec<String>) {}

    fn aliased(&self, _all: &Object, _caller: &helve::Call) -> Decision {
        Decision::Ask
    }

    fn without_receiver(_shell: &Self, _: &Args) -> String {
        String::new()
    }

    /// Has a filter for each platform, and a preview of nothing.
    #[tool(approval(filter = by_platform, preview = fixed))]
    fn either(&self) {}

    #[cfg(any())]
    fn by_platform(&self, _: &Args, _: &Call) -> bool {
        true
    }

    #[cfg(all())]
    fn by_platform(_: &Args) -> bool {
        false
    }

    fn fixed() -> String {
        String::new()
    }

    /// Has them elsewhere.
    #[tool(approval(filter = elsewhere(self, &program, call), preview = self::describe(words, pair)))]
    fn far(&self, _program: String, _words: &[&str], #[arg(rename = "pair")] (_, _): (u8, u8)) {}
}

impl Shell {
    fn elsewhere(&self, program: &str, call: &Call) -> std::io::Result<bool> {
        Ok(!call.has_scope(program))
    }
}

fn describe(words: &[&str], pair: (u8, u8)) -> String {
    format!("{words:?} {pair:?}")
}

fn main() {}
