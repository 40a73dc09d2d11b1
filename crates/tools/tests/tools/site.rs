//! A gateway's files in a temporary folder, with one agent's toolbox among them.

use std::{fs, os::unix::fs::symlink, path::PathBuf, process::Command, time::Duration};

use countersign_tools::{Grounds, Limits, SandboxChoice, ToolError, Toolbox};
use countersign_types::{Clearance, Described, Exit, ToolCall, ToolOutput};
use serde_json::Value;
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, BufReader, Lines},
    net::unix::pipe,
    time::timeout,
};

pub(crate) const SPONSOR: Clearance = Clearance { sponsor: true, notes: true, read_only: false };
pub(crate) const TEAMMATE: Clearance = Clearance { sponsor: false, notes: false, read_only: false };
pub(crate) const LIMITS: Limits = Limits {
    command_time: Duration::from_mins(10),
    output_bytes: 1 << 20,
    action_bytes: 256 << 10,
    file_bytes: 1 << 20,
};
const FOLDER: &str = "data/acme/agents/ops";

/// Runs each of these async tests with no sandbox, and again under bubblewrap.
macro_rules! with_and_without_bubblewrap {
    ($($test:ident),* $(,)?) => {
        $(mod $test {
            #[tokio::test]
            async fn with_no_sandbox() {
                super::$test(countersign_tools::SandboxChoice::Off).await;
            }

            #[tokio::test]
            #[ignore = "needs bubblewrap"]
            async fn under_bubblewrap() {
                super::$test(countersign_tools::SandboxChoice::Bubblewrap).await;
            }
        })*
    };
}
pub(crate) use with_and_without_bubblewrap;

pub(crate) struct Site {
    pub(crate) toolbox: Toolbox,
    pub(crate) root: PathBuf,
    pub(crate) folder: PathBuf,
    _temp: TempDir,
}

impl Site {
    pub(crate) fn new(sandbox: SandboxChoice) -> Self {
        Self::with(sandbox, LIMITS, |_| {})
    }

    /// Each file holds its own path, as in `secret of acme.toml`.
    pub(crate) fn with(sandbox: SandboxChoice, limits: Limits, adjust: impl FnOnce(&mut Grounds)) -> Self {
        let temp = TempDir::new().unwrap();
        let root = temp.path().canonicalize().unwrap();
        let files = "acme.toml ops.md notes.md data/acme/store/db data/acme/agents/hr/pay \
                     data/acme/files/mine/photo data/acme/files/theirs/photo";
        for file in files.split_whitespace() {
            fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
            fs::write(root.join(file), format!("secret of {file}")).unwrap();
        }
        let mut grounds = Grounds {
            folder: root.join(FOLDER),
            shared: vec![root.join(FOLDER).join("shared")],
            instructions: Some(root.join("ops.md")),
            notes: Some(root.join("notes.md")),
            gateway: vec![root.join("acme.toml"), root.join("data")],
            neighbours: countersign_tools::Neighbours::default(),
            other_agents: vec![root.join("data/acme/agents/hr")],
            no_attachments: root.join("data/acme/files/none"),
            ..Grounds::default()
        };
        adjust(&mut grounds);
        let folder = grounds.folder.clone();
        Self { toolbox: Toolbox::new(grounds, sandbox, limits).unwrap(), root, folder, _temp: temp }
    }

    pub(crate) fn attachments(&self) -> PathBuf {
        self.root.join("data/acme/files/mine")
    }

    /// Writes out `ROOT`, by which tests name the temporary folder.
    fn spell(&self, text: &str) -> String {
        text.replace("ROOT", self.root.to_str().unwrap())
    }

    pub(crate) fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.folder.join(self.spell(path));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub(crate) fn read(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.folder.join(self.spell(path))).ok()
    }

    /// Makes a link, in the place of whatever file was there.
    pub(crate) fn link(&self, path: &str, target: &str) {
        fs::remove_file(self.folder.join(path)).ok();
        symlink(self.spell(target), self.folder.join(path)).unwrap();
    }

    pub(crate) fn fifo(&self, name: &str) -> PathBuf {
        let path = self.folder.join(name);
        assert!(Command::new("mkfifo").arg(&path).status().unwrap().success());
        path
    }

    /// A named pipe on which commands report, and which ends when the last process that holds it does.
    pub(crate) fn listen(&self, name: &str) -> Listener {
        Listener(BufReader::new(pipe::OpenOptions::new().open_receiver(self.fifo(name)).unwrap()).lines())
    }

    pub(crate) fn describe(&self, call: &ToolCall) -> Result<Described, ToolError> {
        self.toolbox.describe(call, &self.attachments())
    }

    pub(crate) fn shell(&self, command: &str) -> Described {
        self.describe(&ToolCall::shell(&self.spell(command))).unwrap()
    }

    pub(crate) fn read_file(&self, path: &str) -> Described {
        self.describe(&ToolCall::read_file(&self.spell(path))).unwrap()
    }

    pub(crate) async fn carry_out(&self, call: &Described, clearance: Clearance) -> Result<ToolOutput, ToolError> {
        self.toolbox.run(&call.action, &Value::Null, clearance, &self.attachments()).await
    }

    pub(crate) fn call(&self, tool: &str, args: &Value) -> ToolCall {
        ToolCall { tool: tool.into(), args: self.spell(&args.to_string()).parse().unwrap() }
    }

    /// Takes a call all the way, as the gateway does when the gate allows it. An error is given as its text.
    pub(crate) async fn make(&self, tool: &str, args: Value, clearance: Clearance) -> String {
        let call = self.call(tool, &args);
        let made = async {
            self.toolbox.prepare(tool).await?;
            self.toolbox.run(&self.describe(&call)?.action, &call.args, clearance, &self.attachments()).await
        };
        match made.await {
            Ok(ToolOutput::Text(text) | ToolOutput::Command { output: text, .. }) => text,
            Ok(ToolOutput::File { bytes, .. }) => String::from_utf8_lossy(&bytes).into(),
            Err(error) => error.to_string(),
        }
    }

    pub(crate) async fn run(&self, command: &str, clearance: Clearance) -> (Exit, String) {
        match self.carry_out(&self.shell(command), clearance).await.unwrap() {
            ToolOutput::Command { exit, output, .. } => (exit, output),
            _ => panic!("a command gave a file"),
        }
    }

    /// The output of a command that must succeed.
    pub(crate) async fn output(&self, command: &str, clearance: Clearance) -> String {
        let (exit, output) = self.run(command, clearance).await;
        assert_eq!(exit, Exit::Code(0), "{command}: {output}");
        output
    }
}

pub(crate) struct Listener(Lines<BufReader<pipe::Receiver>>);

impl Listener {
    pub(crate) async fn next(&mut self) -> Option<String> {
        timeout(Duration::from_secs(30), self.0.next_line()).await.unwrap().unwrap()
    }
}

/// Serves on a free port of loopback, until the test ends.
pub(crate) async fn serve(routes: axum::Router) -> u16 {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(axum::serve(listener, routes).into_future());
    port
}

/// Moves the clock on, and lets it run again.
pub(crate) async fn skip(time: Duration) {
    tokio::time::pause();
    tokio::time::advance(time).await;
    tokio::time::resume();
}
