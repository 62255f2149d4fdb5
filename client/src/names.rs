//! Cuts names to a column's width so that they can still be told apart.

use std::collections::HashMap;

use beacon_system::text;

/// Each round tells apart the names that the last one left alike.
const ROUNDS: usize = 4;

/// The names in the same order. One that is too long loses its start, if others share that.
pub fn fit_distinct(names: &[&str], columns: usize) -> Vec<String> {
    let cut = |name: &str, start: usize| match start {
        0 => text::fit(name, columns),
        _ => text::fit(&format!("…{}", &name[start..]), columns),
    };
    let first_start = |name: &&str| match text::width(name) > columns {
        true => name.trim_end_matches('/').rfind('/').map_or(0, |slash| slash + 1),
        false => 0,
    };
    let mut shown = Vec::from_iter(names.iter().map(|name| cut(name, first_start(name))));
    for _ in 0..ROUNDS {
        let partings = partings(names, &shown);
        if partings.is_empty() {
            break;
        }
        let next = |(name, own): (&&str, &String)| match partings.get(own.as_str()) {
            Some(at) => cut(name, start_showing(name, *at, columns)),
            None => own.clone(),
        };
        shown = names.iter().zip(&shown).map(next).collect();
    }
    shown
}

/// For each text that is shown for several names, the first byte at which those differ.
fn partings<'a>(names: &[&str], shown: &'a [String]) -> HashMap<&'a str, usize> {
    let (mut firsts, mut partings) = (HashMap::new(), HashMap::new());
    for (name, own) in names.iter().zip(shown) {
        let first = firsts.entry(own).or_insert(name);
        if *first != name {
            let at = partings.entry(own.as_str()).or_insert(usize::MAX);
            *at = shared_bytes(first, name).min(*at);
        }
    }
    partings
}

fn shared_bytes(name: &str, other: &str) -> usize {
    let shared = name.chars().zip(other.chars()).take_while(|(a, b)| a == b);
    shared.map(|(letter, _)| letter.len_utf8()).sum()
}

/// The start of the word that holds the byte `at`, or that byte if the word would hide it.
fn start_showing(name: &str, at: usize, columns: usize) -> usize {
    let word = name[..at].trim_end_matches(char::is_alphanumeric).len();
    let is_in_view = text::width(&name[word..at]) + 4 <= columns;
    if is_in_view { word } else { at }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_share_a_start_or_an_end_stay_distinct_at_every_width() {
        let names = [
            "shop/feat/SHOP-1412-checkout-retry",
            "shop/feat/SHOP-1418-checkout-totals",
            "shop/feat/SHOP-1418-checkout-totals-claude",
            "shop/feat/SHOP-1418-checkout-totals-codex",
            "blog/feat/SHOP-1412-checkout-retry",
            "shop/修复登录页面的错误一",
            "shop/修复登录页面的错误二",
            "shop",
        ];
        for columns in 8..44 {
            let shown = fit_distinct(&names, columns);
            assert!(shown.iter().all(|name| text::width(name) <= columns), "{shown:?}");
            assert_eq!(std::collections::BTreeSet::from_iter(&shown).len(), 8, "{shown:?}");
        }
        assert_eq!(fit_distinct(&names[..2], 10), ["…1412-che…", "…1418-che…"]);
        assert_eq!(fit_distinct(&names[..2], 20), ["…SHOP-1412-checkout…", "…SHOP-1418-checkout…"]);
    }
}
