//! The limit on the size of one value, and on its depth, which Rhai walks recursively.
//!
//! Rhai's own check measures a whole array after each `push`, which makes a loop of them quadratic. Here a variable
//! is measured less often the larger it is.

use std::any::TypeId;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use rhai::{Array, Blob, Dynamic, Engine, INT, ImmutableString};

use super::watchdog::Watchdog;

pub const MOST_TEXT: usize = 4 << 20;
pub const MOST_ITEMS: usize = 500_000;
const MOST_NESTING: usize = 10_000;

/// About what making an item takes, so a value grows by no great factor before it is measured again.
const REST_PER_ITEM: Duration = Duration::from_nanos(if cfg!(debug_assertions) { 2000 } else { 200 });

pub fn limit() -> String {
    let mib = MOST_TEXT >> 20;
    format!("the limit is that a value may hold {mib} MiB of text and {MOST_ITEMS} items, nested {MOST_NESTING} deep")
}

#[derive(Default)]
struct Size {
    items: usize,
    text: usize,
    nesting: usize,
}

impl Size {
    fn fits(&self) -> bool {
        self.items <= MOST_ITEMS && self.text <= MOST_TEXT && self.nesting <= MOST_NESTING
    }

    /// Adds the value's own items or text, which takes no walk. Asking for its type is far cheaper than a failed cast.
    fn add_outermost(&mut self, value: &Dynamic) {
        if value.is_string() {
            self.text += value.as_immutable_string_ref().map_or(0, |text| text.len());
        } else if value.is_array() {
            self.items += value.as_array_ref().map_or(0, |items| items.len());
        } else if value.is_map() {
            self.items += value.as_map_ref().map_or(0, |fields| fields.len());
        } else if value.is_blob() {
            self.items += value.as_blob_ref().map_or(0, |bytes| bytes.len());
        }
    }

    /// Adds all that is in the value, or enough of it to be over the limit.
    fn add(&mut self, value: &Dynamic, depth: usize) {
        self.nesting = self.nesting.max(depth);
        self.add_outermost(value);
        if value.is_array()
            && self.fits()
            && let Ok(items) = value.as_array_ref()
        {
            for item in items.iter() {
                self.add(item, depth + 1);
            }
        } else if value.is_map()
            && self.fits()
            && let Ok(fields) = value.as_map_ref()
        {
            for field in fields.values() {
                self.add(field, depth + 1);
            }
        }
    }
}

/// When each variable is next to be measured, in the time that the script has run.
#[derive(Default)]
pub struct Variables {
    due: HashMap<String, Duration>,
}

impl Variables {
    /// Whether a variable that is being used is, as far as is known, within the limit.
    pub fn fits(&mut self, name: &str, value: &Dynamic, watchdog: &Watchdog) -> bool {
        let mut size = Size::default();
        size.add_outermost(value);
        if size.items == 0 || self.due.get(name).is_some_and(|due| watchdog.ran() < *due) {
            return size.fits();
        }
        let mut whole = Size::default();
        whole.add(value, 0);
        self.due.insert(name.to_owned(), watchdog.ran() + REST_PER_ITEM * whole.items.min(MOST_ITEMS) as u32);
        whole.fits()
    }
}

/// Has Rhai measure after every step.
pub fn check_every_step(engine: &mut Engine) {
    engine.set_max_string_size(MOST_TEXT).set_max_array_size(MOST_ITEMS).set_max_map_size(MOST_ITEMS);
}

/// Some functions take far more memory or time than their first argument does, in one step, and that argument may
/// never have been in a variable. These are run by an engine that measures.
pub fn check_costly_functions(engine: &mut Engine, mut measuring: Engine) {
    check_every_step(&mut measuring);
    let measuring = Rc::new(measuring);
    let text = TypeId::of::<ImmutableString>();
    let character = TypeId::of::<char>();
    let integer = TypeId::of::<INT>();
    let blob = TypeId::of::<Blob>();
    let splits: &[&str] = &["split", "split_rev"];
    let costly: [(&[&'static str], &[TypeId]); 10] = [
        (&["blob"], &[integer]),
        (&["blob"], &[integer, integer]),
        (&["pad"], &[blob, integer, integer]),
        (&["to_array"], &[blob]),
        (&["sort", "sort_desc", "order", "order_desc"], &[TypeId::of::<Array>()]),
        (&["split", "to_chars"], &[text]),
        (splits, &[text, text]),
        (splits, &[text, character]),
        (splits, &[text, text, integer]),
        (splits, &[text, character, integer]),
    ];
    for (names, types) in costly {
        for &name in names {
            let measuring = measuring.clone();
            engine.register_raw_fn(name, types, move |_, arguments| {
                let rest: Array = arguments[1..].iter().map(|argument| (**argument).clone()).collect();
                measuring.ensure_data_size_within_limits(arguments[0])?;
                measuring.eval_fn_call::<Dynamic>(name, Some(&mut *arguments[0]), rest)
            });
        }
    }
}
