//! The data of the benchmarks.

use std::net::Ipv4Addr;
use std::path::Path;

use tantivy::DateTime;

use super::logs;
use super::recipe::{column, with, Recipe};
use crate::Result;

fn columns(segments: &[u64]) -> Recipe {
    let mut seconds = logs::START_SECONDS;
    Recipe::new(50, segments)
        .one(column("seq", "u64"), |_, row| row)
        .one(column("small", "u64"), |rng, _| rng.u64(..1000))
        .one(column("wide", "u64"), |rng, _| rng.u64(..))
        .one(column("ts", "date"), move |rng, _| {
            seconds += rng.i64(0..=2);
            DateTime::from_timestamp_secs(seconds)
        })
        .one(column("price", "f64"), |rng, _| rng.u32(..1_000_000) as f64 / 100.0)
        .one(column("host", "text"), |rng, _| logs::host(rng.usize(..5000)))
        .many(column("opt", "u64"), |_, row| (row % 10 == 0).then_some(row))
        .many(column("multi", "u64"), |_, row| 10 * row..10 * row + row % 3)
}

fn shapes(rows: u64) -> Recipe {
    Recipe::new(51, &[rows])
        .one(column("float_bits", "f64"), |rng, _| f64::from_bits(rng.u64(..)))
        .one(column("fractions", "f64"), |rng, _| rng.f64())
        .one(column("negative", "i64"), |rng, _| rng.i64(-1_000_000_000..1_000_000))
        .one(column("ip", "ip_addr"), |rng, _| Ipv4Addr::from(rng.u32(..)).to_ipv6_mapped())
        .one(with(column("nanos", "date"), "precision", "nanoseconds"), |rng, _| {
            DateTime::from_timestamp_nanos(rng.i64(0..1 << 61))
        })
        .one(column("strings", "text"), move |rng, row| {
            let distinct = rows.div_ceil(2);
            let number = if row < distinct { row } else { rng.u64(..distinct) };
            format!("user-{:016x}", number.wrapping_mul(0x9e37_79b9_7f4a_7c15))
        })
}

/// About a tenth of the documents, scattered, through few delete operations.
fn with_deletes(rows: u64) -> Recipe {
    let group = with(with(column("group", "u64"), "indexed", true), "fast", false);
    columns(&[rows]).one(group, |rng, _| rng.u64(..1000)).deleting_terms(1000, 0.1)
}

pub fn generate(kind: &str, rows: u64, target: &Path) -> Result<()> {
    match kind {
        "columns" => columns(&[rows]).write(target),
        "shapes" => shapes(rows).write(target),
        "deletes" => with_deletes(rows).write(target),
        "segments" => columns(&[rows.div_ceil(1000); 1000]).write(target),
        "logs" => logs::write_lines(rows, target),
        _ => Err(format!("no benchmark data {kind}; see oracle --help").into()),
    }
}
