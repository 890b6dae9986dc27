//! The signals that ask the process to end.
//!
//! They are heard on a thread with a runtime of its own, which prints nothing and runs nobody else's code. So neither
//! tools that block every worker nor output that nobody reads can make the process deaf.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
#[cfg(unix)]
use tokio::signal::unix::{self, SignalKind};
#[cfg(windows)]
use tokio::signal::windows;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{sleep, timeout};

/// How long a process that was told to end may make no headway.
const PATIENCE: Duration = Duration::from_secs(2);

/// A signal, by its number.
#[derive(Clone, Copy, PartialEq)]
pub enum Signal {
    HangUp = 1,
    Interrupt = 2,
    Terminate = 15,
}

impl Signal {
    /// Shells report death by a signal as 128 plus its number.
    pub fn exit_status(self) -> u8 {
        128 + self as u8
    }
}

/// Lets a subcommand answer signals itself, where they would have cut it short.
#[derive(Clone, Default)]
pub struct Claims(Arc<Mutex<Option<Claim>>>);

enum Claim {
    EveryInterrupt(mpsc::Sender<()>),
    FirstInterrupt(oneshot::Sender<()>),
    FirstSignal(oneshot::Sender<()>),
}

impl Claims {
    /// For a chat, which outlives Ctrl-C for as long as it keeps taking them.
    pub fn every_interrupt(&self) -> mpsc::Receiver<()> {
        let (sender, interrupts) = mpsc::channel(1);
        *self.0.lock() = Some(Claim::EveryInterrupt(sender));
        interrupts
    }

    /// For a run, which answers a first Ctrl-C by ending in good order.
    pub fn first_interrupt(&self) -> impl Future<Output = ()> + use<> {
        self.once(Claim::FirstInterrupt)
    }

    /// For a server, which answers a first signal of any kind by finishing its work.
    pub fn first_signal(&self) -> impl Future<Output = ()> + use<> {
        self.once(Claim::FirstSignal)
    }

    fn once(&self, claim: fn(oneshot::Sender<()>) -> Claim) -> impl Future<Output = ()> + use<> {
        let (sender, signalled) = oneshot::channel();
        *self.0.lock() = Some(claim(sender));
        async move {
            if signalled.await.is_err() {
                std::future::pending::<()>().await;
            }
        }
    }

    /// Says whether a chat took this signal, so that the process goes on.
    async fn pass_to_chat(&self, signal: Signal) -> bool {
        let chat = match &*self.0.lock() {
            Some(Claim::EveryInterrupt(chat)) if signal == Signal::Interrupt => chat.clone(),
            _ => return false,
        };
        timeout(PATIENCE, chat.send(())).await.is_ok_and(|sent| sent.is_ok())
    }

    /// Says whether the subcommand took this signal, and so will end by itself.
    fn pass_first(&self, signal: Signal) -> bool {
        match self.0.lock().take() {
            Some(Claim::FirstInterrupt(run)) if signal == Signal::Interrupt => run.send(()).is_ok(),
            Some(Claim::FirstSignal(server)) => server.send(()).is_ok(),
            _ => false,
        }
    }
}

/// The signals that no subcommand has claimed. Dropping it ends the thread that listens.
pub struct Signals(mpsc::UnboundedReceiver<Signal>);

impl Signals {
    /// Starts the thread. It calls `force` if the process was told to end and doesn't.
    pub fn listen(claims: Claims, force: impl FnOnce(Signal) + Send + 'static) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _inside = runtime.enter();
            Listener::new()?
        };
        let (unclaimed, received) = mpsc::unbounded_channel();
        std::thread::Builder::new().name("signals".into()).spawn(move || {
            let unheeded = runtime.block_on(async {
                tokio::select! {
                    biased;
                    () = unclaimed.closed() => None,
                    signal = route(listener, &claims, &unclaimed) => Some(signal),
                }
            });
            if let Some(signal) = unheeded {
                force(signal);
            }
        })?;
        Ok(Self(received))
    }

    pub async fn next(&mut self) -> Signal {
        match self.0.recv().await {
            Some(signal) => signal,
            None => std::future::pending().await,
        }
    }
}

