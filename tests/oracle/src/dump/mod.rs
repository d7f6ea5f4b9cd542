//! What the tree must show, according to tantivy's own readers.

mod codecs;
pub mod columns;
mod documents;
mod keys;
mod records;
pub mod terms;

use std::collections::BTreeSet;
use std::path::Path;

use tantivy::space_usage::PerFieldSpaceUsage;
use tantivy::DocId;

use crate::source::{Segment, Source};
use crate::{names, Result};
use records::{row, Kind, Records, Table};

/// The root of the tree, or the folder of one segment.
struct View<'a> {
    segments: &'a [Segment],
    /// Gives the fields; an index without segments has them too.
    schemas: Vec<tantivy::schema::Schema>,
    /// How many terms of each field get their own files.
    sample: usize,
    /// The live documents that get their own files.
    sampled_docs: BTreeSet<DocId>,
}

impl<'a> View<'a> {
    fn new(segments: &'a [Segment], source: &Source, sample: usize) -> View<'a> {
        let live: Vec<DocId> = (segments.iter())
            .flat_map(|segment| segment.reader.doc_ids_alive().map(|doc| segment.first_doc + doc))
            .collect();
        let chosen = choose(live.len(), sample / 4);
        View {
            segments,
            schemas: source.indexes.iter().map(|index| index.schema()).collect(),
            sample,
            sampled_docs: chosen.into_iter().map(|at| live[at]).collect(),
        }
    }
}

/// Up to `count` of the numbers below `total`: the first, the last and seeded others.
fn choose(total: usize, count: usize) -> BTreeSet<usize> {
    let mut chosen = BTreeSet::new();
    if total > 0 {
        let others = fastrand::Rng::with_seed(total as u64).choose_multiple(0..total, count);
        chosen.extend(others.into_iter().chain([0, total - 1]));
    }
    chosen
}

fn dump_segment_table(view: &View, records: &mut Records) -> Result<()> {
    let mut table = Table::new("segment,first_doc,docs,deleted,bytes");
    let (mut all_docs, mut all_deleted) = (0, 0);
    for Segment { id, first_doc, bytes, reader } in view.segments {
        let (docs, deleted) = (reader.max_doc(), reader.num_deleted_docs());
        row!(table, id, first_doc, docs, deleted, bytes);
        all_docs += docs;
        all_deleted += deleted;
    }
    records.table(Kind::File, "segments.csv", &table)?;
    let segments = view.segments.len();
    let facts = format!("docs={all_docs}\ndeleted={all_deleted}\nsegments={segments}\n");
    records.put(Kind::Lines, "info", facts.as_bytes())
}

fn dump_space(view: &View, records: &mut Records) -> Result<()> {
    let mut table = Table::new("segment,field,component,bytes");
    for Segment { id, reader, .. } in view.segments {
        let usage = reader.space_usage()?;
        let components: [(&str, &PerFieldSpaceUsage); 4] = [
            ("term", usage.termdict()),
            ("idx", usage.postings()),
            ("pos", usage.positions()),
            ("fieldnorm", usage.fieldnorms()),
        ];
        for (component, fields) in components {
            for field in fields.fields().filter(|field| field.total().get_bytes() > 0) {
                let name = names::field(reader.schema(), field.field_name(), None);
                row!(table, id, name, component, field.total().get_bytes());
            }
        }
    }
    records.table(Kind::Rows, "space.csv", &table)
}

fn dump_view(view: &View, records: &mut Records) -> Result<()> {
    dump_segment_table(view, records)?;
    dump_space(view, records)?;
    columns::dump(view, records)?;
    terms::dump(view, records)?;
    documents::dump(view, records)
}

pub fn dump(path: &Path, sample: usize) -> Result<()> {
    let source = Source::open(path)?;
    let mut records = Records::to_stdout();
    dump_view(&View::new(&source.segments, &source, sample), &mut records)?;
    if let [index] = &source.indexes[..] {
        let opstamp = format!("opstamp={}\n", index.load_metas()?.opstamp);
        records.put(Kind::Lines, "info", opstamp.as_bytes())?;
    }
    records.list("segments", source.segments.iter().map(|segment| &segment.id))?;
    for segment in &source.segments {
        let alone = [Segment { first_doc: 0, ..segment.clone() }];
        records.enter(format!("segments/{}/", segment.id));
        dump_view(&View::new(&alone, &source, sample / 4), &mut records)?;
        documents::dump_deleted(segment, &mut records)?;
    }
    records.finish()
}
