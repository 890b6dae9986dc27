//! Makes identifiers, random values and sequences. Randomness comes from the operating system.

use helve::PortType::{Json, Number, Text};
use helve::{Engine, Inputs, Port, Preset, Result};
use serde_json::Value;
use uuid::Uuid;

use crate::ports::{count, integer, text_or};
use crate::random::below;
use crate::room::{collect, fitted, reserve};

type Make = fn(Inputs) -> Result<Value>;

const GENERATE: Engine<Make> = Engine::new("generate", |make, inputs| fitted(make(inputs)?));

const LETTERS_AND_DIGITS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

#[rustfmt::skip]
pub static TABLE: &[Preset<Make>] = &[
    GENERATE.preset("generate_uuid", "Random UUID", "Makes a random UUID (version 4).",
        |_| Ok(Uuid::new_v4().to_string().into()), &[], Text),
    GENERATE.preset("generate_uuid_v7", "Time-ordered UUID", "Makes a UUID that sorts by when it was made (version 7).",
        |_| Ok(Uuid::now_v7().to_string().into()), &[], Text),
    GENERATE.preset("generate_uuid_v5", "UUID from a name", "Makes the UUID that a name always has (version 5).", named, &[
        Port::required("name", Text, "The name."),
        Port::optional("namespace", Text, "A UUID. By default the one for domain names."),
    ], Text),
    GENERATE.preset("generate_token", "Random token", "Makes random bytes, in hexadecimal.",
        token, &[Port::optional("bytes", Number, "How many. 16 by default.")], Text),
    GENERATE.preset("generate_integer", "Random integer", "Picks a whole number in a range, each as likely as the next.",
        pick, &[Port::required("min", Number, "The least."), Port::required("max", Number, "The greatest.")], Number),
    GENERATE.preset("generate_range", "Range", "Lists the whole numbers from `start` up to but not including `end`.", range, &[
        Port::optional("start", Number, "0 by default."),
        Port::required("end", Number, "Where to stop."),
        Port::optional("step", Number, "1 by default. May be negative."),
    ], Json),
    GENERATE.preset("generate_password", "Random password", "Makes a random password. Like any result, it is kept in a session's log.",
        password, &[
        Port::optional("length", Number, "20 by default."),
        Port::optional("characters", Text, "Those to draw from. By default, ASCII letters and digits."),
    ], Text),
];

fn named(inputs: Inputs) -> Result<Value> {
    let namespace = inputs.value("namespace").as_str().map(Uuid::try_parse).transpose();
    let namespace = namespace.map_err(|error| format!("`namespace` is not a UUID: {error}"))?;
    Ok(Uuid::new_v5(&namespace.unwrap_or(Uuid::NAMESPACE_DNS), inputs.text("name").as_bytes()).to_string().into())
}

fn token(inputs: Inputs) -> Result<Value> {
    let length = count(inputs, "bytes", 16)?;
    reserve(length, 2)?;
    let mut bytes = vec![0; length];
    getrandom::fill(&mut bytes).map_err(helve::Error::msg)?;
    Ok(data_encoding::HEXLOWER.encode(&bytes).into())
}

fn pick(inputs: Inputs) -> Result<Value> {
    let min = integer(inputs, "min")?.unwrap_or(0);
    let max = integer(inputs, "max")?.unwrap_or(0);
    let choices = u64::try_from(max - min).map_err(|_| "`min` is above `max`")? + 1;
    Ok((min + below(choices)? as i64).into())
}

fn password(inputs: Inputs) -> Result<Value> {
    let alphabet: Vec<char> = text_or(inputs, "characters", LETTERS_AND_DIGITS).chars().collect();
    if alphabet.is_empty() {
        return Err("`characters` can't be empty".into());
    }
    let length = count(inputs, "length", 20)?;
    reserve(length, char::MAX.len_utf8())?;
    let drawn = (0..length).map(|_| Ok(alphabet[below(alphabet.len() as u64)? as usize]));
    Ok(drawn.collect::<Result<String>>()?.into())
}

fn range(inputs: Inputs) -> Result<Value> {
    let start = integer(inputs, "start")?.unwrap_or(0);
    let end = integer(inputs, "end")?.unwrap_or(0);
    let step = Some(integer(inputs, "step")?.unwrap_or(1)).filter(|step| *step != 0).ok_or("`step` can't be 0")?;
    let numbers = std::iter::successors(Some(start), |number| Some(number + step));
    collect(numbers.take_while(|number| (end - number).signum() == step.signum()).map(|number| Ok(number.into())))
}
