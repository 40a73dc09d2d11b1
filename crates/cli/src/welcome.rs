//! What `serve` prints so that someone can get in: the admin's link first, and then each pairing code.

use std::{
    io::{IsTerminal, stdout},
    sync::Arc,
};

use countersign_channel::NotStored;
use countersign_gateway::Gateway;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use crate::{demo::Demo, say};

pub(crate) struct Welcome {
    workspace: String,
    codes: UnboundedReceiver<String>,
}

impl Welcome {
    /// Also gives what takes the workspace's pairing codes.
    pub(crate) fn new(workspace: &str) -> (Self, impl Fn(&str) + Send + Sync + use<>) {
        let (sender, codes) = unbounded_channel();
        (Self { workspace: workspace.into(), codes }, move |code: &str| drop(sender.send(code.into())))
    }

    pub(crate) async fn print(
        self,
        gateway: &Gateway,
        public_url: &str,
        demo: Option<Arc<Demo>>,
    ) -> Result<(), NotStored> {
        let Self { workspace, mut codes } = self;
        // Anything but a terminal is a log, which outlasts the reading and may be open to an agent's commands.
        if stdout().is_terminal() || gateway.admin().view(|view| view.is_unclaimed()).await? {
            let link = countersign_console::admin_link(gateway, public_url, &workspace).await?;
            say(format_args!(
                "To sign in to {workspace}, open this link within an hour. It works once.\n\n    {link}\n"
            ));
        } else {
            let address = countersign_console::address(public_url, &workspace);
            say(format_args!("To sign in to {workspace}, give the admin token at {address}\n"));
        }
        let first = codes.try_recv().ok();
        if let Some(demo) = &demo {
            say(demo.instructions(public_url, first.as_deref()));
        } else if let Some(code) = first {
            show_code(&workspace, &code);
        }
        tokio::spawn(async move {
            while let Some(code) = codes.recv().await {
                show_code(&workspace, &code);
            }
        });
        Ok(())
    }
}

fn show_code(workspace: &str, code: &str) {
    say(format_args!(
        "To become the sponsor of {workspace} from chat, send its bot this directly, within an hour (on Slack, with ! for /):\
         \n\n    /pair {code}\n"
    ));
}
