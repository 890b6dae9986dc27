//! Counting and cutting up calendar days.

use std::collections::HashSet;

use helve::Result;
use jiff::ToSpan;
use jiff::civil::{Date, date};

use crate::ports::excerpt;

const A_MONDAY: Date = date(2001, 1, 1);

fn days_since_monday(day: Date) -> i64 {
    day.weekday().to_monday_zero_offset().into()
}

/// Mondays to Fridays from `from` up to but not including `to`, without holidays. Negative if `to` is the earlier.
pub fn working_days(from: Date, to: Date, holidays: &HashSet<Date>) -> Result<i64> {
    let before = |day: Date| -> Result<i64> {
        let weeks = i64::from(A_MONDAY.until(day)?.get_days()).div_euclid(7);
        let days_off = holidays.iter().filter(|holiday| **holiday < day && days_since_monday(**holiday) < 5).count();
        Ok(weeks * 5 + days_since_monday(day).min(5) - days_off as i64)
    };
    Ok(before(to)? - before(from)?)
}

/// The days of the week, month, quarter or year that a day is in.
pub fn period(day: Date, unit: &str) -> Result<std::ops::RangeInclusive<Date>> {
    Ok(match unit.trim().to_lowercase().as_str() {
        "week" => {
            let monday = day.checked_sub(days_since_monday(day).days())?;
            monday..=monday.checked_add(6.days())?
        }
        "month" => day.first_of_month()..=day.last_of_month(),
        "quarter" => {
            let month = (day.month() - 1) / 3 * 3 + 1;
            Date::new(day.year(), month, 1)?..=Date::new(day.year(), month + 2, 1)?.last_of_month()
        }
        "year" => day.first_of_year()..=day.last_of_year(),
        _ => return Err(format!("`unit` is {}; give week, month, quarter or year", excerpt(unit)).into()),
    })
}
