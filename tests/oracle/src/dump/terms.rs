//! idx/, fields/ and doc/<n>/terms.csv.

use std::collections::{BTreeMap, BTreeSet};

use tantivy::postings::{Postings, TermInfo};
use tantivy::schema::{Field, FieldEntry, FieldType, IndexRecordOption, Schema};
use tantivy::{DocId, DocSet, TERMINATED};

use super::keys::Key;
use super::records::{row, Kind, Records, Table};
use super::{choose, View};
use crate::source::Segment;
use crate::{names, Result};

const BLOCK_DOCS: usize = 128;
const MOST_FREQUENT: usize = 3;

pub struct Posting {
    pub doc: DocId,
    tf: u32,
    positions: Vec<u32>,
}

fn record_option(entry: &FieldEntry) -> IndexRecordOption {
    entry.field_type().get_index_record_option().unwrap_or(IndexRecordOption::Basic)
}

/// Deleted documents included, numbered within the segment.
pub fn read_postings(
    segment: &Segment,
    field: Field,
    key: &[u8],
    info: &TermInfo,
) -> Result<Vec<Posting>> {
    let entry = segment.reader.schema().get_field_entry(field);
    let option = match Key::parse(entry.field_type().value_type(), key)?.is_text() {
        true => record_option(entry),
        false => IndexRecordOption::Basic,
    };
    let mut cursor =
        segment.reader.inverted_index(field)?.read_postings_from_terminfo(info, option)?;
    let mut postings = Vec::new();
    while cursor.doc() != TERMINATED {
        let mut positions = Vec::new();
        cursor.positions(&mut positions);
        postings.push(Posting { doc: cursor.doc(), tf: cursor.term_freq(), positions });
        cursor.advance();
    }
    Ok(postings)
}

/// A term in one segment.
struct Occurrence<'a> {
    segment: &'a Segment,
    field: Field,
    info: TermInfo,
}

/// A schema field, or one path of a JSON field.
struct Folder<'a> {
    name: String,
    entry: &'a FieldEntry,
    terms: BTreeMap<Vec<u8>, Vec<Occurrence<'a>>>,
}

/// The segments whose schema indexes a field of this name.
fn segments_with<'a>(view: &View<'a>, name: &str) -> Vec<(&'a Segment, Field)> {
    let with_field = |segment: &'a Segment| {
        let schema = segment.reader.schema();
        let field = schema.get_field(name).ok()?;
        schema.get_field_entry(field).is_indexed().then_some((segment, field))
    };
    view.segments.iter().filter_map(with_field).collect()
}

/// In dictionary order, the field's own folder first.
fn folders<'a>(view: &View<'a>, schema: &Schema, entry: &'a FieldEntry) -> Result<Vec<Folder<'a>>> {
    let folder = |path: &[u8]| Folder {
        name: names::field(schema, entry.name(), Some(path).filter(|path| !path.is_empty())),
        entry,
        terms: BTreeMap::new(),
    };
    let mut by_path = BTreeMap::from([(Vec::new(), folder(b""))]);
    for (segment, field) in segments_with(view, entry.name()) {
        let inverted = segment.reader.inverted_index(field)?;
        let mut stream = inverted.terms().stream()?;
        while let Some((key, info)) = stream.next() {
            let path = Key::parse(entry.field_type().value_type(), key)?.path;
            let terms = &mut by_path.entry(path.to_vec()).or_insert_with(|| folder(path)).terms;
            let occurrence = Occurrence { segment, field, info: info.clone() };
            terms.entry(key.to_vec()).or_default().push(occurrence);
        }
    }
    Ok(by_path.into_values().collect())
}

fn total(occurrences: &[Occurrence], of: impl Fn(&TermInfo) -> usize) -> usize {
    occurrences.iter().map(|occurrence| of(&occurrence.info)).sum()
}

fn doc_freq(occurrences: &[Occurrence]) -> usize {
    total(occurrences, |info| info.doc_freq as usize)
}

/// The ordinals of the terms that get their own files: some, the most frequent, the longest.
fn sampled_terms(folder: &Folder, sample: usize) -> BTreeSet<usize> {
    let mut ranked: Vec<_> = folder.terms.iter().enumerate().collect();
    let mut chosen = choose(ranked.len(), sample);
    chosen.extend(ranked.iter().max_by_key(|(_, (key, _))| key.len()).map(|(ordinal, _)| ordinal));
    ranked.sort_by_key(|(_, (_, occurrences))| doc_freq(occurrences));
    chosen.extend(ranked.iter().rev().take(MOST_FREQUENT).map(|(ordinal, _)| ordinal));
    chosen
}

fn joined(numbers: impl Iterator<Item = u32>, separator: &str) -> String {
    numbers.map(|number| number.to_string()).collect::<Vec<_>>().join(separator)
}

/// A term's postings in each segment that has it.
type TermPostings<'a> = Vec<(&'a Segment, Vec<Posting>)>;

fn live<'a>(all: &'a TermPostings) -> impl Iterator<Item = (DocId, &'a Posting)> {
    all.iter().flat_map(|(segment, postings)| {
        let alive = postings.iter().filter(|posting| !segment.reader.is_deleted(posting.doc));
        alive.map(|posting| (segment.first_doc + posting.doc, posting))
    })
}

