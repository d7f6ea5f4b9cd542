//! fast/ and doc/<n>/values.csv.

use std::collections::BTreeMap;
use std::fmt::Debug;

use tantivy::columnar::{
    BytesColumn, Column, ColumnType, ColumnarReader, DynamicColumn, DynamicColumnHandle,
};
use tantivy::index::SegmentComponent;
use tantivy::schema::{FieldType, Schema};
use tantivy::DocId;

use super::records::{row, Kind, Records, Table};
use super::{codecs, View};
use crate::source::Segment;
use crate::spell::{self, Spell};
use crate::{names, Result};

/// One segment's column of one type.
pub struct OpenColumn {
    pub folder: String,
    pub handle: DynamicColumnHandle,
    pub column: DynamicColumn,
    /// Each entry's key and spelling, by ordinal.
    pub dictionary: Vec<(Vec<u8>, Vec<u8>)>,
}

fn spell_all<T>(column: &Column<T>, doc: DocId) -> Vec<Vec<u8>>
where
    T: Spell + PartialOrd + Debug + Send + Sync + 'static,
{
    column.values_for_doc(doc).map(Spell::spelled).collect()
}

impl OpenColumn {
    fn open(schema: &Schema, name: &str, handle: DynamicColumnHandle) -> Result<OpenColumn> {
        let (own_name, path) = match name.split_once(char::from(names::PATH_SEPARATOR)) {
            Some((own_name, path)) => (own_name, Some(path.as_bytes())),
            None => (name, None),
        };
        let field_type = schema.get_field_entry(schema.get_field(own_name)?).field_type();
        let spelling = match (handle.column_type(), field_type) {
            (ColumnType::Bytes, _) => spell::base64,
            (_, FieldType::Facet(_)) => spell::facet,
            _ => <[u8]>::to_vec,
        };
        let column = handle.open()?;
        let mut dictionary = Vec::new();
        if let Some(strings) = strings(&column) {
            let mut stream = strings.dictionary().stream()?;
            while stream.advance() {
                dictionary.push((stream.key().to_vec(), spelling(stream.key())));
            }
        }
        Ok(OpenColumn { folder: names::field(schema, own_name, path), handle, column, dictionary })
    }

    pub fn rows(&self) -> u32 {
        match self.column.column_index() {
            tantivy::columnar::ColumnIndex::Optional(index) => index.num_docs(),
            tantivy::columnar::ColumnIndex::Multivalued(index) => index.num_docs(),
            _ => self.count(),
        }
    }

    pub fn count(&self) -> u32 {
        self.column.num_values()
    }

    fn entries(&self, doc: DocId) -> impl Iterator<Item = &(Vec<u8>, Vec<u8>)> {
        let ordinals = strings(&self.column).into_iter().flat_map(move |all| all.term_ords(doc));
        ordinals.map(|ordinal| &self.dictionary[ordinal as usize])
    }

    pub fn values(&self, doc: DocId) -> Vec<Vec<u8>> {
        match &self.column {
            DynamicColumn::Bool(column) => spell_all(column, doc),
            DynamicColumn::I64(column) => spell_all(column, doc),
            DynamicColumn::U64(column) => spell_all(column, doc),
            DynamicColumn::F64(column) => spell_all(column, doc),
            DynamicColumn::IpAddr(column) => spell_all(column, doc),
            DynamicColumn::DateTime(column) => spell_all(column, doc),
            _ => self.entries(doc).map(|(_, spelling)| spelling.clone()).collect(),
        }
    }
}

pub fn strings(column: &DynamicColumn) -> Option<&BytesColumn> {
    match column {
        DynamicColumn::Bytes(bytes) => Some(bytes),
        DynamicColumn::Str(text) => Some(text),
        _ => None,
    }
}

/// By name, then type code.
pub fn open_all(segment: &Segment) -> Result<Vec<OpenColumn>> {
    let columnar = ColumnarReader::open(segment.reader.open_read(SegmentComponent::FastFields)?)?;
    let columns = columnar.iter_columns()?;
    columns.map(|(name, handle)| OpenColumn::open(segment.reader.schema(), &name, handle)).collect()
}

#[derive(Default)]
struct Folder<'a> {
    has_dictionary: bool,
    columns: Vec<(&'a Segment, OpenColumn)>,
}

fn folders<'a>(view: &View<'a>) -> Result<BTreeMap<String, Folder<'a>>> {
    let mut folders: BTreeMap<String, Folder> = BTreeMap::new();
    for schema in &view.schemas {
        for (_, entry) in schema.fields() {
            let kind = entry.field_type();
            if entry.is_fast() && !kind.is_json() {
                let folder = folders.entry(names::field(schema, entry.name(), None)).or_default();
                folder.has_dictionary |=
                    matches!(kind, FieldType::Str(_) | FieldType::Bytes(_) | FieldType::Facet(_));
            }
        }
    }
    for segment in view.segments {
        for column in open_all(segment)? {
            let folder = folders.entry(column.folder.clone()).or_default();
            folder.has_dictionary |= strings(&column.column).is_some();
            folder.columns.push((segment, column));
        }
    }
    Ok(folders)
}

fn dump_dictionary(name: &str, folder: &Folder, records: &mut Records) -> Result<()> {
    let mut counts = BTreeMap::new();
    for (segment, column) in &folder.columns {
        for entry in segment.reader.doc_ids_alive().flat_map(|doc| column.entries(doc)) {
            *counts.entry(entry).or_insert(0u64) += 1;
        }
    }
    let mut table = Table::new("value,count");
    for ((_, spelling), count) in counts {
        row!(table, spelling, count);
    }
    records.table_if(folder.has_dictionary, &format!("fast/{name}/dictionary.csv"), &table)
}

pub(super) fn dump(view: &View, records: &mut Records) -> Result<()> {
    let folders = folders(view)?;
    records.list("fast", folders.keys())?;
    let mut by_doc: BTreeMap<DocId, Table> =
        view.sampled_docs.iter().map(|&doc| (doc, Table::new("column,value"))).collect();
    for (name, folder) in &folders {
        let mut table = Table::new("doc,value");
        for columns in folder.columns.chunk_by(|a, b| a.0.id == b.0.id) {
            let segment = columns[0].0;
            for doc in segment.reader.doc_ids_alive() {
                let number = segment.first_doc + doc;
                for value in columns.iter().flat_map(|(_, column)| column.values(doc)) {
                    row!(table, number, value);
                    by_doc.entry(number).and_modify(|table| row!(table, name, value));
                }
            }
        }
        records.table(Kind::File, &format!("fast/{name}/values.csv"), &table)?;
        dump_dictionary(name, folder, records)?;
        codecs::dump(name, &folder.columns, records)?;
    }
    for (doc, table) in by_doc {
        records.table(Kind::File, &format!("doc/{doc}/values.csv"), &table)?;
    }
    Ok(())
}
