//! Seeded random schemas and documents.

use fastrand::Rng;
use serde_json::Value;
use tantivy::schema::OwnedValue;
use tantivy::DateTime;

use super::recipe::{entry, text_entry, with, Recipe};
use super::values::{any, any_width, pick, TYPES};

fn random_entry(rng: &mut Rng, name: &str, kind: &str) -> Value {
    let mut entry = entry(name, kind);
    let (indexed, norms) = (rng.u8(..5) > 0, rng.bool());
    match kind {
        "facet" => return with(entry, "stored", rng.bool()),
        "text" | "json_object" => {
            let tokenizer = pick(rng, &["raw", "default", "whitespace", "en_stem"]);
            entry = text_entry(name, kind, tokenizer, pick(rng, &["basic", "freq", "position"]));
            entry["options"]["indexing"]["fieldnorms"] = norms.into();
            if !indexed {
                entry = with(entry, "indexing", Value::Null);
            }
        }
        _ => entry = with(with(entry, "indexed", indexed), "fieldnorms", indexed && norms),
    }
    if kind == "date" {
        let precisions = ["seconds", "milliseconds", "microseconds", "nanoseconds"];
        entry = with(entry, "precision", pick(rng, &precisions));
    } else if kind == "json_object" {
        entry = with(entry, "expand_dots_enabled", rng.bool());
    }
    with(with(entry, "fast", rng.u8(..5) > 0), "stored", rng.bool())
}

type Draw = Box<dyn Fn(&mut Rng, u64) -> OwnedValue>;

/// Values near a line, as the linear codecs like them.
fn trend(rng: &mut Rng, kind: &'static str) -> Draw {
    let (start, noise) = (any_width(rng), 1u64 << rng.u32(..12));
    let slope = (rng.u64(..) >> rng.u32(30..64)).wrapping_mul(pick(rng, &[1, u64::MAX]));
    let unit = pick(rng, &[1, 1, 10, 1_000_000_000]);
    Box::new(move |rng, row| {
        let steps = slope.wrapping_mul(row).wrapping_add(rng.u64(..noise));
        let number = start.wrapping_add(steps.wrapping_mul(unit));
        match kind {
            "u64" => number.into(),
            "i64" => (number as i64).into(),
            "f64" => (number as i64 as f64 / 100.0).into(),
            _ => DateTime::from_timestamp_nanos(number as i64).into(),
        }
    })
}

fn random_draw(rng: &mut Rng, kind: &'static str) -> Draw {
    match rng.u8(..3) {
        0 if matches!(kind, "u64" | "i64" | "f64" | "date") => trend(rng, kind),
        1 => {
            let few: Vec<_> = (0..rng.u8(1..9)).map(|_| any(rng, kind)).collect();
            Box::new(move |rng, _| few[rng.usize(..few.len())].clone())
        }
        _ => Box::new(move |rng, _| any(rng, kind)),
    }
}

pub fn recipe(seed: u64) -> Recipe {
    let rng = &mut Rng::with_seed(seed);
    let sizes = [1, 2, 17, 127, 128, 129, 256, 300, 511, 512, 513, 1025, 2500];
    let segments: Vec<u64> = (0..rng.u8(1..5)).map(|_| pick(rng, &sizes)).collect();
    let mut recipe = Recipe::new(seed, &segments)
        .store(pick(rng, &["none", "lz4", "zstd"]), pick(rng, &[64, 2000, 16_384]));
    for number in 0..rng.u8(2..9) {
        let kind = pick(rng, &TYPES);
        let entry = random_entry(rng, &format!("{kind}{number}"), kind);
        let draw = random_draw(rng, kind);
        let (present, most) = (pick(rng, &[1.0, 1.0, 0.9, 0.3, 0.01]), pick(rng, &[1, 1, 4]));
        recipe = recipe.many(entry, move |rng, row| {
            let count = if rng.f64() < present { rng.u8(1..=most) } else { 0 };
            (0..count).map(|_| draw(rng, row)).collect::<Vec<_>>()
        });
    }
    if rng.u8(..4) == 0 {
        recipe = recipe.unused(entry("tie", "tie_breaker"));
    }
    if rng.bool() {
        recipe = recipe.deleting(pick(rng, &[0.01, 0.3, 0.95]));
    }
    if rng.u8(..5) == 0 {
        recipe = recipe.merged();
    }
    recipe
}
