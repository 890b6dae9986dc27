//! A Rhai engine in which no single step can outrun the watchdog.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use helve::{Args, Result};
use rhai::packages::{Package, StandardPackage};
use rhai::{Array, Dynamic, Engine, EvalAltResult, FLOAT, FnPtr, INT, ImmutableString, Map, Position, Scope};
use serde_json::Value;

use super::sizes::{self, MOST_ITEMS, MOST_TEXT, Variables};
use super::watchdog::Watchdog;
use crate::formats::json_text::{self, MOST_DEPTH};
use crate::ports::plain;
use crate::room::Room;

/// Closures that capture closures form a chain that no limit on size sees, and that is freed recursively.
const MOST_CAPTURED_READS: usize = 200_000;

type Step<T> = Result<T, Box<EvalAltResult>>;

pub fn evaluate(source: &str, input: &Value, watchdog: Watchdog) -> Result<Value> {
    let watchdog = Rc::new(watchdog);
    let mut engine = engine(&watchdog);
    // Unlike a variable, `this` can be changed without Rhai saying so.
    if uses_this(source) {
        sizes::check_every_step(&mut engine);
    }
    let mut scope = Scope::new();
    scope.push_dynamic("input", rhai::serde::to_dynamic(input).map_err(helve::Error::msg)?);
    let result = engine.eval_with_scope::<Dynamic>(&mut scope, source);
    if let Some(reason) = watchdog.verdict() {
        return Err(format!("the script was stopped: {reason}").into());
    }
    to_json(&result.map_err(|error| explain(error.unwrap_inner()))?, 0, &mut Room::new())
}

fn explain(error: &EvalAltResult) -> String {
    match error {
        EvalAltResult::ErrorDataTooLarge(..) => format!("the script was stopped: {error}; {}", sizes::limit()),
        EvalAltResult::ErrorRuntime(thrown, at) => {
            let thrown = to_json(thrown, 0, &mut Room::new()).unwrap_or_else(|error| error.to_string().into());
            format!("the script failed: {} ({at})", plain(&thrown))
        }
        _ => format!("the script failed: {error}"),
    }
}

fn uses_this(source: &str) -> bool {
    let mut without = Engine::new_raw();
    without.set_max_expr_depths(64, 64).set_optimization_level(rhai::OptimizationLevel::None).disable_symbol("this");
    without.compile(source).is_err()
}

fn engine(watchdog: &Rc<Watchdog>) -> Engine {
    // A raw engine has no resolver of modules and doesn't print.
    let mut engine = Engine::new_raw();
    let mut measuring = Engine::new_raw();
    let package = StandardPackage::new();
    package.register_into_engine(&mut engine);
    package.register_into_engine(&mut measuring);
    sizes::check_costly_functions(&mut engine, measuring);
    engine.set_max_call_levels(64).set_max_expr_depths(64, 64).set_max_strings_interned(0);
    // The optimiser runs code before the watchdog is asked.
    engine.set_optimization_level(rhai::OptimizationLevel::None).set_fail_on_invalid_map_property(true);
    for symbol in ["eval", "import", "curry"] {
        engine.disable_symbol(symbol);
    }
    let asked = watchdog.clone();
    engine.on_progress(move |_| asked.verdict().map(|_| Dynamic::UNIT));
    let told = watchdog.clone();
    let reads = Cell::new(0);
    let variables = RefCell::new(Variables::default());
    #[expect(deprecated, reason = "Rhai marks this as deprecated only to say that it may change")]
    engine.on_var(move |name, _, context| {
        let Some(value) = context.scope().get(name) else { return Ok(None) };
        if !variables.borrow_mut().fits(name, value, &told) {
            told.stop(format!("`{name}` is too large; {}", sizes::limit()));
            return Err(EvalAltResult::ErrorTerminated(Dynamic::UNIT, Position::NONE).into());
        }
        if value.is_shared() && reads.replace(reads.get() + 1) == MOST_CAPTURED_READS {
            told.stop(format!(
                "it used variables that closures captured more than the limit of {MOST_CAPTURED_READS} times"
            ));
        }
        Ok(None)
    });
    replace_unbounded(&mut engine);
    engine
}

