//! What a type did while it was read. serde makes errors with no deserializer at hand, so it is kept by thread.

use std::cell::{Cell, RefCell};
use std::fmt::Debug;

thread_local! {
    static COMPLAINTS_MADE: Cell<usize> = const { Cell::new(0) };
    static IS_RECORDING: Cell<bool> = const { Cell::new(false) };
    static RECORDED: RefCell<Trace> = const { RefCell::new(Trace { complaints: Vec::new(), identifiers: Vec::new() }) };
}

#[derive(Default)]
pub struct Trace {
    /// Every error that was made, whether it ended the reading or serde went on to something else.
    pub complaints: Vec<Complaint>,
    pub identifiers: Vec<Identifier>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Complaint {
    pub kind: ComplaintKind,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ComplaintKind {
    /// Another kind of JSON value was wanted. It has the given one, if that is text.
    WrongType(Option<String>),
    Missing(&'static str),
    /// It has the field's own name, whichever alias was used.
    Repeated(&'static str),
    UnknownField,
    /// A map's keys are of a type that no text can spell.
    ImpossibleKey,
    Other,
}

/// The name of a field or a variant, as a derived `Deserialize` understood it.
pub struct Identifier {
    pub text: String,
    /// The same for all the names of one field or variant.
    pub meaning: String,
}

impl Trace {
    pub fn of(reading: &mut dyn FnMut()) -> Self {
        struct Recording;

        impl Drop for Recording {
            fn drop(&mut self) {
                IS_RECORDING.set(false);
            }
        }

        RECORDED.take();
        IS_RECORDING.set(true);
        let _recording = Recording;
        reading();
        RECORDED.take()
    }
}

#[inline]
pub(crate) fn complaints_made() -> usize {
    COMPLAINTS_MADE.get()
}

pub(super) fn note_complaint(complaint: &Complaint) {
    COMPLAINTS_MADE.set(COMPLAINTS_MADE.get().wrapping_add(1));
    if IS_RECORDING.get() {
        RECORDED.with_borrow_mut(|trace| trace.complaints.push(complaint.clone()));
    }
}

#[inline]
pub(super) fn is_recording() -> bool {
    IS_RECORDING.get()
}

/// serde's derive reads a name as a case of an enum `__Field`. The discriminant of any other type says nothing.
pub(super) fn note_identifier(text: &str, type_name: &str, discriminant: &dyn Debug) {
    if type_name.contains("::__Field") {
        let identifier = Identifier { text: text.to_owned(), meaning: format!("{discriminant:?}") };
        RECORDED.with_borrow_mut(|trace| trace.identifiers.push(identifier));
    }
}
