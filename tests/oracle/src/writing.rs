//! The commands that change an index through tantivy's own writer.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use serde_json::Value;
use tantivy::directory::MmapDirectory;
use tantivy::merge_policy::NoMergePolicy;
use tantivy::schema::{OwnedValue, Schema};
use tantivy::store::Compressor;
use tantivy::{Index, IndexSettings, IndexWriter, TantivyDocument, Term};

use crate::args::Args;
use crate::Result;

/// So large that only a commit ends a segment.
const AMPLE_MEMORY_MB: usize = 3000;

pub struct Options {
    threads: usize,
    store: Compressor,
    segment_docs: Option<usize>,
    memory_mb: usize,
}

impl Options {
    pub fn take(args: &mut Args) -> Result<Options> {
        Ok(Options {
            threads: args.take("threads")?.unwrap_or(1),
            store: compressor(&args.take("store")?.unwrap_or(String::from("lz4")))?,
            segment_docs: args.take("segment-docs")?,
            memory_mb: args.take("memory")?.unwrap_or(AMPLE_MEMORY_MB),
        })
    }
}

pub fn compressor(name: &str) -> Result<Compressor> {
    Ok(serde_json::from_value(name.into())?)
}

pub fn open_or_create(dir: &Path, schema: Schema, settings: IndexSettings) -> Result<Index> {
    fs::create_dir_all(dir)?;
    let builder = Index::builder().schema(schema).settings(settings);
    Ok(builder.open_or_create(MmapDirectory::open(dir)?)?)
}

fn writer_with(index: &Index, threads: usize, memory_mb: usize) -> Result<IndexWriter> {
    let writer = index.writer_with_num_threads(threads, memory_mb * 1_000_000)?;
    writer.set_merge_policy(Box::new(NoMergePolicy));
    Ok(writer)
}

/// One thread, one segment a commit, no merges.
pub fn writer(index: &Index) -> Result<IndexWriter> {
    writer_with(index, 1, AMPLE_MEMORY_MB)
}

fn open_writer(dir: &Path) -> Result<IndexWriter> {
    writer(&crate::source::with_stand_ins(Index::open_in_dir(dir)?))
}

/// Takes a schema array or a whole meta.json.
fn read_schema(path: &Path) -> Result<Schema> {
    let json: Value = serde_json::from_slice(&fs::read(path)?)?;
    Ok(serde_json::from_str(&json.get("schema").unwrap_or(&json).to_string())?)
}

pub fn index(schema: &Path, docs: &Path, dir: &Path, options: &Options) -> Result<()> {
    let schema = read_schema(schema)?;
    let settings = IndexSettings { docstore_compression: options.store, ..Default::default() };
    let index = open_or_create(dir, schema.clone(), settings)?;
    let mut writer = writer_with(&index, options.threads, options.memory_mb)?;
    let mut pending = 0;
    for (number, line) in BufReader::with_capacity(1 << 17, File::open(docs)?).lines().enumerate() {
        let line = line?;
        if line.trim().is_empty() {
            continue;
        }
        let document = TantivyDocument::parse_json(&schema, &line)
            .map_err(|error| format!("{}:{}: {error}", docs.display(), number + 1))?;
        writer.add_document(document)?;
        pending += 1;
        if Some(pending) == options.segment_docs {
            writer.commit()?;
            pending = 0;
        }
    }
    writer.commit()?;
    Ok(writer.wait_merging_threads()?)
}

pub fn merge_all(writer: &mut IndexWriter) -> Result<()> {
    let ids = writer.index().searchable_segment_ids()?;
    if !ids.is_empty() {
        writer.merge(&ids).wait()?;
    }
    writer.garbage_collect_files().wait()?;
    Ok(())
}

pub fn merge(dir: &Path) -> Result<()> {
    let mut writer = open_writer(dir)?;
    merge_all(&mut writer)?;
    Ok(writer.wait_merging_threads()?)
}

fn parse_term(schema: &Schema, name: &str, text: &str) -> Result<Term> {
    let field = schema.get_field(name)?;
    let field_type = schema.get_field_entry(field).field_type();
    let value = match field_type.value_from_json(text.into()) {
        Ok(value) => value,
        Err(_) => field_type.value_from_json(serde_json::from_str(text)?)?,
    };
    Ok(match value {
        OwnedValue::Str(text) => Term::from_field_text(field, &text),
        OwnedValue::U64(number) => Term::from_field_u64(field, number),
        OwnedValue::I64(number) => Term::from_field_i64(field, number),
        OwnedValue::F64(number) => Term::from_field_f64(field, number),
        OwnedValue::Bool(truth) => Term::from_field_bool(field, truth),
        OwnedValue::Date(date) => Term::from_field_date_for_search(field, date),
        OwnedValue::IpAddr(address) => Term::from_field_ip_addr(field, address),
        OwnedValue::Bytes(bytes) => Term::from_field_bytes(field, &bytes),
        OwnedValue::Facet(facet) => Term::from_facet(field, &facet),
        _ => return Err(format!("cannot delete by the field {name}").into()),
    })
}

pub fn delete(dir: &Path, field: &str, text: &str) -> Result<()> {
    let mut writer = open_writer(dir)?;
    writer.delete_term(parse_term(&writer.index().schema(), field, text)?);
    writer.commit()?;
    Ok(writer.wait_merging_threads()?)
}

pub fn hold_lock(dir: &Path) -> Result<()> {
    let _writer = open_writer(dir)?;
    println!("locked");
    io::copy(&mut io::stdin(), &mut io::sink())?;
    Ok(())
}
