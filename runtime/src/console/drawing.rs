//! Lays a workflow out with one column for each layer, so that all edges run from left to right.

use crate::flow::Workflow;

pub(super) const NODE_WIDTH: usize = 150;
pub(super) const NODE_HEIGHT: usize = 48;
const COLUMN: usize = 215;
const ROW: usize = 72;
const MARGIN: usize = 8;

pub(super) struct Drawing {
    pub(super) width: usize,
    pub(super) height: usize,
    /// One for each node.
    pub(super) corners: Vec<Corner>,
    pub(super) edges: Vec<Curve>,
}

#[derive(Clone, Copy)]
pub(super) struct Corner {
    pub(super) left: usize,
    pub(super) top: usize,
}

pub(super) struct Curve {
    /// In SVG's notation.
    pub(super) path: String,
    pub(super) port: String,
}

impl Drawing {
    pub(super) fn of(workflow: &Workflow) -> Self {
        let corners = corners(workflow);
        let edges = workflow.edges().iter().map(|edge| Curve {
            path: path(corners[edge.from()], corners[edge.to()]),
            port: edge.port().unwrap_or("after").to_owned(),
        });
        Self {
            width: corners.iter().map(|corner| corner.left).max().unwrap_or(0) + NODE_WIDTH + MARGIN,
            height: corners.iter().map(|corner| corner.top).max().unwrap_or(0) + ROW,
            edges: edges.collect(),
            corners,
        }
    }
}

fn corners(workflow: &Workflow) -> Vec<Corner> {
    let mut filled: Vec<usize> = Vec::new();
    let mut corners = Vec::new();
    for node in workflow.nodes() {
        filled.resize(filled.len().max(node.layer() + 1), 0);
        corners.push(Corner { left: MARGIN + node.layer() * COLUMN, top: MARGIN + filled[node.layer()] * ROW });
        filled[node.layer()] += 1;
    }
    // Columns are centred by whole rows, which keeps the gaps between rows in line.
    let tallest = filled.iter().copied().max().unwrap_or(0);
    for (node, corner) in workflow.nodes().iter().zip(&mut corners) {
        corner.top += (tallest - filled[node.layer()]) / 2 * ROW;
    }
    corners
}

fn path(from: Corner, to: Corner) -> String {
    let (x1, y1) = (from.left + NODE_WIDTH, from.top + NODE_HEIGHT / 2);
    let (x2, y2) = (to.left, to.top + NODE_HEIGHT / 2);
    let bend = (COLUMN - NODE_WIDTH) / 2;
    let leaving = x1 + bend;
    if x2 <= x1 + COLUMN {
        return format!("M{x1} {y1}C{leaving} {y1} {leaving} {y2} {x2} {y2}");
    }
    // An edge that skips a column dips into the gap below its row, or it would hide behind the nodes there.
    let (low, start, end, arriving) = (y1 + ROW / 2, x1 + 2 * bend, x2 - 2 * bend, x2 - bend);
    format!("M{x1} {y1}C{leaving} {y1} {leaving} {low} {start} {low}H{end}C{arriving} {low} {arriving} {y2} {x2} {y2}")
}