fn dump_term(
    path: &str,
    entry: &FieldEntry,
    all: &TermPostings,
    records: &mut Records,
) -> Result<()> {
    let mut postings = Table::new("doc,tf");
    let mut positions = Table::new("doc,position");
    for (doc, posting) in live(all) {
        row!(postings, doc, posting.tf);
        posting.positions.iter().for_each(|position| row!(positions, doc, position));
    }
    records.table(Kind::File, &format!("{path}/postings.csv"), &postings)?;
    let has_positions = record_option(entry).has_positions();
    records.table_if(has_positions, &format!("{path}/positions.csv"), &positions)?;

    let mut blocks = Table::new("segment,block,kind,docs,last_doc,doc_ids");
    for (segment, postings) in all {
        for (number, block) in postings.chunks(BLOCK_DOCS).enumerate() {
            let kind = if block.len() == BLOCK_DOCS { "packed" } else { "vint" };
            let docs = block.iter().map(|posting| segment.first_doc + posting.doc);
            let last = docs.clone().next_back();
            row!(blocks, segment.id, number, kind, block.len(), last, joined(docs, ","));
        }
    }
    records.table(Kind::Columns, &format!("{path}/blocks"), &blocks)
}

fn dump_terms(
    view: &View,
    folder: &Folder,
    by_doc: &mut BTreeMap<DocId, Table>,
    records: &mut Records,
) -> Result<()> {
    let field = &folder.name;
    let sampled = sampled_terms(folder, view.sample);
    let mut listing = Vec::new();
    let mut terms = Table::new("term,doc_freq,name");
    let mut sizes = Table::new("term,postings_bytes,positions_bytes");
    let mut postings = Table::new("term,doc,tf");
    for (ordinal, (bytes, occurrences)) in folder.terms.iter().enumerate() {
        let key = Key::parse(folder.entry.field_type().value_type(), bytes)?;
        let (term, name) = (key.spelling()?, key.name()?);
        row!(terms, term, doc_freq(occurrences), name);
        let postings_bytes = total(occurrences, |info| info.postings_range.len());
        row!(sizes, term, postings_bytes, total(occurrences, |info| info.positions_range.len()));
        let mut all = TermPostings::new();
        for Occurrence { segment, field, info } in occurrences {
            all.push((segment, read_postings(segment, *field, bytes, info)?));
        }
        for (doc, posting) in live(&all) {
            row!(postings, term, doc, posting.tf);
            if let Some(table) = by_doc.get_mut(&doc) {
                let positions = joined(posting.positions.iter().copied(), " ");
                row!(table, field, term, posting.tf, Some(positions).filter(|all| !all.is_empty()));
            }
        }
        if sampled.contains(&ordinal) {
            dump_term(&format!("idx/{field}/{name}"), folder.entry, &all, records)?;
        }
        listing.push(name);
    }
    records.list(&format!("idx/{field}"), listing.iter())?;
    records.table(Kind::File, &format!("fields/{field}/terms.csv"), &terms)?;
    records.table(Kind::Columns, &format!("fields/{field}/sizes.csv"), &sizes)?;
    records.table(Kind::File, &format!("fields/{field}/postings.csv"), &postings)
}

fn dump_lengths(view: &View, folder: &Folder, records: &mut Records) -> Result<()> {
    let exists = folder.entry.has_fieldnorms() && !folder.entry.field_type().is_json();
    let mut table = Table::new("doc,length");
    for (segment, field) in segments_with(view, folder.entry.name()) {
        if let Some(norms) = segment.reader.fieldnorms_readers().get_field(field)? {
            for doc in segment.reader.doc_ids_alive() {
                row!(table, segment.first_doc + doc, norms.fieldnorm(doc));
            }
        }
    }
    records.table_if(exists, &format!("fields/{}/lengths.csv", folder.name), &table)
}

fn dump_info(view: &View, folder: &Folder, records: &mut Records) -> Result<()> {
    let entry = serde_json::to_value(folder.entry)?;
    let mut facts = format!("terms={}\n", folder.terms.len());
    let indexing = &entry["options"]["indexing"];
    for (key, holder) in [("type", &entry), ("tokenizer", indexing), ("record", indexing)] {
        if let Some(value) = holder[key].as_str() {
            facts += &format!("{key}={value}\n");
        }
    }
    // A JSON field has one total for all of its paths.
    if !matches!(folder.entry.field_type(), FieldType::JsonObject(_)) {
        let mut tokens = 0;
        for (segment, field) in segments_with(view, folder.entry.name()) {
            tokens += segment.reader.inverted_index(field)?.total_num_tokens();
        }
        facts += &format!("total_num_tokens={tokens}\n");
    }
    records.put(Kind::Lines, &format!("fields/{}/info", folder.name), facts.as_bytes())
}

pub(super) fn dump(view: &View, records: &mut Records) -> Result<()> {
    let mut by_doc: BTreeMap<DocId, Table> =
        view.sampled_docs.iter().map(|&doc| (doc, Table::new("field,term,tf,positions"))).collect();
    let mut listing = Vec::new();
    let mut seen = BTreeSet::new();
    for schema in &view.schemas {
        for (_, entry) in schema.fields() {
            if !entry.is_indexed() || !seen.insert(entry.name()) {
                continue;
            }
            for folder in folders(view, schema, entry)? {
                dump_terms(view, &folder, &mut by_doc, records)?;
                dump_lengths(view, &folder, records)?;
                dump_info(view, &folder, records)?;
                listing.push(folder.name);
            }
        }
    }
    records.list("idx", listing.iter())?;
    records.list("fields", listing.iter())?;
    for (doc, table) in by_doc {
        records.table(Kind::File, &format!("doc/{doc}/terms.csv"), &table)?;
    }
    Ok(())
}
