//! Queries through tantivy's parser and searcher.

use std::io::{self, BufRead};
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::path::Path;

use serde_json::{json, Value};
use tantivy::collector::{Count, DocSetCollector, TopDocs};
use tantivy::query::{Query, QueryParser};
use tantivy::{DocAddress, DocId, Index, ReloadPolicy, Score, Searcher};

use crate::{source, Result};

pub struct Search {
    searcher: Searcher,
    parser: QueryParser,
    /// By the searcher's segment ordinal.
    first_docs: Vec<DocId>,
}

impl Search {
    pub fn new(index: &Index) -> Result<Search> {
        let reader = index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?;
        let searcher = reader.searcher();
        let metas = index.searchable_segment_metas()?;
        let first_docs = searcher.segment_readers().iter().map(|segment| {
            let earlier = metas.iter().take_while(|meta| meta.id() != segment.segment_id());
            earlier.map(|meta| meta.max_doc()).sum()
        });
        let text_fields = (searcher.schema().fields())
            .filter(|(_, entry)| entry.is_indexed() && entry.field_type().is_str())
            .map(|(field, _)| field);
        let parser = QueryParser::for_index(index, text_fields.collect());
        Ok(Search { first_docs: first_docs.collect(), parser, searcher })
    }

    pub fn parse(&self, text: &str) -> Result<Box<dyn Query>> {
        Ok(self.parser.parse_query(text)?)
    }

    fn number(&self, address: DocAddress) -> DocId {
        self.first_docs[address.segment_ord as usize] + address.doc_id
    }

    pub fn count(&self, query: &dyn Query) -> Result<usize> {
        Ok(self.searcher.search(query, &Count)?)
    }

    pub fn top10(&self, query: &dyn Query) -> Result<Vec<(DocId, Score)>> {
        let top = self.searcher.search(query, &TopDocs::with_limit(10).order_by_score())?;
        Ok(top.into_iter().map(|(score, address)| (self.number(address), score)).collect())
    }

    fn answer(&self, text: &str) -> Result<Value> {
        let query = self.parse(text)?;
        let addresses = self.searcher.search(&query, &DocSetCollector)?;
        let mut hits: Vec<DocId> = addresses.into_iter().map(|at| self.number(at)).collect();
        hits.sort_unstable();
        Ok(json!({"count": self.count(&query)?, "hits": hits, "top": self.top10(&query)?}))
    }
}

pub fn answer_lines(path: &Path) -> Result<()> {
    let search = Search::new(&source::open_copy(path)?)?;
    for line in io::stdin().lock().lines() {
        let line = line?;
        let answer = catch_unwind(AssertUnwindSafe(|| search.answer(&line)))
            .unwrap_or_else(|_| Err("tantivy panicked".into()));
        println!("{}", answer.unwrap_or_else(|error| json!({"error": error.to_string()})));
    }
    Ok(())
}
