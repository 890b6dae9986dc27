//! One call at a time of an instance's exclusive tools, whoever makes it.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Weak};

use tokio::sync::{Mutex, OwnedMutexGuard};

/// For the whole process, as agents can share an instance. A lock exists only while a call holds it or waits for it.
static LOCKS: LazyLock<parking_lot::Mutex<HashMap<InstanceId, Weak<Mutex<()>>>>> = LazyLock::new(Default::default);

/// An instance's address, which no other can have while a call keeps the instance alive.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct InstanceId(usize);

impl InstanceId {
    pub(super) fn of<T: ?Sized>(instance: &Arc<T>) -> Self {
        Self(Arc::as_ptr(instance).cast::<()>().addr())
    }
}

/// A call's hold on an instance.
pub(super) struct ExclusiveHold {
    instance: InstanceId,
    _held: OwnedMutexGuard<()>,
    /// What the calls made on its behalf take instead, so that they pass it and still go one at a time.
    for_nested: Arc<Mutex<()>>,
}

impl ExclusiveHold {
    /// `above` are the holds of the calls on whose behalf this one is made, nearest first.
    pub(super) async fn take(instance: InstanceId, above: &[Arc<Self>]) -> Self {
        let lock = match above.iter().find(|hold| hold.instance == instance) {
            Some(hold) => hold.for_nested.clone(),
            None => lock_of(instance),
        };
        Self { instance, _held: lock.lock_owned().await, for_nested: Arc::default() }
    }
}

fn lock_of(instance: InstanceId) -> Arc<Mutex<()>> {
    let mut locks = LOCKS.lock();
    if let Some(lock) = locks.get(&instance).and_then(Weak::upgrade) {
        return lock;
    }
    locks.retain(|_, lock| lock.strong_count() > 0);
    let lock = Arc::default();
    locks.insert(instance, Arc::downgrade(&lock));
    lock
}
