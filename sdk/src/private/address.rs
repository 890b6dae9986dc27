//! The address of a resource: an RFC 6570 template.

use crate::Result;

/// One stretch of a template.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AddressPart {
    Literal(String),
    Expression {
        /// One of `+#./;?&`.
        operator: Option<char>,
        variables: Vec<AddressVariable>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AddressVariable {
    pub name: String,
    /// Written with `*`.
    pub is_list: bool,
}

impl AddressPart {
    pub fn variables(&self) -> &[AddressVariable] {
        match self {
            Self::Literal(_) => &[],
            Self::Expression { variables, .. } => variables,
        }
    }

    pub fn is_query(&self) -> bool {
        matches!(self, Self::Expression { operator: Some('?' | '&'), .. })
    }
}

pub fn parse_address(template: &str) -> Result<Vec<AddressPart>> {
    let refused = |why: &str| crate::Error::msg(format!("`{template}` can't be a resource's address: {why}"));
    let mut parts = Vec::new();
    let mut rest = template;
    while !rest.is_empty() {
        let Some(inside) = rest.strip_prefix('{') else {
            let (literal, after) = rest.split_at(rest.find('{').unwrap_or(rest.len()));
            parts.push(AddressPart::Literal(literal.to_owned()));
            rest = after;
            continue;
        };
        let (inside, after) = inside.split_once('}').ok_or_else(|| refused("it lacks a closing brace"))?;
        parts.push(expression(inside).ok_or_else(|| refused(&format!("`{{{inside}}}` is not a list of variables")))?);
        rest = after;
    }
    if parts.iter().skip_while(|part| !part.is_query()).any(|part| !part.is_query()) {
        return Err(refused("nothing but `{&…}` can follow its query"));
    }
    Ok(parts)
}

fn expression(inside: &str) -> Option<AddressPart> {
    let operator = inside.chars().next().filter(|first| "+#./;?&".contains(*first));
    let mut variables = Vec::new();
    for written in inside[usize::from(operator.is_some())..].split(',') {
        let name = written.strip_suffix('*').unwrap_or(written);
        if name.is_empty() || name.contains(['{', ':', '*']) {
            return None;
        }
        variables.push(AddressVariable { name: name.to_owned(), is_list: name != written });
    }
    Some(AddressPart::Expression { operator, variables })
}
