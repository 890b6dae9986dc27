//! Read-only queries on a SQLite file.

mod query;

use std::path::PathBuf;
use std::time::Duration;

use helve::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use query::Database;
pub use query::Table;

helve::manual!();

const SCHEMA: &str = "SELECT name, sql FROM sqlite_schema
    WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' AND (?1 IS NULL OR name = ?1 COLLATE NOCASE)
    ORDER BY name";

/// Answers read-only SQL queries on one SQLite file.
#[extension]
pub struct Sqlite {
    database: Database,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default)]
struct Config {
    /// The database file, relative to the working folder. Without it the extension is inactive.
    path: Option<PathBuf>,
    /// The most rows in a result.
    #[schemars(range(min = 1, max = 100_000))]
    max_rows: usize,
    /// The most time for a query, in milliseconds.
    #[schemars(range(min = 1, max = 100_000))]
    max_millis: u64,
}

impl Default for Config {
    fn default() -> Self {
        Self { path: None, max_rows: 200, max_millis: 5000 }
    }
}

#[extension]
impl Sqlite {
    #[create]
    fn new(cx: Context<Config>) -> Result<Self> {
        let config = cx.config();
        let Some(path) = &config.path else {
            return Err(cx.not_set_up(
                r#"no database is set; put {"path": "app.db"} or the like in config/ext/sqlite/config.json"#,
            ));
        };
        let database = Database {
            path: helve_setting_path::file("path", path, cx.handle().working_dir())?,
            max_rows: config.max_rows,
            max_time: Duration::from_millis(config.max_millis),
        };
        // A wrong path is the operator's to mend, so it shouldn't be left for the model to find.
        database.query("SELECT count(*) FROM sqlite_schema", &[], || false).map_err(|error| {
            Error::msg(format!("can't read {}: {error}; check the setting `path`", database.path.display()))
        })?;
        Ok(Self { database })
    }

    #[connect]
    fn connect(cx: Context<Config>) -> Result<Connection> {
        const TABLES: &str = "SELECT type, name FROM sqlite_schema
            WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY name";
        let tables = Self::new(cx)?.query(TABLES, &[])?;
        let mut connection = Connection::ok("the database was read");
        for row in tables.rows() {
            if let [Value::String(kind), Value::String(name)] = row.as_slice() {
                connection = connection.with_item(kind, name, name);
            }
        }
        Ok(connection)
    }

    /// Gives the statements that define the database's tables and views.
    #[tool(read_only, concurrent, label = "Reading the database's schema")]
    fn sqlite_schema(
        &self,
        /// One table or view. Leave it out for all.
        table: Option<String>,
    ) -> Result<Table> {
        self.query(SCHEMA, &[table.into()])
    }

    /// Runs one SQLite statement that only reads, and gives its rows.
    #[tool(
        read_only,
        concurrent,
        label = "Querying the database",
        folded = ["ran {n} query", "ran {n} queries"],
        guidelines = ["Read `sqlite_schema` before you write a query."],
    )]
    fn sqlite_query(
        &self,
        /// The statement, with a `?` for each value in `params`.
        #[arg(min_len = 1, max_len = 20_000)]
        sql: &str,
        /// Text, numbers, booleans or nulls, in order.
        #[arg(max_len = 100)]
        params: Option<Vec<Value>>,
        call: &Call,
    ) -> Result<Table> {
        // A plain `fn` can't be dropped, so SQLite has to ask whether to go on.
        let call = call.clone();
        self.database.query(sql, &params.unwrap_or_default(), move || call.is_cancelled())
    }

    /// Runs a statement for a host program, within the same limits as the tool. It blocks.
    pub fn query(&self, sql: &str, params: &[Value]) -> Result<Table> {
        self.database.query(sql, params, || false)
    }
}
