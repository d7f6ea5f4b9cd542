//! The indexes that the oracle can write by itself.

pub mod bench;
mod edges;
mod kinds;
mod logs;
mod ordinary;
pub mod random;
mod recipe;
mod reference;
mod values;

use std::path::Path;

use crate::Result;
use recipe::Recipe;

type Case = (&'static str, fn() -> Recipe);

const CASES: &[Case] = &[
    ("demo", logs::demo),
    ("types", || kinds::types(&[300, 140, 1])),
    ("types-small", || kinds::types(&[24, 9])),
    ("merged", || kinds::types(&[400, 300]).merged()),
    ("json", || kinds::json(&[700, 200])),
    ("json-small", || kinds::json(&[24, 8])),
    ("text", kinds::text),
    ("codecs", kinds::codecs),
    ("widths", kinds::widths),
    ("presence-blocks", kinds::presence_blocks),
    ("dictionary", kinds::dictionary),
    ("store-none", || kinds::store("none")),
    ("store-lz4", || kinds::store("lz4")),
    ("store-zstd", || kinds::store("zstd")),
    ("many-segments", || kinds::rows(&[3; 40]).deleting(0.2)),
    ("split-a", kinds::split_a),
    ("split-b", kinds::split_b),
    ("rows-0", || kinds::rows(&[])),
    ("rows-1", || kinds::rows(&[1])),
    ("rows-127", || kinds::rows(&[127])),
    ("rows-128", || kinds::rows(&[128])),
    ("rows-129", || kinds::rows(&[129])),
    ("rows-512", || kinds::rows(&[512])),
    ("rows-65536", || kinds::rows(&[65_536])),
    ("extremes", edges::extremes),
    ("floats", edges::floats),
    ("names", edges::names),
    ("long-names", edges::long_names),
    ("long-terms", edges::long_terms),
    ("reference-columns", reference::columns),
    ("reference-postings", reference::postings),
    ("reference-511", reference::too_short_for_linear),
    ("reference-slope", reference::slope_cutoff),
];

pub fn list() {
    CASES.iter().for_each(|(name, _)| println!("{name}"));
}

pub fn make(case: &str, dir: &Path) -> Result<()> {
    let found = CASES.iter().find(|(name, _)| *name == case);
    let (_, recipe) = found.ok_or(format!("no case {case}; see oracle cases"))?;
    recipe().write(dir)
}
