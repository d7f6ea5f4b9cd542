//! Quickwit's split: files end to end, their ranges as JSON, then a cache that holds nothing unique.

use std::fs;
use std::path::Path;

use serde_json::{json, Map, Value};
use tantivy::directory::RamDirectory;
use tantivy::Directory;

use crate::{source, Result};

const BUNDLE_MAGIC: u32 = 403_881_646;
const HOTCACHE_MAGIC: u32 = 2_557_869_106;
const VERSION: u32 = 1;
const HEADER_BYTES: usize = 8;
const TRAILER_BYTES: usize = 16;

/// Splits `bytes` into what precedes its last section, and that section, whose u32 length ends it.
pub fn last_section(bytes: &[u8]) -> Result<(&[u8], &[u8])> {
    let (rest, length) = bytes.split_last_chunk().ok_or("no section length")?;
    let start = rest.len().checked_sub(u32::from_le_bytes(*length) as usize);
    Ok(rest.split_at(start.ok_or("a section is longer than its file")?))
}

pub fn open(path: &Path) -> Result<RamDirectory> {
    let bytes = fs::read(path)?;
    let trailer = if bytes.ends_with(b"QWFT") { TRAILER_BYTES } else { 0 };
    let (bundle, _hotcache) = last_section(&bytes[..bytes.len().saturating_sub(trailer)])?;
    let (_, metadata) = last_section(bundle)?;
    if !metadata.starts_with(&BUNDLE_MAGIC.to_le_bytes()) || metadata.len() < HEADER_BYTES {
        return Err(format!("{} is not a split", path.display()).into());
    }
    let metadata: Value = serde_json::from_slice(&metadata[HEADER_BYTES..])?;
    let directory = RamDirectory::create();
    for (name, range) in metadata["files"].as_object().ok_or("the split lists no files")? {
        let bound = |key| range[key].as_u64().map(|n| n as usize).ok_or("a file has no range");
        let file = bytes.get(bound("start")?..bound("end")?).ok_or("a file is out of range")?;
        directory.atomic_write(Path::new(name), file)?;
    }
    Ok(directory)
}

fn append_section(split: &mut Vec<u8>, magic: u32, body: &[u8]) {
    split.extend(magic.to_le_bytes());
    split.extend(VERSION.to_le_bytes());
    split.extend(body);
    split.extend(((HEADER_BYTES + body.len()) as u32).to_le_bytes());
}

pub fn bundle(dir: &Path, target: &Path) -> Result<()> {
    let mut split = Vec::new();
    let mut files = Map::new();
    for file in source::files_in(dir)? {
        let name = file.strip_prefix(dir)?.to_string_lossy().into_owned();
        if !name.starts_with('.') {
            let start = split.len();
            split.extend(fs::read(&file)?);
            files.insert(name, json!({"start": start, "end": split.len()}));
        }
    }
    append_section(&mut split, BUNDLE_MAGIC, &serde_json::to_vec(&json!({"files": files}))?);
    // An empty cache: a directory of two bytes, which are two lists of length 0.
    append_section(&mut split, HOTCACHE_MAGIC, &[2, 0, 0, 0, 0, 0]);
    Ok(fs::write(target, split)?)
}
