//! An error is shown with its causes, whatever its type and whichever member returns it.

use std::error::Error as StdError;
use std::io;

use anyhow::Context as _;
use helve::Failure;
use helve::prelude::*;
use helve_runtime::testing::TestAgent;

use crate::workshop::assert_fails;

const CHAIN: &str = "can't save: can't write: disk full";

#[derive(Debug, thiserror::Error)]
#[error("can't save")]
struct SaveError(#[source] WriteError);

#[derive(Debug, thiserror::Error)]
#[error("can't write")]
struct WriteError(#[source] io::Error);

#[derive(Debug, thiserror::Error)]
#[error("can't save: {0}")]
struct Repeating(#[source] WriteError);

#[derive(Debug, thiserror::Error)]
#[error("can't {0}")]
struct Borrowing<'a>(&'a str, #[source] WriteError);

type Saved = Result<(), SaveError>;

fn write_error() -> WriteError {
    WriteError(io::Error::other("disk full"))
}

fn save() -> Saved {
    Err(SaveError(write_error()))
}

fn boxed() -> Box<dyn StdError> {
    SaveError(write_error()).into()
}

#[extension]
struct Saving;

macro_rules! failing {
    ($($name:ident, $async_name:ident -> $type:ty = $value:expr;)*) => {
        const FAILING: &[&str] = &[$(stringify!($name), stringify!($async_name)),*];

        #[extension]
        impl Saving {$(
            /// Fails.
            #[tool]
            fn $name(&self) -> $type {
                $value
            }

            /// Fails later.
            #[tool]
            async fn $async_name(&self) -> $type {
                $value
            }
        )*}
    };
}

failing! {
    typed, typed_later -> Result<(), SaveError> = save();
    aliased, aliased_later -> Saved = save();
    text, text_later -> Result<String, SaveError> = save().map(|()| String::new());
    opaque, opaque_later -> Result<(), impl StdError> = save();
    ours, ours_later -> Result<()> = Ok(save()?);
    anyhow, anyhow_later -> anyhow::Result<()> = Err(write_error()).context("can't save");
    local_box, local_box_later -> Result<u8, Box<dyn StdError>> = Err(boxed());
    sent_box, sent_box_later -> Result<(), Box<dyn StdError + Send + Sync>> = Ok(save()?);
    wrapped, wrapped_later -> io::Result<()> = save().map_err(io::Error::other);
    repeating, repeating_later -> Result<(), Repeating> = Err(Repeating(write_error()));
    borrowing, borrowing_later -> Result<(), Borrowing<'_>> = Err(Borrowing("save", write_error()));
    displayed, displayed_later -> Result<u8, &str> = Err(CHAIN);
    inner, inner_later -> Result<Saved> = Ok(save());
    inner_box, inner_box_later -> io::Result<Result<(), Box<dyn StdError>>> = Ok(Err(boxed()));
    outer, outer_later -> Result<Result<(), String>, SaveError> = save().map(Ok);
    outer_box, outer_box_later -> Result<Saved, Box<dyn StdError>> = Err(boxed());
}

#[extension]
impl Saving {
    /// Has a filter that fails.
    #[tool(approval(filter = judge))]
    fn filtered(&self) {}

    fn judge() -> Result<bool, SaveError> {
        save().map(|()| true)
    }

    /// Has a preview that fails, and that the macro can't see.
    #[tool(approval(preview = self::describe))]
    fn previewed(&self) {}

    /// Has a hook that fails.
    #[tool]
    fn hooked(&self) {}

    #[hook(tool = "hooked")]
    async fn watch(&self, _: &BeforeTool) -> Saved {
        save()
    }

    /// Fails.
    #[command]
    fn save_all(&self) -> Saved {
        save()
    }
}

fn describe(_: &Args) -> Result<String, Box<dyn StdError>> {
    Err(boxed())
}

#[extension]
struct Unmade;

#[extension]
impl Unmade {
    #[create]
    fn new() -> Result<Self, SaveError> {
        save().map(|()| Self)
    }
}

#[tokio::test]
async fn a_tools_error_has_each_cause_once() {
    let agent = TestAgent::of::<Saving>().await;
    for tool in FAILING {
        let output = agent.call(tool, "{}").await;
        assert_eq!((output.failure(), output.to_text().as_str()), (Some(Failure::Failed), CHAIN), "{tool}");
    }
}

#[tokio::test]
async fn the_error_of_a_filter_a_preview_or_a_hook_has_its_causes() {
    let agent = TestAgent::of::<Saving>().await;
    for tool in ["filtered", "previewed", "hooked"] {
        assert_fails(&agent.call(tool, "{}").await, Failure::Refused, CHAIN);
    }
}

#[tokio::test]
async fn a_commands_error_has_its_causes() {
    let agent = TestAgent::of::<Saving>().await;
    let output = agent.conversation().await.command("save_all", "").await;
    assert_fails(&output, Failure::Failed, CHAIN);
}

#[tokio::test]
async fn the_reason_that_an_extension_is_inactive_has_its_causes() {
    let agent = TestAgent::builder().extension::<Unmade>().start().await;
    let reasons = format!("{:?}", agent.extensions());
    assert!(reasons.contains(CHAIN), "{reasons}");
}