/// Covers the standard functions that wait, loop or allocate first and check afterwards.
fn replace_unbounded(engine: &mut Engine) {
    let no_sleep = || -> Step<()> { Err("a script can't sleep".into()) };
    engine.register_fn("sleep", move |_: INT| no_sleep()).register_fn("sleep", move |_: FLOAT| no_sleep());
    engine.register_fn("replace", |text: &mut ImmutableString, find: &str, with: &str| replace(text, find, with));
    engine.register_fn("replace", |text: &mut ImmutableString, find: char, with: &str| {
        replace(text, &find.to_string(), with)
    });
    engine.register_fn("pad", pad_text).register_fn("pad", pad_array);
    // These would write out all that a closure has captured, which may include the closure.
    for name in ["to_string", "to_debug", "print", "debug"] {
        engine.register_fn(name, |function: &mut FnPtr| format!("Fn({})", function.fn_name()));
    }
    engine.register_fn("to_json", |map: Map| -> Step<String> {
        Ok(to_json(&map.into(), 0, &mut Room::new()).map_err(|error| error.to_string())?.to_string())
    });
    // Rhai's own evaluates the text as a script, in an engine without these limits.
    engine.register_fn("parse_json", |text: &str| -> Step<Dynamic> {
        rhai::serde::to_dynamic(json_text::parse(text).map_err(|error| error.to_string())?)
    });
}

fn within(size: usize, most: usize) -> Step<()> {
    if size > most { Err(EvalAltResult::ErrorDataTooLarge("Result".to_owned(), Position::NONE).into()) } else { Ok(()) }
}

fn replace(text: &mut ImmutableString, find: &str, with: &str) -> Step<()> {
    within(text.matches(find).count().saturating_mul(with.len()), MOST_TEXT)?;
    *text = text.replace(find, with).into();
    Ok(())
}

fn pad_text(text: &mut ImmutableString, length: INT, fill: &str) -> Step<()> {
    let missing = usize::try_from(length).unwrap_or(0).saturating_sub(text.chars().count());
    within(missing, MOST_TEXT)?;
    text.make_mut().extend(fill.chars().cycle().take(missing));
    Ok(())
}

fn pad_array(items: &mut Array, length: INT, fill: Dynamic) -> Step<()> {
    let length = usize::try_from(length).unwrap_or(0).max(items.len());
    within(length, MOST_ITEMS)?;
    let weight = to_json(&fill, 0, &mut Room::new()).map_err(|error| error.to_string())?.to_string().len();
    within((length - items.len()).saturating_mul(weight), MOST_TEXT)?;
    items.resize(length, fill);
    Ok(())
}

/// Rhai's own conversion has no limit on depth or size.
fn to_json(value: &Dynamic, depth: usize, room: &mut Room) -> Result<Value> {
    if depth > MOST_DEPTH {
        return Err(format!("a value is nested past the limit of {MOST_DEPTH}").into());
    }
    if let Some(items) = value.read_lock::<Array>() {
        return items.iter().map(|item| to_json(item, depth + 1, room)).collect();
    }
    if let Some(map) = value.read_lock::<Map>() {
        let mut fields = Args::new();
        for (key, field) in map.iter() {
            room.take(key.len())?;
            fields.insert(key.to_string(), to_json(field, depth + 1, room)?);
        }
        return Ok(fields.into());
    }
    if value.is_fnptr() || value.as_float().is_ok_and(|number| !number.is_finite()) {
        return Err("a function, an infinity or NaN can't be written as JSON".into());
    }
    room.admit(serde_json::to_value(value)?)
}
