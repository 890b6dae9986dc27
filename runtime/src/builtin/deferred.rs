//! The two tools by which a model reaches those that its requests leave out.

use helve::catalog::Catalog;
use helve::prelude::*;
use helve_core::pipeline::state_of;
use serde_json::{Value, json};

/// Finding and using deferred tools.
#[extension(name = "helve-deferred")]
struct DeferredTools;

#[extension]
impl DeferredTools {
    /// Searches the tools that you have but aren't shown, and gives their schemas. Call one with `use_tool`.
    #[tool(read_only, concurrent, self_asking, label = "Looking for tools: {query}")]
    async fn find_tools(
        &self,
        /// A tool's name, or a few words for what it should do. Without it, only the names of all are listed.
        #[arg(default = "", max_len = 500)]
        query: &str,
        #[arg(default = 5, min = 1, max = 25)] limit: usize,
        call: &Call,
    ) -> Value {
        find(state_of(call).context().tools(), query, limit)
    }

    /// Calls a tool that `find_tools` has given.
    // A model's call never gets here, unless it is malformed: the session unwraps it.
    #[tool(read_only, self_asking, timeout = "1h", label = "Using {name}")]
    async fn use_tool(
        &self,
        name: &str,
        /// Its arguments, as its schema describes them.
        args: Option<Args>,
        call: &Call,
    ) -> Output {
        call.call_tool(name, args.unwrap_or_default()).await
    }
}

fn find(tools: &Catalog<ToolDefinition>, query: &str, limit: usize) -> Value {
    let deferred: Vec<&ToolDefinition> =
        tools.list().filter(|tool| tool.is_deferred() && tool.locked().is_none()).collect();
    if words(query).next().is_none() {
        return json!({ "names": deferred.iter().map(|tool| tool.name()).collect::<Vec<_>>() });
    }
    let found = ranked(&deferred, query);
    let described = |tool: &&ToolDefinition| json!({ "name": tool.name(), "description": tool.description(), "schema": tool.input_schema() });
    json!({ "tools": found.iter().take(limit).map(described).collect::<Vec<_>>(), "more": found.len().saturating_sub(limit) })
}

/// The best first. A word counts for more in a name than in a description, and the fewer tools have it.
fn ranked<'a>(tools: &[&'a ToolDefinition], query: &str) -> Vec<&'a ToolDefinition> {
    let names: Vec<Vec<String>> = tools.iter().map(|tool| words(tool.name()).collect()).collect();
    let about = |tool: &&ToolDefinition| {
        let texts = [Some(tool.description()), tool.title(), tool.group()];
        texts.into_iter().flatten().flat_map(words).collect()
    };
    let texts: Vec<Vec<String>> = tools.iter().map(about).collect();
    let mut scores: Vec<f64> =
        tools.iter().map(|tool| if tool.name() == query.trim() { f64::INFINITY } else { 0.0 }).collect();
    for wanted in words(query) {
        let weight =
            |(name, text): (&Vec<String>, &Vec<String>)| 3.0 * likeness(name, &wanted) + likeness(text, &wanted);
        let weights: Vec<f64> = names.iter().zip(&texts).map(weight).collect();
        let rarity =
            (1.0 + tools.len() as f64 / weights.iter().filter(|weight| **weight > 0.0).count().max(1) as f64).ln();
        for (score, weight) in scores.iter_mut().zip(weights) {
            *score += weight * rarity;
        }
    }
    let mut found: Vec<(f64, &ToolDefinition)> =
        scores.into_iter().zip(tools.iter().copied()).filter(|(score, _)| *score > 0.0).collect();
    found.sort_by(|(one, _), (other, _)| other.total_cmp(one));
    found.into_iter().map(|(_, tool)| tool).collect()
}

/// Half for a word that only starts alike, as `sorts` and `sort` do.
fn likeness(words: &[String], wanted: &str) -> f64 {
    let starts_alike =
        |word: &String| word.len().min(wanted.len()) >= 4 && (word.starts_with(wanted) || wanted.starts_with(word));
    match words {
        _ if words.iter().any(|word| word == wanted) => 1.0,
        _ if words.iter().any(starts_alike) => 0.5,
        _ => 0.0,
    }
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}
