//! Which functions `filter`, `preview`, `covers`, `diff` and `concurrent` can name, and what they can take.

use std::any::Any;
use std::borrow::Borrow;
use std::fmt::{self, Display};
use std::sync::Arc;

use super::{BadArgument, Given, Invocation, Known, MemberResult, Shared, this};
use crate::{Args, Call, Decision, Diff, Error, Result, ToolDefinition};

/// A call that a filter or a preview is asked about.
pub struct JudgedCall {
    /// The arguments with every default that the schema states.
    pub shown: Args,
    /// The arguments that the tool will decode. Serde's defaults are left to serde, whose result may differ.
    pub passed: Args,
    pub call: Call,
}

/// The same for generated code, which takes an argument just as the tool will.
pub struct Judging {
    shown: Args,
    pub invocation: Invocation,
}

impl Judging {
    pub(super) fn new(tool: Arc<ToolDefinition>, judged: JudgedCall) -> Self {
        let JudgedCall { shown, passed, call } = judged;
        Self { shown, invocation: Invocation::new(tool, Given::Object(Box::new(passed.into())), call) }
    }

    #[inline]
    pub fn instance(&self) -> &Shared {
        self.invocation.instance()
    }
}

// As an error it passes through a filter's `Result`, and the pipeline still knows whose mistake it is.
impl std::error::Error for BadArgument {}

impl Display for BadArgument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[diagnostic::on_unimplemented(
    message = "a filter can't return `{Self}`",
    label = "return a `Decision`, a `bool` that is `true` to ask, or a `Result` of either"
)]
pub trait FilterResult {
    fn settle(self) -> Result<Decision>;
}

#[diagnostic::do_not_recommend]
impl FilterResult for Decision {
    #[inline]
    fn settle(self) -> Result<Decision> {
        Ok(self)
    }
}

#[diagnostic::do_not_recommend]
impl FilterResult for bool {
    #[inline]
    fn settle(self) -> Result<Decision> {
        Ok(if self { Decision::Ask } else { Decision::Run })
    }
}

#[diagnostic::do_not_recommend]
impl<T: FilterResult, E: Display> FilterResult for Result<T, E> {
    fn settle(self) -> Result<Decision> {
        FilterResult::settle(self.map_err(Error::msg)?)
    }
}

#[diagnostic::on_unimplemented(
    message = "`covers` can't return `{Self}`",
    label = "return a `Vec<String>` of what the call needs, or a `Result` of it"
)]
pub trait CoversResult {
    fn settle(self) -> Result<Vec<String>>;
}

#[diagnostic::do_not_recommend]
impl<T: Into<String>> CoversResult for Vec<T> {
    fn settle(self) -> Result<Vec<String>> {
        Ok(self.into_iter().map(Into::into).collect())
    }
}

#[diagnostic::do_not_recommend]
impl<T: CoversResult, E: Display> CoversResult for Result<T, E> {
    fn settle(self) -> Result<Vec<String>> {
        CoversResult::settle(self.map_err(Error::msg)?)
    }
}

#[diagnostic::on_unimplemented(
    message = "`diff` can't return `{Self}`",
    label = "return a `Diff`, an `Option` or a `Vec` of them, or a `Result` of any of these"
)]
pub trait DiffResult {
    fn settle(self) -> Result<Vec<Diff>>;
}

#[diagnostic::do_not_recommend]
impl DiffResult for Diff {
    #[inline]
    fn settle(self) -> Result<Vec<Diff>> {
        Ok(vec![self])
    }
}

#[diagnostic::do_not_recommend]
impl DiffResult for Option<Diff> {
    #[inline]
    fn settle(self) -> Result<Vec<Diff>> {
        Ok(self.into_iter().collect())
    }
}

#[diagnostic::do_not_recommend]
impl DiffResult for Vec<Diff> {
    #[inline]
    fn settle(self) -> Result<Vec<Diff>> {
        Ok(self)
    }
}

#[diagnostic::do_not_recommend]
impl<T: DiffResult, E: Display> DiffResult for Result<T, E> {
    fn settle(self) -> Result<Vec<Diff>> {
        DiffResult::settle(self.map_err(Error::msg)?)
    }
}

/// A function that `concurrent` names. The marker says whether it is a method.
#[diagnostic::on_unimplemented(
    message = "this function can't judge a call's arguments",
    label = "it must take `&Args`, after `&self` if it is a method, and return `{Wanted}` or a `Result` of it",
    note = "it can't be `async`"
)]
pub trait Judge<Owner, Wanted, Marker> {
    fn judge(self, instance: &Shared, args: &Args) -> Result<Wanted>;
}

#[diagnostic::do_not_recommend]
impl<Owner, Wanted, F: Fn(&Args) -> R, R: MemberResult<Wanted>> Judge<Owner, Wanted, fn()> for F {
    fn judge(self, _: &Shared, args: &Args) -> Result<Wanted> {
        MemberResult::settle(self(args))
    }
}

