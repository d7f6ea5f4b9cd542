//! Opens an index, a split or a folder of splits, with documents numbered as fastfs numbers them.

use std::fs;
use std::path::{Path, PathBuf};

use tantivy::directory::{MmapDirectory, RamDirectory};
use tantivy::schema::FieldType;
use tantivy::tokenizer::RawTokenizer;
use tantivy::{Directory, DocId, HasLen, Index, SegmentMeta, SegmentReader};

use crate::{split, Result};

pub struct Source {
    pub indexes: Vec<Index>,
    pub segments: Vec<Segment>,
}

#[derive(Clone)]
pub struct Segment {
    pub id: String,
    pub first_doc: DocId,
    /// The sizes of its live files, footers included.
    pub bytes: usize,
    pub reader: SegmentReader,
}

impl Source {
    /// Creates nothing in `path`.
    pub fn open(path: &Path) -> Result<Source> {
        let mut source = Source { indexes: Vec::new(), segments: Vec::new() };
        let mut first_doc = 0;
        for directory in directories(path)? {
            let index = with_stand_ins(Index::open(directory.box_clone())?);
            for segment in index.searchable_segments()? {
                source.segments.push(Segment {
                    id: segment.id().uuid_string(),
                    first_doc,
                    // First, so that the peer does not map each file twice.
                    reader: SegmentReader::open(&segment)?,
                    bytes: live_files(segment.meta())
                        .filter_map(|name| directory.open_read(&name).ok())
                        .map(|file| file.len())
                        .sum(),
                });
                first_doc += segment.meta().max_doc();
            }
            source.indexes.push(index);
        }
        Ok(source)
    }
}

pub fn live_files(meta: &SegmentMeta) -> impl Iterator<Item = PathBuf> {
    let id = meta.id().uuid_string();
    let deletes = meta.delete_opstamp().filter(|_| meta.has_deletes());
    ["idx", "pos", "term", "store", "fast", "fieldnorm"]
        .map(String::from)
        .into_iter()
        .chain(deletes.map(|opstamp| format!("{opstamp}.del")))
        .map(move |extension| format!("{id}.{extension}").into())
}

/// The files of each index in `path`, as they are on disk.
pub fn directories(path: &Path) -> Result<Vec<Box<dyn Directory>>> {
    if path.is_file() {
        return Ok(vec![Box::new(split::open(path)?)]);
    }
    let mut splits = files_in(path)?;
    splits.retain(|file| file.extension().is_some_and(|extension| extension == "split"));
    if splits.is_empty() {
        return Ok(vec![Box::new(MmapDirectory::open(path)?)]);
    }
    splits.iter().map(|file| Ok(Box::new(split::open(file)?) as _)).collect()
}

/// A tantivy reader creates a lock file, so searches run on a copy in memory.
pub fn open_copy(path: &Path) -> Result<Index> {
    if path.is_file() {
        return Ok(with_stand_ins(Index::open(split::open(path)?)?));
    }
    let copy = RamDirectory::create();
    for file in files_in(path)? {
        copy.atomic_write(file.strip_prefix(path)?, &fs::read(&file)?)?;
    }
    Ok(with_stand_ins(Index::open(copy)?))
}

/// The regular files of a folder in name order, less the lock files.
pub fn files_in(dir: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(dir).map_err(|error| format!("{}: {error}", dir.display()))? {
        files.push(entry?.path());
    }
    files.retain(|file| file.is_file() && file.extension().is_none_or(|end| end != "lock"));
    files.sort();
    Ok(files)
}

/// A tokenizer that only the index's own application knows takes words as exact terms.
pub fn with_stand_ins(index: Index) -> Index {
    for (_, entry) in index.schema().fields() {
        let indexing = match entry.field_type() {
            FieldType::Str(options) => options.get_indexing_options(),
            FieldType::JsonObject(options) => options.get_text_indexing_options(),
            _ => None,
        };
        if let Some(name) = indexing.map(|indexing| indexing.tokenizer()) {
            if index.tokenizers().get(name).is_none() {
                index.tokenizers().register(name, RawTokenizer::default());
            }
        }
    }
    index
}
