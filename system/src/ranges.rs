//! Sets of stretches of time.

use std::ops::Range;

/// In order, with those that meet or overlap joined.
pub fn merge(ranges: impl IntoIterator<Item = Range<i64>>) -> Vec<Range<i64>> {
    let mut ranges = Vec::from_iter(ranges.into_iter().filter(|range| !range.is_empty()));
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        let meets = next.start <= last.end;
        if meets {
            last.end = last.end.max(next.end);
        }
        meets
    });
    ranges
}

/// What is left of `whole` without `gaps`, which must be as [`merge`] gives them.
pub fn subtract(whole: Range<i64>, gaps: &[Range<i64>]) -> Vec<Range<i64>> {
    let first = gaps.partition_point(|gap| gap.end <= whole.start);
    let mut pieces = Vec::new();
    let mut from = whole.start;
    for gap in gaps[first..].iter().take_while(|gap| gap.start < whole.end) {
        pieces.push(from..gap.start);
        from = gap.end;
    }
    pieces.push(from..whole.end);
    pieces.retain(|piece| !piece.is_empty());
    pieces
}

/// The sum of their lengths.
pub fn length(ranges: &[Range<i64>]) -> u64 {
    ranges.iter().map(|range| range.end.abs_diff(range.start)).fold(0, u64::saturating_add)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_left_is_exactly_what_no_gap_covers() {
        let cuts = [0..3, 2..5, 5..6, 9..9, 11..14, 12..13, 18..30];
        assert_eq!(merge(cuts.clone()), [0..6, 11..14, 18..30]);
        for (start, end) in (0..22).flat_map(|start| (start..22).map(move |end| (start, end))) {
            let left = subtract(start..end, &merge(cuts.clone())).into_iter().flatten();
            let expected = (start..end).filter(|at| !cuts.iter().any(|cut| cut.contains(at)));
            assert!(left.eq(expected), "{start}..{end}");
        }
    }
}
