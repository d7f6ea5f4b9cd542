//! The facts of a column's `codec` and `costs.csv` that tantivy can confirm.

use std::fmt::Debug;

use tantivy::columnar::column_values::{serialize_u64_based_column_values, CodecType};
use tantivy::columnar::{Column, ColumnType, DynamicColumn};

use super::columns::{strings, OpenColumn};
use super::records::{row, Kind, Records, Table};
use crate::source::Segment;
use crate::spell::Spell;
use crate::split::last_section;
use crate::Result;

/// By their byte on disk.
const CODECS: [CodecType; 3] =
    [CodecType::Bitpacked, CodecType::Linear, CodecType::BlockwiseLinear];

fn type_name(column: &OpenColumn) -> &'static str {
    match column.handle.column_type() {
        ColumnType::I64 => "i64",
        ColumnType::U64 => "u64",
        ColumnType::F64 => "f64",
        ColumnType::Bytes => "bytes",
        ColumnType::Str => "str",
        ColumnType::Bool => "bool",
        ColumnType::IpAddr => "ip",
        ColumnType::DateTime => "date",
    }
}

fn spell_bounds<T>(column: &Column<T>) -> String
where
    T: Spell + PartialOrd + Debug + Send + Sync + 'static,
{
    let text = |value: T| String::from_utf8_lossy(&value.spelled()).into_owned();
    format!(" min={} max={}", text(column.min_value()), text(column.max_value()))
}

fn bounds(column: &DynamicColumn) -> String {
    match column {
        DynamicColumn::Bool(column) => spell_bounds(column),
        DynamicColumn::I64(column) => spell_bounds(column),
        DynamicColumn::U64(column) => spell_bounds(column),
        DynamicColumn::F64(column) => spell_bounds(column),
        DynamicColumn::IpAddr(column) => spell_bounds(column),
        DynamicColumn::DateTime(column) => spell_bounds(column),
        DynamicColumn::Bytes(column) => spell_bounds(column.ords()),
        DynamicColumn::Str(column) => spell_bounds(column.ords()),
    }
}

/// The values as the u64 codecs see them; addresses have a codec of their own.
fn mapped_values(column: &OpenColumn) -> Result<Option<Vec<u64>>> {
    if column.handle.column_type() == ColumnType::IpAddr {
        return Ok(None);
    }
    Ok(column.handle.open_u64_lenient()?.map(|mapped| mapped.values.iter().collect()))
}

/// The greatest common divisor of the differences between values, or 1 if they are all equal.
fn common_step(values: &[u64]) -> u64 {
    let gcd = |mut a: u64, mut b: u64| {
        while b != 0 {
            (a, b) = (b, a % b);
        }
        a
    };
    values.windows(2).map(|pair| pair[0].abs_diff(pair[1])).fold(0, gcd).max(1)
}

fn codec_line(segment: &Segment, column: &OpenColumn, mapped: Option<&[u64]>) -> Result<String> {
    let bytes = column.handle.file_slice().read_bytes()?;
    let dictionary_bytes = column.handle.space_usage()?.dictionary_num_bytes();
    let dictionary_bytes = dictionary_bytes.map(|count| count.get_bytes() as usize);
    // A column is index, values, index length; a dictionary goes before it and its length after.
    let body = dictionary_bytes.map_or(&bytes[..], |start| &bytes[start..bytes.len() - 4]);
    let index_bytes = last_section(body)?.1.len();
    let values = &body[index_bytes..body.len() - 4];
    let codec = match mapped {
        Some(_) => format!("{:?}", CODECS[usize::from(values[0])]),
        None => "CompactSpace".into(),
    };
    let mut line = format!(
        "{codec} segment={} type={} cardinality={} values={} bytes={} index_bytes={index_bytes} \
         values_bytes={}",
        segment.id,
        type_name(column),
        format!("{:?}", column.column.get_cardinality()).to_lowercase(),
        column.count(),
        bytes.len(),
        values.len(),
    );
    if column.count() > 0 {
        line += &bounds(&column.column);
    }
    if let Some(mapped) = mapped {
        line += &format!(" gcd={}", common_step(mapped));
    }
    if let (Some(strings), Some(bytes)) = (strings(&column.column), dictionary_bytes) {
        line += &format!(" terms={} dictionary_bytes={bytes}", strings.num_terms());
    }
    Ok(line + "\n")
}

pub fn dump(name: &str, columns: &[(&Segment, OpenColumn)], records: &mut Records) -> Result<()> {
    let mut lines = String::new();
    let mut costs = Table::new("segment,type,codec,bytes");
    for (segment, column) in columns {
        let mapped = mapped_values(column)?;
        lines += &codec_line(segment, column, mapped.as_deref())?;
        let Some(values) = mapped.as_deref() else { continue };
        for codec in CODECS {
            let mut encoded = Vec::new();
            // This fails where the codec does not apply.
            if serialize_u64_based_column_values(&values, &[codec], &mut encoded).is_ok() {
                row!(costs, segment.id, type_name(column), format!("{codec:?}"), encoded.len());
            }
        }
    }
    records.put(Kind::Words, &format!("fast/{name}/codec"), lines.as_bytes())?;
    records.table(Kind::Rows, &format!("fast/{name}/costs.csv"), &costs)
}
