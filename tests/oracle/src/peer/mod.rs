//! The peer of the benchmarks: fastfs's text from tantivy's API, as a careful user would write it.

mod aggregate;
mod columns;
mod postings;

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::path::Path;

use tantivy::Index;

use crate::search::Search;
use crate::source::Source;
use crate::spell::{DocumentSpeller, Spell};
use crate::Result;

const WRITE_BYTES: usize = 128 * 1024;

/// Standard output in large writes, without the line buffering of Rust's own.
struct Output {
    file: File,
    text: Vec<u8>,
}

impl Output {
    fn new() -> Result<Output> {
        let file = io::stdout().as_fd().try_clone_to_owned()?.into();
        Ok(Output { file, text: Vec::with_capacity(2 * WRITE_BYTES) })
    }

    fn write_if_full(&mut self) -> io::Result<()> {
        if self.text.len() >= WRITE_BYTES {
            self.write()?;
        }
        Ok(())
    }

    fn write(&mut self) -> io::Result<()> {
        self.file.write_all(&self.text)?;
        self.text.clear();
        Ok(())
    }
}

fn print_store(source: &Source, out: &mut Output) -> Result<()> {
    for segment in &source.segments {
        let reader = &segment.reader;
        let speller = DocumentSpeller::new(reader.schema());
        let store = reader.get_store_reader(1)?;
        for (doc, document) in reader.doc_ids_alive().zip(store.iter(reader.alive_bitset())) {
            speller.line(segment.first_doc + doc, &document?, &mut out.text);
            out.write_if_full()?;
        }
    }
    Ok(())
}

fn print_counts(search: &Search, queries: &[&str], out: &mut Output) -> Result<()> {
    for query in queries {
        search.count(&search.parse(query)?)?.spell(&mut out.text);
        out.text.push(b'\n');
    }
    Ok(())
}

fn print_top10(search: &Search, queries: &[&str], out: &mut Output) -> Result<()> {
    for query in queries {
        out.text.extend_from_slice(b"doc,score\n");
        for (doc, score) in search.top10(&search.parse(query)?)? {
            writeln!(out.text, "{doc},{}", ryu::Buffer::new().format(score))?;
        }
    }
    Ok(())
}

fn verify_checksums(index: &Index) -> Result<()> {
    match index.validate_checksum()?.iter().next() {
        Some(file) => Err(format!("{}: wrong checksum", file.display()).into()),
        None => Ok(()),
    }
}

pub fn run(job: &str, dir: &Path, operands: &[&str]) -> Result<()> {
    let mut out = Output::new()?;
    let search = || Search::new(&Index::open_in_dir(dir)?);
    match (job, operands) {
        ("values", [column]) => columns::print(&Source::open(dir)?, column, &mut out)?,
        ("postings", [field]) => postings::print(&Source::open(dir)?, field, &mut out)?,
        ("store", []) => print_store(&Source::open(dir)?, &mut out)?,
        ("checksums", []) => verify_checksums(&Index::open_in_dir(dir)?)?,
        ("aggregate", pairs) => aggregate::print(&Index::open_in_dir(dir)?, pairs, &mut out.text)?,
        ("count", queries) => print_counts(&search()?, queries, &mut out)?,
        ("top10", queries) => print_top10(&search()?, queries, &mut out)?,
        _ => return Err("unknown job or wrong operands; see oracle --help".into()),
    }
    Ok(out.write()?)
}
