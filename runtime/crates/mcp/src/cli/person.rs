//! The person at the terminal, who approves a call and answers its questions.

use std::io;

use helve::{BoxFuture, Question};
use helve_core::command_line::stdin;
use helve_core::pipeline::{Answer, ApprovalRequest, Approver, UserInterface};

use super::printer::Printer;

pub(super) struct Person(Printer);

impl Person {
    pub(super) fn new(printer: Printer) -> Self {
        Self(printer)
    }

    /// The bar marks what a tool wrote, so that it can't pass for a question of ours.
    fn quote(&self, text: &str) {
        for line in text.lines() {
            self.0.note(&format!("│ {line}"));
        }
    }

    async fn line(&self, request: &str) -> Option<String> {
        self.0.note(request);
        stdin::start(|| io::stdin().lines().next()?.ok()).ok()?.await.ok()?
    }

    async fn agrees(&self, question: &str) -> bool {
        let typed = self.line(&format!("{question} [y/N]")).await.unwrap_or_default();
        matches!(typed.trim().to_lowercase().as_str(), "y" | "yes")
    }

    async fn choice(&self, options: &[String]) -> Option<String> {
        for (index, option) in options.iter().enumerate() {
            self.quote(&format!("{}. {option}", index + 1));
        }
        let number: usize = self.line("Type a number, or nothing to decline:").await?.trim().parse().ok()?;
        options.get(number.checked_sub(1)?).cloned()
    }
}

impl Approver for Person {
    fn decide<'a>(&'a self, request: &'a ApprovalRequest) -> BoxFuture<'a, helve::Result<Answer>> {
        Box::pin(async move {
            self.quote(request.preview());
            self.quote(&match request.diffs() {
                [] => format!("{:#}", request.args()),
                changes => helve_core::diffs::unified(changes),
            });
            Ok(if self.agrees(&format!("Allow {}?", request.tool())).await { Answer::Once } else { Answer::No })
        })
    }
}

impl UserInterface for Person {
    fn ask(&self, question: Question) -> BoxFuture<'_, Option<String>> {
        Box::pin(async move {
            match question {
                Question::Select(prompt, options) => {
                    self.quote(&prompt);
                    self.choice(&options).await
                }
                Question::Confirm(prompt) => {
                    self.quote(&prompt);
                    self.agrees("Do you agree?").await.then(|| "yes".to_owned())
                }
                Question::Input(prompt) => {
                    self.quote(&prompt);
                    self.line("Your answer:").await
                }
                _ => None,
            }
        })
    }

    fn notify(&self, text: &str) {
        self.quote(text);
    }
}
