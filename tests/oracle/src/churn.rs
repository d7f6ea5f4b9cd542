//! A busy index. Its values tell a reader whether a file is exactly one commit's text: see usage.txt.

use std::path::Path;
use std::time::{Duration, Instant};

use tantivy::schema::{Schema, FAST, INDEXED, STORED, TEXT};
use tantivy::{doc, Term};

use crate::{writing, Result};

const LIVE_GENERATIONS: u64 = 4;
const COMMITS_PER_MERGE: u64 = 3;
const PAUSE: Duration = Duration::from_millis(20);

pub fn churn(dir: &Path, seconds: f64) -> Result<()> {
    let mut schema = Schema::builder();
    let generation_field = schema.add_u64_field("generation", FAST | INDEXED | STORED);
    let value_field = schema.add_u64_field("value", FAST | INDEXED | STORED);
    let body_field = schema.add_text_field("body", TEXT | STORED);
    let index = writing::open_or_create(dir, schema.build(), Default::default())?;
    let mut writer = writing::writer(&index)?;
    let last: u64 = index.load_metas()?.payload.map_or(Ok(0), |payload| payload.parse())?;
    let start = Instant::now();
    for generation in last + 1.. {
        for serial in 0..100 + 37 * generation % 400 {
            writer.add_document(doc!(
                generation_field => generation,
                value_field => 1000 * generation + serial,
                body_field => format!("all g{generation}"),
            ))?;
        }
        let expired = generation.saturating_sub(LIVE_GENERATIONS);
        writer.delete_term(Term::from_field_u64(generation_field, expired));
        let mut commit = writer.prepare_commit()?;
        commit.set_payload(&generation.to_string());
        commit.commit()?;
        println!("{generation}");
        if generation % COMMITS_PER_MERGE == 0 {
            writing::merge_all(&mut writer)?;
        }
        if start.elapsed().as_secs_f64() >= seconds {
            break;
        }
        std::thread::sleep(PAUSE);
    }
    Ok(writer.wait_merging_threads()?)
}
