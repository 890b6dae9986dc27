//! What `check` says of shapes.

use helve_shapes::SHAPES;

use crate::server::command;

fn faults(extension: &str) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let output = command(extension, &folder).arg("check").output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    let faults: Vec<String> = printed.lines().filter(|line| line.starts_with("fault: ")).map(str::to_owned).collect();
    assert_eq!(output.status.success(), faults.is_empty(), "{printed}");
    faults
}

#[test]
fn it_finds_no_fault_with_a_shape_that_works() {
    let found: Vec<String> = SHAPES.iter().flat_map(|shape| faults(shape.name)).collect();
    assert_eq!(found, [""; 0]);
}

#[test]
fn it_names_each_shape_that_cannot_work_and_the_cause() {
    let found = faults("unworkable");
    let expected = [
        ("tagged_number", "must hold a struct or a map"),
        ("tagged_text", "must hold a struct or a map"),
        ("tagged_list", "must hold a struct or a map"),
        ("flattened_tagged_number", "must hold a struct or a map"),
        ("tagged_result", "can't be written as the variant \"Radius\""),
        ("wide_in_flatten", "no 128-bit integers"),
        ("wide_in_optional_flatten", "no 128-bit integers"),
        ("keys_in_flatten", "no integer keys"),
        ("keys_in_untagged", "no integer keys"),
        ("pair_keys", "use a list of pairs"),
        ("misdescribed", "#[schemars(with"),
        ("no_default", "#[serde(default)]"),
        ("flattened_number", "can't be flattened"),
        ("flattened_list", "can't be flattened"),
        ("flattened_unit_variants", "can't be flattened"),
    ];
    for (tool, cause) in expected {
        let is_named = |fault: &String| fault.contains(&format!("tool `{tool}`")) && fault.contains(cause);
        assert!(found.iter().any(is_named), "{tool}: {found:#?}");
    }
}
