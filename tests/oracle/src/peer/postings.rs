//! A text field's postings.csv: merged term streams and block postings.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use tantivy::postings::BlockSegmentPostings;
use tantivy::schema::IndexRecordOption;

use super::Output;
use crate::source::{Segment, Source};
use crate::spell::{self, Spell};
use crate::Result;

/// `term` is the first cell and its comma.
fn print_term(
    segment: &Segment,
    term: &[u8],
    postings: &mut BlockSegmentPostings,
    out: &mut Output,
) -> Result<()> {
    let alive = segment.reader.alive_bitset();
    while !postings.docs().is_empty() {
        for (at, &doc) in postings.docs().iter().enumerate() {
            if alive.is_none_or(|alive| alive.is_alive(doc)) {
                out.text.extend_from_slice(term);
                (segment.first_doc + doc).spell(&mut out.text);
                out.text.push(b',');
                postings.freq(at).spell(&mut out.text);
                out.text.push(b'\n');
            }
        }
        out.write_if_full()?;
        postings.advance();
    }
    Ok(())
}

pub fn print(source: &Source, name: &str, out: &mut Output) -> Result<()> {
    out.text.extend_from_slice(b"term,doc,tf\n");
    let mut indexes = Vec::new();
    for Segment { reader, .. } in &source.segments {
        indexes.push(reader.inverted_index(reader.schema().get_field(name)?)?);
    }
    let mut streams = Vec::new();
    let mut next_terms = BinaryHeap::new();
    for (number, index) in indexes.iter().enumerate() {
        let mut stream = index.terms().stream()?;
        if stream.advance() {
            next_terms.push(Reverse((stream.key().to_vec(), number)));
        }
        streams.push(stream);
    }
    let mut cursors: Vec<Option<BlockSegmentPostings>> = indexes.iter().map(|_| None).collect();
    let mut term = Vec::new();
    while let Some(Reverse((mut key, number))) = next_terms.pop() {
        let (index, stream) = (&indexes[number], &mut streams[number]);
        let postings =
            match &mut cursors[number] {
                Some(cursor) => {
                    index.reset_block_postings_from_terminfo(stream.value(), cursor)?;
                    cursor
                }
                unused => unused.insert(index.read_block_postings_from_terminfo(
                    stream.value(),
                    IndexRecordOption::WithFreqs,
                )?),
            };
        term.clear();
        spell::csv_cell(&key, &mut term);
        term.push(b',');
        print_term(&source.segments[number], &term, postings, out)?;
        if stream.advance() {
            key.clear();
            key.extend_from_slice(stream.key());
            next_terms.push(Reverse((key, number)));
        }
    }
    Ok(())
}
