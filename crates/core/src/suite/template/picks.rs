//! Makes `steps.made[item]` name one step when the lane is planned. Otherwise each of a thousand
//! steps would be given the results of a thousand others.

use super::{Expression, Scope, Template};
use crate::suite::cel::{Program, Reads};
use std::sync::Arc;

impl Expression {
    /// The same expression, with only the elements that it takes from lists of the lane's values.
    pub fn picked(&self) -> Option<Self> {
        let picks: Vec<_> = (self.program.indexings.iter())
            .map(|(path, index)| self.pick(path, index))
            .collect();
        if picks.iter().all(Option::is_none) {
            return None;
        }
        let keys = picks.iter().map(|pick| Some(pick.as_ref()?.0.clone()));
        let program = self.program.with_picks(keys.collect()).ok()?;
        let mut variables = Template::Map(self.variables.clone());
        for ((path, _), pick) in self.program.indexings.iter().zip(picks) {
            let Some(pick) = pick else { continue };
            // Anything else that reads the list, such as `size`, needs all of it.
            match path
                .iter()
                .fold(&program.reads, |reads, key| reads.below(key))
            {
                Reads::Keys(keys) if keys.keys().all(|key| key.starts_with('[')) => {}
                _ => return None,
            }
            match path
                .iter()
                .try_fold(&mut variables, |at, key| at.member_mut(key))?
            {
                Template::Map(picked) => picked.push(pick),
                list => *list = Template::Map(vec![pick]),
            }
        }
        let Template::Map(variables) = variables else {
            return None;
        };
        Some(Self {
            program: Arc::new(program),
            variables,
            ..*self
        })
    }

    /// The element and its key, as in `[2]`, if the index is known by now and the element is not.
    fn pick(&self, path: &[String], index: &Arc<Program>) -> Option<(String, Template)> {
        let (root, below) = path.split_first()?;
        let (_, root) = self.variables.iter().find(|(name, _)| name == root)?;
        let (Template::List(items), []) = root.descend(below) else {
            return None;
        };
        let is_read = |(name, _): &&(String, Template)| {
            index.references.iter().any(|read| read.root == *name)
        };
        let variables = self.variables.iter().filter(is_read).cloned().collect();
        let index = Template::Expression(Arc::new(Self {
            program: index.clone(),
            variables,
            ..*self
        }))
        .narrowed();
        let number = index
            .is_constant()
            .then(|| index.render(&Scope::default(), None).ok()?.as_u64())??;
        let item = items
            .get(usize::try_from(number).ok()?)
            .filter(|item| !item.is_constant())?;
        Some((format!("[{number}]"), item.clone()))
    }
}

impl Template {
    fn member_mut(&mut self, key: &str) -> Option<&mut Self> {
        let Self::Map(pairs) = self else { return None };
        pairs
            .iter_mut()
            .find(|(name, _)| name == key)
            .map(|(_, value)| value)
    }
}
