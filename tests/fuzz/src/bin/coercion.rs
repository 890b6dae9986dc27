//! Whatever the schema and the arguments, only valid arguments run, and valid ones always do.
#![no_main]

use helve::Failure;
use helve_fuzz::{agent_with, block_on, echo, object, root_schema};
use libfuzzer_sys::arbitrary::Unstructured;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut data = Unstructured::new(bytes);
    let (Ok(args), Ok(schema)) = (object(&mut data, 4), root_schema(&mut data)) else { return };
    let output = block_on(async { agent_with(echo(schema.clone())).await.call("echo", args.to_string()).await });
    let Ok(validator) = jsonschema::draft202012::new(&schema) else { return };
    match output.failure() {
        None => assert!(validator.is_valid(output.value().unwrap()), "{args} ran under {schema}"),
        Some(Failure::BadArguments) => assert!(!validator.is_valid(&args), "{args} was refused under {schema}"),
        // The schema itself was refused.
        Some(other) => assert!(output.to_text().contains("declared wrongly"), "{other}: {output:?}"),
    }
});
