//! The names of the folders of columns, fields and terms.

use tantivy::schema::Schema;
use xxhash_rust::xxh3::xxh3_64;

const LONGEST_NAME: usize = 255;
const KEPT_OF_A_LONG_NAME: usize = 237;
const TYPE_SUFFIXES: [&str; 5] = ["@i64", "@u64", "@f64", "@bool", "@date"];
pub const PATH_SEPARATOR: u8 = 1;

fn escape(text: &[u8]) -> String {
    let mut name = String::new();
    for chunk in text.utf8_chunks() {
        for character in chunk.valid().chars() {
            if character.is_ascii_control() || matches!(character, '%' | '/') {
                name += &format!("%{:02X}", character as u8);
            } else {
                name.push(character);
            }
        }
        for byte in chunk.invalid() {
            name += &format!("%{byte:02X}");
        }
    }
    name
}

/// Applies the rules that look at a whole name: not empty, not hidden, not too long.
fn finish(mut name: String) -> String {
    if name.is_empty() {
        name.push('%');
    } else if name.starts_with('.') {
        name.replace_range(..1, "%2E");
    }
    if name.len() <= LONGEST_NAME {
        return name;
    }
    let mut end = KEPT_OF_A_LONG_NAME;
    while !name.is_char_boundary(end) || name.as_bytes()[end - 2..end].contains(&b'%') {
        end -= 1;
    }
    format!("{}%~{:016x}", &name[..end], xxh3_64(name.as_bytes()))
}

/// The folder of a schema field, or of one of a JSON field's paths.
pub fn field(schema: &Schema, own_name: &str, path: Option<&[u8]>) -> String {
    let looks_like_a_path = schema.fields().any(|(_, entry)| {
        entry.field_type().is_json() && own_name.starts_with(&format!("{}.", entry.name()))
    });
    let mut name = escape(own_name.as_bytes());
    if looks_like_a_path {
        name = name.replace('.', "%2E");
    }
    for key in path.iter().flat_map(|path| path.split(|&byte| byte == PATH_SEPARATOR)) {
        name.push('.');
        name += &escape(key).replace('.', "%2E");
    }
    finish(name)
}

pub fn term(spelling: &[u8]) -> String {
    finish(escape(spelling))
}

pub fn json_text_term(text: &[u8]) -> String {
    let mut name = escape(text);
    if let Some(suffix) = TYPE_SUFFIXES.iter().find(|suffix| name.ends_with(**suffix)) {
        let at = name.len() - suffix.len();
        name.replace_range(at..=at, "%40");
    }
    finish(name)
}

/// For a term whose spelling would read back as another key.
pub fn unspellable_term(key: &[u8]) -> String {
    key.iter().fold(String::from("%="), |name, byte| name + &format!("{byte:02x}"))
}
