//! Queries through tantivy's parser and searcher.
//!
//! A line is a query, or `json ` and an object that also sets the parser up:
//! `{"query": "a", "default_fields": {"title": 2.0}, "fuzzy": {"title": 1}}`.

use std::io::{self, BufRead};
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::path::Path;

use serde_json::{json, Value};
use tantivy::collector::{Count, DocSetCollector, TopDocs};
use tantivy::query::{Query, QueryParser};
use tantivy::schema::Field;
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
        let mut parser = QueryParser::for_index(index, text_fields.collect());
        parser.allow_regexes();
        Ok(Search { first_docs: first_docs.collect(), parser, searcher })
    }

    pub fn parse(&self, text: &str) -> Result<Box<dyn Query>> {
        match text.strip_prefix("json ") {
            Some(request) => self.parse_request(&serde_json::from_str(request)?),
            None => Ok(self.parser.parse_query(text)?),
        }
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

    fn parse_request(&self, request: &Value) -> Result<Box<dyn Query>> {
        let by_field = |key: &str| -> Result<Vec<(Field, f64)>> {
            let pairs = request[key].as_object().into_iter().flatten();
            let schema = self.searcher.schema();
            pairs
                .map(|(name, n)| Ok((schema.get_field(name)?, n.as_f64().ok_or("no number")?)))
                .collect()
        };
        let boosts = by_field("default_fields")?;
        let mut parser = self.parser.clone();
        if !boosts.is_empty() {
            let fields = boosts.iter().map(|(field, _)| *field).collect();
            parser = QueryParser::for_index(self.searcher.index(), fields);
            parser.allow_regexes();
        }
        for (field, boost) in boosts {
            parser.set_field_boost(field, boost as Score);
        }
        for (field, distance) in by_field("fuzzy")? {
            parser.set_field_fuzzy(field, false, distance as u8, true);
        }
        Ok(parser.parse_query(request["query"].as_str().ok_or("no query")?)?)
    }

    fn answer(&self, line: &str) -> Result<Value> {
        let query = self.parse(line)?;
        // Beside a ranking, since without scores tantivy lets a long phrase overspend its slop.
        // And a ranking beside a count is not pruned, which in tantivy can lose hits.
        let collectors = (Count, DocSetCollector, TopDocs::with_limit(10).order_by_score());
        let (count, addresses, top) = self.searcher.search(&query, &collectors)?;
        let mut hits: Vec<DocId> = addresses.into_iter().map(|at| self.number(at)).collect();
        hits.sort_unstable();
        let top: Vec<_> = top.into_iter().map(|(score, at)| (self.number(at), score)).collect();
        Ok(json!({"count": count, "hits": hits, "top": top}))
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
