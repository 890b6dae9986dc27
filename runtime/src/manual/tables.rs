//! The Markdown tables that describe one extension.

use helve::catalog::{Command, Resource, Template};
use helve::{Need, ToolDefinition};
use serde_json::Value;

use super::wording::{self, Field};
use helve_core::agent::Declared;
use helve_core::settings::secret_variable;

/// The name of each table in its markers, and what a manual says in its place when it has no rows.
const WHEN_EMPTY: [(&str, &str); 4] =
    [("tools", "No tools."), ("config", "No settings."), ("secrets", "No secrets."), ("admin", "No fields.")];

/// What stands between one pair of markers.
pub(crate) struct Table {
    pub(crate) name: &'static str,
    pub(crate) text: String,
}

/// The tables of one extension. Each is empty when it would have no rows.
pub(crate) struct Tables {
    extension: String,
    pub(super) all: [Table; 4],
}

impl Tables {
    /// `running` are the extension's tools in an agent. Those that no attribute declares join the table.
    pub(crate) fn of(declared: &Declared, running: &[ToolDefinition]) -> Self {
        let mut tools = declared.tools();
        let contributed = running.iter().filter(|tool| tools.iter().all(|known| known.name() != tool.name()));
        tools.extend(contributed.cloned().collect::<Vec<_>>());
        tools.sort_by(|a, b| a.name().cmp(b.name()));
        let (name, config, secrets) = (&*declared.name, declared.config_schema(), declared.secrets_schema());
        let all = [
            Table {
                name: "tools",
                text: paragraphs([
                    tools_table(&tools),
                    resources_table(declared),
                    templates_table(declared),
                    commands_table(declared),
                ]),
            },
            Table { name: "config", text: config_table(&config) },
            Table { name: "secrets", text: secrets_table(name, &secrets) },
            Table { name: "admin", text: paragraphs([admin_table(name, &config, &secrets), connect_note(declared)]) },
        ];
        Self { extension: name.to_owned(), all }
    }

    /// The tables in the manual of a package with these extensions.
    pub(crate) fn for_package(extensions: &[Self]) -> [Table; 4] {
        WHEN_EMPTY.map(|(name, when_empty)| {
            let parts = extensions.iter().filter_map(|tables| {
                let table = tables.all.iter().find(|table| table.name == name && !table.text.is_empty())?;
                Some(match extensions {
                    [_] => table.text.clone(),
                    _ => format!("Extension `{}`:\n\n{}", tables.extension, table.text),
                })
            });
            let text = paragraphs(parts);
            Table { name, text: if text.is_empty() { when_empty.to_owned() } else { text } }
        })
    }
}

fn tools_table(tools: &[ToolDefinition]) -> String {
    let rows = tools
        .iter()
        .map(|tool| [code(tool.name()), summary(tool.description()), parameters(tool.input_schema()), rules(tool)]);
    table(["Tool", "What it does", "Parameters", "Rules"], rows)
}

fn resources_table(declared: &Declared) -> String {
    let mut rows = Vec::new();
    for resource in declared.items::<Resource>() {
        let mime = resource.mime().map(code).unwrap_or_default();
        rows.push([code(resource.uri()), summary(resource.description()), mime, parameters(resource.input_schema())]);
    }
    rows.sort();
    table(["Resource", "What it is", "Type", "Variables"], rows)
}

fn templates_table(declared: &Declared) -> String {
    let mut rows = Vec::new();
    for template in declared.items::<Template>() {
        rows.push([
            code(&format!("/{}", template.name())),
            summary(template.description()),
            parameters(template.input_schema()),
        ]);
    }
    rows.sort();
    table(["Template", "What it asks", "Parameters"], rows)
}

/// The first paragraph.
fn summary(description: &str) -> String {
    prose(&description.lines().take_while(|line| !line.trim().is_empty()).collect::<Vec<_>>().join(" "))
}

fn parameters(schema: &Value) -> String {
    wording::fields(schema).iter().map(parameter).collect::<Vec<_>>().join("<br>")
}

