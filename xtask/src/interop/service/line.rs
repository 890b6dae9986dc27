//! A line to the database whose connections can be cut, whatever is on its way.

use std::io;
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

pub struct Line {
    pub port: u16,
    open: Arc<Mutex<Vec<TcpStream>>>,
}

impl Line {
    pub fn to(target: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let line = Self { port: listener.local_addr()?.port(), open: Arc::default() };
        let open = line.open.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                if carry(&client, target).is_ok() {
                    open.lock().unwrap_or_else(PoisonError::into_inner).push(client);
                }
            }
        });
        Ok(line)
    }

    pub fn cut(&self) {
        for client in self.open.lock().unwrap_or_else(PoisonError::into_inner).drain(..) {
            let _ = client.shutdown(Shutdown::Both);
        }
    }
}

fn carry(client: &TcpStream, target: u16) -> io::Result<()> {
    let server = TcpStream::connect((Ipv4Addr::LOCALHOST, target))?;
    for (from, to) in [(client, &server), (&server, client)] {
        let (mut from, mut to) = (from.try_clone()?, to.try_clone()?);
        to.set_nodelay(true)?;
        thread::spawn(move || {
            let _ = io::copy(&mut from, &mut to);
            to.shutdown(Shutdown::Both)
        });
    }
    Ok(())
}
