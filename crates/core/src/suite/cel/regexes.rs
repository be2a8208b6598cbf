//! Compiled regular expressions, since a check may use one on each of many rows or steps.

use regex::Regex;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

/// Each can take megabytes.
const KEPT: usize = 8;

pub fn compiled(pattern: &str) -> Result<Rc<Regex>, regex::Error> {
    thread_local! {
        static LATEST: RefCell<VecDeque<Rc<Regex>>> = RefCell::default();
    }
    LATEST.with_borrow_mut(|latest| {
        let known = latest.iter().position(|regex| regex.as_str() == pattern);
        let regex = match known.and_then(|index| latest.remove(index)) {
            Some(regex) => regex,
            None => Rc::new(Regex::new(pattern)?),
        };
        latest.truncate(KEPT - 1);
        latest.push_front(regex.clone());
        Ok(regex)
    })
}
