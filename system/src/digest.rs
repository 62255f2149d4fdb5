//! A short name for some text, which is the same in every run and release.

use std::hash::Hasher;

/// 16 hex digits of FNV-1a. It is no defence against someone who wants a collision.
pub fn of(parts: &[&str]) -> String {
    let mut hasher = fnv::FnvHasher::default();
    parts.iter().for_each(|part| hasher.write(&[part.as_bytes(), &[0]].concat()));
    format!("{:016x}", hasher.finish())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_names_that_are_on_disk_never_change() {
        assert_eq!(super::of(&["a"]), "089be207b544f1e4");
        assert_ne!(super::of(&["ab", "c"]), super::of(&["a", "bc"]));
    }
}
