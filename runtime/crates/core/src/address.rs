//! Reads an address against a resource's RFC 6570 template, which is the reverse of expanding it.

use helve::__private::{AddressPart, AddressVariable};
use helve::Args;
use helve::catalog::{Catalog, Entry, Resource};
use percent_encoding::percent_decode_str;
use serde_json::Value;

/// Matching takes memory for each byte of an address, so a longer one matches nothing.
pub const LONGEST: usize = 64 * 1024;

/// The resource that an address belongs to, and its arguments. Of several, the one with the most fixed text wins.
pub fn resolve<'a>(resources: &'a Catalog<Resource>, address: &str) -> Option<(&'a Entry<Resource>, Args)> {
    if let Some(exact) = resources.entry(address).filter(|entry| entry.item().variables().next().is_none()) {
        return Some((exact, Args::new()));
    }
    let matching = resources.entries().filter_map(|entry| Some((entry, arguments(entry.item(), address)?)));
    matching.min_by_key(|(entry, _)| std::cmp::Reverse(fixed_length(entry.item())))
}

fn fixed_length(resource: &Resource) -> usize {
    let length = |part: &AddressPart| if let AddressPart::Literal(text) = part { text.len() } else { 0 };
    resource.__parts().iter().map(length).sum()
}

/// The values of the variables, if the address has the resource's form.
pub fn arguments(resource: &Resource, address: &str) -> Option<Args> {
    let parts = resource.__parts();
    let starts_otherwise = matches!(parts.first()?, AddressPart::Literal(start) if !address.starts_with(start));
    if starts_otherwise || address.len() > LONGEST {
        return None;
    }
    let (path_parts, query_parts) = parts.split_at(parts.iter().position(AddressPart::is_query).unwrap_or(parts.len()));
    let (path, query) = match query_parts.first() {
        Some(AddressPart::Expression { operator: Some(mark), .. }) => {
            address.split_once(*mark).unwrap_or((address, ""))
        }
        _ => (address, ""),
    };
    let mut args = path_arguments(&steps(path_parts), path.as_bytes())?;
    add_query_arguments(query_parts, query, &mut args)?;
    Some(args)
}

/// Fixed text, or one variable with the text that introduces it.
struct Step<'a> {
    lead: String,
    variable: Option<&'a AddressVariable>,
    is_optional: bool,
    /// What its value can't contain, unless that is percent-encoded.
    stops: &'static [u8],
    /// What stands between the items of a list.
    separator: String,
    /// It takes as much as it can, and not as little.
    is_greedy: bool,
}

fn steps(parts: &[AddressPart]) -> Vec<Step<'_>> {
    let mut steps = Vec::new();
    for part in parts {
        match part {
            AddressPart::Literal(text) => steps.push(Step {
                lead: text.clone(),
                variable: None,
                is_optional: false,
                stops: b"",
                separator: String::new(),
                is_greedy: false,
            }),
            AddressPart::Expression { operator, variables } => {
                let step = |(place, variable)| step_of(*operator, variable, place);
                steps.extend(variables.iter().enumerate().map(step));
            }
        }
    }
    steps
}

fn step_of(operator: Option<char>, variable: &AddressVariable, place: usize) -> Step<'_> {
    let separator = match operator {
        Some(mark @ ('/' | '.')) => mark.to_string(),
        Some(';') => format!(";{}=", variable.name),
        _ => ",".to_owned(),
    };
    let lead = match operator {
        None | Some('+') if place == 0 => String::new(),
        Some('#') if place == 0 => "#".to_owned(),
        _ => separator.clone(),
    };
    let has_slashes = matches!(operator, Some('+' | '#')) || (operator == Some('/') && variable.is_list);
    let stops: &[u8] = if has_slashes { b"" } else { b"/" };
    // A variable that has no value expands to nothing, and neither does its lead.
    Step {
        is_optional: !lead.is_empty(),
        lead,
        variable: Some(variable),
        stops,
        separator,
        is_greedy: operator == Some('+'),
    }
}

impl Step<'_> {
    /// Where in the path this step can start, given where the rest can.
    fn starts(&self, path: &[u8], rest: &[bool]) -> Vec<bool> {
        let mut after_lead = rest.to_vec();
        if self.variable.is_some() {
            after_lead[path.len()] = false;
            for at in (0..path.len()).rev() {
                after_lead[at] = !self.stops.contains(&path[at]) && (rest[at + 1] || after_lead[at + 1]);
            }
        }
        let fits = |at: usize| path[at..].starts_with(self.lead.as_bytes()) && after_lead[at + self.lead.len()];
        (0..=path.len()).map(|at| fits(at) || (self.is_optional && rest[at])).collect()
    }

    /// Where its value ends, if it has one here.
    fn end_of_value(&self, path: &[u8], at: usize, rest: &[bool], next: Option<&Self>) -> Option<usize> {
        let value = path[at..].strip_prefix(self.lead.as_bytes())?;
        let from = at + self.lead.len();
        let longest = value.iter().take_while(|byte| !self.stops.contains(byte)).count();
        let mut ends = (from + 1..=from + longest).filter(|end| rest[*end]);
        if !self.is_greedy {
            return ends.next();
        }
        // It leaves an optional variable that follows its part.
        let leaves_next = |end: &usize| next.is_some_and(|next| path[*end..].starts_with(next.lead.as_bytes()));
        ends.clone().rfind(leaves_next).or_else(|| ends.next_back())
    }
}

/// Takes time in proportion to the steps times the path's length, as nothing is tried twice.
fn path_arguments(steps: &[Step<'_>], path: &[u8]) -> Option<Args> {
    let mut starts = vec![(0..=path.len()).map(|at| at == path.len()).collect::<Vec<bool>>()];
    for step in steps.iter().rev() {
        starts.push(step.starts(path, starts.last()?));
    }
    starts.reverse();
    if !starts[0][0] {
        return None;
    }
    let (mut args, mut at) = (Args::new(), 0);
    for (place, step) in steps.iter().enumerate() {
        let Some(variable) = step.variable else {
            at += step.lead.len();
            continue;
        };
        let Some(end) = step.end_of_value(path, at, &starts[place + 1], steps.get(place + 1)) else { continue };
        let text = std::str::from_utf8(&path[at + step.lead.len()..end]).ok()?;
        let value = if variable.is_list { text.split(&step.separator).map(decoded).collect() } else { decoded(text) };
        args.insert(variable.name.clone(), value?);
        at = end;
    }
    Some(args)
}

/// They may come in any order. A key that the template lacks, or a second value for one, is no match.
fn add_query_arguments(parts: &[AddressPart], query: &str, args: &mut Args) -> Option<()> {
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (key, text) = pair.split_once('=').unwrap_or((pair, ""));
        let variable = parts.iter().flat_map(AddressPart::variables).find(|variable| variable.name == key)?;
        if variable.is_list {
            args.entry(key).or_insert_with(|| Value::Array(Vec::new())).as_array_mut()?.push(decoded(text)?);
        } else if args.insert(key.to_owned(), decoded(text)?).is_some() {
            return None;
        }
    }
    Some(())
}

fn decoded(text: &str) -> Option<Value> {
    Some(percent_decode_str(text).decode_utf8().ok()?.into())
}