/// Passes each signal on. Returns the one that went unheeded: a second, or a first while the output is blocked.
async fn route(mut listener: Listener, claims: &Claims, unclaimed: &mpsc::UnboundedSender<Signal>) -> Signal {
    let mut first = listener.next().await;
    while claims.pass_to_chat(first).await {
        first = listener.next().await;
    }
    if !claims.pass_first(first) {
        let _ = unclaimed.send(first);
    }
    tokio::select! {
        second = listener.next() => {
            let _ = unclaimed.send(second);
            sleep(PATIENCE).await;
            second
        }
        () = until_output_is_blocked() => first,
    }
}

static WRITES_BEGUN: AtomicU64 = AtomicU64::new(0);
static WRITES_ENDED: AtomicU64 = AtomicU64::new(0);

/// Held during a write to stdout or stderr, so that a signal can end a process whose output nobody reads.
pub struct WriteUnderWay(());

impl WriteUnderWay {
    pub fn begin() -> Self {
        WRITES_BEGUN.fetch_add(1, Ordering::SeqCst);
        Self(())
    }
}

impl Drop for WriteUnderWay {
    fn drop(&mut self) {
        WRITES_ENDED.fetch_add(1, Ordering::SeqCst);
    }
}

async fn until_output_is_blocked() {
    loop {
        let begun = WRITES_BEGUN.load(Ordering::SeqCst);
        sleep(PATIENCE).await;
        if WRITES_ENDED.load(Ordering::SeqCst) < begun {
            return;
        }
    }
}

#[cfg(unix)]
struct Listener {
    interrupt: unix::Signal,
    terminate: unix::Signal,
    hang_up: Option<unix::Signal>,
}

#[cfg(unix)]
impl Listener {
    fn new() -> io::Result<Self> {
        // Listening would undo `nohup`.
        let hang_up = if is_ignored(SignalKind::hangup()) { None } else { Some(unix::signal(SignalKind::hangup())?) };
        let interrupt = unix::signal(SignalKind::interrupt())?;
        Ok(Self { interrupt, terminate: unix::signal(SignalKind::terminate())?, hang_up })
    }

    async fn next(&mut self) -> Signal {
        tokio::select! {
            _ = self.interrupt.recv() => Signal::Interrupt,
            _ = self.terminate.recv() => Signal::Terminate,
            Some(()) = async { self.hang_up.as_mut()?.recv().await } => Signal::HangUp,
        }
    }
}

#[cfg(unix)]
#[expect(unsafe_code, reason = "neither the standard library nor rustix can read how a signal is handled")]
fn is_ignored(kind: SignalKind) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only fills in the present one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(kind.as_raw_value(), std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// A supervisor sends Ctrl-Break where Unix has SIGTERM, as only that reaches one process group.
#[cfg(windows)]
struct Listener {
    interrupt: windows::CtrlC,
    terminate: windows::CtrlBreak,
    shutdown: windows::CtrlShutdown,
    hang_up: windows::CtrlClose,
}

#[cfg(windows)]
impl Listener {
    fn new() -> io::Result<Self> {
        Ok(Self {
            interrupt: windows::ctrl_c()?,
            terminate: windows::ctrl_break()?,
            shutdown: windows::ctrl_shutdown()?,
            hang_up: windows::ctrl_close()?,
        })
    }

    async fn next(&mut self) -> Signal {
        tokio::select! {
            _ = self.interrupt.recv() => Signal::Interrupt,
            _ = self.terminate.recv() => Signal::Terminate,
            _ = self.shutdown.recv() => Signal::Terminate,
            _ = self.hang_up.recv() => Signal::HangUp,
        }
    }
}
