//! Tools from closures.

use std::sync::{Arc, OnceLock};

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Body, Signature, ToolDefinition};
use crate::__private::{Invocation, ParamKind, ParamSpec, ToolFuture, ToolValue, schema_of};
use crate::{Args, Call, Output, Result, schema};

impl ToolDefinition {
    /// A tool whose parameters are the fields of `A`.
    pub fn new<A, R, F>(
        name: impl Into<String>,
        description: impl Into<String>,
        run: impl Fn(A, Call) -> F + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema,
        R: ToolValue,
        F: Future<Output = Result<R>> + Send + 'static,
    {
        let fields = ParamSpec { name: "arguments", kind: ParamKind::of::<A>(), flatten: true, ..ParamSpec::EMPTY };
        let signature = Signature { params: vec![fields].into(), ..Signature::default() };
        Self::built(name.into(), description.into(), signature, move |invocation| {
            let started = invocation.decode(0).map(|args| run(args, invocation.call.clone()));
            Box::pin(async move { Ok(settle(started?.await)) })
        })
    }

    /// A tool with a JSON Schema written by hand, against which its arguments are validated.
    pub fn raw<R, F>(
        name: impl Into<String>,
        description: impl Into<String>,
        schema: Value,
        run: impl Fn(Args, Call) -> F + Send + Sync + 'static,
    ) -> Self
    where
        R: ToolValue,
        F: Future<Output = Result<R>> + Send + 'static,
    {
        Self::built(name.into(), description.into(), Signature::given(schema), move |invocation| {
            let started = run(invocation.args().clone(), invocation.call.clone());
            Box::pin(async move { Ok(settle(started.await)) })
        })
    }

    pub(crate) fn built(
        name: String,
        description: String,
        signature: Signature,
        run: impl for<'a> Fn(&'a Invocation) -> ToolFuture<'a> + Send + Sync + 'static,
    ) -> Self {
        Self::assemble(name.into(), description.into(), signature, Body::Built(Arc::new(run)))
    }

    /// Says that its results have the schema of `T`.
    #[must_use]
    pub fn with_output<T: JsonSchema>(self) -> Self {
        self.with_output_schema(schema::of_result(schema_of::<T>))
    }

    /// Says that its results have this schema.
    #[inline]
    #[must_use]
    pub fn with_output_schema(mut self, schema: Value) -> Self {
        self.signature = Arc::new(Signature {
            params: self.signature.params.clone(),
            input: self.signature.input.clone(),
            elsewhere: self.signature.elsewhere.clone(),
            output: OnceLock::from(Some(schema)),
            ..Signature::default()
        });
        self
    }
}

fn settle<R: ToolValue>(result: Result<R>) -> Output {
    result.map_or_else(Output::error, R::into_output)
}
