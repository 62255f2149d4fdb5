//! Holds a crate's top-level modules to an order, in which each uses only those before it.

use super::imports::between_siblings;
use super::source::{Crate, Segments};

pub fn faults(code: &Crate, order: &[&str]) -> Vec<String> {
    let top_level = code.modules.keys().filter(|path| path.len() == 1);
    let modules: Vec<_> = top_level.map(|path| path[0].as_str()).collect();
    let mut faults = Vec::new();
    for module in modules.iter().filter(|module| !order.contains(module)) {
        faults.push(format!("{module} is not in the list"));
    }
    for listed in order.iter().filter(|listed| !modules.contains(listed)) {
        faults.push(format!("{listed} is in the list, but is no module"));
    }
    let position = |module: &str| order.iter().position(|listed| *listed == module);
    let uses = between_siblings(code).remove(&Segments::new()).unwrap_or_default();
    for ((user, used), example) in uses {
        if position(&user).zip(position(&used)).is_some_and(|(user, used)| user < used) {
            faults.push(format!("{user} comes before {used}, but {example}"));
        }
    }
    faults
}

#[test]
fn a_use_of_a_later_module_and_a_list_that_is_out_of_date_are_faults() {
    let code = Crate::made_up(&[
        ("lib.rs", "mod high; mod low; #[cfg(test)] mod tests; use low::Low;"),
        ("high.rs", "use crate::Low;"),
        ("low.rs", "pub struct Low;"),
    ]);
    assert!(faults(&code, &["low", "high"]).is_empty());
    assert_eq!(
        faults(&code, &["high", "low"]),
        ["high comes before low, but high.rs:1 uses low::Low"]
    );
    assert_eq!(
        faults(&code, &["low", "gone"]),
        ["high is not in the list", "gone is in the list, but is no module"]
    );
}
