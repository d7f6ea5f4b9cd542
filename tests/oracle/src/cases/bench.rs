//! The data of the benchmarks.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use tantivy::DateTime;

use super::logs::{self, Script};
use super::ordinary;
use super::recipe::{column, with, Recipe};
use crate::args::Args;
use crate::Result;

pub struct Options {
    seed: u64,
    segments: u64,
    draws: usize,
}

impl Options {
    pub fn take(args: &mut Args) -> Result<Options> {
        Ok(Options {
            seed: args.take("seed")?.unwrap_or(1),
            segments: args.take("segments")?.unwrap_or(1).max(1),
            draws: args.take("draws")?.unwrap_or(3),
        })
    }
}

fn simple_columns(recipe: Recipe) -> Recipe {
    let mut seconds = logs::START_SECONDS;
    recipe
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

/// From 2% to 30% of the documents, scattered, through few delete operations.
fn with_deletes(recipe: Recipe, seed: u64) -> Recipe {
    let group = with(with(column("group", "u64"), "indexed", true), "fast", false);
    let share = 0.02 + 0.28 * Rng::with_seed(seed).f64();
    recipe.one(group, |rng, _| rng.u64(..1000)).deleting_terms(1000, share)
}

pub fn generate(kind: &str, rows: u64, target: &Path, options: &Options) -> Result<()> {
    let &Options { seed, segments, draws } = options;
    let empty = Recipe::new(seed, &vec![rows.div_ceil(segments); segments as usize]);
    match kind {
        "columns" => simple_columns(empty).write(target),
        "ordinary" | "ordinary-deletes" => {
            let (recipe, listing) = ordinary::columns(empty, seed, draws);
            if kind == "ordinary" { recipe } else { with_deletes(recipe, seed) }.write(target)?;
            Ok(fs::write(target.join("shapes.tsv"), listing)?)
        }
        "logs" => logs::write_lines(rows, seed, Script::Latin, target),
        "logs-greek" => logs::write_lines(rows, seed, Script::Greek, target),
        "logs-korean" => logs::write_lines(rows, seed, Script::Korean, target),
        _ => Err(format!("no benchmark data {kind}; see oracle --help").into()),
    }
}
