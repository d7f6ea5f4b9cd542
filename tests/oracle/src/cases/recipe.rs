//! A description of an index, and the code that writes it.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use serde_json::{json, Value};
use tantivy::schema::{Field, OwnedValue, Schema};
use tantivy::{IndexSettings, TantivyDocument, Term};

use crate::{writing, Result};

/// A field's values for a document, given its number in the order of writing.
type Values = Box<dyn FnMut(&mut Rng, u64) -> Vec<OwnedValue>>;

pub struct Recipe {
    seed: u64,
    /// The number of documents in each segment.
    segments: Vec<u64>,
    entries: Vec<Value>,
    values: Vec<Values>,
    settings: IndexSettings,
    deletes: Vec<Term>,
    merged: bool,
    declared_later: Vec<(usize, Value)>,
}

/// The schema entry of a field that is indexed, fast and stored. `kind` is a schema type.
pub fn entry(name: &str, kind: &str) -> Value {
    let options = match kind {
        "text" | "json_object" => return text_entry(name, kind, "raw", "basic"),
        "tie_breaker" => return json!({"name": name, "type": kind}),
        "facet" => json!({"stored": true}),
        "date" => json!({"indexed": true, "fieldnorms": true, "fast": true, "stored": true,
                         "precision": "nanoseconds"}),
        _ => json!({"indexed": true, "fieldnorms": true, "fast": true, "stored": true}),
    };
    json!({"name": name, "type": kind, "options": options})
}

pub fn text_entry(name: &str, kind: &str, tokenizer: &str, record: &str) -> Value {
    let indexing = json!({"record": record, "fieldnorms": true, "tokenizer": tokenizer});
    let options = json!({"indexing": indexing, "stored": true, "fast": tokenizer == "raw"});
    json!({"name": name, "type": kind, "options": options})
}

pub fn with(mut entry: Value, option: &str, value: impl Into<Value>) -> Value {
    entry["options"][option] = value.into();
    entry
}

/// The schema entry of a field that is only fast.
pub fn column(name: &str, kind: &str) -> Value {
    let options = json!({"indexed": false, "fieldnorms": false, "fast": true, "stored": false});
    json!({"name": name, "type": kind, "options": options})
}

impl Recipe {
    pub fn new(seed: u64, segments: &[u64]) -> Recipe {
        Recipe {
            seed,
            segments: segments.to_vec(),
            entries: Vec::new(),
            values: Vec::new(),
            settings: IndexSettings::default(),
            deletes: Vec::new(),
            merged: false,
            declared_later: Vec::new(),
        }
    }

    /// A field with any number of values in a document.
    pub fn many<I: IntoIterator<Item: Into<OwnedValue>>>(
        mut self,
        entry: Value,
        mut values: impl FnMut(&mut Rng, u64) -> I + 'static,
    ) -> Recipe {
        self.entries.push(entry);
        self.values
            .push(Box::new(move |rng, row| values(rng, row).into_iter().map(Into::into).collect()));
        self
    }

    /// A field with one value in every document.
    pub fn one<T: Into<OwnedValue>>(
        self,
        entry: Value,
        mut value: impl FnMut(&mut Rng, u64) -> T + 'static,
    ) -> Recipe {
        self.many(entry, move |rng, row| [value(rng, row)])
    }

    /// A field that no document gives a value.
    pub fn unused(self, entry: Value) -> Recipe {
        self.many(entry, |_, _| None::<u64>)
    }

    /// Once the index is written, replaces the last field's entry in meta.json.
    pub fn redeclared(mut self, entry: Value) -> Recipe {
        self.declared_later.push((self.entries.len() - 1, entry));
        self
    }

    pub fn store(mut self, compressor: &str, block_bytes: usize) -> Recipe {
        self.settings.docstore_compression =
            writing::compressor(compressor).expect("recipes name known compressors");
        self.settings.docstore_blocksize = block_bytes;
        self
    }

    fn last_field(&self) -> Field {
        Field::from_field_id(self.entries.len() as u32 - 1)
    }

    /// Deletes the documents that have this word in the last field.
    pub fn deleting_word(mut self, word: &str) -> Recipe {
        self.deletes.push(Term::from_field_text(self.last_field(), word));
        self
    }

    /// Deletes by this share of the numbers below `count` in the last field.
    pub fn deleting_terms(mut self, count: u64, share: f64) -> Recipe {
        let (field, mut rng) = (self.last_field(), Rng::with_seed(count));
        let numbers = (0..count).filter(|_| rng.f64() < share);
        self.deletes.extend(numbers.map(|number| Term::from_field_u64(field, number)));
        self
    }

    /// Adds the field `id`, and deletes this share of the documents by it.
    pub fn deleting(self, share: f64) -> Recipe {
        let rows = self.segments.iter().sum();
        self.one(entry("id", "u64"), |_, row| row).deleting_terms(rows, share)
    }

    pub fn merged(mut self) -> Recipe {
        self.merged = true;
        self
    }

    pub fn write(mut self, dir: &Path) -> Result<()> {
        let meta_path = dir.join("meta.json");
        if meta_path.exists() {
            return Err(format!("{} already holds an index", dir.display()).into());
        }
        let schema: Schema = serde_json::from_str(&serde_json::to_string(&self.entries)?)?;
        let mut writer = writing::writer(&writing::open_or_create(dir, schema, self.settings)?)?;
        let mut rng = Rng::with_seed(self.seed);
        let mut rows = 0;
        for count in self.segments {
            for row in rows..rows + count {
                let mut document = TantivyDocument::new();
                for (id, values) in self.values.iter_mut().enumerate() {
                    for value in values(&mut rng, row) {
                        document.add_field_value(Field::from_field_id(id as u32), &value);
                    }
                }
                writer.add_document(document)?;
            }
            writer.commit()?;
            rows += count;
        }
        for term in self.deletes {
            writer.delete_term(term);
        }
        writer.commit()?;
        if self.merged {
            writing::merge_all(&mut writer)?;
        }
        writer.wait_merging_threads()?;
        for (id, entry) in self.declared_later {
            let mut meta: Value = serde_json::from_slice(&fs::read(&meta_path)?)?;
            meta["schema"][id] = entry;
            fs::write(&meta_path, serde_json::to_vec_pretty(&meta)?)?;
        }
        Ok(())
    }
}
