//! Users who talk to the service, and what they were told.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::client::Client;

pub const SESSIONS: u64 = 1000;
const USERS: u64 = 100;

#[derive(Default)]
pub struct Load {
    /// Each message is about an order of its own, and is sent once.
    pub next_order: AtomicU64,
    pub is_over: AtomicBool,
}

#[derive(Default)]
pub struct Told {
    /// The orders whose message was acknowledged.
    pub messages: Vec<u64>,
    /// The orders whose approval was, as often as it was.
    pub refunds: Vec<u64>,
    pub failures: usize,
}

fn text_of(order: u64) -> String {
    format!("{} {order}", if order.is_multiple_of(7) { "refund" } else { "order" })
}

fn client_for(session: u64, port: u16) -> Client {
    Client { port, user: format!("user-{}", session % USERS), headers: "" }
}

impl Load {
    /// Has a replica open the sessions that were last used, which a frozen one is likely to be in the middle of.
    pub fn take_over_latest(&self, port: u16) {
        let next = self.next_order.load(Ordering::Relaxed);
        for session in (next.saturating_sub(8)..next).map(|order| order % SESSIONS) {
            let _ = client_for(session, port)
                .post(&format!("/sessions/s{session}/messages"), &json!({ "text": format!("hello {next}") }));
        }
    }

    pub fn talk(&self, port: u16) -> Told {
        let mut told = Told::default();
        while !self.is_over.load(Ordering::Relaxed) {
            let order = self.next_order.fetch_add(1, Ordering::Relaxed);
            told.send(order, port);
            // It leaves the machine time to keep leases, so that most faults are the chosen ones.
            thread::sleep(Duration::from_millis(20));
        }
        told
    }
}

impl Told {
    pub fn send(&mut self, order: u64, port: u16) -> bool {
        let (session, text) = (order % SESSIONS, text_of(order));
        let client = client_for(session, port);
        let answer = client.post(&format!("/sessions/s{session}/messages"), &json!({ "text": text }));
        if !answer.is_ok_and(|answer| answer.status == 200) {
            self.failures += 1;
            return false;
        }
        self.messages.push(order);
        if text.starts_with("refund") {
            self.approve_twice_at_once(&client);
        }
        true
    }

    fn approve_twice_at_once(&mut self, client: &Client) {
        let listed = client.get("/approvals").map(|answer| answer.body).unwrap_or_default();
        for pending in listed.as_array().into_iter().flatten() {
            let path = format!("/approvals/{}", pending["id"].as_str().unwrap_or_default());
            let approve = || {
                let answer = client.post(&path, &json!({ "approve": true })).ok()?;
                answer.body["result"]
                    .as_str()?
                    .strip_prefix("Order ")?
                    .strip_suffix(" is refunded.")?
                    .parse::<u64>()
                    .ok()
            };
            thread::scope(|scope| {
                let other = scope.spawn(approve);
                self.refunds.extend(approve().into_iter().chain(other.join().ok().flatten()));
            });
        }
    }

    /// `log` is all that the replicas printed, with a line for each time that a tool ran.
    pub fn check_calls(&self, log: &str) -> Result<()> {
        let mut runs: HashMap<u64, usize> = HashMap::new();
        for (_, rest) in
            log.lines().filter(|line| line.contains("service::orders")).filter_map(|line| line.split_once(" order "))
        {
            *runs.entry(rest.split(' ').next().unwrap_or_default().parse()?).or_default() += 1;
        }
        let twice: Vec<&u64> = runs.iter().filter(|(_, runs)| **runs > 1).map(|(order, _)| order).collect();
        ensure!(twice.is_empty(), "the calls for these orders ran twice: {twice:?}");
        ensure!(
            self.refunds.iter().collect::<HashSet<_>>().len() == self.refunds.len(),
            "an approval was granted twice"
        );
        let looked_up = self.messages.iter().filter(|order| text_of(**order).starts_with("order"));
        let missing: Vec<&u64> = looked_up.chain(&self.refunds).filter(|order| !runs.contains_key(order)).collect();
        ensure!(missing.is_empty(), "the calls for these orders were acknowledged and never ran: {missing:?}");
        Ok(())
    }

    pub fn check_transcripts(&self, port: u16) -> Result<()> {
        for session in 0..SESSIONS {
            let transcript = client_for(session, port).get(&format!("/sessions/s{session}"))?;
            ensure!(transcript.status == 200, "session s{session} can't be read: {}", transcript.body);
            let messages = transcript.body["messages"].as_array().into_iter().flatten();
            let said: Vec<String> =
                messages.filter(|message| message["role"] == "user").map(Value::to_string).collect();
            ensure!(said.iter().collect::<HashSet<_>>().len() == said.len(), "session s{session} has a message twice");
            for order in self.messages.iter().filter(|order| *order % SESSIONS == session) {
                let text = format!("\"{}\"", text_of(*order));
                ensure!(said.iter().any(|message| message.contains(&text)), "session s{session} has lost {text}");
            }
        }
        Ok(())
    }
}
