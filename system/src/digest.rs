//! A short name for some text, which is the same in every run and release.

/// 16 hex digits of FNV-1a. It is no defence against someone who wants a collision.
pub fn of(parts: &[&str]) -> String {
    let bytes = parts.iter().flat_map(|part| part.bytes().chain([0]));
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    format!("{:016x}", bytes.fold(0xcbf2_9ce4_8422_2325, step))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_names_that_are_on_disk_never_change() {
        assert_eq!(super::of(&["a"]), "089be207b544f1e4");
        assert_ne!(super::of(&["ab", "c"]), super::of(&["a", "bc"]));
    }
}
