//! Ordinary columns, whose shapes are drawn from a seed so that no printer can be tuned to them.

use std::net::{Ipv4Addr, Ipv6Addr};

use fastrand::Rng;
use tantivy::schema::OwnedValue;
use tantivy::DateTime;

use super::logs::START_SECONDS;
use super::recipe::{column, with, Recipe};
use super::values::{pick, word, zipf};

/// A column's values, and some words on them.
struct Shape {
    about: String,
    value: Box<dyn FnMut(&mut Rng) -> OwnedValue>,
}

fn shape<T: Into<OwnedValue>>(
    about: String,
    mut value: impl FnMut(&mut Rng) -> T + 'static,
) -> Shape {
    Shape { about, value: Box::new(move |rng| value(rng).into()) }
}

/// A name, a schema type, and how to draw a shape.
type Family = (&'static str, &'static str, fn(&mut Rng) -> Shape);

const FAMILIES: [Family; 7] = [
    ("coordinates", "f64", coordinates),
    ("measured", "f64", measured),
    ("signed", "i64", signed),
    ("addresses", "ip_addr", addresses),
    ("microseconds", "date", microseconds),
    ("ids", "text", ids),
    ("quoted", "text", quoted),
];

/// Nearly normal, with a deviation of one.
fn bell(rng: &mut Rng) -> f64 {
    2.0 * (rng.f64() + rng.f64() + rng.f64()) - 3.0
}

fn power_of_ten(rng: &mut Rng, least: f64, most: f64) -> f64 {
    10f64.powf(least + (most - least) * rng.f64())
}

fn coordinates(draw: &mut Rng) -> Shape {
    let (decimals, span) = (draw.i32(4..=8), power_of_ten(draw, 0.0, 2.5));
    let (west, track) = ((360.0 - span) * draw.f64() - 180.0, draw.bool());
    let order = if track { "along a track" } else { "scattered" };
    let (unit, mut share) = (10f64.powi(decimals), 0.5f64);
    shape(format!("{decimals} decimals, {west:.0} to {:.0}, {order}", west + span), move |rng| {
        share = if track { (share + bell(rng) / 1000.0).rem_euclid(1.0) } else { rng.f64() };
        ((west + span * share) * unit).round() / unit
    })
}

fn measured(draw: &mut Rng) -> Shape {
    let (size, skewed, digits) = (power_of_ten(draw, -4.0, 7.0), draw.bool(), draw.usize(3..=9));
    let (precision, round): (String, fn(f64, usize) -> f64) = match draw.u8(..4) {
        0 => ("widened from f32".into(), |value, _| (value as f32).into()),
        1 => (format!("{digits} digits"), |value, digits| {
            format!("{value:.0$e}", digits - 1).parse().expect("Rust reads its own floats")
        }),
        _ => ("full precision".into(), |value, _| value),
    };
    let spread = if skewed { "log-normal" } else { "either sign" };
    shape(format!("{precision}, about {size:.0e}, {spread}"), move |rng| {
        round(size * if skewed { bell(rng).exp() } else { bell(rng) }, digits)
    })
}

fn signed(draw: &mut Rng) -> Shape {
    let (size, mut balance) = (power_of_ten(draw, 2.0, 13.0), 0.0);
    let about = |spread| format!("within {size:.0e} of zero, {spread}");
    match draw.u8(..3) {
        0 => shape(about("uniform"), move |rng| rng.i64(-size as i64..size as i64)),
        1 => shape(about("of any length"), move |rng| {
            size.powf(rng.f64()) as i64 * pick(rng, &[-1, 1])
        }),
        _ => shape(about("a running balance"), move |rng| {
            balance = (balance + size * bell(rng) / 100.0).clamp(-size, size);
            balance as i64
        }),
    }
}

fn addresses(draw: &mut Rng) -> Shape {
    let (clients, v6_percent) = (power_of_ten(draw, 3.0, 7.0) as usize, draw.u8(5..=50));
    let (v6_percent, private) = pick(draw, &[(0, false), (0, true), (v6_percent, false)]);
    let (salt, network) = (draw.u64(..), if private { "private" } else { "public" });
    shape(format!("{clients} {network} clients, {v6_percent}% IPv6"), move |rng| {
        let rank = if rng.bool() { zipf(rng, clients) } else { rng.usize(..clients) };
        let client = &mut Rng::with_seed(salt ^ rank as u64);
        if client.u8(..100) < v6_percent {
            let prefix = pick(client, &[0x2001, 0x2600, 0x2a02]) << 48 | client.u128(..1 << 44);
            let interface = client.u64(..) >> pick(client, &[0, 0, 56]);
            return Ipv6Addr::from(prefix << 64 | u128::from(interface));
        }
        let bits = if private { 10 << 24 | client.u32(..1 << 24) } else { client.u32(..224 << 24) };
        Ipv4Addr::from(bits).to_ipv6_mapped()
    })
}

