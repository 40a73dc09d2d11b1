//! How the program is to be started.

use std::{
    collections::BTreeMap,
    env,
    ffi::OsString,
    fmt::Write,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use tempfile::TempDir;
use tokio::process::Command;

use super::{Ended, Line, Person, Program, process::Process};
use crate::postgres;

const DATABASE: &str = "COUNTERSIGN_DATABASE_URL";

/// A temporary folder, a workspace file to put in it, and a command line.
///
/// The program sees only `PATH` and what is set here. Its home is that folder, its data go in `data`, it listens on a
/// free port of loopback, and its sandbox is off. Those are `COUNTERSIGN_*` variables, so [`Plan::env`] changes them.
///
/// It stops with no grace. If `COUNTERSIGN_TEST_DATABASE_URL` is set, it keeps its records there, in a schema of its own.
/// A clone shares the folder and the schema.
#[derive(Debug, Clone)]
pub struct Plan {
    binary: PathBuf,
    wrapper: Vec<OsString>,
    flags: Vec<OsString>,
    variables: BTreeMap<String, OsString>,
    /// Written as dotted keys, so that the test's own TOML can add to any table.
    cast: String,
    toml: String,
    pub(super) lines: Vec<Line>,
    folder: Arc<TempDir>,
}

impl Plan {
    pub const WORKSPACE: &str = "acme";
    pub const ADMIN_TOKEN: &str = "admin-token-for-the-tests";

    /// With nothing added there is no workspace file.
    pub fn new(binary: impl Into<PathBuf>) -> Self {
        Self::within(binary, &env::temp_dir())
    }

    /// Like `new`, with the temporary folder in `parent`.
    pub fn within(binary: impl Into<PathBuf>, parent: &Path) -> Self {
        let folder = Arc::new(TempDir::new_in(parent.canonicalize().unwrap()).unwrap());
        let home = folder.path().to_owned();
        let (wrapper, flags, variables, cast, toml, lines) = Default::default();
        let plan = Self { binary: binary.into(), wrapper, flags, variables, cast, toml, lines, folder }
            .env("PATH", env::var_os("PATH").unwrap())
            .env("COUNTERSIGN_DATA_DIR", home.join("data"))
            .env("HOME", home)
            .env("COUNTERSIGN_LISTEN", "127.0.0.1:0")
            .env("COUNTERSIGN_SANDBOX", "off")
            .env("COUNTERSIGN_ADMIN_TOKEN", Self::ADMIN_TOKEN)
            .env("COUNTERSIGN_GRACE", "0s")
            .env("COUNTERSIGN_LEASE", "1h");
        postgres::shared().iter().fold(plan, |plan, url| plan.on_postgres(&postgres::empty_schema(url)))
    }

    pub fn on_postgres(self, url: &str) -> Self {
        self.env(DATABASE, url)
    }

    /// For a test of what only sled does.
    pub fn on_sled(self) -> Self {
        self.without_env(DATABASE)
    }

    /// The workspace file as it stands.
    pub fn text(&self) -> String {
        self.cast.clone() + &self.toml
    }

    /// Adds an unpaced channel, unless it is there already.
    pub fn channel(mut self, line: &Line) -> Self {
        if self.lines.iter().all(|known| known.name() != line.name()) {
            for key in line.settings().lines().chain(["pace = false"]) {
                writeln!(self.cast, "channels.{}.{key}", line.name()).unwrap();
            }
            self.lines.push(line.clone());
        }
        self
    }

    /// Adds a teammate under their name in lower case, and their channel.
    pub fn person(mut self, person: &Person) -> Self {
        let (key, name, identity) = (person.key(), &person.name, person.identity());
        writeln!(self.cast, "people.{key}.name = {name:?}\npeople.{key}.identities = [{identity:?}]").unwrap();
        self.channel(&person.line)
    }

    /// Adds this person, and a `commands` agent of theirs named `ops`, which works in the folder `work`.
    pub fn sponsor(mut self, person: &Person) -> Self {
        self.cast.push_str("agents.ops.kind = 'commands'\nagents.ops.folder = 'work'\n");
        writeln!(self.cast, "agents.ops.sponsor = {:?}", person.key()).unwrap();
        self.person(person)
    }

    /// Adds to the end of the file: dotted keys such as `agents.ops.deny = […]`, and then any whole tables.
    pub fn toml(mut self, text: &str) -> Self {
        writeln!(self.toml, "{text}").unwrap();
        self
    }

    pub(super) fn sets(&self, key: &str) -> bool {
        self.toml.contains(key)
    }

    /// Changes what [`Plan::toml`] added, for the next start.
    pub fn replace(&mut self, old: &str, new: &str) {
        self.toml = self.toml.replace(old, new);
    }

    pub fn env(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    pub fn without_env(mut self, name: &str) -> Self {
        self.variables.remove(name);
        self
    }

    /// Adds arguments after the subcommand.
    pub fn flags(mut self, flags: impl IntoIterator<Item: Into<OsString>>) -> Self {
        self.flags.extend(flags.into_iter().map(Into::into));
        self
    }

    /// Starts the program through a command that turns into it, as `setpriv` and `strace -D` do.
    pub fn wrapped_in(mut self, command: impl IntoIterator<Item: Into<OsString>>) -> Self {
        self.wrapper.extend(command.into_iter().map(Into::into));
        self
    }

    /// A path in the temporary folder.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    /// Writes a file in the temporary folder, and any folders that it needs.
    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// Starts `serve`, and returns once no channel is still connecting or retrying.
    pub async fn serve(self) -> Program {
        let program = self.listen().await;
        program.connected().await;
        program
    }

    /// Starts `serve`, and returns as soon as it listens.
    pub async fn listen(self) -> Program {
        Program::listen(self).await
    }

    /// Runs the program to its end with just these arguments, and so with no `--config`.
    pub async fn run_with(&self, arguments: &[&str]) -> Ended {
        let mut command = Command::new(&self.binary);
        command.args(arguments).current_dir(self.folder.path()).env_clear().envs(&self.variables);
        Process::spawn(command).ended().await
    }

    /// Runs a subcommand to its end: `check`, or a `serve` that must refuse to start.
    pub async fn run(&self, subcommand: &str) -> Ended {
        self.spawn(subcommand).ended().await
    }

    pub(super) fn command(&self, subcommand: &str) -> Command {
        let mut words = self.wrapper.iter().map(OsString::as_os_str).chain([self.binary.as_os_str()]);
        let mut command = Command::new(words.next().unwrap());
        command.args(words).args(subcommand.split(' ')).args(&self.flags);
        command.current_dir(self.folder.path()).env_clear().envs(&self.variables);
        command
    }

    pub(super) fn spawn(&self, subcommand: &str) -> Process {
        let mut command = self.command(subcommand);
        let (file, text) = (format!("{}.toml", Self::WORKSPACE), self.text());
        if !text.is_empty() {
            self.write(&file, text);
            command.args(["--config", &file]);
        }
        Process::spawn(command)
    }
}
