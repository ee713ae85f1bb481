//! Values on their way into and out of columns.

use jiff::Timestamp;
use serde::{
    Serialize,
    de::{DeserializeOwned, value::StringDeserializer},
};
use sqlx::{
    Any, Row,
    any::{AnyArguments, AnyRow},
    query::Query,
};

use super::Result;

pub(super) type Statement<'q> = Query<'q, Any, AnyArguments>;

/// Text that either database can hold: PostgreSQL refuses NUL.
pub(super) fn text(value: &str) -> String {
    value.replace('\0', "")
}

pub(super) fn micros(time: Timestamp) -> i64 {
    time.as_microsecond()
}

pub(super) fn time(micros: i64) -> Result<Timestamp> {
    Timestamp::from_microsecond(micros).map_err(|error| sqlx::Error::decode(error).into())
}

pub(super) fn optional_time(row: &AnyRow, column: &str) -> Result<Option<Timestamp>> {
    row.try_get::<Option<i64>, _>(column)?.map(time).transpose()
}

/// The name that serde gives a plain enum value.
pub(super) fn word(value: impl Serialize) -> Result<String> {
    Ok(serde_json::from_value(serde_json::to_value(value)?)?)
}

pub(super) fn from_word<T: DeserializeOwned>(word: String) -> Result<T> {
    Ok(T::deserialize(StringDeserializer::<serde_json::Error>::new(word))?)
}

/// JSON for a value, or NULL for the default, which most rows have.
pub(super) fn json<T: Serialize + Default + PartialEq>(value: &T) -> Result<Option<String>> {
    Ok((*value != T::default()).then(|| serde_json::to_string(value)).transpose()?)
}

pub(super) fn from_json<T: DeserializeOwned + Default>(row: &AnyRow, column: &str) -> Result<T> {
    let json: Option<String> = row.try_get(column)?;
    Ok(json.map(|json| serde_json::from_str(&json)).transpose()?.unwrap_or_default())
}
