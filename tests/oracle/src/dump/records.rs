//! The output of `dump`. tests/integration/expected.py says what each kind of record demands.

use std::io::{self, BufWriter, StdoutLock, Write};

use crate::spell::{self, Spell};
use crate::Result;

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    File,
    List,
    Absent,
    Lines,
    Words,
    Columns,
    Rows,
}

pub struct Records {
    out: BufWriter<StdoutLock<'static>>,
    folder: String,
}

impl Records {
    pub fn to_stdout() -> Records {
        Records { out: BufWriter::new(io::stdout().lock()), folder: String::new() }
    }

    /// Later paths are below `folder`.
    pub fn enter(&mut self, folder: String) {
        self.folder = folder;
    }

    pub fn put(&mut self, kind: Kind, path: &str, bytes: &[u8]) -> Result<()> {
        let kind = format!("{kind:?}").to_lowercase();
        writeln!(self.out, "{kind} {} {}{path}", bytes.len(), self.folder)?;
        self.out.write_all(bytes)?;
        Ok(self.out.write_all(b"\n")?)
    }

    pub fn table(&mut self, kind: Kind, path: &str, table: &Table) -> Result<()> {
        self.put(kind, path, &table.text)
    }

    /// A file that only some columns or fields have.
    pub fn table_if(&mut self, exists: bool, path: &str, table: &Table) -> Result<()> {
        if exists {
            self.table(Kind::File, path, table)
        } else {
            self.put(Kind::Absent, path, b"")
        }
    }

    pub fn list<'a>(&mut self, path: &str, names: impl Iterator<Item = &'a String>) -> Result<()> {
        let lines = names.fold(String::new(), |lines, name| lines + name + "\n");
        self.put(Kind::List, path, lines.as_bytes())
    }

    pub fn finish(mut self) -> Result<()> {
        Ok(self.out.flush()?)
    }
}

/// CSV text.
pub struct Table {
    text: Vec<u8>,
}

impl Table {
    pub fn new(header: &str) -> Table {
        Table { text: format!("{header}\n").into_bytes() }
    }

    pub fn push(&mut self, cells: &[&dyn Cell]) {
        for cell in cells {
            cell.write(&mut self.text);
            self.text.push(b',');
        }
        self.text.pop();
        self.text.push(b'\n');
    }
}

macro_rules! row {
    ($table:expr, $($cell:expr),+) => { $table.push(&[$(&$cell),+]) };
}
pub(crate) use row;

pub trait Cell {
    fn write(&self, out: &mut Vec<u8>);
}

macro_rules! cells {
    ($($type:ty),* => |$cell:ident, $out:ident| $write:expr) => {$(
        impl Cell for $type {
            fn write(&self, $out: &mut Vec<u8>) {
                let $cell = self;
                $write
            }
        }
    )*};
}
cells!(u32, u64, usize => |number, out| number.spell(out));
cells!(str, String, Vec<u8> => |text, out| spell::csv_cell(text.as_ref(), out));

impl<T: Cell + ?Sized> Cell for &T {
    fn write(&self, out: &mut Vec<u8>) {
        (**self).write(out)
    }
}

/// No value is an empty cell, which is not the empty string.
impl<T: Cell> Cell for Option<T> {
    fn write(&self, out: &mut Vec<u8>) {
        if let Some(cell) = self {
            cell.write(out)
        }
    }
}
