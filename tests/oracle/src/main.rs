//! The real tantivy, as the oracle of fastfs's tests and the peer of its benchmarks.

mod analyzers;
mod args;
mod cases;
mod churn;
mod dump;
mod names;
mod peer;
mod search;
mod source;
mod spell;
mod split;
mod validate;
mod writing;

use std::path::Path;
use std::process::ExitCode;

use args::Args;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = include_str!("usage.txt");

fn run(mut args: Args) -> Result<ExitCode> {
    let words = std::mem::take(&mut args.words);
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let path = Path::new;
    match words[..] {
        ["index", schema, docs, dir] => {
            let options = writing::Options::take(&mut args)?;
            args.finish()?;
            writing::index(path(schema), path(docs), path(dir), &options)?
        }
        ["dump", source] => {
            let sample = args.take("sample")?.unwrap_or(24);
            args.finish()?;
            dump::dump(path(source), sample)?
        }
        ["generate", kind, rows, target] => {
            let options = cases::bench::Options::take(&mut args)?;
            args.finish()?;
            cases::bench::generate(kind, rows.parse()?, path(target), &options)?
        }
        _ if args.has_options() => return Ok(usage()),
        ["merge", dir] => writing::merge(path(dir))?,
        ["delete", dir, field, text] => writing::delete(path(dir), field, text)?,
        ["hold-lock", dir] => writing::hold_lock(path(dir))?,
        ["churn", dir, seconds] => churn::churn(path(dir), seconds.parse()?)?,
        ["bundle", dir, file] => split::bundle(path(dir), path(file))?,
        ["analyzers"] => analyzers::answer_lines()?,
        ["cases"] => cases::list(),
        ["make", case, dir] => cases::make(case, path(dir))?,
        ["random", seed, dir] => cases::random::recipe(seed.parse()?).write(path(dir))?,
        ["validate", source] => validate::validate(path(source))?,
        ["search", source] => search::answer_lines(path(source))?,
        ["peer", job, dir, ref operands @ ..] => peer::run(job, path(dir), operands)?,
        ["help"] => print!("{USAGE}"),
        _ => return Ok(usage()),
    }
    Ok(ExitCode::SUCCESS)
}

fn usage() -> ExitCode {
    eprint!("{USAGE}");
    ExitCode::from(2)
}

fn main() -> ExitCode {
    run(Args::from_command_line()).unwrap_or_else(|error| {
        eprintln!("oracle: {error}");
        ExitCode::FAILURE
    })
}
