//! Dates and times in ISO 8601. Nothing depends on the machine's own time zone.

use helve::PortType::{Boolean, Json, Number, Text};
use helve::{Engine, Inputs, Port, Preset, Result};
use jiff::fmt::strtime::{self, BrokenDownTime};
use jiff::fmt::temporal::Pieces;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, Unit, Zoned, civil};
use serde_json::{Value, json};

use super::calendar;
use crate::ports::{array, excerpt, number, plain};
use crate::room::{fitted, reserve};

type Work = fn(Inputs) -> Result<Value>;

const DATE: Engine<Work> = Engine::new("date", |work, inputs| fitted(work(inputs)?));

const WHEN: Port = Port::required("date", Text, "Such as 2024-03-09, 2024-03-09T14:30 or 2024-03-09T14:30:00+01:00.");
const ZONE: Port = Port::optional("zone", Text, "Such as Europe/Paris. By default the date's own offset, or else UTC.");
const FORMAT: Port = Port::required("format", Text, "As for strftime, such as %d/%m/%Y %H:%M.");
const FROM: Port = Port::required("from", Text, "The earlier ISO date or time.");
const TO: Port = Port::required("to", Text, "The later one.");
const BETWEEN: &[Port] = &[FROM, TO, ZONE];

#[rustfmt::skip]
pub static TABLE: &[Preset<Work>] = &[
    DATE.preset("date_now", "Now", "Gives the current date and time.",
        |inputs| Ok(written(&Timestamp::from_second(Timestamp::now().as_second())?.to_zoned(zone_or_utc(inputs)?))),
        &[Port::optional("zone", Text, "Such as Europe/Paris. UTC by default.")], Text),
    DATE.preset("date_parse", "Parse a date", "Reads a date in a given format, and writes it in ISO 8601.",
        parse, &[Port::required("text", Text, "The date as it is written."), FORMAT, ZONE], Text),
    DATE.preset("date_format", "Format a date", "Writes a date in a given format, with English names.",
        format, &[WHEN, FORMAT, ZONE], Text),
    DATE.preset("date_in_zone", "Change time zone", "Gives the same moment in another time zone.",
        |inputs| Ok(written(&moment(inputs, "date")?)), &[WHEN, Port::required("zone", Text, "Such as Asia/Tokyo.")], Text),
    DATE.preset("date_add", "Add to a date", "Adds a duration to a date. Days and months follow the calendar.",
        add, &[WHEN, Port::required("duration", Text, "Such as 3 days, 1 month ago, 2h 30m or P1Y2M."), ZONE], Text),
    DATE.preset("date_days_between", "Days between", "Counts the calendar days from one date to another.",
        |inputs| Ok(moment(inputs, "from")?.date().until(moment(inputs, "to")?.date())?.get_days().into()), BETWEEN, Number),
    DATE.preset("date_seconds_between", "Seconds between", "Counts the seconds from one moment to another.",
        |inputs| number(moment(inputs, "from")?.duration_until(&moment(inputs, "to")?).as_secs_f64()), BETWEEN, Number),
    DATE.preset("date_to_unix", "To Unix time", "Gives the seconds from 1970 to a date.",
        |inputs| number(moment(inputs, "date")?.timestamp().as_duration().as_secs_f64()), &[WHEN, ZONE], Number),
    DATE.preset("date_from_unix", "From Unix time", "Gives the date so many seconds after 1970.",
        from_unix, &[Port::required("seconds", Number, "Seconds, not milliseconds."), ZONE], Text),
    DATE.preset("date_weekday", "Weekday", "Gives the English name of a date's day of the week.",
        |inputs| Ok(strtime::format("%A", &moment(inputs, "date")?)?.into()), &[WHEN, ZONE], Text),
    DATE.preset("date_iso_week", "ISO week", "Gives a date's ISO week, such as 2025-W01.",
        |inputs| Ok(strtime::format("%G-W%V", &moment(inputs, "date")?)?.into()), &[WHEN, ZONE], Text),
    DATE.preset("date_is_past", "In the past", "Says whether a date is before now.",
        |inputs| Ok((moment(inputs, "date")?.timestamp() < Timestamp::now()).into()), &[WHEN, ZONE], Boolean),
    DATE.preset("date_difference", "Age", "Gives the time from one date to another, as whole `years`, `months` and `days`.",
        difference, BETWEEN, Json),
    DATE.preset("date_working_days", "Working days", "Counts the Mondays to Fridays from one date up to but not including another.",
        working_days, &[FROM, TO, Port::optional("holidays", Json, "An array of dates that don't count."), ZONE], Number),
    DATE.preset("date_period", "Start and end", "Gives the `first` and `last` day of a date's week, month, quarter or year.",
        period, &[WHEN, Port::required("unit", Text, "week (from Monday), month, quarter or year."), ZONE], Json),
];

fn zone(inputs: Inputs) -> Result<Option<TimeZone>> {
    let named = Some(inputs.text("zone").trim()).filter(|name| !name.is_empty());
    let find =
        |name| TimeZone::get(name).map_err(|_| format!("{} is not a time zone such as Europe/Paris", excerpt(name)));
    Ok(named.map(find).transpose()?)
}

fn zone_or_utc(inputs: Inputs) -> Result<TimeZone> {
    Ok(zone(inputs)?.unwrap_or(TimeZone::UTC))
}

