//! Expands `matrix` into lanes.

use super::planner::Planner;
use super::whole::Inputs;
use crate::journal::json::{WrongShape, read, stringify};
use crate::suite::error::Problem;
use crate::suite::{Error, Suite};
use serde_json::{Map, Value};
use std::collections::HashSet;

const MAX_LANES: usize = 1024;

#[derive(Debug, Clone)]
pub struct Lane {
    pub name: String,
    pub matrix: Map<String, Value>,
}

impl Suite {
    pub fn lanes(&self, vars: &Map<String, Value>, os: &str) -> Result<Vec<Lane>, Error> {
        let matrix = Map::new();
        self.expand(Inputs {
            rules: self.rules,
            ..Inputs::new(vars, &matrix, os)
        })
        .map_err(|problem| self.locate(problem))
    }

    fn expand(&self, inputs: Inputs<'_>) -> Result<Vec<Lane>, Problem> {
        let Some(node) = &self.file.matrix else {
            return Ok(vec![Lane {
                name: "default".to_owned(),
                matrix: Map::new(),
            }]);
        };
        let rows = rows(Planner::new(self, inputs)?.constant(node)?)
            .map_err(|cause| node.span.problem(cause))?;
        let mut names = HashSet::new();
        let lane = |matrix: Map<String, Value>| {
            let scalars = matrix
                .values()
                .filter(|value| !value.is_array() && !value.is_object());
            let name = scalars.map(stringify).collect::<Vec<_>>().join("-");
            if name.is_empty() || !names.insert(name.to_lowercase()) {
                return Err(node.span.problem(format!(
                    "the matrix must name each lane once, but gives `{name}`"
                )));
            }
            Ok(Lane { name, matrix })
        };
        rows.into_iter().map(lane).collect()
    }
}

#[derive(Debug, thiserror::Error)]
enum BadMatrix {
    #[error("`{0}` must be a list")]
    NotAList(String),
    #[error(transparent)]
    Rows(#[from] WrongShape),
    #[error("the matrix has no lane")]
    Empty,
    #[error("the matrix has more than {MAX_LANES} lanes")]
    TooLarge,
}

fn rows(matrix: Value) -> Result<Vec<Map<String, Value>>, BadMatrix> {
    let rows = match matrix {
        Value::Object(axes) => {
            let mut rows = vec![Map::new()];
            for (key, values) in axes {
                let values = values
                    .as_array()
                    .ok_or_else(|| BadMatrix::NotAList(key.clone()))?;
                if rows.len().saturating_mul(values.len()) > MAX_LANES {
                    return Err(BadMatrix::TooLarge);
                }
                let extend = |row: &Map<String, Value>, value: &Value| {
                    row.clone()
                        .into_iter()
                        .chain([(key.clone(), value.clone())])
                        .collect()
                };
                rows = rows
                    .iter()
                    .flat_map(|row| values.iter().map(move |value| extend(row, value)))
                    .collect();
            }
            rows
        }
        rows => read(&rows)?,
    };
    match rows.len() {
        0 => Err(BadMatrix::Empty),
        1..=MAX_LANES => Ok(rows),
        _ => Err(BadMatrix::TooLarge),
    }
}
