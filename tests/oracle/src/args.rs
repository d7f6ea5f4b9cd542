//! The command line: words, and options of the form `--name value`.

use std::collections::BTreeMap;
use std::str::FromStr;

use crate::Result;

#[derive(Default)]
pub struct Args {
    pub words: Vec<String>,
    options: BTreeMap<String, String>,
}

impl Args {
    pub fn from_command_line() -> Args {
        let mut args = Args::default();
        let mut rest = std::env::args().skip(1);
        while let Some(arg) = rest.next() {
            match arg.strip_prefix("--") {
                Some("help") => args.words = vec!["help".into()],
                Some(name) => {
                    args.options.insert(name.into(), rest.next().unwrap_or_default());
                }
                None => args.words.push(arg),
            }
        }
        args
    }

    pub fn has_options(&self) -> bool {
        !self.options.is_empty()
    }

    pub fn take<T: FromStr>(&mut self, name: &str) -> Result<Option<T>> {
        let Some(text) = self.options.remove(name) else { return Ok(None) };
        Ok(Some(text.parse().map_err(|_| format!("bad value for --{name}: {text:?}"))?))
    }

    /// Fails if an option was given that nobody took.
    pub fn finish(self) -> Result<()> {
        match self.options.keys().next() {
            Some(name) => Err(format!("unknown option --{name}").into()),
            None => Ok(()),
        }
    }
}
