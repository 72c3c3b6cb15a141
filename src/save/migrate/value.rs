//! Reshaping CBOR values. A value of another shape than expected is an error.

use ciborium::Value;

pub(crate) type Reshaped = Result<Value, String>;

/// A struct with these fields.
pub(crate) fn record<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Value::Map(fields.map(|(name, value)| (name.into(), value)).into())
}

pub(crate) fn entries(map: Value) -> Result<Vec<(Value, Value)>, String> {
    map.into_map().map_err(|_| "a map is expected".to_owned())
}

pub(crate) fn items(list: Value) -> Result<Vec<Value>, String> {
    list.into_array()
        .map_err(|_| "a list is expected".to_owned())
}

/// The items of a tuple.
pub(crate) fn tuple<const N: usize>(list: Value) -> Result<[Value; N], String> {
    let fixed = items(list)?.try_into();
    fixed.map_err(|_| format!("a list of {N} is expected"))
}

/// Takes a field out of a struct, if it has it.
pub(crate) fn remove(from: &mut Value, name: &str) -> Option<Value> {
    let fields = from.as_map_mut()?;
    let has_name = |(key, _): &(Value, Value)| key.as_text() == Some(name);
    Some(fields.remove(fields.iter().position(has_name)?).1)
}

/// Takes a field out of a struct that must have it.
pub(crate) fn take(from: &mut Value, name: &str) -> Reshaped {
    remove(from, name).ok_or_else(|| format!("missing field `{name}`"))
}

/// Adds a field to a struct.
pub(crate) fn with(to: Value, name: &str, value: Value) -> Reshaped {
    let mut fields = entries(to)?;
    fields.push((name.into(), value));
    Ok(Value::Map(fields))
}

pub(crate) fn renamed(mut value: Value, old: &str, new: &str) -> Reshaped {
    let field = take(&mut value, old)?;
    with(value, new, field)
}

/// A struct with only these of its fields.
pub(crate) fn only(mut value: Value, names: &[&str]) -> Reshaped {
    let field = |&name: &&str| Ok((name.into(), take(&mut value, name)?));
    let fields: Result<_, String> = names.iter().map(field).collect();
    fields.map(Value::Map)
}

/// A tuple as a struct.
pub(crate) fn named<const N: usize>(list: Value, names: [&str; N]) -> Reshaped {
    let fields = names.map(Value::from).into_iter().zip(tuple::<N>(list)?);
    Ok(Value::Map(fields.collect()))
}

/// Reshapes each item of a list, or each value of a map.
pub(crate) fn each(all: Value, mut reshape: impl FnMut(Value) -> Reshaped) -> Reshaped {
    match all {
        Value::Map(entries) => {
            let entry = |(key, value)| Ok((key, reshape(value)?));
            let entries: Result<_, String> = entries.into_iter().map(entry).collect();
            entries.map(Value::Map)
        }
        other => {
            let items: Result<_, _> = items(other)?.into_iter().map(reshape).collect();
            items.map(Value::Array)
        }
    }
}

/// Reshapes what an option holds.
pub(crate) fn optional(value: Value, reshape: impl FnOnce(Value) -> Reshaped) -> Reshaped {
    match value {
        Value::Null => Ok(Value::Null),
        some => reshape(some),
    }
}
