//! A call in several rounds. A client of 2026-07-28 can't be asked in mid-call: it gets the question as a result, and
//! calls again with the answer and a sealed note of what has been asked and answered. No server has to keep anything.

use std::collections::BTreeMap;
use std::time::Duration;

use helve_core::ids;
use rmcp::ErrorData;
use rmcp::model::{
    ElicitRequest, ElicitResult, InputRequest, InputRequiredResult, InputResponses, RequestStateCodec, SealOptions,
};
use serde::{Deserialize, Serialize};

use crate::client::Client;
use crate::elicitation::Form;

/// Sealed along with the note, so that a note of another version doesn't open.
const LAYOUT: &str = "helve rounds 1";

/// A question's place in one call: a keyed digest of the call, the question, and how often it was asked before.
type QuestionId = String;

/// The client can read it.
#[derive(Serialize, Deserialize)]
struct Note {
    ticket: Ticket,
    answered: BTreeMap<QuestionId, ElicitResult>,
    asked: QuestionId,
    key: String,
}

/// What makes a note one of its kind, so that an approval in it can be used only once.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Ticket {
    pub(crate) id: String,
    /// In seconds since 1970.
    pub(crate) expires: u64,
}

/// What a request says of earlier rounds.
#[derive(Default)]
pub(crate) struct EarlierRounds {
    pub(crate) state: Option<String>,
    pub(crate) responses: Option<InputResponses>,
}

#[derive(Default)]
pub(crate) struct Rounds {
    ticket: Option<Ticket>,
    known: BTreeMap<QuestionId, ElicitResult>,
    /// Answers that came with no note, by key.
    unsealed: InputResponses,
    /// Those that this round has used. Only they are carried on.
    used: BTreeMap<QuestionId, ElicitResult>,
    open: Option<(QuestionId, Form)>,
}

impl Rounds {
    pub(crate) fn resume(earlier: EarlierRounds, seal: &RequestStateCodec, client: &Client) -> Result<Self, ErrorData> {
        let responses = earlier.responses.unwrap_or_default();
        let Some(sealed) = earlier.state else { return Ok(Self { unsealed: responses, ..Self::default() }) };
        let opened = seal.open_with(&sealed, bound_to(client).as_bytes()).ok();
        let note: Note = opened.and_then(|bytes| serde_json::from_slice(&bytes).ok()).ok_or_else(|| {
            let reason = "this `requestState` has expired, was altered, is another caller's, or was sealed with another \
                          key (replicas must share one); call again without it";
            ErrorData::invalid_params(reason, None)
        })?;
        let mut known = note.answered;
        if let Some(answer) = responses.get(&note.key).and_then(|answer| ElicitResult::deserialize(answer).ok()) {
            known.insert(note.asked, answer);
        }
        Ok(Self { ticket: Some(note.ticket), known, ..Self::default() })
    }

    /// It is keyed, because a hook may have put a secret in what is asked about.
    pub(crate) fn id_of(&self, question: &str, seal: &RequestStateCodec) -> QuestionId {
        let digest = ids::sha256_hex(seal.seal(question.as_bytes()));
        let before = self.used.keys().filter(|id| id.starts_with(&digest)).count();
        format!("{digest}-{before}")
    }

    pub(crate) fn sealed_answer(&self, id: &str) -> Option<ElicitResult> {
        self.known.get(id).cloned()
    }

    /// A client that knows a tool's first form may fill it in unasked. That gives it nothing that an argument wouldn't.
    pub(crate) fn unsealed_answer(&mut self, form: &Form) -> Option<ElicitResult> {
        serde_json::from_value(std::mem::take(&mut self.unsealed).remove(&form.key)?).ok()
    }

    pub(crate) fn ticket(&self) -> Option<Ticket> {
        self.ticket.clone()
    }

    pub(crate) fn use_answer(&mut self, id: QuestionId, answer: ElicitResult) {
        self.used.insert(id, answer);
    }

    /// The first question that has no answer ends the round.
    pub(crate) fn leave_open(&mut self, id: QuestionId, form: Form) {
        self.open.get_or_insert((id, form));
    }

    /// The result that asks the open question, if there is one.
    pub(crate) fn next(
        &mut self,
        seal: &RequestStateCodec,
        client: &Client,
        life: Duration,
    ) -> Option<InputRequiredResult> {
        let (asked, Form { key, request }) = self.open.take()?;
        let ticket =
            Ticket { id: ids::random_id(16), expires: ids::now_in_seconds().saturating_add(life.as_secs() + 1) };
        let note = Note { ticket, answered: std::mem::take(&mut self.used), asked, key: key.clone() };
        let binding = bound_to(client);
        let options = SealOptions::new().associated_data(binding.as_bytes()).ttl(life);
        let sealed = seal.seal_with(&serde_json::to_vec(&note).ok()?, &options);
        let questions = [(key, InputRequest::Elicitation(ElicitRequest::new(request)))];
        Some(InputRequiredResult::new(Some(questions.into()), Some(sealed)))
    }
}

fn bound_to(client: &Client) -> String {
    format!("{LAYOUT} {}", client.key())
}