fn pieces<'a>(inputs: Inputs<'a>, port: &str) -> Result<Pieces<'a>> {
    let text = inputs.text(port).trim();
    let advice = "write it as 2024-03-09 or 2024-03-09T14:30:00Z, or read it with date_parse";
    Ok(Pieces::parse(text).map_err(|_| format!("`{port}` is {}, which is not a date; {advice}", excerpt(text)))?)
}

fn moment(inputs: Inputs, port: &str) -> Result<Zoned> {
    let pieces = pieces(inputs, port)?;
    let own = pieces.to_numeric_offset().map(TimeZone::fixed).or(pieces.to_time_zone()?);
    place(pieces.date(), pieces.time(), own, zone(inputs)?.or(pieces.to_time_zone()?))
}

/// Reads a wall-clock time in its own zone, or else in the wanted one, and gives it in the wanted one.
fn place(
    date: civil::Date,
    time: Option<civil::Time>,
    own: Option<TimeZone>,
    wanted: Option<TimeZone>,
) -> Result<Zoned> {
    let civil = date.to_datetime(time.unwrap_or_default());
    let read_in = own.or(wanted.clone()).unwrap_or(TimeZone::UTC);
    let readings = read_in.to_ambiguous_zoned(civil);
    if time.is_some() && readings.is_ambiguous() {
        return Err(format!("the clocks change at {civil} in that zone; add the offset that is meant").into());
    }
    Ok(readings.compatible()?.with_time_zone(wanted.unwrap_or(read_in)))
}

fn written(moment: &Zoned) -> Value {
    moment.timestamp().display_with_offset(moment.offset()).to_string().into()
}

fn parse(inputs: Inputs) -> Result<Value> {
    let text = inputs.text("text").trim();
    let read = BrokenDownTime::parse(inputs.text("format"), text)?;
    if let Some(timestamp) = read.timestamp() {
        return Ok(written(&timestamp.to_zoned(zone_or_utc(inputs)?)));
    }
    check_year(&read, text)?;
    if read.hour().is_none() {
        return Ok(read.to_date()?.to_string().into());
    }
    let own = read.offset().map(TimeZone::fixed).or(read.iana_time_zone().map(TimeZone::get).transpose()?);
    let civil = read.to_datetime()?;
    Ok(written(&place(civil.date(), Some(civil.time()), own, zone(inputs)?)?))
}

/// The library reads a year of any length for %Y, %F and %G, so `24` would be in the first century.
fn check_year(read: &BrokenDownTime, text: &str) -> Result<()> {
    let is_short = |year: &i16| year.abs() < 1000 && !text.contains(&format!("{:04}", year.abs()));
    if let Some(year) = [read.year(), read.iso_week_year()].into_iter().flatten().find(is_short) {
        let advice = "write the year with four digits, or use %y for one with two";
        return Err(format!("{} would be in the year {year}; {advice}", excerpt(text)).into());
    }
    Ok(())
}

fn format(inputs: Inputs) -> Result<Value> {
    // A directive may ask to be padded to 255 characters.
    reserve(inputs.text("format").matches('%').count(), 255)?;
    Ok(strtime::format(inputs.text("format"), &moment(inputs, "date")?)?.into())
}

fn add(inputs: Inputs) -> Result<Value> {
    let text = inputs.text("duration").trim();
    let span: Span =
        text.parse().map_err(|_| format!("{} is not a duration such as 3 days or 2h 30m", excerpt(text)))?;
    let sum = moment(inputs, "date")?.checked_add(span)?;
    let is_bare_date = pieces(inputs, "date")?.time().is_none() && sum == sum.start_of_day()?;
    Ok(if is_bare_date { sum.date().to_string().into() } else { written(&sum) })
}

fn from_unix(inputs: Inputs) -> Result<Value> {
    let micros = (inputs.number("seconds").unwrap_or_default() * 1e6).round() as i64;
    let timestamp = Timestamp::from_microsecond(micros).map_err(|_| "`seconds` is outside the years -9999 to 9999")?;
    Ok(written(&timestamp.to_zoned(zone_or_utc(inputs)?)))
}

fn difference(inputs: Inputs) -> Result<Value> {
    let span = moment(inputs, "from")?.date().until((Unit::Year, moment(inputs, "to")?.date()))?;
    Ok(json!({ "years": span.get_years(), "months": span.get_months(), "days": span.get_days() }))
}

fn working_days(inputs: Inputs) -> Result<Value> {
    let listed = if inputs.value("holidays").is_null() { &[] } else { array(inputs, "holidays")? };
    let holidays = listed.iter().map(plain).map(|day| {
        Ok(day
            .trim()
            .parse()
            .map_err(|_| format!("`holidays` has {}, not a date such as 2024-12-25", excerpt(&day)))?)
    });
    let holidays = holidays.collect::<Result<_>>()?;
    Ok(calendar::working_days(moment(inputs, "from")?.date(), moment(inputs, "to")?.date(), &holidays)?.into())
}

fn period(inputs: Inputs) -> Result<Value> {
    let days = calendar::period(moment(inputs, "date")?.date(), inputs.text("unit"))?;
    Ok(json!({ "first": days.start().to_string(), "last": days.end().to_string() }))
}
