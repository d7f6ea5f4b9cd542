//! values.csv: `get_range` in blocks, and each dictionary decoded and quoted once.

use std::fmt::Debug;
use std::ops::Range;

use tantivy::columnar::column_index::MultiValueIndex;
use tantivy::columnar::{BytesColumn, Column, ColumnIndex, DynamicColumn};
use tantivy::DocId;

use super::Output;
use crate::source::{Segment, Source};
use crate::spell::{self, Spell};
use crate::Result;

const BLOCK_VALUES: u32 = 1024;

fn blocks(count: u32) -> impl Iterator<Item = Range<u32>> {
    let starts = (0..count).step_by(BLOCK_VALUES as usize);
    starts.map(move |start| start..count.min(start + BLOCK_VALUES))
}

/// `docs` gives the document of each value in turn.
fn print_rows<T: PartialOrd + Copy + Debug + Send + Sync + 'static>(
    segment: &Segment,
    column: &Column<T>,
    mut docs: impl Iterator<Item = DocId>,
    spell: impl Fn(T, &mut Vec<u8>),
    out: &mut Output,
) -> Result<()> {
    let alive = segment.reader.alive_bitset();
    let mut buffer = vec![column.min_value(); BLOCK_VALUES as usize];
    for block in blocks(column.values.num_vals()) {
        let values = &mut buffer[..block.len()];
        column.values.get_range(block.start.into(), values);
        for (&value, doc) in values.iter().zip(&mut docs) {
            if alive.is_none_or(|alive| alive.is_alive(doc)) {
                (segment.first_doc + doc).spell(&mut out.text);
                out.text.push(b',');
                spell(value, &mut out.text);
                out.text.push(b'\n');
            }
        }
        out.write_if_full()?;
    }
    Ok(())
}

/// Each document as often as it has values.
fn multivalued_docs(index: &MultiValueIndex) -> Result<impl Iterator<Item = DocId> + '_> {
    let MultiValueIndex::MultiValueIndexV2(index) = index else {
        return Err("the peer reads only the multivalued index of 0.24 and later".into());
    };
    let offsets = &index.start_index_column;
    let ends = blocks(offsets.num_vals()).flat_map(|block| {
        let mut ends = vec![0; block.len()];
        offsets.get_range(block.start.into(), &mut ends);
        ends
    });
    let counts = ends.skip(1).scan(0, |start, end| Some(end - std::mem::replace(start, end)));
    let docs = index.optional_index.iter_non_null_docs();
    Ok(docs.zip(counts).flat_map(|(doc, count)| std::iter::repeat_n(doc, count as usize)))
}

fn print_column<T: PartialOrd + Copy + Debug + Send + Sync + 'static>(
    segment: &Segment,
    column: &Column<T>,
    spell: impl Fn(T, &mut Vec<u8>),
    out: &mut Output,
) -> Result<()> {
    match &column.index {
        ColumnIndex::Empty { .. } => Ok(()),
        ColumnIndex::Full => print_rows(segment, column, 0.., spell, out),
        ColumnIndex::Optional(index) => {
            print_rows(segment, column, index.iter_non_null_docs(), spell, out)
        }
        ColumnIndex::Multivalued(index) => {
            print_rows(segment, column, multivalued_docs(index)?, spell, out)
        }
    }
}

fn print_strings(segment: &Segment, column: &BytesColumn, out: &mut Output) -> Result<()> {
    let (mut cells, mut bounds) = (Vec::new(), vec![0]);
    let mut stream = column.dictionary().stream()?;
    while stream.advance() {
        spell::csv_cell(stream.key(), &mut cells);
        bounds.push(cells.len());
    }
    let spell = |ordinal: u64, text: &mut Vec<u8>| {
        text.extend_from_slice(&cells[bounds[ordinal as usize]..bounds[ordinal as usize + 1]])
    };
    print_column(segment, column.ords(), spell, out)
}

pub fn print(source: &Source, name: &str, out: &mut Output) -> Result<()> {
    out.text.extend_from_slice(b"doc,value\n");
    for segment in &source.segments {
        for handle in segment.reader.fast_fields().dynamic_column_handles(name)? {
            match handle.open()? {
                DynamicColumn::Bool(column) => print_column(segment, &column, Spell::spell, out),
                DynamicColumn::I64(column) => print_column(segment, &column, Spell::spell, out),
                DynamicColumn::U64(column) => print_column(segment, &column, Spell::spell, out),
                DynamicColumn::F64(column) => print_column(segment, &column, Spell::spell, out),
                DynamicColumn::IpAddr(column) => print_column(segment, &column, Spell::spell, out),
                DynamicColumn::DateTime(column) => {
                    print_column(segment, &column, Spell::spell, out)
                }
                DynamicColumn::Str(column) => print_strings(segment, &column, out),
                DynamicColumn::Bytes(_) => Err("the peer prints no bytes columns".into()),
            }?;
        }
    }
    Ok(())
}
