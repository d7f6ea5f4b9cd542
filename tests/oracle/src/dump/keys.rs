//! From a dictionary key to a term's JSON path, spelling and folder name.

use std::net::Ipv6Addr;

use tantivy::schema::Type;
use tantivy::{u64_to_f64, u64_to_i64, DateTime};

use crate::spell::{self, Spell};
use crate::{names, Result};

pub struct Key<'a> {
    /// Empty outside JSON fields.
    pub path: &'a [u8],
    in_json: bool,
    value_type: Type,
    value: &'a [u8],
}

impl<'a> Key<'a> {
    pub fn parse(field_type: Type, key: &'a [u8]) -> Result<Key<'a>> {
        if field_type != Type::Json {
            return Ok(Key { path: b"", in_json: false, value_type: field_type, value: key });
        }
        let end = key.iter().position(|&byte| byte == 0).ok_or("a JSON term has no path")?;
        let (&code, value) = key[end + 1..].split_first().ok_or("a JSON term has no type")?;
        let value_type = Type::from_code(code).ok_or("a JSON term has an unknown type")?;
        Ok(Key { path: &key[..end], in_json: true, value_type, value })
    }

    /// Only text has frequencies and positions.
    pub fn is_text(&self) -> bool {
        self.value_type == Type::Str
    }

    fn number(&self) -> Result<u64> {
        Ok(u64::from_be_bytes(self.value.try_into()?))
    }

    pub fn spelling(&self) -> Result<Vec<u8>> {
        Ok(match self.value_type {
            Type::U64 => self.number()?.spelled(),
            Type::I64 => u64_to_i64(self.number()?).spelled(),
            Type::F64 => u64_to_f64(self.number()?).spelled(),
            Type::Bool => (self.number()? != 0).spelled(),
            Type::Date => DateTime::from_timestamp_nanos(u64_to_i64(self.number()?)).spelled(),
            Type::IpAddr => Ipv6Addr::from(<[u8; 16]>::try_from(self.value)?).spelled(),
            Type::Bytes => spell::base64(self.value),
            Type::Facet => spell::facet(self.value),
            _ => self.value.to_vec(),
        })
    }

    fn is_odd_nan(&self) -> Result<bool> {
        if self.value_type != Type::F64 {
            return Ok(false);
        }
        let number = u64_to_f64(self.number()?);
        Ok(number.is_nan() && number.to_bits() != f64::NAN.to_bits())
    }

    pub fn name(&self) -> Result<String> {
        if self.in_json && self.is_text() {
            return Ok(names::json_text_term(self.value));
        }
        let mut name = match self.is_odd_nan()? {
            true => names::unspellable_term(self.value),
            false => names::term(&self.spelling()?),
        };
        if self.in_json {
            name += &format!("@{}", self.value_type.name().to_lowercase());
        }
        Ok(name)
    }
}
