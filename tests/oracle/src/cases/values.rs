//! Values of every type, ordinary and awkward.

use std::net::{Ipv4Addr, Ipv6Addr};

use fastrand::Rng;
use tantivy::schema::{Facet, OwnedValue};
use tantivy::DateTime;

/// The schema types that take values.
pub const TYPES: [&str; 10] =
    ["u64", "i64", "f64", "bool", "date", "ip_addr", "text", "bytes", "facet", "json_object"];

#[rustfmt::skip]
pub const AWKWARD_TEXT: [&str; 34] = [
    "", " ", ".", "..", ".hidden", "a.b", "%", "%2F", "100%~", "%=00", "a/b", "/", "a,b", "\"",
    "say \"hi\"", "tab\there", "line\nbreak", "cr\rlf\r\n", "back\\slash\\n", "nul\0byte",
    "\u{1}\u{8}\u{c}\u{1f}\u{7f}", "naïve", "日本語", "🦀", "\u{2028}\u{85}\u{feff}", "42", "42@i64",
    "true@bool", "a@b@date", "@f64", "me@example.org", "NaN", "-", " padded ",
];

#[rustfmt::skip]
pub const AWKWARD_FLOATS: [f64; 26] = [
    0.0, -0.0, 1.0, -1.5, 0.1, 0.3, 0.30000000000000004, 1e-5, 1e-6, 1.5e-5, 1e15, 1e16, 1.5e16,
    1e21, 1e22, 1e23, 123456789012345680.0, 9007199254740993.0, 5e-324, f64::MIN_POSITIVE,
    f64::EPSILON, f64::MAX, f64::MIN, f64::INFINITY, f64::NEG_INFINITY, f64::NAN,
];

#[rustfmt::skip]
pub const AWKWARD_ADDRESSES: [&str; 14] = [
    "::", "::1", "::ffff:0.0.0.0", "::ffff:255.255.255.255", "::ffff:192.0.2.1", "::1.2.3.4",
    "2001:db8::", "2001:db8::1:0:0:1", "2001:db8:0:1:1:1:1:1", "1:0:0:2:0:0:0:3", "0:1::",
    "64:ff9b::102:304", "fe80::abcd", "ffff:ffff:ffff:ffff:ffff:ffff:ffff:fffe",
];

#[rustfmt::skip]
pub const AWKWARD_NANOS: [i64; 14] = [
    0, 1, -1, 1_000, 1_000_000, -1_000_000, 999_999_999, -1_000_000_000, 1_500_000_000,
    951_782_400_000_000_000, 4_107_542_399_000_000_000, -2_203_891_200_000_000_000,
    i64::MIN, i64::MAX,
];

const JSON_KEYS: [&str; 12] =
    ["a", "b", "user", "id", "a.b", "k8s.pod.name", "", "x/y", "50%", "a,b", "é", "two words"];

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// A number of any width, often at a power of two or ten.
pub fn any_width(rng: &mut Rng) -> u64 {
    match rng.u8(..4) {
        0 => (1u64 << rng.u32(..64)) - rng.u64(..2),
        1 => 10u64.pow(rng.u32(..20)) - rng.u64(..2),
        _ => rng.u64(..) >> rng.u32(..64),
    }
}

pub fn float(rng: &mut Rng) -> f64 {
    match rng.u8(..4) {
        0 => pick(rng, &AWKWARD_FLOATS),
        1 => f64::from_bits(rng.u64(..)),
        2 => rng.i64(-99_999..99_999) as f64 / 10f64.powi(rng.i32(0..9)),
        _ => rng.u32(1..1000) as f64 * 10f64.powi(rng.i32(-30..30)),
    }
}

pub fn date(rng: &mut Rng) -> DateTime {
    let unit = pick(rng, &[1, 1_000, 1_000_000, 1_000_000_000]);
    DateTime::from_timestamp_nanos(rng.i64(..) / unit * unit)
}

pub fn address(rng: &mut Rng) -> Ipv6Addr {
    match rng.u8(..3) {
        0 => Ipv4Addr::from(rng.u32(..)).to_ipv6_mapped(),
        1 => Ipv4Addr::new(10, 0, rng.u8(..2), rng.u8(..)).to_ipv6_mapped(),
        _ => [(); 8].map(|_| if rng.bool() { 0 } else { rng.u16(..) >> rng.u32(..16) }).into(),
    }
}

