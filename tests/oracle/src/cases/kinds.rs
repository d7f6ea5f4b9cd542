//! Cases for each type, cardinality, codec, record option and compressor.

use tantivy::schema::OwnedValue;
use tantivy::tokenizer::{PreTokenizedString, Token};
use tantivy::DateTime;

use super::recipe::{column, entry, text_entry, with, Recipe};
use super::values::{self, any, json_object, sentence, several, word, zipf, TYPES};

pub fn types(segments: &[u64]) -> Recipe {
    let mut recipe = Recipe::new(1, segments).unused(entry("tie", "tie_breaker"));
    for kind in TYPES.into_iter().filter(|&kind| kind != "json_object") {
        for (cardinality, least, most) in [("full", 1, 1), ("optional", 0, 1), ("multi", 0, 3)] {
            let entry = entry(&format!("{kind}_{cardinality}"), kind);
            recipe = recipe.many(entry, move |rng, _| several(rng, kind, least, most));
        }
        recipe = recipe.unused(entry(&format!("{kind}_unused"), kind));
    }
    recipe.deleting(0.1)
}

pub fn json(segments: &[u64]) -> Recipe {
    let analysed = |name, record| text_entry(name, "json_object", "default", record);
    let member = |key: &str, value: OwnedValue| OwnedValue::Object(vec![(key.into(), value)]);
    Recipe::new(2, segments)
        .one(with(analysed("attrs", "position"), "fast", true), |rng, _| json_object(rng, 0))
        .many(with(entry("dots", "json_object"), "expand_dots_enabled", true), |rng, _| {
            several(rng, "json_object", 0, 2)
        })
        // Frequent terms without frequencies have short skip entries in a field that records them.
        .one(analysed("freq", "freq"), move |_, row| member("n", (row % 2).into()))
        .one(analysed("mixed", "position"), move |_, row| {
            member("v", OwnedValue::Array(vec![true.into(), "to be to".into(), (row % 3).into()]))
        })
        .many(entry("bare", "json_object"), |_, row| (row % 5 == 0).then_some(row))
        .unused(entry("unused", "json_object"))
        .deleting(0.05)
}

fn pre_tokenized(text: String) -> PreTokenizedString {
    let tokens = text.split(' ').enumerate().map(|(number, word)| Token {
        position: 3 * number,
        text: word.to_uppercase(),
        ..Token::default()
    });
    PreTokenizedString { tokens: tokens.collect(), text }
}

pub fn text() -> Recipe {
    let mut recipe = Recipe::new(3, &[900, 300]);
    for record in ["basic", "freq", "position"] {
        recipe = recipe.many(text_entry(record, "text", "default", record), |rng, _| {
            several(rng, "text", 0, 3)
        });
    }
    let positional = |name, tokenizer| text_entry(name, "text", tokenizer, "position");
    let mut without_norms = positional("no_norms", "whitespace");
    without_norms["options"]["indexing"]["fieldnorms"] = false.into();
    recipe
        .one(without_norms, |rng, _| values::text(rng))
        .one(positional("long", "default"), |rng, _| {
            let words = zipf(rng, 3000);
            sentence(rng, words, 5)
        })
        .one(positional("tokens", "default"), |rng, _| pre_tokenized(sentence(rng, 4, 30)))
        .deleting(0.03)
}

pub fn codecs() -> Recipe {
    Recipe::new(4, &[2100, 513])
        .one(column("constant", "u64"), |_, _| 7u64)
        .one(column("rising", "u64"), |rng, row| 1000 * row + rng.u64(..16))
        .one(column("falling", "i64"), |rng, row| 500 - 37 * row as i64 + rng.i64(0..4))
        .one(column("gcd", "u64"), |rng, _| 11 + 250 * rng.u64(..40))
        .one(column("steps", "u64"), |rng, row| ((row / 512) << 50) + rng.u64(..4))
        .one(column("steep", "u64"), |_, row| (row << 40) + row % 2)
        .one(column("seconds", "date"), |rng, row| {
            DateTime::from_timestamp_secs(86_000 + 60 * row as i64 + rng.i64(0..3))
        })
        .one(column("quarters", "f64"), |_, row| 4096.0 + row as f64 / 4.0)
        .many(column("pairs", "u64"), |_, row| [row, row + 1])
        .many(column("bursts", "u64"), |_, row| 0..if row % 700 == 0 { 1500u64 } else { 0 })
        .unused(entry("tie", "tie_breaker"))
}

