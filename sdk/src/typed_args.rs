//! Reads a call's arguments as Rust types, for hooks, and for the filters and previews of tools made at run time.

use serde::Deserialize;

use crate::events::{AfterTool, BeforeTool};
use crate::reading::{Misfit, Piece, Reader};
use crate::{Args, Error, Result};

macro_rules! typed_args {
    ($($event:ident),*) => {$(
        impl $event {
            /// One of the [`args`](Self::args) as a `T`, by the name that the model uses.
            ///
            /// ```
            /// use helve::prelude::*;
            ///
            /// #[hook(tool = "pay")]
            #[doc = concat!("fn log_payments(event: &", stringify!($event), ") -> Result<()> {")]
            ///     let cents: u64 = event.arg("cents")?;
            ///     let memo: Option<&str> = event.arg("memo")?;
            ///     eprintln!("{cents} cents for {}", memo.unwrap_or("something"));
            ///     Ok(())
            /// }
            /// ```
            ///
            /// # Errors
            ///
            /// If it is no `T`, or is absent and `T` isn't an `Option`.
            pub fn arg<'a, T: Deserialize<'a>>(&'a self, name: &str) -> Result<T> {
                one(self.args(), name)
            }

            /// All the [`args`](Self::args) as a `T`, typically a struct with a field for each that matters.
            ///
            /// # Errors
            ///
            /// If they are no `T`. The error names the argument at fault.
            pub fn args_as<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
                all(self.args())
            }
        }
    )*};
}

typed_args!(BeforeTool, AfterTool);

fn one<'a, T: Deserialize<'a>>(args: &'a Args, name: &str) -> Result<T> {
    match args.get(name) {
        Some(value) => T::deserialize(Reader::of(&Piece::Given(value))).map_err(|error| unreadable(name, &error)),
        None => T::deserialize(Reader::of(&Piece::Null)).map_err(|_| absent(args, name)),
    }
}

pub(crate) fn all<'a, T: Deserialize<'a>>(args: &'a Args) -> Result<T> {
    let object = Piece::Object(args.iter().map(|(name, value)| (name.into(), Piece::Given(value))).collect());
    let at_fault = |error: &Misfit| args.keys().nth(*error.positions().first()?);
    T::deserialize(Reader::of(&object)).map_err(|error| match at_fault(&error) {
        Some(name) => unreadable(name, &error),
        None => Error::msg(format_args!("the arguments can't be read as `{}`: {error}", std::any::type_name::<T>())),
    })
}

fn unreadable(name: &str, error: &Misfit) -> Error {
    Error::msg(format_args!("the argument `{name}` can't be read: {error}"))
}

fn absent(args: &Args, name: &str) -> Error {
    /// A hook runs before validation, so a call may have any number.
    const MOST_NAMED: usize = 12;
    let mut names: Vec<String> = args.keys().take(MOST_NAMED).map(|name| format!("`{name}`")).collect();
    if args.len() > MOST_NAMED {
        names.push("…".to_owned());
    }
    let present = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
    Error::msg(format_args!("the call has no argument `{name}`; it has {present}"))
}
