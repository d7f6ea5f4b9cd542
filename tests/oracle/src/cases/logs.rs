//! Web logs: a small plausible index for the demo, and many lines for the benchmarks.

use std::cell::Cell;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::rc::Rc;

use fastrand::Rng;
use serde_json::Value;
use tantivy::DateTime;

use super::recipe::Recipe;
use super::values::{pick, word, zipf};
use crate::spell::Spell;
use crate::Result;

const SCHEMA: &str = include_str!("../../../../bench/logs.schema.json");
/// 2026-03-01T00:00:00Z
pub const START_SECONDS: i64 = 1_772_323_200;
const VOCABULARY: usize = 30_000;

/// By falling frequency.
const OUTCOMES: [(u64, &str); 12] = [
    (200, "served from the cache"),
    (200, "served by the backend"),
    (304, "not modified since the last visit"),
    (200, "slow query in the database"),
    (404, "the page was not found"),
    (302, "redirected to the login page"),
    (504, "timeout while waiting for the backend"),
    (401, "the session has expired"),
    (502, "connection reset by peer"),
    (429, "too many requests from the client"),
    (500, "timeout in the database connection pool"),
    (503, "connection refused by the backend"),
];

#[rustfmt::skip]
const REQUESTS: [&str; 9] = [
    "GET /index.html", "GET /api/products", "GET /static/app.js", "GET /search", "POST /api/cart",
    "GET /images/logo.png", "POST /login", "POST /api/checkout", "DELETE /api/cart",
];

fn level(status: u64) -> &'static str {
    match status {
        500.. => "error",
        400.. => "warn",
        _ => "info",
    }
}

pub fn host(number: usize) -> String {
    format!("web-{number:04}.example.org")
}

pub fn demo() -> Recipe {
    let entries: [Value; 6] = serde_json::from_str(SCHEMA).expect("the schema has six fields");
    let [ts, level_entry, host_entry, status, bytes, body] = entries;
    // The fields of a document are drawn in schema order, and all follow its outcome.
    let outcome = Rc::new(Cell::new(OUTCOMES[0]));
    let [for_level, for_status, for_bytes, for_body] = [(); 4].map(|_| outcome.clone());
    let mut seconds = START_SECONDS;
    Recipe::new(40, &[2000, 1000])
        .one(ts, move |rng, _| {
            let rank = if rng.bool() { rng.usize(..2) } else { zipf(rng, OUTCOMES.len()) };
            outcome.set(OUTCOMES[rank]);
            seconds += rng.i64(0..4);
            DateTime::from_timestamp_secs(seconds)
        })
        .one(level_entry, move |_, _| level(for_level.get().0))
        .one(host_entry, |rng, _| host(1 + zipf(rng, 8)))
        .one(status, move |_, _| for_status.get().0)
        .one(bytes, move |rng, _| match for_bytes.get().0 {
            200 => 300 + zipf(rng, 60_000) as u64,
            304 => 0,
            _ => rng.u64(150..600),
        })
        .one(body, move |rng, row| match row % 500 {
            250 => "GET /healthz probe from the load balancer".into(),
            _ => format!("{} {}", REQUESTS[zipf(rng, REQUESTS.len())], for_body.get().1),
        })
        .deleting_word("healthz")
}

#[derive(Clone, Copy)]
pub enum Script {
    Latin,
    Greek,
    Korean,
}

/// The same made-up word in each script: two bytes a letter in Greek, three a syllable in Korean.
fn word_in(script: Script, rank: usize) -> String {
    let latin = word(rank);
    let place = |letter: u8| b"tnsrldmpbkeaoi".iter().position(|&known| known == letter);
    let places: Vec<usize> = latin.bytes().filter_map(place).collect();
    match script {
        Script::Latin => latin,
        Script::Greek => {
            let letters = |at| {
                if at == 1 {
                    "τνσρλδμπβκέάόί"
                } else {
                    "τνσρλδμπβκεαοι"
                }
                .chars()
            };
            places.iter().enumerate().filter_map(|(at, &place)| letters(at).nth(place)).collect()
        }
        Script::Korean => {
            let syllable = |pair: &[usize]| 0xac00 + 588 * pair[0] + 28 * pair.get(1).unwrap_or(&0);
            places.chunks(2).filter_map(|pair| char::from_u32(syllable(pair) as u32)).collect()
        }
    }
}

pub fn write_lines(rows: u64, seed: u64, script: Script, path: &Path) -> Result<()> {
    let mut out = BufWriter::new(File::create(path)?);
    let vocabulary: Vec<String> = (0..VOCABULARY).map(|rank| word_in(script, rank)).collect();
    let rng = &mut Rng::with_seed(seed);
    let mut seconds = START_SECONDS;
    for row in 0..rows {
        seconds += rng.i64(0..=2);
        let ts = String::from_utf8(DateTime::from_timestamp_secs(seconds).spelled())?;
        let status = pick(rng, &[200, 200, 200, 200, 200, 200, 304, 404, 404, 500]);
        let (level, host, bytes) = (level(status), host(rng.usize(..5000)), rng.u32(..100_000));
        let words = (0..rng.usize(5..40)).map(|_| vocabulary[zipf(rng, VOCABULARY)].as_str());
        let body = words.collect::<Vec<_>>().join(" ");
        // An odd multiplier gives every row another id.
        let request = row.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        writeln!(
            out,
            r#"{{"ts":"{ts}","level":"{level}","host":"{host}","status":{status},"bytes":{bytes},"body":"{body} {request:016x}"}}"#
        )?;
    }
    Ok(out.flush()?)
}
