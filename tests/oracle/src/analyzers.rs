//! Analyzers built from the crate's own tokenizers and filters, spelled as `--analyzer` spells them.

use std::io::{self, BufRead};
use std::path::Path;

use serde_json::{json, Value};
use tantivy::collector::DocSetCollector;
use tantivy::query::QueryParser;
use tantivy::schema::Schema;
use tantivy::tokenizer::*;
use tantivy::{Index, TantivyDocument};

use crate::{writing, Result};

fn language(code: &str) -> Result<Language> {
    use Language::*;
    let codes = "ar da nl en fi fr de el hu it no pt ro ru es sv ta tr";
    let languages = [
        Arabic, Danish, Dutch, English, Finnish, French, German, Greek, Hungarian, Italian,
        Norwegian, Portuguese, Romanian, Russian, Spanish, Swedish, Tamil, Turkish,
    ];
    Ok(languages[codes.split(' ').position(|known| known == code).ok_or("no such language")?])
}

fn words_of(argument: &str) -> Result<Vec<String>> {
    let text = std::fs::read_to_string(argument.strip_prefix('@').ok_or("not a file")?)?;
    Ok(text.lines().filter(|word| !word.is_empty()).map(String::from).collect())
}

fn tokenizer(name: &str, argument: &str) -> Result<TextAnalyzerBuilder> {
    Ok(match name {
        "simple" => TextAnalyzer::builder(SimpleTokenizer::default()).dynamic(),
        "whitespace" => TextAnalyzer::builder(WhitespaceTokenizer::default()).dynamic(),
        "raw" => TextAnalyzer::builder(RawTokenizer::default()).dynamic(),
        "facet" => TextAnalyzer::builder(FacetTokenizer::default()).dynamic(),
        "regex" => TextAnalyzer::builder(RegexTokenizer::new(argument)?).dynamic(),
        "ngram" | "edge" => {
            let (least, most) = argument.split_once(':').ok_or("two numbers are needed")?;
            let grams = NgramTokenizer::new(least.parse()?, most.parse()?, name == "edge")?;
            TextAnalyzer::builder(grams).dynamic()
        }
        _ => return Err(format!("no tokenizer {name}").into()),
    })
}

fn filter(chain: TextAnalyzerBuilder, name: &str, argument: &str) -> Result<TextAnalyzerBuilder> {
    Ok(match name {
        "lower" => chain.filter_dynamic(LowerCaser),
        "long" => chain.filter_dynamic(RemoveLongFilter::limit(argument.parse()?)),
        "fold" => chain.filter_dynamic(AsciiFoldingFilter),
        "alnum" => chain.filter_dynamic(AlphaNumOnlyFilter),
        "stop" if argument.starts_with('@') => {
            chain.filter_dynamic(StopWordFilter::remove(words_of(argument)?))
        }
        "stop" => chain.filter_dynamic(StopWordFilter::new(language(argument)?).ok_or("no list")?),
        "stem" => chain.filter_dynamic(Stemmer::new(language(argument)?)),
        "compound" => {
            chain.filter_dynamic(SplitCompoundWords::from_dictionary(words_of(argument)?)?)
        }
        _ => return Err(format!("no filter {name}").into()),
    })
}

fn analyzer(chain: &Value) -> Result<TextAnalyzer> {
    let mut built = None;
    for step in chain.as_str().ok_or("a chain is text")?.split('+') {
        let (name, argument) = step.split_once(':').unwrap_or((step, ""));
        let argument = argument.replace("%2B", "+").replace("%25", "%");
        built = Some(match built {
            None => tokenizer(name, &argument)?,
            Some(chain) => filter(chain, name, &argument)?,
        });
    }
    Ok(built.ok_or("an empty chain")?.build())
}

fn list<'a>(request: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> {
    request[key].as_array().into_iter().flatten()
}

/// `{"chain", "texts"}` gives a list of `[term, position, start, end]` for each text.
fn tokens(request: &Value) -> Result<Value> {
    let mut analyzer = analyzer(&request["chain"])?;
    let lists = list(request, "texts").map(|text| {
        let mut found = Vec::new();
        analyzer.token_stream(text.as_str().unwrap_or_default()).process(&mut |token| {
            found.push(json!([token.text, token.position, token.offset_from, token.offset_to]))
        });
        Value::Array(found)
    });
    Ok(lists.collect())
}

fn add_documents(index: &Index, request: &Value) -> Result<()> {
    let mut writer = writing::writer(index)?;
    for segment in list(request, "segments") {
        for document in segment.as_array().into_iter().flatten() {
            writer.add_document(TantivyDocument::parse_json(
                &index.schema(),
                &document.to_string(),
            )?)?;
        }
        writer.commit()?;
    }
    Ok(writer.wait_merging_threads()?)
}

/// Adds `"segments"` to the index `"dir"` under `"analyzers"`, and gives for each of the `"queries"`
/// the sorted values of the column `id` in its hits, or null if tantivy refuses it.
fn index_and_search(request: &Value, dir: &str) -> Result<Value> {
    let schema: Schema = serde_json::from_str(&request["schema"].to_string())?;
    let index = writing::open_or_create(Path::new(dir), schema, Default::default())?;
    for (name, chain) in request["analyzers"].as_object().into_iter().flatten() {
        index.tokenizers().register(name, analyzer(chain)?);
        index.fast_field_tokenizer().register(name, analyzer(chain)?);
    }
    add_documents(&index, request)?;
    let (searcher, parser) = (index.reader()?.searcher(), QueryParser::for_index(&index, vec![]));
    let hits = |text: &Value| -> Result<Vec<u64>> {
        let query = parser.parse_query(text.as_str().unwrap_or_default())?;
        let mut ids = Vec::new();
        for hit in searcher.search(&query, &DocSetCollector)? {
            let column = searcher.segment_reader(hit.segment_ord).fast_fields().u64("id")?;
            ids.extend(column.first(hit.doc_id));
        }
        ids.sort_unstable();
        Ok(ids)
    };
    Ok(list(request, "queries").map(|text| json!(hits(text).ok())).collect())
}

/// A line of JSON answers each line of standard input.
pub fn answer_lines() -> Result<()> {
    for line in io::stdin().lock().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        match request["dir"].as_str() {
            Some(dir) => println!("{}", index_and_search(&request, dir)?),
            None => println!("{}", tokens(&request)?),
        }
    }
    Ok(())
}
