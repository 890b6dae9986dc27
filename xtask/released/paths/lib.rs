//! Names every released path, for `cargo xtask released`. It is compiled, and never run.
#![allow(deprecated, unused_imports, reason = "a path is named to show that it exists")]

/// The type has these traits.
macro_rules! traits {
    ($ty:ty: $($bound:path),*) => {{
        fn has<T: $($bound +)*>() {}
        has::<$ty>();
    }};
}

/// The enum has these variants, and no other unless the list ends in `..`.
macro_rules! variants {
    ($path:path: $($variant:ident,)* ..) => {{
        use $path as Enum;
        $(let _ = matches!(crate::any(), Enum::$variant { .. });)*
    }};
    ($path:path: $($variant:ident),*) => {{
        use $path as Enum;
        let ($(Enum::$variant { .. })|*) = crate::any();
    }};
}

/// The type has these methods, with this many parameters. A generic parameter is given a type, and any other `_`.
macro_rules! methods {
    ($ty:ty: $($method:ident $(::<$chosen:ty>)? ($($parameter:ty),*)),*) => {{
        $(let _ = <$ty>::$method $(::<$chosen>)? ($(crate::any::<$parameter>()),*);)*
    }};
}

/// The same, for a free function.
macro_rules! function {
    ($($segment:ident)::+ ($($parameter:ty),*)) => {
        let _ = $($segment)::+($(crate::any::<$parameter>()),*);
    };
}

pub mod runtime;
pub mod sdk;

mod bounds {
    pub use std::error::Error as StdError;
    pub use std::fmt::{Debug, Display};
    pub use std::hash::Hash;
    pub use std::panic::{RefUnwindSafe, UnwindSafe};

    pub use serde::Serialize;
    pub use serde::de::DeserializeOwned;

    pub trait Shareable: Send + Sync + Unpin {}
    impl<T: Send + Sync + Unpin> Shareable for T {}

    pub trait PanicSafe: UnwindSafe + RefUnwindSafe {}
    impl<T: UnwindSafe + RefUnwindSafe> PanicSafe for T {}
}

fn any<T>() -> T {
    unreachable!("this program is never run")
}
