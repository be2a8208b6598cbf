//! `proofmark schema`.

use super::{Error, Exit, output};
use crate::evidence::{Evaluation, Evidence, Summary};
use crate::journal::FORMAT;
use crate::suite::schema;
use clap::ValueEnum;
use proofmark_gate::policy::Policy;
use serde_json::{Map, Value};
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  proofmark schema suite > suite.schema.json
  proofmark schema --out schemas";

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Name {
    Suite,
    Policy,
    Evidence,
    Evaluation,
    Summary,
}

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Without one, all of them by name
    #[arg(value_enum)]
    name: Option<Name>,
    /// Write each to DIR/NAME.schema.json
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Name {
    fn schema(self) -> Value {
        let mut schema = match self {
            Self::Suite => return schema::for_editors(),
            Self::Policy => return schema::of::<Policy>(),
            Self::Evidence => written::<Evidence>(),
            Self::Evaluation => written::<Evaluation>(),
            Self::Summary => written::<Summary>(),
        };
        schema["properties"]["format"]["const"] = FORMAT.into();
        schema
    }

    fn text(self) -> String {
        self.to_possible_value()
            .map(|value| value.get_name().to_owned())
            .unwrap_or_default()
    }
}

/// As we write it: a key that may be null is still there.
fn written<T: schemars::JsonSchema>() -> Value {
    let settings = schemars::generate::SchemaSettings::draft2020_12().for_serialize();
    settings
        .into_generator()
        .into_root_schema_for::<T>()
        .to_value()
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let names = args
        .name
        .as_ref()
        .map_or(Name::value_variants(), std::slice::from_ref);
    match (&args.out, args.name) {
        (Some(dir), _) => {
            for name in names {
                let path = dir.join(format!("{}.schema.json", name.text()));
                output::write(Some(&path), output::pretty(&name.schema()).as_bytes())?;
            }
        }
        (None, Some(name)) => output::write(None, output::pretty(&name.schema()).as_bytes())?,
        (None, None) => {
            let all: Map<String, Value> = names
                .iter()
                .map(|name| (name.text(), name.schema()))
                .collect();
            output::write(None, output::pretty(&all).as_bytes())?;
        }
    }
    Ok(Exit::Passed)
}