/// A made-up word; the low ranks are the short ones.
pub fn word(rank: usize) -> String {
    const CONSONANTS: &[u8] = b"tnsrldmpbk";
    const VOWELS: &[u8] = b"eaoi";
    let mut word = String::new();
    let mut rest = rank + 1;
    while rest > 0 {
        let syllable = (rest - 1) % (CONSONANTS.len() * VOWELS.len());
        word.push(CONSONANTS[syllable % CONSONANTS.len()].into());
        word.push(VOWELS[syllable / CONSONANTS.len()].into());
        rest = (rest - 1) / (CONSONANTS.len() * VOWELS.len());
    }
    if !rank.is_multiple_of(3) {
        word.push(CONSONANTS[rank % 7].into());
    }
    word
}

/// A rank below `count`, Zipf-distributed.
pub fn zipf(rng: &mut Rng, count: usize) -> usize {
    ((count as f64 + 1.0).powf(rng.f64()) as usize - 1).min(count - 1)
}

pub fn sentence(rng: &mut Rng, words: usize, vocabulary: usize) -> String {
    (0..words).map(|_| word(zipf(rng, vocabulary))).collect::<Vec<_>>().join(" ")
}

pub fn text(rng: &mut Rng) -> String {
    match rng.u8(..4) {
        0 => pick(rng, &AWKWARD_TEXT).into(),
        1 => word(zipf(rng, 500)),
        _ => {
            let words = zipf(rng, 40) + 1;
            sentence(rng, words, 60)
        }
    }
}

pub fn facet(rng: &mut Rng) -> Facet {
    let parts = ["books", "music", "a/b", "back\\slash", "é", "x,y", "%", "two words"];
    Facet::from_path((0..rng.usize(..4)).map(|_| pick(rng, &parts)).collect::<Vec<_>>())
}

fn json_member(rng: &mut Rng, depth: u32) -> OwnedValue {
    match rng.u8(..if depth < 2 { 12 } else { 9 }) {
        0 => OwnedValue::Null,
        1 => rng.i64(-3..50).into(),
        2 => pick(rng, &[7, u64::MAX, 1 << 63]).into(),
        3 => pick(rng, &[0.5, 3.0, -0.0, 1e300, -2.25, f64::INFINITY, f64::NAN]).into(),
        4 => rng.bool().into(),
        5 => DateTime::from_timestamp_millis(1_700_000_000_000 + 250 * rng.i64(..9)).into(),
        6..=8 => text(rng).into(),
        9 => OwnedValue::Array((0..rng.u8(..4)).map(|_| json_member(rng, depth + 1)).collect()),
        _ => json_object(rng, depth + 1),
    }
}

pub fn json_object(rng: &mut Rng, depth: u32) -> OwnedValue {
    let count = rng.usize(..4);
    let choices = if depth == 0 { &JSON_KEYS[..] } else { &JSON_KEYS[depth as usize..][..3] };
    let mut keys = rng.choose_multiple(choices.iter(), count);
    rng.shuffle(&mut keys);
    OwnedValue::Object(keys.iter().map(|key| (key.to_string(), json_member(rng, depth))).collect())
}

/// Any value of one of `TYPES`.
pub fn any(rng: &mut Rng, kind: &str) -> OwnedValue {
    match kind {
        "u64" => any_width(rng).into(),
        "i64" => (any_width(rng) as i64).wrapping_mul(pick(rng, &[1, -1])).into(),
        "f64" => float(rng).into(),
        "bool" => rng.bool().into(),
        "date" => date(rng).into(),
        "ip_addr" => address(rng).into(),
        "text" => text(rng).into(),
        "bytes" => OwnedValue::Bytes((0..rng.u8(..7)).map(|_| rng.u8(..)).collect()),
        "facet" => facet(rng).into(),
        _ => json_object(rng, 0),
    }
}

/// Between `least` and `most` values of one of `TYPES`.
pub fn several(rng: &mut Rng, kind: &str, least: u8, most: u8) -> Vec<OwnedValue> {
    (0..rng.u8(least..=most)).map(|_| any(rng, kind)).collect()
}
