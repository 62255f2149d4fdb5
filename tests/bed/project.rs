//! The checkout, its manual, and what `tests/run` installs.

use std::path::{Path, PathBuf};

pub fn root(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A page's fenced blocks in this language.
pub fn examples(page: &str, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(root(page)).unwrap();
    let blocks = text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    blocks.filter(|(name, _)| *name == language).map(|(_, code)| code.to_owned()).collect()
}

/// A file in the folder of tools. A test that needs one has `with_tools` in its name.
pub fn tool(path: &str) -> String {
    let tools = std::env::var("BEACON_TEST_TOOLS").expect("run these tests with tests/run");
    format!("{tools}/{path}")
}

/// How often to try a fault: `long` with `BEACON_TEST_LONG` set.
pub fn rounds(quick: u64, long: u64) -> u64 {
    if std::env::var_os("BEACON_TEST_LONG").is_some() { long } else { quick }
}
