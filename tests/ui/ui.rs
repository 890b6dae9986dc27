//! After changing a message, run this with `TRYBUILD=overwrite`, and read each changed `.stderr` as
//! its author would: on their token, one error per mistake, the fix named.

#[test]
fn mistakes_get_exact_errors() {
    trybuild::TestCases::new().compile_fail("fail/*.rs");
}

#[test]
fn ordinary_rust_builds() {
    trybuild::TestCases::new().pass("pass/*.rs");
}
