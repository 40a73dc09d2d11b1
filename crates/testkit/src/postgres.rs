//! Real PostgreSQL, as Debian installs it. A test that uses this is marked `#[ignore = "needs PostgreSQL"]`.

use std::{
    env,
    fs::{self, File, Permissions},
    net::TcpListener,
    os::unix::{
        fs::{MetadataExt, PermissionsExt, chown},
        process::CommandExt,
    },
    path::PathBuf,
    process::{self, Command},
    sync::atomic::{AtomicU32, Ordering},
};

use tempfile::TempDir;

/// Names a running server on which every [`Plan`](crate::program::Plan) gets a database, in place of sled.
const SHARED: &str = "COUNTERSIGN_TEST_DATABASE_URL";
const NOBODY: u32 = 65534;
/// Below those that the system hands out, so that nothing takes the port while the server restarts.
const PORTS: std::ops::Range<u16> = 20_000..30_000;

/// A server of the test's own on loopback. It has a certificate for `localhost`, and is stopped when dropped.
#[derive(Debug)]
pub struct Postgres {
    folder: TempDir,
    port: u16,
    /// Keeps other tests from the port.
    _reservation: File,
}

impl Postgres {
    pub const PASSWORD: &str = "database-password-for-the-tests";

    pub fn start() -> Self {
        let (port, reservation) = PORTS.into_iter().find_map(reserve).expect("a port is free");
        let server = Self { folder: TempDir::new().unwrap(), port, _reservation: reservation };
        fs::write(server.path("password"), Self::PASSWORD).unwrap();
        if rustix::process::geteuid().is_root() {
            chown(server.folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        server.run(program("initdb"), "-D data -U tester -A scram-sha-256 --pwfile password --no-sync --no-locale");
        let certify = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes";
        for authority in ["authority", "stranger"] {
            server.run(
                "openssl",
                &format!("{certify} -subj /CN={authority} -keyout {authority}.key -out {authority}.crt"),
            );
        }
        let own = "-subj /CN=localhost -CA authority.crt -CAkey authority.key -addext subjectAltName=DNS:localhost \
                   -addext basicConstraints=CA:false -keyout data/server.key -out data/server.crt";
        server.run("openssl", &format!("{certify} {own}"));
        fs::set_permissions(server.path("data/server.key"), Permissions::from_mode(0o600)).unwrap();
        let settings = format!("port = {port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\nssl = on");
        fs::write(server.path("data/postgresql.conf"), settings).unwrap();
        server.resume();
        server
    }

    pub fn url(&self) -> String {
        format!("postgres://tester:{}@127.0.0.1:{}/postgres", Self::PASSWORD, self.port)
    }

    /// `authority.crt` has signed the server's certificate, and `stranger.crt` has not.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    /// Ends the server with no checkpoint, so that it has to recover.
    pub fn crash(&self) {
        self.run(program("pg_ctl"), "-D data stop -m immediate");
    }

    pub fn resume(&self) {
        self.run(program("pg_ctl"), "-D data -l log start");
    }

    fn command(&self, program: impl Into<PathBuf>, words: &str) -> Command {
        let owner = self.folder.path().metadata().unwrap();
        let mut command = Command::new(program.into());
        command.args(words.split(' ')).current_dir(self.folder.path()).uid(owner.uid()).gid(owner.gid());
        command
    }

    fn run(&self, program: impl Into<PathBuf>, words: &str) {
        output(&mut self.command(program, words));
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.command(program("pg_ctl"), "-D data stop -m immediate").output().ok();
    }
}

fn reserve(port: u16) -> Option<(u16, File)> {
    let reservation = File::create(env::temp_dir().join(format!("countersign-port-{port}"))).ok()?;
    reservation.try_lock().ok()?;
    TcpListener::bind(("127.0.0.1", port)).ok().map(|_| (port, reservation))
}

/// Runs SQL, and returns its rows as text.
pub fn sql(url: &str, statement: &str) -> String {
    output(Command::new(program("psql")).args(["--no-psqlrc", "-qAt", "-c", statement, url]))
}

/// The URL of an empty schema in the database at `url`.
pub fn empty_schema(url: &str) -> String {
    static MADE: AtomicU32 = AtomicU32::new(0);
    let schema = format!("test_{}_{}", process::id(), MADE.fetch_add(1, Ordering::Relaxed));
    sql(url, &format!("DROP SCHEMA IF EXISTS {schema} CASCADE; CREATE SCHEMA {schema}"));
    format!("{url}?options=-csearch_path%3D{schema}")
}

/// The server that the whole suite is to run on, if there is one.
pub(crate) fn shared() -> Option<String> {
    env::var(SHARED).ok()
}

fn program(name: &str) -> PathBuf {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let found = versions.map(|version| version.path().join("bin").join(name)).filter(|path| path.is_file()).max();
    found.expect("PostgreSQL is not installed: run `apt-get install postgresql`")
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().into()
}
