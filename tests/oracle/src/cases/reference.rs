//! The indexes behind tantivy's published figures.

use super::recipe::{column, entry, text_entry, with, Recipe};

pub fn columns() -> Recipe {
    Recipe::new(30, &[100_000])
        .one(column("seq", "u64"), |_, row| row)
        .one(column("rand1k", "u64"), |rng, _| rng.u64(..1000))
        .many(column("opt", "u64"), |_, row| (row % 10 == 0).then_some(row))
        .many(column("multi", "u64"), |_, row| 10 * row..10 * row + row % 3)
        .unused(entry("tie", "tie_breaker"))
        .store("zstd", 1024)
}

pub fn postings() -> Recipe {
    let body = with(text_entry("body", "text", "default", "position"), "stored", false);
    Recipe::new(31, &[1000]).one(body, |_, row| if row % 2 == 0 { "all even" } else { "all" })
}

pub fn too_short_for_linear() -> Recipe {
    Recipe::new(32, &[511]).one(column("value", "u64"), |_, row| row)
}

pub fn slope_cutoff() -> Recipe {
    let value = |row| if row < 256 { (1 << 32) - 257 + row } else { row - 256 };
    Recipe::new(33, &[512]).one(column("value", "u64"), move |_, row: u64| value(row))
}
