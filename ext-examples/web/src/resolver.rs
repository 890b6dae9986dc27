//! Finds a name's addresses, and hands the HTTP client only those that may be reached.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::{fmt, io};

use helve::BoxFuture;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};

use crate::policy::Policy;

type Lookup = dyn Fn(String) -> BoxFuture<'static, io::Result<Vec<IpAddr>>> + Send + Sync;

/// Finds the addresses of names in place of the system, when a host program provides it as a resource.
///
/// Its answers are judged as the system's are.
///
/// ```
/// use helve_ext_web::{Resolver, Web};
///
/// let resolver = Resolver::new(|name| async move {
///     match name.as_str() {
///         "wiki.example" => Ok(vec![[10, 1, 0, 7].into()]),
///         _ => Err(std::io::ErrorKind::NotFound.into()),
///     }
/// });
/// let host = helve_runtime::Host::builder().extension::<Web>().resource(resolver);
/// ```
pub struct Resolver(Box<Lookup>);

impl Resolver {
    /// Calls `lookup` with the name of each host, before each connection to it.
    pub fn new<Answer>(lookup: impl Fn(String) -> Answer + Send + Sync + 'static) -> Self
    where
        Answer: Future<Output = io::Result<Vec<IpAddr>>> + Send + 'static,
    {
        Self(Box::new(move |name| Box::pin(lookup(name))))
    }

    pub(crate) fn system() -> Self {
        Self::new(|name| async move { Ok(tokio::net::lookup_host((name, 0)).await?.map(|found| found.ip()).collect()) })
    }
}

impl fmt::Debug for Resolver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Resolver").finish_non_exhaustive()
    }
}

/// The client connects to what this returns, so no second answer can slip in between the judging and the connecting.
#[derive(Clone)]
pub(crate) struct JudgingResolver {
    pub resolver: Arc<Resolver>,
    pub policy: Arc<Policy>,
}

impl Resolve for JudgingResolver {
    fn resolve(&self, name: Name) -> Resolving {
        let Self { resolver, policy } = self.clone();
        Box::pin(async move {
            let mut admitted = Vec::new();
            let mut refusal = None;
            for address in (resolver.0)(name.as_str().to_owned()).await? {
                match policy.admit_address(address) {
                    Ok(()) => admitted.push(SocketAddr::new(address, 0)),
                    Err(reason) => refusal = refusal.or(Some(reason)),
                }
            }
            if admitted.is_empty() {
                return Err(refusal.map_or_else(|| "it has no address".into(), Into::into));
            }
            Ok(Box::new(admitted.into_iter()) as Addrs)
        })
    }
}
