//! A proxy in front of two replicas.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::peers;
use crate::process::{self, Server};

/// nginx as the manual sets it up: no sticky routing, and no second try for a request once it is sent. Gives its port too.
pub fn start(folder: &Path, [first, second]: [u16; 2]) -> Result<(Server, u16)> {
    let (nginx, port) = (peers::debian("nginx", "nginx-light")?, process::free_port()?);
    let settings = format!(
        "daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
            access_log off;
            client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
            uwsgi_temp_path tmp; scgi_temp_path tmp;
            upstream tools {{
                server 127.0.0.1:{first} max_fails=0;
                server 127.0.0.1:{second} max_fails=0;
            }}
            server {{
                listen 127.0.0.1:{port};
                location / {{
                    proxy_pass http://tools;
                    proxy_http_version 1.1;
                    proxy_set_header Host $host;
                    proxy_buffering off;
                }}
            }}
        }}"
    );
    fs::write(folder.join("nginx.conf"), settings)?;
    Ok((
        Server::start(Command::new(nginx).arg("-p").arg(folder).args(["-c", "nginx.conf", "-e", "stderr"]), port)?,
        port,
    ))
}
