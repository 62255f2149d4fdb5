//! Tests of the real programs, in one binary.

mod replay;