fn parameter(field: &Field<'_>) -> String {
    let presence = match field.default() {
        Some(default) => format!(", default {}", code(&default.to_string())),
        None if field.required => String::new(),
        None => ", optional".into(),
    };
    let meaning = field.description().map(|text| format!(": {}", prose(text))).unwrap_or_default();
    format!("{} ({}{presence}){meaning}", code(&field.name), prose(&field.kind()))
}

fn rules(tool: &ToolDefinition) -> String {
    let flags = [
        (tool.is_read_only(), "read-only"),
        (tool.is_destructive(), "destructive"),
        (tool.approval().is_some(), "approval"),
        (tool.is_self_asking(), "asks by itself"),
        (tool.is_deferred(), "deferred"),
        (!tool.is_offered(), "not offered to models"),
    ];
    let needs = tool.needs().iter().filter_map(|need| match need {
        Need::Secret(key) => Some(format!("needs the secret {}", code(key))),
        Need::Program(name) => Some(format!("needs the program {}", code(name))),
        Need::Feature(name) => Some(format!("needs the feature {}", code(name))),
        _ => None,
    });
    let flags = flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, words)| words.to_owned());
    flags.chain(needs).collect::<Vec<_>>().join(", ")
}

fn commands_table(declared: &Declared) -> String {
    let row = |command: Command| [code(&format!("/{}", command.name())), prose(command.description())];
    let mut rows: Vec<_> = declared.items().into_iter().map(row).collect();
    rows.sort();
    table(["Command", "What it does"], rows)
}

fn config_table(schema: &Value) -> String {
    let rows = wording::fields(schema).into_iter().map(|field| {
        let default = match field.default() {
            Some(default) => code(&default.to_string()),
            None => if field.required { "required" } else { "none" }.into(),
        };
        [code(&field.name), prose(&field.kind()), default, prose(field.description().unwrap_or_default())]
    });
    table(["Key", "Type", "Default", "Meaning"], rows)
}

fn secrets_table(extension: &str, schema: &Value) -> String {
    let rows = wording::top_fields(schema).into_iter().map(|field| {
        let required = if field.required { "yes" } else { "no" }.into();
        let variable = code(&secret_variable(extension, &field.name));
        [code(&field.name), required, variable, prose(field.description().unwrap_or_default())]
    });
    table(["Key", "Required", "Environment variable", "Meaning"], rows)
}

fn admin_table(extension: &str, config: &Value, secrets: &Value) -> String {
    let row = |field: &Field<'_>, input: &str, file: &str| {
        [code(&field.name), input.to_owned(), code(&format!("config/ext/{extension}/{file}"))]
    };
    let config = wording::top_fields(config).into_iter().map(|field| row(&field, field.input(), "config.json"));
    let secrets = wording::top_fields(secrets).into_iter().map(|field| row(&field, "hidden", "secrets.json"));
    table(["Field", "Input", "Saved in"], config.chain(secrets))
}

fn connect_note(declared: &Declared) -> String {
    let note = || format!("`connect {}` checks these settings and lists what they reach.", declared.name);
    declared.has_connect().then(note).unwrap_or_default()
}

fn table<const N: usize>(heads: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<String> = rows.into_iter().map(|cells| format!("| {} |", cells.join(" | "))).collect();
    if rows.is_empty() {
        return String::new();
    }
    format!("| {} |\n|{}\n{}", heads.join(" | "), "---|".repeat(N), rows.join("\n"))
}

fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

/// Markdown from a doc comment, as one cell. Outside code spans, `<T>` is text rather than a tag.
fn prose(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ").replace('|', "\\|");
    let spans = line.split('`').enumerate();
    let spans = spans.map(|(index, span)| if index % 2 == 0 { span.replace('<', "&lt;") } else { span.to_owned() });
    spans.collect::<Vec<_>>().join("`")
}

fn code(text: &str) -> String {
    let text = text.replace('|', "\\|").replace(char::is_control, " ");
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let (fence, gap) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    format!("{fence}{gap}{text}{gap}{fence}")
}
