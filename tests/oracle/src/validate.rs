//! Reads everything in an index, since tantivy checks next to nothing when it opens one.

use std::path::Path;

use tantivy::directory::ManagedDirectory;
use tantivy::schema::{Field, IndexRecordOption};
use tantivy::termdict::TermDictionary;
use tantivy::{DocSet, Index, TantivyDocument};

use crate::dump::{columns, terms};
use crate::source::{self, Segment, Source};
use crate::Result;

fn require(holds: bool, what: &str) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(what.into())
    }
}

/// Unlike `Index::validate_checksum`, this covers live files that .managed.json does not list.
fn check_checksums(path: &Path) -> Result<()> {
    for directory in source::directories(path)? {
        let managed = ManagedDirectory::wrap(directory.box_clone())?;
        for meta in Index::open(directory)?.searchable_segment_metas()? {
            for file in source::live_files(&meta) {
                let what = format!("{}: wrong checksum", file.display());
                require(managed.validate_checksum(&file)?, &what)?;
            }
        }
    }
    Ok(())
}

fn check_ordinal(dictionary: &TermDictionary, ordinal: u64, key: &[u8]) -> Result<()> {
    let mut found = Vec::new();
    require(dictionary.term_ord(key)? == Some(ordinal), "a term has the wrong ordinal")?;
    require(dictionary.ord_to_term(ordinal, &mut found)? && found == key, "an ordinal's term")
}

fn check_terms(segment: &Segment, field: Field) -> Result<()> {
    let inverted = segment.reader.inverted_index(field)?;
    let dictionary = inverted.terms();
    let mut stream = dictionary.stream()?;
    let mut previous: Option<Vec<u8>> = None;
    let mut count = 0;
    while let Some((key, info)) = stream.next() {
        require(previous.as_deref() < Some(key), "terms are out of order")?;
        require(dictionary.get(key)?.as_ref() == Some(info), "a listed term is not found")?;
        if count % 61 == 0 {
            check_ordinal(dictionary, count, key)?;
        }
        let postings = terms::read_postings(segment, field, key, info)?;
        require(postings.len() == info.doc_freq as usize, "doc_freq is not the postings' count")?;
        require(postings.is_sorted_by(|a, b| a.doc < b.doc), "documents do not rise")?;
        let last = postings.last().ok_or("a term has no documents")?.doc;
        require(last < segment.reader.max_doc(), "a document is out of range")?;
        let mut seeker = inverted.read_postings_from_terminfo(info, IndexRecordOption::Basic)?;
        require(seeker.seek(last) == last, "the skip data misses the last document")?;
        previous = Some(key.to_vec());
        count += 1;
    }
    require(count == dictionary.num_terms() as u64, "the count of terms is wrong")
}

fn check_segment(segment: &Segment) -> Result<()> {
    let reader = &segment.reader;
    for (field, entry) in reader.schema().fields().filter(|(_, entry)| entry.is_indexed()) {
        check_terms(segment, field).map_err(|error| format!("field {}: {error}", entry.name()))?;
        if let Some(norms) = reader.fieldnorms_readers().get_field(field)? {
            require(norms.num_docs() == reader.max_doc(), "the count of fieldnorms is wrong")?;
        }
    }
    for column in columns::open_all(segment)? {
        require(column.rows() == reader.max_doc(), "a column's count of rows is wrong")?;
        let values: usize = (0..reader.max_doc()).map(|doc| column.values(doc).len()).sum();
        require(values == column.count() as usize, "a column's count of values is wrong")?;
    }
    let store = reader.get_store_reader(1)?;
    for doc in 0..reader.max_doc() {
        store.get::<TantivyDocument>(doc)?;
    }
    Ok(())
}

pub fn validate(path: &Path) -> Result<()> {
    check_checksums(path)?;
    let segments = Source::open(path)?.segments;
    for segment in &segments {
        check_segment(segment).map_err(|error| format!("segment {}: {error}", segment.id))?;
    }
    let docs: u32 = segments.iter().map(|segment| segment.reader.max_doc()).sum();
    let deleted: u32 = segments.iter().map(|segment| segment.reader.num_deleted_docs()).sum();
    println!("docs={docs}\ndeleted={deleted}\nsegments={}", segments.len());
    Ok(())
}
