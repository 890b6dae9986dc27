//! Runs one statement on a connection that can't write.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use helve::{Error, Result};
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::{Value as SqlValue, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, Statement};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

/// The size of one value, and of all the rows in a result.
const MAX_BYTES: usize = 1 << 20;

/// Other pragmas can change the whole process. Full-text search reads the last two by itself.
const PRAGMAS: &[&str] = &[
    "table_info",
    "table_xinfo",
    "table_list",
    "index_list",
    "index_info",
    "foreign_key_list",
    "data_version",
    "page_size",
];

const READ_ONLY: &str = "the database is read-only here; use one SELECT statement";

/// What a query found.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Table {
    columns: Vec<String>,
    rows: Vec<Vec<Value>>,
    /// Why there are more rows than these, if there are.
    #[serde(skip_serializing_if = "Option::is_none")]
    cut: Option<String>,
}

impl Table {
    /// The names of the columns.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// The rows, each with one value for each column.
    pub fn rows(&self) -> &[Vec<Value>] {
        &self.rows
    }

    /// The limit that left rows out, if one did.
    pub fn cut(&self) -> Option<&str> {
        self.cut.as_deref()
    }
}

pub struct Database {
    pub path: PathBuf,
    pub max_rows: usize,
    pub max_time: Duration,
}

impl Database {
    /// Each query has a connection of its own, so queries run side by side and leave nothing behind.
    pub fn query(&self, sql: &str, params: &[Value], cancelled: impl Fn() -> bool + Send + 'static) -> Result<Table> {
        let params = params.iter().map(to_sql).collect::<Result<Vec<_>>>()?;
        let connection = self.open(cancelled).map_err(|error| self.explain(error))?;
        let statement = connection.prepare(sql).map_err(|error| self.explain(error))?;
        if !statement.readonly() || statement.column_count() == 0 {
            return Err(Error::msg(READ_ONLY));
        }
        self.collect(statement, params).map_err(|error| self.explain(error))
    }

    fn open(&self, cancelled: impl Fn() -> bool + Send + 'static) -> rusqlite::Result<Connection> {
        let mut connection = Connection::open_with_flags(&self.path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        connection.busy_timeout(self.max_time)?;
        connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_BYTES as i32)?;
        connection.authorizer(Some(authorize))?;
        let deadline = Instant::now() + self.max_time;
        connection.progress_handler(100, Some(move || Instant::now() > deadline || cancelled()))?;
        Ok(connection)
    }

    fn collect(&self, mut statement: Statement, params: Vec<SqlValue>) -> rusqlite::Result<Table> {
        let columns = statement.column_names().map(str::to_owned).collect();
        let mut table = Table { columns, rows: Vec::new(), cut: None };
        let mut found = statement.query(rusqlite::params_from_iter(params))?;
        let mut bytes = 0;
        while let Some(row) = found.next()? {
            if table.rows.len() == self.max_rows {
                table.cut = Some(format!("more rows follow; the setting `max_rows` is {}", self.max_rows));
                break;
            }
            let cells = (0..table.columns.len()).map(|column| row.get_ref(column).map(to_json));
            let cells = cells.collect::<rusqlite::Result<Vec<_>>>()?;
            bytes += cells.iter().map(|cell| cell.as_str().map_or(8, str::len)).sum::<usize>();
            if bytes > MAX_BYTES {
                table.cut = Some("more rows follow; a result holds at most 1 MiB, so select less".into());
                break;
            }
            table.rows.push(cells);
        }
        Ok(table)
    }

    fn explain(&self, error: rusqlite::Error) -> Error {
        Error::msg(match error.sqlite_error_code() {
            Some(ErrorCode::OperationInterrupted) => {
                format!("the query was stopped; the setting `max_millis` allows it {} ms", self.max_time.as_millis())
            }
            Some(ErrorCode::AuthorizationForStatementDenied) => READ_ONLY.into(),
            Some(ErrorCode::TooBig) => "a value is over 1 MiB; leave its column out".into(),
            _ => error.to_string(),
        })
    }
}

/// Refuses what a read-only connection would still allow.
fn authorize(context: AuthContext) -> Authorization {
    match context.action {
        AuthAction::Attach { .. } => Authorization::Deny,
        AuthAction::Pragma { pragma_name, .. } if !PRAGMAS.contains(&&*pragma_name.to_lowercase()) => {
            Authorization::Deny
        }
        _ => Authorization::Allow,
    }
}

fn to_sql(value: &Value) -> Result<SqlValue> {
    Ok(match value {
        Value::Null => SqlValue::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.as_i64().map_or_else(|| number.as_f64().into(), SqlValue::from),
        Value::String(text) => text.clone().into(),
        _ => return Err(Error::msg("`params` can't hold an array or an object; pass JSON as text")),
    })
}

fn to_json(value: ValueRef) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) if number.is_finite() => number.into(),
        // JSON has no infinity, and null would say that there is no value.
        ValueRef::Real(number) => number.to_string().into(),
        ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
        ValueRef::Blob(bytes) => format!("[blob of {} bytes]", bytes.len()).into(),
    }
}
