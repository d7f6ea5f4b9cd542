//! How the tree spells values, in CSV cells and in JSON.

use std::io::Write;
use std::net::Ipv6Addr;

use base64::prelude::{Engine, BASE64_STANDARD};
use tantivy::schema::document::{ReferenceValue, ReferenceValueLeaf};
use tantivy::schema::{Schema, Value};
use tantivy::time::Date;
use tantivy::{DateTime, DocId, TantivyDocument};

const JULIAN_DAY_OF_1970: i32 = 2_440_588;

/// A value that is spelled the same in a column, a term and a stored document.
pub trait Spell: Copy {
    fn spell(self, out: &mut Vec<u8>);

    fn spelled(self) -> Vec<u8> {
        let mut text = Vec::new();
        self.spell(&mut text);
        text
    }
}

macro_rules! spell_integers {
    ($($integer:ty),*) => {$(
        impl Spell for $integer {
            #[inline]
            fn spell(self, out: &mut Vec<u8>) {
                out.extend_from_slice(itoa::Buffer::new().format(self).as_bytes());
            }
        }
    )*};
}
spell_integers!(u8, u32, u64, usize, i64);

impl Spell for f64 {
    fn spell(self, out: &mut Vec<u8>) {
        out.extend_from_slice(ryu::Buffer::new().format(self).as_bytes());
    }
}

impl Spell for bool {
    fn spell(self, out: &mut Vec<u8>) {
        out.extend_from_slice(if self { b"true" } else { b"false" });
    }
}

const DIGIT_PAIRS: [[u8; 2]; 100] = {
    let mut pairs = [[0; 2]; 100];
    let mut number = 0;
    while number < 100 {
        pairs[number as usize] = [b'0' + number / 10, b'0' + number % 10];
        number += 1;
    }
    pairs
};

impl Spell for DateTime {
    fn spell(self, out: &mut Vec<u8>) {
        let nanos = self.into_timestamp_nanos();
        let seconds = nanos.div_euclid(1_000_000_000);
        let fraction = nanos.rem_euclid(1_000_000_000) as u32;
        let clock = seconds.rem_euclid(86_400) as u32;
        let date = Date::from_julian_day(JULIAN_DAY_OF_1970 + seconds.div_euclid(86_400) as i32);
        let (year, month, day) = date.expect("64 bits fit the calendar").to_calendar_date();
        let start = out.len();
        out.extend_from_slice(b"0000-00-00T00:00:00.000000000");
        let text = &mut out[start..start + 29];
        let year = year as u32;
        let parts = [
            year / 100,
            year % 100,
            month as u32,
            day.into(),
            clock / 3600,
            clock / 60 % 60,
            clock % 60,
        ];
        for (at, part) in [0, 2, 5, 8, 11, 14, 17].into_iter().zip(parts) {
            text[at..at + 2].copy_from_slice(&DIGIT_PAIRS[part as usize]);
        }
        let mut length = 19;
        if fraction > 0 {
            let mut digits = itoa::Buffer::new();
            let digits = digits.format(fraction).as_bytes();
            text[29 - digits.len()..].copy_from_slice(digits);
            length = 29 - 3 * text.rchunks(3).take_while(|digits| digits == b"000").count();
        }
        out.truncate(start + length);
        out.push(b'Z');
    }
}

impl Spell for Ipv6Addr {
    fn spell(self, out: &mut Vec<u8>) {
        let Some(v4) = self.to_ipv4_mapped() else {
            return write!(out, "{self}").expect("a vector takes any bytes");
        };
        for octet in v4.octets() {
            octet.spell(out);
            out.push(b'.');
        }
        out.pop();
    }
}

pub fn base64(bytes: &[u8]) -> Vec<u8> {
    BASE64_STANDARD.encode(bytes).into_bytes()
}

/// `encoded` has a zero byte between parts.
pub fn facet(encoded: &[u8]) -> Vec<u8> {
    let mut text = vec![b'/'];
    for &byte in encoded {
        match byte {
            0 => text.push(b'/'),
            b'/' | b'\\' => text.extend([b'\\', byte]),
            _ => text.push(byte),
        }
    }
    text
}

