//! store/docs.jsonl, doc/<n>/stored.json and deleted.csv.

use super::records::{row, Kind, Records, Table};
use super::View;
use crate::source::Segment;
use crate::spell::DocumentSpeller;
use crate::Result;

pub(super) fn dump(view: &View, records: &mut Records) -> Result<()> {
    let mut lines = Vec::new();
    for segment in view.segments {
        let speller = DocumentSpeller::new(segment.reader.schema());
        let store = segment.reader.get_store_reader(1)?;
        for doc in segment.reader.doc_ids_alive() {
            let (number, start) = (segment.first_doc + doc, lines.len());
            speller.line(number, &store.get(doc)?, &mut lines);
            if view.sampled_docs.contains(&number) {
                records.put(Kind::File, &format!("doc/{number}/stored.json"), &lines[start..])?;
            }
        }
    }
    records.put(Kind::File, "store/docs.jsonl", &lines)?;
    records.put(Kind::List, "doc", b"")?;
    let end: u32 = view.segments.iter().map(|segment| segment.reader.max_doc()).sum();
    records.put(Kind::Absent, &format!("doc/{end}"), b"")
}

pub fn dump_deleted(segment: &Segment, records: &mut Records) -> Result<()> {
    let mut table = Table::new("doc");
    for doc in (0..segment.reader.max_doc()).filter(|&doc| segment.reader.is_deleted(doc)) {
        row!(table, doc);
    }
    records.table(Kind::File, "deleted.csv", &table)
}
