//! The workflows that are saved in the agent's folder: drawn, and run.

use askama::Template;
use axum::Form;
use axum::extract::{Query, State};
use helve::Output;

use super::form::{self, Control, Field, Posted};
use super::page::{Named, Problem, Reply, Shared};
use super::{Site, live};
use crate::Error;
use crate::flow::Workflow;
use helve_core::text;

const NODE_WIDTH: usize = 150;
const NODE_HEIGHT: usize = 48;
const COLUMN: usize = 215;
const ROW: usize = 72;
const MARGIN: usize = 8;

#[derive(Template)]
#[template(path = "workflows.html")]
struct List {
    /// Each file's name, and what it does or why it can't run.
    workflows: Vec<(String, Result<String, Error>)>,
}

#[derive(Template)]
#[template(path = "workflow.html")]
struct Page {
    file: String,
    workflow: Workflow,
    fault: Option<Error>,
    drawing: Drawing,
    fields: Vec<Field>,
}

struct Drawing {
    width: usize,
    height: usize,
    /// The top left corner of each node.
    corners: Vec<(usize, usize)>,
    edges: Vec<Curve>,
}

struct Curve {
    path: String,
    port: String,
}

/// A file's name, and what reading it gave.
type Saved = (String, Result<Workflow, Error>);

fn saved(site: &Site) -> Result<Vec<Saved>, Problem> {
    let paths = site.agent.folder().map_or(Ok(Vec::new()), Workflow::saved_in).map_err(Problem::failed)?;
    let read = paths.iter().map(|path| {
        (
            path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            Workflow::read_within(path, site.agent.limits()),
        )
    });
    Ok(read.collect())
}

/// Looked up among those saved, so that a name is never made into a path.
fn find(site: &Site, file: &str) -> Result<Workflow, Problem> {
    let found = saved(site)?.into_iter().find(|(name, _)| name == file);
    found.ok_or_else(|| Problem::missing(text::unknown("workflow", file, [])))?.1.map_err(Problem::failed)
}

pub(super) async fn list(State(site): Shared) -> Reply {
    let described = |workflow: Workflow| workflow.check(&site.agent).map(|()| workflow.description().to_owned());
    let workflows = saved(&site)?.into_iter().map(|(file, read)| (file, read.and_then(described))).collect();
    site.render(&List { workflows })
}

pub(super) async fn show(State(site): Shared, Query(Named { name }): Query<Named>) -> Reply {
    let workflow = find(&site, &name)?;
    let (fault, fields) = (workflow.check(&site.agent).err(), form::argument_fields(&workflow.input_schema()));
    site.render(&Page { file: name, drawing: draw(&workflow), workflow, fault, fields })
}

pub(super) async fn run(State(site): Shared, Query(Named { name }): Query<Named>, Form(posted): Form<Posted>) -> Reply {
    let workflow = find(&site, &name)?;
    Ok(live::stream(site, async move |site, page| {
        let inputs = match form::arguments(&workflow.input_schema(), &posted) {
            Ok(inputs) => inputs,
            Err(why) => return Output::error(why),
        };
        let shown = page.clone();
        let run = workflow.run(&site.agent, inputs).on_event(move |event| shown.send(serde_json::json!(event)));
        run.approver(page.clone()).ui(page).await.unwrap_or_else(Output::error)
    }))
}

/// One column for each layer, so that all edges run from left to right.
fn draw(workflow: &Workflow) -> Drawing {
    let mut filled: Vec<usize> = Vec::new();
    let place = |node: &crate::flow::Node| {
        filled.resize(filled.len().max(node.layer() + 1), 0);
        filled[node.layer()] += 1;
        (MARGIN + node.layer() * COLUMN, MARGIN + (filled[node.layer()] - 1) * ROW)
    };
    let mut corners: Vec<(usize, usize)> = workflow.nodes().iter().map(place).collect();
    // Columns are centred by whole rows, which keeps the gaps between rows in line.
    let tallest = filled.iter().copied().max().unwrap_or(0);
    for (node, (_, top)) in workflow.nodes().iter().zip(&mut corners) {
        *top += (tallest - filled[node.layer()]) / 2 * ROW;
    }
    let edges = workflow.edges().iter().map(|edge| {
        let ((left, top), (x2, to_top)) = (corners[edge.from()], corners[edge.to()]);
        let (x1, y1, y2) = (left + NODE_WIDTH, top + NODE_HEIGHT / 2, to_top + NODE_HEIGHT / 2);
        // An edge that skips a column dips into the gap below its row, or it would hide behind the nodes there.
        let bend = (COLUMN - NODE_WIDTH) / 2;
        let path = if x2 > x1 + COLUMN {
            let (low, (from, to)) = (y1 + ROW / 2, (x1 + 2 * bend, x2 - 2 * bend));
            format!(
                "M{x1} {y1}C{0} {y1} {0} {low} {from} {low}H{to}C{1} {low} {1} {y2} {x2} {y2}",
                x1 + bend,
                to + bend
            )
        } else {
            format!("M{x1} {y1}C{0} {y1} {0} {y2} {x2} {y2}", x1 + bend)
        };
        Curve { path, port: edge.port().unwrap_or("after").to_owned() }
    });
    let (width, height) = corners.iter().fold((0, 0), |(width, height), (x, y)| (width.max(*x), height.max(*y)));
    Drawing { width: width + NODE_WIDTH + MARGIN, height: height + ROW, edges: edges.collect(), corners }
}
