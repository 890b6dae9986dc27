//! An extension's instance, which calls on several threads share.
//!
//! What needs it to be `Send + Sync` is reached through [`Instance`], so a type that isn't has one error, at the field.

use std::any::Any;
use std::marker::PhantomData;
use std::sync::Arc;

use super::{Absent, BadArgument, Invocation, ParamKind, Shared, ToolParameter};
use crate::BoxFuture;
use crate::context::typed;

/// The condition of an `impl Extension`. The constant is an expression that checks each field, so after an error in that
/// the compiler says nothing more, at the `impl` or wherever the extension is named.
#[diagnostic::on_unimplemented(
    message = "the extension `{Self}` has a field that threads can't share",
    label = "its calls run at the same time, so it must be `Send + Sync`",
    note = "put such a field in a `Mutex`, and use an `Arc` in place of an `Rc`"
)]
pub trait SharedByThreads<const FIELDS_CHECKED: bool>: Send + Sync {}

#[diagnostic::do_not_recommend]
impl<T: Send + Sync> SharedByThreads<true> for T {}

pub fn is_shared_by_threads<T: SharedByThreads<FIELDS_CHECKED>, const FIELDS_CHECKED: bool>() {}

#[diagnostic::on_unimplemented(
    message = "an extension can't hold `{Self}`, which threads can't share",
    label = "the extension's calls run at the same time, so this must be `Send + Sync`",
    note = "use a `Mutex` or an atomic in place of a `Cell` or a `RefCell`, and an `Arc` in place of an `Rc`",
    note = "put a value that serves one thread at a time, such as a database connection, in a `Mutex`",
    note = "add `+ Send + Sync` to a `dyn` type"
)]
pub trait SharedField {}

#[diagnostic::do_not_recommend]
impl<T: Send + Sync + ?Sized> SharedField for T {}

/// Its functions are used where its bounds hold, and [`Absent`]'s otherwise.
pub struct Instance<T>(PhantomData<T>);

impl<T> Absent for Instance<T> {}

impl<T: Any + Send + Sync> Instance<T> {
    /// Asks nothing of the field, as the author may have vouched for the whole type.
    pub fn holds<Field: ?Sized>() {}

    pub fn share(instance: T) -> Shared {
        Arc::new(instance)
    }

    pub fn shared_this(instance: &Shared) -> Arc<T> {
        typed(instance.clone())
    }

    /// For a method, whose future holds the instance.
    pub fn drop_values_that_are_not_send_before_await<'a, Output>(
        future: impl Future<Output = Output> + Send + 'a,
    ) -> BoxFuture<'a, Output> {
        // `Box::pin` would be one more function to compile for each future.
        Box::into_pin(Box::new(future) as Box<dyn Future<Output = Output> + Send + 'a>)
    }
}

/// [`ToolParameter`] with other advice, for a type that is spelt as an extension's state would be.
#[diagnostic::on_unimplemented(
    message = "`{Self}` can't be a tool's parameter",
    label = "a tool's parameters are what the model writes",
    note = "keep this in a field of an `#[extension]`, and make the tool a method that takes `&self`",
    note = "`#[create] fn new(cx: Context)` fills that field, from `cx.config()`, `cx.resource()` or `cx.handle()`",
    note = "for the session, the caller or the UI, take `call: &Call`",
    note = "if the model is to write it, take a plain type that is `Deserialize + JsonSchema`"
)]
pub trait WrittenByModel<'a, Marker>: Sized {
    const KIND: ParamKind<'a>;

    fn take(invocation: &'a Invocation, index: usize) -> Result<Self, BadArgument>;
}

#[diagnostic::do_not_recommend]
impl<'a, Marker, T: ToolParameter<'a, Marker>> WrittenByModel<'a, Marker> for T {
    const KIND: ParamKind<'a> = <T as ToolParameter<'a, Marker>>::KIND;

    fn take(invocation: &'a Invocation, index: usize) -> Result<Self, BadArgument> {
        <T as ToolParameter<'a, Marker>>::take(invocation, index)
    }
}
