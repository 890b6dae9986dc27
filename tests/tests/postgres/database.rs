//! A schema for each test, and a line to it that can break.

use std::time::Duration;

use helve_runtime::store::PostgresStore;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

pub fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} isn't set; run `cargo xtask interop postgres`"))
}

pub fn password() -> String {
    variable("TEST_POSTGRES_PASSWORD")
}

pub struct Schema {
    name: String,
    pub admin: tokio_postgres::Client,
}

impl Schema {
    pub async fn new() -> Self {
        let name = format!("test_{}", fastrand::u64(..));
        let url = url_of(&name, &variable("TEST_POSTGRES_ADDRESS"), "");
        let (admin, connection) = tokio_postgres::connect(&url, tokio_postgres::NoTls).await.unwrap();
        tokio::spawn(connection);
        admin.batch_execute(&format!("CREATE SCHEMA {name}")).await.unwrap();
        Self { name, admin }
    }

    /// `more` is like `&helve_lease=1s`.
    pub fn url(&self, more: &str) -> String {
        url_of(&self.name, &variable("TEST_POSTGRES_ADDRESS"), more)
    }

    /// Each is a process of its own to the database.
    pub async fn store(&self) -> PostgresStore {
        PostgresStore::connect(&self.url("")).await.unwrap()
    }

    pub async fn store_behind(&self, line: &Line, more: &str) -> PostgresStore {
        PostgresStore::connect(&url_of(&self.name, &line.address, &format!("&sslmode=disable{more}"))).await.unwrap()
    }
}

fn url_of(schema: &str, address: &str, more: &str) -> String {
    format!("postgres://helve:{}@{address}/postgres?options=-c%20search_path%3D{schema}{more}", password())
}

#[derive(Clone, PartialEq)]
pub enum Health {
    Whole,
    Down,
    /// The next request that holds this text is carried out, and its connection is cut before the answer. Then this follows.
    LosesAnswerTo(&'static str, Box<Health>),
}

pub struct Line {
    address: String,
    health: watch::Sender<Health>,
}

impl Line {
    pub async fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let line =
            Self { address: listener.local_addr().unwrap().to_string(), health: watch::Sender::new(Health::Whole) };
        let health = line.health.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(carry(client, health.clone()));
            }
        });
        line
    }

    pub fn set(&self, health: Health) {
        self.health.send_replace(health);
    }

    pub fn is(&self, health: &Health) -> bool {
        *self.health.borrow() == *health
    }
}

async fn carry(mut client: TcpStream, health: watch::Sender<Health>) -> std::io::Result<()> {
    let mut server = TcpStream::connect(variable("TEST_POSTGRES_ADDRESS")).await?;
    client.set_nodelay(true).and(server.set_nodelay(true))?;
    let (mut asked, mut answered, mut watched) = (vec![0; 65536], vec![0; 65536], health.subscribe());
    loop {
        tokio::select! {
            biased;
            () = async { drop(watched.wait_for(|health| *health == Health::Down).await) } => return Ok(()),
            read = client.read(&mut asked) => {
                let request = &asked[..read?];
                server.write_all(request).await?;
                let now = health.borrow().clone();
                if let Health::LosesAnswerTo(text, then) = now && String::from_utf8_lossy(request).contains(text) {
                    server.read_u8().await?;
                    health.send_replace(*then);
                    return Ok(());
                }
                if request.is_empty() {
                    return Ok(());
                }
            }
            read = server.read(&mut answered) => match read? {
                0 => return Ok(()),
                length => client.write_all(&answered[..length]).await?,
            },
        }
    }
}

/// The limit only ends a hang.
pub async fn eventually<T>(mut attempt: impl AsyncFnMut() -> Option<T>) -> T {
    for _ in 0..6000 {
        if let Some(value) = attempt().await {
            return value;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    panic!("it never happened");
}
