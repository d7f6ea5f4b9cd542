//! Cases of extreme values and awkward names.

use std::net::Ipv6Addr;

use fastrand::Rng;
use tantivy::schema::OwnedValue;
use tantivy::DateTime;

use super::recipe::{column, entry, with, Recipe};
use super::values::{float, AWKWARD_ADDRESSES, AWKWARD_FLOATS, AWKWARD_NANOS, AWKWARD_TEXT};

/// Each of `values` in turn.
fn cycle<T: Clone>(values: impl IntoIterator<Item = T>) -> impl FnMut(&mut Rng, u64) -> T {
    let values: Vec<T> = values.into_iter().collect();
    move |_, row| values[row as usize % values.len()].clone()
}

pub fn extremes() -> Recipe {
    let powers = || (0..20).flat_map(|exponent| [10u64.pow(exponent) - 1, 10u64.pow(exponent)]);
    let odd_nans = [0x7ff8_0000_0000_0001, 0xfff8_0000_0000_0000].map(f64::from_bits);
    let addresses = AWKWARD_ADDRESSES.map(|text| text.parse::<Ipv6Addr>().expect("an address"));
    let dates = AWKWARD_NANOS.map(DateTime::from_timestamp_nanos);
    Recipe::new(20, &[44])
        .one(entry("u64", "u64"), cycle(powers().chain([1 << 32, 1 << 63, u64::MAX])))
        .one(
            entry("i64", "i64"),
            cycle(powers().map(|power| (power as i64).wrapping_neg()).chain([i64::MIN, i64::MAX])),
        )
        .one(entry("f64", "f64"), cycle(AWKWARD_FLOATS.into_iter().chain(odd_nans)))
        .one(entry("ip", "ip_addr"), cycle(addresses))
        .one(entry("date", "date"), cycle(dates))
        .one(with(entry("millis", "date"), "precision", "milliseconds"), cycle(dates))
        .one(entry("text", "text"), cycle(AWKWARD_TEXT))
}

pub fn floats() -> Recipe {
    let parse = |text: String| text.parse::<f64>().expect("a number");
    Recipe::new(21, &[20_000])
        .one(column("bits", "f64"), |rng, _| f64::from_bits(rng.u64(..)))
        .one(column("mixed", "f64"), |rng, _| float(rng))
        .one(column("twos", "f64"), |_, row| f64::from_bits(((row % 2047) << 52) + row / 2047 % 2))
        .one(column("tens", "f64"), move |_, row| {
            parse(format!("{}e{}", 1 + row / 640, (row % 640) as i64 - 325))
        })
        .one(column("cents", "f64"), |rng, _| rng.i64(-1_000_000..1_000_000) as f64 / 100.0)
        .one(column("decimals", "f64"), move |rng, _| {
            let digits = rng.u32(1..18);
            parse(format!("{}e{}", rng.u64(..10u64.pow(digits)), rng.i32(-22..6)))
        })
        .one(column("singles", "f64"), |rng, _| f64::from(rng.f32()))
}

pub fn names() -> Recipe {
    let object = |key: &str, value: OwnedValue| OwnedValue::Object(vec![(key.into(), value)]);
    let invalid: [&[u8]; 7] = [
        b"\xff",
        b"a\x80b",
        b"\xc3",
        b"\xe2\x82",
        b"\xc0\xaf",
        b"\xed\xa0\x80",
        b"\xf4\x90\x80\x80",
    ];
    let only_indexed = |kind| with(with(entry("invalid", kind), "stored", false), "fast", false);
    let long_name = "long".repeat(70);
    let fields = ["a.b", "j.k", ".dot", "a/b", "50%", "a,b", "Flight Date", "é\"\t", &long_name];
    let mut text = cycle(AWKWARD_TEXT);
    let mut key = cycle(AWKWARD_TEXT.into_iter().filter(|key| !key.contains('\u{1}')));
    let recipe = Recipe::new(22, &[AWKWARD_TEXT.len() as u64]);
    (fields.iter().fold(recipe, |recipe, name| recipe.one(entry(name, "u64"), |_, row| row % 2)))
        .one(entry("j", "json_object"), move |rng, row| object("k", text(rng, row).into()))
        .one(entry("j.keys", "json_object"), move |rng, row| object(key(rng, row), row.into()))
        // tantivy's API takes only UTF-8 as text, so these terms are written as bytes.
        .one(only_indexed("bytes"), cycle(invalid))
        .redeclared(only_indexed("text"))
}

/// Names are cut above 255 bytes.
pub fn long_names() -> Recipe {
    let mut terms = [254, 255, 256, 257, 1000].map(|length| "x".repeat(length)).to_vec();
    for padding in 233..238 {
        terms.extend(["/", "é", "🦀"].map(|tail| "x".repeat(padding) + &tail.repeat(30)));
    }
    terms.extend(["/".repeat(85), "/".repeat(86), ".".repeat(254), "y".repeat(250) + "@i64"]);
    let in_json = terms.iter().map(|term| {
        OwnedValue::Object(vec![("k".into(), term.as_str().into()), ("k".repeat(300), true.into())])
    });
    Recipe::new(23, &[terms.len() as u64, 5])
        .one(entry("json", "json_object"), cycle(in_json.collect::<Vec<_>>()))
        .one(entry("bytes", "bytes"), |_, row| OwnedValue::Bytes(vec![0xff; 170 + row as usize]))
        .one(entry("text", "text"), cycle(terms))
        .store("zstd", 16_384)
}

/// Tokens are dropped above 65,530 bytes, and column values cut at 65,535, even inside a character.
pub fn long_terms() -> Recipe {
    let terms = ["é".repeat(40_000), "x".repeat(65_530), "x".repeat(65_531), "x".into()];
    Recipe::new(24, &[4, 2])
        .one(entry("bytes", "bytes"), |_, row| OwnedValue::Bytes(vec![row as u8; 20_000 << row]))
        .one(entry("text", "text"), cycle(terms))
}