pub fn widths() -> Recipe {
    (1..=64).fold(Recipe::new(5, &[600]), |recipe, bits| {
        recipe.one(column(&format!("bits{bits}"), "u64"), move |rng, _| rng.u64(..) >> (64 - bits))
    })
}

/// Four blocks of 65,536 rows, with values on both sides of the threshold of 5,120.
pub fn presence_blocks() -> Recipe {
    let first = |count| move |_: &mut _, row: u64| (row % 65_536 < count).then_some(row);
    Recipe::new(6, &[3 * 65_536 + 100])
        .many(column("just_sparse", "u64"), first(5119))
        .many(column("just_dense", "u64"), first(5120))
        .many(column("full_block", "u64"), |_, row| (row / 65_536 == 1).then_some(row % 7))
        .many(column("ends", "u64"), |_, row| matches!(row % 65_536, 0 | 65_535).then_some(row))
        .many(column("multi", "i64"), |rng, row| {
            let one_in = [3, 100_000, 50, 1][row as usize / 65_536];
            let count = if rng.u32(..one_in) == 0 { rng.i64(1..4) } else { 0 };
            -count..0
        })
}

/// Dictionaries of many blocks, which are compressed.
pub fn dictionary() -> Recipe {
    let unstored = |name, kind| with(entry(name, kind), "stored", false);
    Recipe::new(7, &[1100, 400])
        .one(unstored("url", "text"), |rng, _| {
            format!("https://example.org/{}/{}", word(zipf(rng, 9)), word(rng.usize(..2000)))
        })
        .one(unstored("fan", "bytes"), |_, row| {
            OwnedValue::Bytes(vec![row as u8, (row >> 9) as u8])
        })
        .store("zstd", 16_384)
}

pub fn store(compressor: &str) -> Recipe {
    // Small blocks give the skip index several layers.
    let recipe = Recipe::new(8, &[150, 20]).store(compressor, 200);
    let stored = TYPES.into_iter().fold(recipe, |recipe, kind| {
        let entry = with(with(column(kind, kind), "fast", false), "stored", true);
        recipe.many(
            entry,
            move |rng, _| if rng.u8(..3) == 0 { several(rng, kind, 1, 2) } else { vec![] },
        )
    });
    stored.deleting(0.1)
}

pub fn rows(segments: &[u64]) -> Recipe {
    Recipe::new(9, segments)
        .one(column("seq", "u64"), |_, row| row)
        .many(column("opt", "i64"), |rng, row| (row % 2 == 0).then(|| rng.i64(-99..99)))
        .many(column("multi", "u64"), |_, row| 0..row % 3)
        .one(entry("level", "text"), |_, row| ["info", "warn"][row as usize % 2])
        .one(text_entry("body", "text", "default", "position"), |rng, _| {
            format!("all {}", sentence(rng, 2, 9))
        })
        .unused(entry("tie", "tie_breaker"))
}

fn shared_by_splits(recipe: Recipe) -> Recipe {
    recipe
        .one(text_entry("body", "text", "default", "position"), |rng, _| sentence(rng, 5, 300))
        .one(entry("status", "u64"), |rng, _| values::pick(rng, &[200u64, 404, 500]))
        .store("zstd", 1_000_000)
}

/// The fields that it shares with `split_b` have other ids there.
pub fn split_a() -> Recipe {
    shared_by_splits(
        Recipe::new(10, &[150]).one(entry("only_a", "text"), |rng, _| word(zipf(rng, 9))),
    )
}

pub fn split_b() -> Recipe {
    shared_by_splits(Recipe::new(11, &[40]))
        .one(entry("only_b", "ip_addr"), |rng, _| any(rng, "ip_addr"))
}