#[diagnostic::do_not_recommend]
impl<Owner: Any, Wanted, F: Fn(&Owner, &Args) -> R, R: MemberResult<Wanted>> Judge<Owner, Wanted, fn(Owner)> for F {
    fn judge(self, instance: &Shared, args: &Args) -> Result<Wanted> {
        MemberResult::settle(self(this(instance), args))
    }
}

/// A filter or preview whose signature the macro can't see. The marker says whether it is a method, and whether it
/// takes the call.
#[diagnostic::on_unimplemented(
    message = "this function can't judge a call's arguments",
    label = "list the tool's parameters that it takes, as in `filter = is_large(amount, &payee)`",
    note = "only a function in the tool's own `impl` block gets them by the names in its signature",
    note = "or have it take `&Args`, after `&self` if it is a method, and then `&Call` if it wants that",
    note = "it can't be `async`"
)]
pub trait CallJudge<Owner, Marker> {
    type Returned;

    fn judge(self, judging: &Judging) -> Self::Returned;
}

#[diagnostic::do_not_recommend]
impl<Owner, F: Fn(&Args) -> R, R> CallJudge<Owner, fn()> for F {
    type Returned = R;

    fn judge(self, judging: &Judging) -> R {
        self(&judging.shown)
    }
}

#[diagnostic::do_not_recommend]
impl<Owner: Any, F: Fn(&Owner, &Args) -> R, R> CallJudge<Owner, fn(Owner, Args)> for F {
    type Returned = R;

    fn judge(self, judging: &Judging) -> R {
        self(this(judging.instance()), &judging.shown)
    }
}

#[diagnostic::do_not_recommend]
impl<Owner, F: Fn(&Args, &Call) -> R, R> CallJudge<Owner, fn(Call)> for F {
    type Returned = R;

    fn judge(self, judging: &Judging) -> R {
        self(&judging.shown, &judging.invocation.call)
    }
}

#[diagnostic::do_not_recommend]
impl<Owner: Any, F: Fn(&Owner, &Args, &Call) -> R, R> CallJudge<Owner, fn(Owner, Args, Call)> for F {
    type Returned = R;

    fn judge(self, judging: &Judging) -> R {
        self(this(judging.instance()), &judging.shown, &judging.invocation.call)
    }
}

/// What a filter or a preview can take under any name.
#[diagnostic::on_unimplemented(
    message = "the tool has no parameter of this name",
    label = "name it as the tool does, or take helve's `&Args` or `&Call`"
)]
pub trait OfTheCall<'a> {
    fn take(judging: &'a Judging) -> Self;
}

#[diagnostic::do_not_recommend]
impl<'a> OfTheCall<'a> for &'a Args {
    #[inline]
    fn take(judging: &'a Judging) -> Self {
        &judging.shown
    }
}

#[diagnostic::do_not_recommend]
impl<'a> OfTheCall<'a> for &'a Call {
    #[inline]
    fn take(judging: &'a Judging) -> Self {
        &judging.invocation.call
    }
}

#[diagnostic::do_not_recommend]
impl OfTheCall<'_> for Call {
    #[inline]
    fn take(judging: &Judging) -> Self {
        judging.invocation.call.clone()
    }
}

impl<'a, T: OfTheCall<'a>> Known<T> {
    /// `args: &Args` is all the arguments, even if the tool has a parameter named `args`.
    pub fn unless_of_the_call<Taken>(judging: &'a Judging, _: Result<Taken, BadArgument>) -> Result<T, BadArgument> {
        Ok(T::take(judging))
    }
}

/// The type under which a filter or a preview takes one of the tool's arguments.
#[diagnostic::on_unimplemented(
    message = "the tool takes this argument as `{Taken}`, not as `{Self}`",
    label = "write `{Taken}` here"
)]
pub trait SameArgument<Taken> {
    fn of(taken: Taken) -> Self;
}

/// Going through [`Is`] keeps the compiler from assuming that the two are the same, and then blaming the macro.
#[diagnostic::do_not_recommend]
impl<T, Taken: Is<T>> SameArgument<Taken> for T {
    fn of(taken: Taken) -> Self {
        taken.itself()
    }
}

pub trait Is<T> {
    fn itself(self) -> T;
}

impl<T> Is<T> for T {
    fn itself(self) -> T {
        self
    }
}

/// The same for a reference, as `&str` is to a `String`.
#[diagnostic::on_unimplemented(
    message = "the tool takes this argument as `{Taken}`, not as `{Self}`",
    label = "write `{Taken}` here"
)]
pub trait LentArgument<'a, Taken> {
    fn of(taken: &'a Taken) -> Self;
}

#[diagnostic::do_not_recommend]
impl<'a, T: ?Sized, Taken: Borrow<T>> LentArgument<'a, Taken> for &'a T {
    fn of(taken: &'a Taken) -> Self {
        taken.borrow()
    }
}
