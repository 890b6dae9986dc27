//! Hooks that read the arguments as Rust types.

use helve::prelude::*;
use helve::{Failure, Hook};
use helve_runtime::testing::{TestAgent, json};
use serde::Deserialize;
use serde_json::Value;

use crate::workshop::assert_fails;

#[extension]
struct Till;

#[extension]
impl Till {
    /// Pays.
    #[tool]
    fn till_pay(_payee: &str, #[arg(default = 900)] _cents: u64, _memo: Option<&str>) {}
}

#[derive(Deserialize)]
struct Payment<'a> {
    payee: &'a str,
    cents: u16,
}

/// The result of a call whose hook blocks it with what it has read.
async fn read_before(args: Value, read: fn(&BeforeTool) -> Result<String>) -> Output {
    let hook = Hook::new(move |mut event: BeforeTool| async move {
        event.block(read(&event)?);
        Ok(event)
    });
    call_with(hook, args).await
}

async fn call_with(hook: Hook, args: Value) -> Output {
    let agent = TestAgent::builder().extension::<Till>().host(|host| host.contribute(Contribution::new().hook(hook)));
    agent.start().await.call("till_pay", args).await
}

fn payment(event: &BeforeTool) -> Result<String> {
    let Payment { payee, cents } = event.args_as()?;
    Ok(format!("{cents} to {payee}"))
}

#[tokio::test]
async fn an_argument_is_given_defaulted_or_none() {
    let output = read_before(json!({"payee": "Ann"}), |event| {
        let (payee, cents): (&str, u64) = (event.arg("payee")?, event.arg("cents")?);
        Ok(format!("{payee} {cents} {:?}", event.arg::<Option<String>>("memo")?))
    });
    assert_fails(&output.await, Failure::Refused, "Ann 900 None");
}

#[tokio::test]
async fn an_argument_is_coerced_first() {
    assert_fails(&read_before(json!({"payee": "Ann", "cents": "5"}), payment).await, Failure::Refused, "5 to Ann");
}

#[tokio::test]
async fn a_misspelt_name_is_told_the_names_that_there_are() {
    let output = read_before(json!({"payee": "Ann"}), |event| event.arg("payer")).await;
    assert_fails(&output, Failure::Refused, "the call has no argument `payer`; it has ");
    assert!(output.to_text().contains("`payee`"), "{}", output.to_text());
}

#[tokio::test]
async fn an_argument_of_another_type_is_named() {
    let output = read_before(json!({"payee": "Ann"}), |event| event.arg("cents")).await;
    assert_fails(&output, Failure::Refused, "the argument `cents` can't be read: invalid type: number");
}

#[tokio::test]
async fn a_struct_names_the_argument_that_it_refuses() {
    let output = read_before(json!({"payee": "Ann", "cents": 70_000}), payment).await;
    assert_fails(&output, Failure::Refused, "the argument `cents` can't be read: invalid value: integer `70000`");
}

#[tokio::test]
async fn a_struct_names_the_argument_that_is_missing() {
    assert_fails(&read_before(json!({}), payment).await, Failure::Refused, "missing field `payee`");
}

#[tokio::test]
async fn a_hook_after_the_call_reads_them_too() {
    let hook = Hook::new(|mut event: AfterTool| async {
        let text = format!("{} to {}", event.arg::<u64>("cents")?, event.args_as::<Payment<'_>>()?.payee);
        event.set_output(Output::text(text));
        Ok(event)
    });
    assert_eq!(call_with(hook, json!({"payee": "Ann"})).await.to_text(), "900 to Ann");
}
