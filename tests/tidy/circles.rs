//! Finds sibling modules that use each other in a circle, at any depth of a crate.

use std::collections::{BTreeSet, VecDeque};

use super::imports::{Uses, between_siblings};
use super::source::Crate;

/// Each has a line that names the circle, and a line for each of its steps.
pub fn faults(code: &Crate) -> Vec<String> {
    let mut faults = Vec::new();
    for uses in between_siblings(code).values() {
        let mut reported = BTreeSet::new();
        for (start, _) in uses.keys() {
            if !reported.contains(start.as_str())
                && let Some(circle) = shortest_circle(uses, start)
            {
                faults.push(describe(uses, &circle));
                reported.extend(circle);
            }
        }
    }
    faults
}

/// It begins and ends with `start`.
fn shortest_circle<'a>(uses: &'a Uses, start: &'a str) -> Option<Vec<&'a str>> {
    let mut reached = BTreeSet::new();
    let mut trails = VecDeque::from([vec![start]]);
    while let Some(trail) = trails.pop_front() {
        for (_, used) in uses.keys().filter(|(user, _)| user == trail[trail.len() - 1]) {
            let longer = [&trail[..], &[used.as_str()]].concat();
            if used == start {
                return Some(longer);
            }
            if reached.insert(used) {
                trails.push_back(longer);
            }
        }
    }
    None
}

fn describe(uses: &Uses, circle: &[&str]) -> String {
    let mut text = circle.join(" → ");
    for step in circle.windows(2) {
        text += &format!("\n  {}", uses[&(step[0].to_owned(), step[1].to_owned())]);
    }
    text
}

mod tests {
    use super::*;

    /// Whether this code in `b` closes a circle with `a`, which uses `b`.
    fn closes_a_circle(b: &str) -> bool {
        let lib = "mod a; mod b; mod c; pub use a::A as Renamed; pub fn shared() {}";
        let a = "use crate::b::B; pub struct A; pub use crate::c::C; pub use std::fs::File;";
        let files = [("lib.rs", lib), ("a.rs", a), ("b.rs", b), ("c.rs", "pub struct C;")];
        !faults(&Crate::made_up(&files)).is_empty()
    }

    #[test]
    fn every_way_to_name_an_item_counts() {
        for code in [
            "use crate::a::A;",
            "use super::{c::C, a::{A as Other}};",
            "use crate::a::*;",
            "use crate::a::{self}; fn f(_: a::A) {}",
            "use crate::Renamed;",
            "use super::*; fn f(_: Renamed) {}",
            "fn f() { use crate::a::A; }",
            "fn f(_: Vec<super::a::A>) {}",
            "fn f() { println!(\"{:?}\", [crate::a::A]); }",
            "macro_rules! m { () => { $crate::a::A } }",
            "#[arg(default = crate::a::A)] struct S;",
            "use crate::a::MadeByMacro;",
            "mod inner { use super::super::a::A; }",
            "#[cfg(not(test))] use crate::a::A;",
            "#[cfg(any(unix, test))] use crate::a::A;",
            "#[cfg(test)] fn test() {} use crate::a::A;",
        ] {
            assert!(closes_a_circle(code), "{code}");
        }
    }

    #[test]
    fn tests_comments_parents_and_what_is_defined_elsewhere_do_not_count() {
        for code in [
            "#[cfg(test)] mod tests { use crate::a::A; }",
            "#[cfg(test)] mod in_no_file;",
            "#[cfg(all(unix, test))] use crate::a::A;",
            "impl B { #[cfg(test)] fn f(_: crate::a::A) {} }",
            "/// See [`crate::a::A`].\nfn f() { \"crate::a::A\"; }",
            "use crate::shared;",
            "use crate::a::C;",
            "use crate::a::File;",
            "use super::*; fn f(a: u8) -> u8 { a }",
        ] {
            assert!(!closes_a_circle(code), "{code}");
        }
    }

    #[test]
    fn a_deep_circle_is_shown_with_a_file_and_an_item_for_each_step() {
        let code = Crate::made_up(&[
            ("lib.rs", "mod top;"),
            ("top/mod.rs", "mod a; mod b; #[cfg_attr(unix, path = \"unix.rs\")] mod c; use c::c;"),
            ("top/a.rs", "mod inner; pub struct A;"),
            ("top/a/inner.rs", "\nuse crate::top::b::B;"),
            ("top/b.rs", "use super::c; pub struct B;"),
            ("top/unix.rs", "pub fn c(_: super::a::A) {}"),
        ]);
        let circle = "a → b → c → a
  top/a/inner.rs:2 uses top::b::B
  top/b.rs:1 uses top::c::c
  top/unix.rs:1 uses top::a::A";
        assert_eq!(faults(&code), [circle]);
    }

    #[test]
    #[should_panic(expected = "moved/mod.rs")]
    fn a_module_with_no_file_fails() {
        Crate::made_up(&[("lib.rs", "mod moved;")]);
    }
}