pub fn csv_cell(text: &[u8], out: &mut Vec<u8>) {
    // With no early exit, the compiler tests many bytes at once.
    let special = |byte| (byte == b',') | (byte == b'"') | (byte == b'\r') | (byte == b'\n');
    if !text.is_empty() && !text.iter().fold(false, |found, &byte| found | special(byte)) {
        return out.extend_from_slice(text);
    }
    out.push(b'"');
    for piece in text.split_inclusive(|&byte| byte == b'"') {
        out.extend_from_slice(piece);
        if piece.ends_with(b"\"") {
            out.push(b'"');
        }
    }
    out.push(b'"');
}

fn json_string(text: &str, out: &mut Vec<u8>) {
    serde_json::to_writer(out, text).expect("a vector takes any bytes");
}

fn json_quoted(value: impl Spell, out: &mut Vec<u8>) {
    out.push(b'"');
    value.spell(out);
    out.push(b'"');
}

fn json_leaf(leaf: ReferenceValueLeaf, out: &mut Vec<u8>) {
    use ReferenceValueLeaf as Leaf;
    match leaf {
        Leaf::Str(text) => json_string(text, out),
        Leaf::PreTokStr(tokenized) => json_string(&tokenized.text, out),
        Leaf::U64(number) => number.spell(out),
        Leaf::I64(number) => number.spell(out),
        Leaf::F64(number) if number.is_finite() => number.spell(out),
        Leaf::F64(number) => json_quoted(number, out),
        Leaf::Bool(truth) => truth.spell(out),
        Leaf::Date(date) => json_quoted(date, out),
        Leaf::IpAddr(address) => json_quoted(address, out),
        Leaf::Facet(path) => json_string(&String::from_utf8_lossy(&facet(path.as_bytes())), out),
        Leaf::Bytes(bytes) => json_string(&BASE64_STANDARD.encode(bytes), out),
        _ => out.extend_from_slice(b"null"),
    }
}

fn json_list<T>(
    brackets: &[u8; 2],
    items: impl Iterator<Item = T>,
    out: &mut Vec<u8>,
    write: impl Fn(T, &mut Vec<u8>),
) {
    out.push(brackets[0]);
    for (number, item) in items.enumerate() {
        if number > 0 {
            out.push(b',');
        }
        write(item, out);
    }
    out.push(brackets[1]);
}

fn json_value<'a, V: Value<'a>>(value: V, out: &mut Vec<u8>) {
    match value.as_value() {
        ReferenceValue::Leaf(leaf) => json_leaf(leaf, out),
        ReferenceValue::Array(items) => json_list(b"[]", items, out, json_value),
        ReferenceValue::Object(members) => json_list(b"{}", members, out, |(key, member), out| {
            json_string(key, out);
            out.push(b':');
            json_value(member, out);
        }),
    }
}

/// Spells the lines of docs.jsonl.
pub struct DocumentSpeller {
    /// `,"name":` by field id.
    keys: Vec<Vec<u8>>,
}

impl DocumentSpeller {
    pub fn new(schema: &Schema) -> DocumentSpeller {
        let keys = schema.fields().map(|(_, entry)| {
            let mut key = vec![b','];
            json_string(entry.name(), &mut key);
            key.push(b':');
            key
        });
        DocumentSpeller { keys: keys.collect() }
    }

    pub fn line(&self, doc: DocId, document: &TantivyDocument, out: &mut Vec<u8>) {
        out.extend_from_slice(b"{\"_doc\":");
        doc.spell(out);
        let mut values: Vec<_> = document.field_values().collect();
        values.sort_by_key(|(field, _)| *field);
        for group in values.chunk_by(|a, b| a.0 == b.0) {
            out.extend_from_slice(&self.keys[group[0].0.field_id() as usize]);
            match group {
                [(_, value)] => json_value(*value, out),
                _ => json_list(b"[]", group.iter().map(|(_, value)| *value), out, json_value),
            }
        }
        out.extend_from_slice(b"}\n");
    }
}
