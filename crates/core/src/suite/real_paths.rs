//! Where a path really leads.

use std::fs;
use std::path::{Component, Path, PathBuf};

/// As many links as Linux follows in one path.
const MOST_LINKS: usize = 40;

/// Where a path leads, or would lead once its folders are made. None for a circle of links.
pub fn resolved(path: &Path) -> Option<PathBuf> {
    resolve(path, &mut { MOST_LINKS })
}

/// The same, but for the last part: where the entry itself lies, if it is a link.
pub fn place_of(path: &Path) -> Option<PathBuf> {
    match path.file_name() {
        Some(name) => Some(resolved(path.parent()?)?.join(name)),
        None => resolved(path),
    }
}

fn resolve(path: &Path, links_left: &mut usize) -> Option<PathBuf> {
    if let Ok(real) = path.canonicalize() {
        return Some(real);
    }
    let mut folder = resolve(path.parent()?, links_left)?;
    let Some(name) = path.file_name() else {
        folder.pop();
        return Some(folder);
    };
    let entry = folder.join(name);
    match fs::read_link(&entry) {
        Ok(text) => {
            *links_left = links_left.checked_sub(1)?;
            resolve(&folder.join(text), links_left)
        }
        Err(_) => Some(entry),
    }
}

/// Where a path seems to lead, if none of its parts is a link.
pub fn as_spelt(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(plain.pop()),
            part => plain.push(part),
        }
    }
    plain
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use std::os::unix::fs::symlink;

    #[test]
    fn a_link_is_followed_to_what_does_not_exist_yet() {
        let dir = tempfile::tempdir().unwrap();
        let root = dir.path().canonicalize().unwrap();
        fs::create_dir_all(root.join("a/b")).unwrap();
        for (text, link) in [("a/b", "deep"), ("deep/../new", "ahead"), ("loop", "loop")] {
            symlink(text, root.join(link)).unwrap();
        }
        let leads = |path| resolved(&root.join(path));
        assert_eq!(leads("ahead/x"), Some(root.join("a/new/x")));
        assert_eq!(leads("absent/../deep/x"), Some(root.join("a/b/x")));
        assert_eq!(leads("loop/x"), None);
        assert_eq!(place_of(&root.join("ahead")), Some(root.join("ahead")));
    }
}
