//! Lays out the graph around a finding: each file stands to the right of those that it is made from.

use crate::evidence::GraphEdge;
use crate::journal::excerpt;
use serde::Serialize;
use std::collections::BTreeMap;

const BOX: (usize, usize) = (190, 24);
const GAP: (usize, usize) = (60, 10);
const MAX_EDGES: usize = 40;
/// How many characters of a path fit in a box. Its end is shown.
const LABEL: usize = 25;

#[derive(Default, Serialize)]
pub struct Drawing {
    width: usize,
    height: usize,
    boxes: Vec<FileBox>,
    lines: Vec<Arrow>,
}

#[derive(Serialize)]
struct FileBox {
    x: usize,
    y: usize,
    label: String,
    path: String,
}

#[derive(Serialize)]
struct Arrow {
    from: (usize, usize),
    to: (usize, usize),
    is_broken: bool,
}

fn label(path: &str) -> String {
    match path.char_indices().nth_back(LABEL - 1) {
        Some((start, _)) if start > 0 => format!("…{}", &path[start..]),
        _ => path.to_owned(),
    }
}

pub fn draw(edges: &[GraphEdge]) -> Drawing {
    let edges = &edges[..edges.len().min(MAX_EDGES)];
    let mut columns: BTreeMap<&str, usize> = BTreeMap::new();
    // The limit ends a cycle.
    for edge in edges.iter().cycle().take(edges.len() * 6) {
        let next = *columns.entry(&edge.from).or_default() + 1;
        let column = columns.entry(&edge.to).or_default();
        *column = next.max(*column).min(edges.len());
    }
    let (mut drawing, mut rows, mut places) =
        (Drawing::default(), BTreeMap::new(), BTreeMap::new());
    for (path, column) in columns {
        let row = rows.entry(column).or_insert(0);
        let (x, y) = (column * (BOX.0 + GAP.0) + 1, *row * (BOX.1 + GAP.1) + 1);
        *row += 1;
        places.insert(path, (x, y + BOX.1 / 2));
        drawing.width = drawing.width.max(x + BOX.0 + 1);
        drawing.height = drawing.height.max(y + BOX.1 + 1);
        let (label, path) = (label(path), excerpt(path, 300));
        drawing.boxes.push(FileBox { x, y, label, path });
    }
    drawing.lines.extend(edges.iter().map(|edge| {
        let (x, y) = places[&*edge.from];
        Arrow {
            from: (x + BOX.0, y),
            to: places[&*edge.to],
            is_broken: edge.is_broken,
        }
    }));
    drawing
}
