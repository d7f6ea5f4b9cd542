//! values.csv: `get_range` in blocks, and each dictionary decoded and quoted once.

use std::fmt::Debug;
use std::net::Ipv6Addr;

use tantivy::columnar::column_index::{MultiValueIndex, OptionalIndex, Set};
use tantivy::columnar::{BytesColumn, Column, ColumnIndex, DynamicColumn};
use tantivy::DocId;

use super::Output;
use crate::source::{Segment, Source};
use crate::spell::{self, Spell};
use crate::Result;

const BLOCK_VALUES: usize = 1024;

/// `docs` gives the document of each value in turn.
fn print_rows<T: PartialOrd + Copy + Debug + Send + Sync + 'static>(
    segment: &Segment,
    column: &Column<T>,
    mut docs: impl Iterator<Item = DocId>,
    spell: impl Fn(T, &mut Vec<u8>),
    out: &mut Output,
) -> Result<()> {
    let alive = segment.reader.alive_bitset();
    let mut buffer = [column.min_value(); BLOCK_VALUES];
    let count = column.values.num_vals() as usize;
    for start in (0..count).step_by(BLOCK_VALUES) {
        let values = &mut buffer[..BLOCK_VALUES.min(count - start)];
        column.values.get_range(start as u64, values);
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

/// Where many documents have a value, a test of each beats a select.
fn present_docs(index: &OptionalIndex) -> Vec<DocId> {
    if index.num_non_nulls() < index.num_docs() / 6 {
        return index.iter_non_null_docs().collect();
    }
    let (mut docs, mut count) = (vec![0; index.num_non_nulls() as usize + 1], 0);
    for doc in 0..index.num_docs() {
        docs[count] = doc;
        count += usize::from(index.contains(doc));
    }
    docs.truncate(count);
    docs
}

/// The standard library's formatting of IPv6 is several times slower than this.
fn spell_address(address: Ipv6Addr, text: &mut Vec<u8>) {
    if address.to_ipv4_mapped().is_some() {
        return address.spell(text);
    }
    let groups = address.segments();
    let (mut gap, mut zeros) = (0..0, 0);
    for (at, &group) in groups.iter().enumerate() {
        zeros = if group == 0 { zeros + 1 } else { 0 };
        if zeros > gap.len().max(1) {
            gap = at + 1 - zeros..at + 1;
        }
    }
    for (at, &group) in groups.iter().enumerate() {
        if gap.contains(&at) {
            text.extend_from_slice(if at == gap.start { b"::" } else { b"" });
            continue;
        }
        if at != 0 && at != gap.end {
            text.push(b':');
        }
        let digits =
            [12, 8, 4, 0].map(|shift| b"0123456789abcdef"[usize::from(group >> shift & 15)]);
        text.extend_from_slice(&digits[(group | 1).leading_zeros() as usize / 4..]);
    }
}

/// Each document as often as it has values.
fn multivalued_docs(index: &MultiValueIndex) -> Result<impl Iterator<Item = DocId> + '_> {
    let MultiValueIndex::MultiValueIndexV2(index) = index else {
        return Err("the peer reads only the multivalued index of 0.24 and later".into());
    };
    let mut offsets = vec![0; index.start_index_column.num_vals() as usize];
    index.start_index_column.get_range(0, &mut offsets);
    let mut docs = present_docs(&index.optional_index).into_iter();
    let (mut doc, mut rank) = (0, 0);
    Ok((0..).map_while(move |value| {
        if value == offsets[rank] {
            doc = docs.next()?;
            rank += 1;
        }
        Some(doc)
    }))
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
            print_rows(segment, column, present_docs(index).into_iter(), spell, out)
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
                DynamicColumn::IpAddr(column) => print_column(segment, &column, spell_address, out),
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
