//! Order and cycles. Nothing here recurses, as a chain can be thousands of nodes long.

use super::fault::{Fault, Place, Reason};
use super::node::{Edge, Node};

/// Tells each node its edges, or fails on a cycle.
pub(super) fn link(nodes: &mut [Node], edges: &[Edge]) -> Result<(), Box<Fault>> {
    for (index, edge) in edges.iter().enumerate() {
        nodes[edge.from].outgoing.push(index);
        nodes[edge.to].incoming.push(index);
    }
    let mut waiting: Vec<usize> = nodes.iter().map(|node| node.incoming.len()).collect();
    let mut ready: Vec<usize> = (0..nodes.len()).filter(|&index| waiting[index] == 0).collect();
    while let Some(from) = ready.pop() {
        for position in 0..nodes[from].outgoing.len() {
            let to = edges[nodes[from].outgoing[position]].to;
            waiting[to] -= 1;
            if waiting[to] == 0 {
                ready.push(to);
            }
        }
    }
    match waiting.iter().position(|&count| count > 0) {
        Some(stuck) => Err(Box::new(cycle(nodes, edges, &waiting, stuck))),
        None => Ok(()),
    }
}

/// A node that still waits has a source that does too, so walking backwards must come round.
fn cycle(nodes: &[Node], edges: &[Edge], waiting: &[usize], mut at: usize) -> Fault {
    let mut path: Vec<&Edge> = Vec::new();
    let mut reached_at = vec![None; nodes.len()];
    while reached_at[at].is_none() {
        reached_at[at] = Some(path.len());
        let mut incoming = nodes[at].incoming.iter().map(|&index| &edges[index]);
        let Some(edge) = incoming.find(|edge| waiting[edge.from] > 0) else { break };
        path.push(edge);
        at = edge.from;
    }
    let steps = path[reached_at[at].unwrap_or(0)..].iter().rev().map(|edge| match &edge.port {
        Some(port) => format!("{}.{port}", nodes[edge.to].id),
        None => nodes[edge.to].id.clone(),
    });
    let start = nodes[at].id.clone();
    Reason::Cycle { start: start.clone(), route: steps.collect() }.at(Place::Node(start))
}