fn microseconds(draw: &mut Rng) -> Shape {
    let gap = power_of_ten(draw, 2.0, 7.0) as i64;
    let mut now = (START_SECONDS - draw.i64(0..300_000_000)) * 1_000_000;
    let orders = [("in order", 0), ("nearly in order", 1000), ("shuffled", 10_000_000)];
    let (order, lateness) = pick(draw, &orders);
    shape(format!("about {gap} microseconds apart, {order}"), move |rng| {
        now += rng.i64(0..=2 * gap);
        DateTime::from_timestamp_micros(now - rng.i64(0..=lateness * gap))
    })
}

fn ids(draw: &mut Rng) -> Shape {
    let (length, prefix) = (draw.usize(12..=32), word(draw.usize(..2000)));
    let mut serial = draw.u64(..1 << 30);
    match draw.u8(..4) {
        0 => shape("UUIDs".into(), |rng| {
            let (a, b, c) = (rng.u32(..), rng.u16(..), rng.u16(..1 << 12));
            let (d, e) = (rng.u16(0x8000..0xc000), rng.u64(..1 << 48));
            format!("{a:08x}-{b:04x}-4{c:03x}-{d:04x}-{e:012x}")
        }),
        1 => shape(format!("{length} hexadecimal digits"), move |rng| {
            format!("{:0length$x}", rng.u128(..) >> (128 - 4 * length))
        }),
        2 => shape(format!("a prefix and {length} letters and digits"), move |rng| {
            format!("{prefix}_{}", (0..length).map(|_| rng.alphanumeric()).collect::<String>())
        }),
        _ => shape("a prefix and a rising number".into(), move |rng| {
            serial += rng.u64(1..20);
            format!("{prefix}-{serial}")
        }),
    }
}

/// Words with commas between some, and quotes around some.
fn remark(rng: &mut Rng, most_words: usize, quote_percent: u8) -> String {
    let mut text = word(rng.usize(..30_000));
    for place in 1..rng.usize(2..=most_words) {
        let quote = if rng.u8(..100) < quote_percent { "\"" } else { "" };
        let gap = if place == 1 || rng.u8(..5) == 0 { ", " } else { " " };
        text.extend([gap, quote, &word(zipf(rng, 30_000)), quote]);
    }
    text
}

fn quoted(draw: &mut Rng) -> Shape {
    let (count, most_words) = (power_of_ten(draw, 2.0, 5.5) as usize, draw.usize(3..=24));
    let (quote_percent, skewed) = (draw.u8(..25), draw.bool());
    let texts: Vec<_> = (0..count).map(|_| remark(draw, most_words, quote_percent)).collect();
    let spread = if skewed { "Zipf" } else { "uniform" };
    shape(format!("{count} texts of 2 to {most_words} words, {spread}"), move |rng| {
        texts[if skewed { zipf(rng, count) } else { rng.usize(..count) }].clone()
    })
}

/// Adds `draws` columns of each family; every third is optional or multivalued.
/// Also returns a line for each: its name, a tab, and its shape.
pub fn columns(mut recipe: Recipe, seed: u64, draws: usize) -> (Recipe, String) {
    let (mut seeds, mut listing) = (Rng::with_seed(seed), String::new());
    for number in 1..=draws {
        for (family, kind, draw_shape) in FAMILIES {
            // Its own stream, so that a column is the same whatever stands beside it.
            let mut rng = seeds.fork();
            let Shape { about, mut value } = draw_shape(&mut rng);
            let (percent, most, presence) = match (number % 3, rng.u8(10..=95), rng.u8(2..=4)) {
                (1 | 2, ..) => (100, 1, String::new()),
                (_, percent, _) if rng.bool() => (percent, 1, format!(", in {percent}% of rows")),
                (_, percent, most) => {
                    (percent, most, format!(", 1 to {most} in {percent}% of rows"))
                }
            };
            let name = format!("{family}_{number}");
            listing += &format!("{name}\t{about}{presence}\n");
            let entry = with(column(&name, kind), "precision", "microseconds");
            recipe = recipe.many(entry, move |_, _| {
                let count = if rng.u8(..100) < percent { rng.u8(1..=most) } else { 0 };
                (0..count).map(|_| value(&mut rng)).collect::<Vec<_>>()
            });
        }
    }
    (recipe, listing)
}
