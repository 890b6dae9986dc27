//! Judges a tool's answer by what serde_json and another validator make of the same arguments.

use helve_shapes::{Shape, Usage};
use jsonschema::Validator;
use serde_json::{Value, json};

use crate::generator::{pointers, text_of};

/// The text of a result, or of a refusal.
pub type Answer = Result<String, String>;

pub struct Oracle {
    usage: &'static Usage,
    derived: Validator,
    name: String,
    pub accepted: usize,
    pub refused: usize,
    pub faults: Vec<String>,
}

impl Oracle {
    pub fn new(shape: &Shape, usage: &'static Usage) -> Self {
        let derived = jsonschema::validator_for(&(usage.schema)()).unwrap();
        let name = format!("{} {}", shape.name, usage.tool);
        Self { usage, derived, name, accepted: 0, refused: 0, faults: Vec::new() }
    }

    pub fn read(&self, args: &Value) -> Option<String> {
        (self.usage.read)(&text_of(args)).map(|read| read.debug)
    }

    pub fn judge(&mut self, args: &Value, answer: &Answer) {
        let fault = match answer {
            Ok(got) => {
                self.accepted += 1;
                self.fault_of_accepted(args, got)
            }
            Err(refusal) => {
                self.refused += 1;
                self.fault_of_refused(args, refusal)
            }
        };
        self.faults.extend(fault.map(|fault| format!("{}: {} gave {answer:?}, {fault}", self.name, text_of(args))));
    }

    fn fault_of_accepted(&self, args: &Value, got: &str) -> Option<String> {
        let Some(expected) = self.read(args) else {
            // Only coercion can explain it, and the other tests hold that to its rules.
            let may_be_coerced = pointers(args).iter().any(|pointer| match args.pointer(pointer).unwrap() {
                Value::Null => true,
                Value::String(text) => text == "12",
                Value::Number(number) => number.is_f64() && number.as_f64().unwrap().fract() == 0.0,
                _ => false,
            });
            return (!may_be_coerced).then(|| "which serde refuses".to_owned());
        };
        if got != expected {
            return Some(format!("and serde gives {expected}"));
        }
        self.lost_field(args).map(|pointer| format!("which loses {pointer}"))
    }

    fn fault_of_refused(&self, args: &Value, refusal: &str) -> Option<String> {
        let is_valid = self.derived.is_valid(&serde_json::from_str(&text_of(args)).unwrap());
        let is_about_a_stray_field = refusal.contains("not a known field") || refusal.contains("exactly one of");
        let has_stray_null = is_about_a_stray_field && text_of(args).contains("null");
        if is_valid && self.is_written_back(args) && !has_stray_null {
            return Some("although serde reads all of it".to_owned());
        }
        let says_where = refusal.split("was not run.").nth(1).is_some_and(|reason| reason.contains('`'));
        let wants = ["expected", "it takes", "not a known field", "leave it out", "key is refused", "exactly one"];
        let is_empty = refusal.contains("expected an object, got an object");
        (!says_where || is_empty || !wants.iter().any(|words| refusal.contains(words)))
            .then(|| "which doesn't say where and what".to_owned())
    }

    /// Whether serde reads the arguments, and has every field of theirs when it writes them again.
    fn is_written_back(&self, args: &Value) -> bool {
        let Some(read) = (self.usage.read)(&text_of(args)) else { return false };
        let written: Value = serde_json::from_str(&read.written).unwrap();
        let is_there =
            |pointer: &String| written.pointer(pointer).is_some() || args.pointer(pointer).unwrap().is_null();
        pointers(args).iter().all(is_there) && self.lost_field(args).is_none()
    }

    /// A field whose value makes no difference to what serde reads.
    fn lost_field(&self, args: &Value) -> Option<String> {
        let as_given = self.read(args);
        let others = [json!(3), json!(4), json!("zzz"), json!("2001-01-01"), json!(true), json!(false), json!([])];
        pointers(args).into_iter().skip(1).find(|pointer| {
            let differs = |other: &Value| {
                let mut changed = args.clone();
                *changed.pointer_mut(pointer).unwrap() = other.clone();
                self.read(&changed) != as_given
            };
            !args.pointer(pointer).unwrap().is_null() && !others.iter().any(differs)
        })
    }
}

/// Fails with the first fault of each oracle, and if one of them saw too little to judge by.
pub fn assert_faultless(oracles: &[Oracle]) {
    let idle =
        oracles.iter().filter(|oracle| oracle.accepted == 0).map(|it| format!("{}: nothing was accepted", it.name));
    let faults: Vec<String> = oracles.iter().filter_map(|oracle| oracle.faults.first().cloned()).chain(idle).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
