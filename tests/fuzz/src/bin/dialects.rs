//! A schema that compiles does so in every dialect, and outside strict mode still takes what it took.
#![no_main]

use helve::model::Dialect;
use helve_fuzz::{object, root_schema};
use helve_runtime::schema::lower;
use libfuzzer_sys::arbitrary::Unstructured;
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut data = Unstructured::new(bytes);
    let (Ok(args), Ok(mut schema)) = (object(&mut data, 3), root_schema(&mut data)) else { return };
    state_objects(&mut schema);
    let was_taken = jsonschema::draft202012::new(&schema).ok().map(|original| original.is_valid(&args));
    // A union at the root becomes one object, in which a field is as the branches that declare it say.
    let is_united = schema.get("anyOf").or(schema.get("oneOf")).or(schema.get("allOf")).is_some();
    for &dialect in Dialect::ALL {
        let lowered = lower(&schema, dialect);
        let (Some(was_taken), sent) = (was_taken, lowered.schema()) else { continue };
        assert!(sent["type"] == "object" && sent["properties"].is_object(), "{dialect}: {schema} became {sent}");
        let validator = jsonschema::draft202012::new(sent)
            .unwrap_or_else(|error| panic!("{dialect}: {schema} became {sent}: {error}"));
        let is_lost = was_taken && !is_united && !lowered.is_strict() && !validator.is_valid(&args);
        assert!(!is_lost, "{dialect}: {schema} became {sent}, which refuses {args}");
    }
});

/// A schema with fields and no type is meant for objects, and lowering takes it so.
fn state_objects(schema: &mut Value) {
    match schema {
        Value::Array(items) => {
            for item in items {
                state_objects(item);
            }
        }
        Value::Object(keywords) => {
            if keywords.contains_key("properties") {
                keywords.entry("type").or_insert("object".into());
            }
            for value in keywords.values_mut() {
                state_objects(value);
            }
        }
        _ => {}
    }
}
