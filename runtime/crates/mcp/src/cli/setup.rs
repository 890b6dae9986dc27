//! What a command starts from: the program's description of the server, and the agent that was opened from it.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;

use helve_core::agent::{Linked, Options, Purpose};
use helve_core::command_line::program;
use helve_core::pipeline::Approver;
use helve_core::{Error, ErrorKind};

use super::arguments::SharedOptions;
use super::printer::Printer;
use crate::agent::ServedAgent;
use crate::state::Description;

pub(super) struct Setup {
    pub(super) linked: Arc<Linked>,
    /// What the program says in code. Its flags win over that.
    pub(super) in_code: Options,
    pub(super) approver: Option<Arc<dyn Approver>>,
    pub(super) description: Description,
    pub(super) printer: Printer,
    /// Closed however the command ends.
    pub(super) opened: RefCell<Option<ServedAgent>>,
}

impl Setup {
    /// Opens an agent, in place of any that is open.
    pub(super) async fn open(&self, flags: &SharedOptions, purpose: Purpose) -> Result<ServedAgent, Error> {
        self.close().await;
        let folder = match flags.folder.as_ref().or(self.in_code.folder.as_ref()) {
            Some(folder) => folder.clone(),
            None => users_folder()?,
        };
        let options = Options {
            folder: Some(folder),
            purpose,
            opens_in_place: true,
            mode: flags.mode.or(self.in_code.mode),
            assume_yes: flags.yes || self.in_code.assume_yes,
            ..self.in_code.clone()
        };
        let agent = ServedAgent::new(self.linked.clone(), options, self.approver.clone()).await?;
        self.opened.replace(Some(agent.clone()));
        agent.load().await?;
        Ok(agent)
    }

    pub(super) async fn close(&self) {
        if let Some(agent) = self.opened.take() {
            agent.close().await;
        }
    }
}

/// Never a `./.helve`: clients start a server anywhere, and a folder that is merely found would need trust.
fn users_folder() -> Result<PathBuf, Error> {
    let data = dirs::data_dir()
        .ok_or_else(|| ErrorKind::Usage.because("you have no data folder; name a folder with --agent"))?;
    Ok(data.join(program::name()))
}
