//! PostgreSQL: the contract, leases and fencing, the schema, and TLS.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex, Weak},
    thread,
    time::Duration,
};

use countersign_store::{Database, Lease, Node, Placement, Store, StoreError};
use countersign_testkit::{
    patiently,
    postgres::{Postgres, empty_schema, sql},
};
use tempfile::TempDir;
use tokio::runtime::Runtime;

use crate::{
    contract::{Backend, contract},
    put,
};

/// An empty schema. Tests that overlap share a server.
struct Site {
    database: Database,
    url: String,
    folder: TempDir,
    runtime: Runtime,
    _server: Arc<Postgres>,
}

fn server() -> Arc<Postgres> {
    static RUNNING: Mutex<Weak<Postgres>> = Mutex::new(Weak::new());
    thread_local!(static KEPT: Arc<Postgres> = {
        let mut running = RUNNING.lock().unwrap();
        let server = running.upgrade().unwrap_or_else(|| Arc::new(Postgres::start()));
        *running = Arc::downgrade(&server);
        server
    });
    KEPT.with(Arc::clone)
}

impl Backend for Site {
    fn empty() -> Self {
        let server = server();
        let url = empty_schema(&server.url());
        let (database, folder) = (Database::connect(&url).unwrap(), TempDir::new().unwrap());
        Self { database, url, folder, runtime: Runtime::new().unwrap(), _server: server }
    }

    fn open(&self) -> impl Store {
        self.database.borrow("acme", self.folder.path()).unwrap()
    }
}

contract!(
    #[ignore = "needs PostgreSQL"]
    Site
);

impl Site {
    fn node(&self, origin: &str, workspaces: &[&str]) -> Node {
        let node =
            Node::join(&self.database, Some(origin.into()), Duration::from_hours(1), self.folder.path()).unwrap();
        self.runtime.block_on(node.offer(workspaces.iter().map(|&name| name.into()).collect()));
        node
    }

    /// Waits until the node has the workspace.
    fn lease(&self, node: &Node, workspace: &str) -> Lease {
        let mut roster = node.roster();
        let here = roster.wait_for(|roster| matches!(roster.placement(workspace), Placement::Here(_)));
        match self.runtime.block_on(patiently(here)).unwrap().unwrap().placement(workspace) {
            Placement::Here(lease) => lease,
            _ => unreachable!(),
        }
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_node_that_was_given_up_for_dead_commits_nothing() {
    let site = Site::empty();
    let (first, second) = (site.node("first", &["acme"]), site.node("second", &["acme"]));
    assert_eq!(second.roster().borrow().placement("acme"), Placement::Elsewhere("first".into()));
    let lease = site.lease(&first, "acme");
    let mut stale = lease.open().unwrap();
    stale.commit(&put(b"key", b"first")).unwrap();

    sql(&site.url, "DELETE FROM countersign_nodes WHERE origin = 'first'");
    assert!(matches!(stale.commit(&put(b"key", b"late")), Err(StoreError::Fenced)));
    let store = site.lease(&second, "acme").open().unwrap();
    assert!(matches!(stale.commit(&[(b"key".into(), None)].into()), Err(StoreError::Fenced)));
    assert!(matches!(lease.open(), Err(StoreError::Fenced)));
    assert_eq!(store.get(b"key").unwrap().unwrap(), b"first");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_node_on_a_copy_of_anothers_data_folder_unseats_it_only_once() {
    let (site, copy) = (Site::empty(), TempDir::new().unwrap());
    let first = site.node("first", &["acme"]);
    let mut copying = std::process::Command::new("cp");
    assert!(copying.arg("-R").arg(site.folder.path().join(".")).arg(copy.path()).status().unwrap().success());
    let second = Node::join(&site.database, Some("second".into()), Duration::from_hours(1), copy.path()).unwrap();
    site.runtime.block_on(second.offer(BTreeSet::new()));

    site.runtime.block_on(first.offer(["acme".into()].into()));
    let mut store = site.lease(&first, "acme").open().unwrap();
    site.runtime.block_on(second.offer(BTreeSet::new()));
    store.commit(&put(b"key", b"still mine")).unwrap();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn opening_again_shuts_out_the_earlier_store() {
    let site = Site::empty();
    let node = site.node("only", &["acme"]);
    let lease = site.lease(&node, "acme");
    let (mut earlier, mut later) = (lease.open().unwrap(), lease.open().unwrap());
    assert!(matches!(earlier.commit(&put(b"key", b"1")), Err(StoreError::Fenced)));
    later.commit(&put(b"key", b"2")).unwrap();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_workspace_changes_hands_only_once_its_lease_is_dropped() {
    let site = Site::empty();
    let first = site.node("first", &["acme"]);
    let mut store = site.lease(&first, "acme").open().unwrap();
    assert!(matches!(site.database.borrow("acme", site.folder.path()), Err(StoreError::Leased)));
    site.runtime.block_on(first.offer(BTreeSet::new()));
    let second = site.node("second", &["acme"]);
    store.commit(&put(b"key", b"last words")).unwrap();
    drop(store);
    assert!(site.lease(&second, "acme").open().unwrap().get(b"key").unwrap().is_some());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn many_workspaces_share_a_few_connections_and_no_records() {
    let mut site = Site::empty();
    site.database = Database::connect(&format!("{}&application_name=crowd", site.url)).unwrap();
    let names: Vec<_> = (0..40).map(|number| format!("team{number}")).collect();
    let node = site.node("only", &names.iter().map(String::as_str).collect::<Vec<_>>());
    thread::scope(|scope| {
        for name in &names {
            let lease = site.lease(&node, name);
            scope.spawn(move || lease.open().unwrap().commit(&put(b"key", name.as_bytes())).unwrap());
        }
    });
    for name in &names {
        let records = site.lease(&node, name).open().unwrap().scan(&[]..&[0xff], 9).unwrap();
        assert_eq!(records, [(b"key".into(), name.as_bytes().into())]);
    }
    assert_eq!(sql(&site.url, "SELECT count(*) <= 9 FROM pg_stat_activity WHERE application_name = 'crowd'"), "t");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn nodes_can_start_together_and_a_newer_schema_is_refused() {
    let url = empty_schema(&server().url());
    thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| Database::connect(&url).unwrap()))));
    sql(&url, "INSERT INTO countersign_schema VALUES (99)");
    assert!(Database::connect(&url).unwrap_err().to_string().contains("schema 99, which is newer"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn each_sslmode_checks_what_it_does_in_libpq() {
    let server = Postgres::start();
    let connects = |host, mode, authority: &str| {
        let roots = format!("&sslrootcert={}", server.path(&format!("{authority}.crt")).display());
        let url = format!("{}?sslmode={mode}{}", server.url(), if authority.is_empty() { "" } else { &roots });
        Database::connect(&url.replace("127.0.0.1", host)).is_ok()
    };
    let change = |access, ssl| {
        std::fs::write(server.path("data/pg_hba.conf"), access).unwrap();
        sql(&server.url(), &format!("ALTER SYSTEM SET ssl = {ssl}"));
        server.crash();
        server.resume();
    };
    change("hostssl all all all scram-sha-256", "on");
    for (host, mode, authority, works) in [
        ("localhost", "verify-full", "authority", true),
        ("127.0.0.1", "verify-full", "authority", false),
        ("localhost", "verify-full", "stranger", false),
        ("localhost", "verify-full", "", false),
        ("127.0.0.1", "verify-ca", "authority", true),
        ("127.0.0.1", "verify-ca", "stranger", false),
        ("127.0.0.1", "require", "", true),
        ("127.0.0.1", "require", "stranger", false),
        ("127.0.0.1", "prefer", "", true),
        ("127.0.0.1", "disable", "", false),
    ] {
        assert_eq!(connects(host, mode, authority), works, "{host} {mode} {authority}");
    }
    change("host all all all scram-sha-256", "off");
    for (mode, works) in [("disable", true), ("prefer", true), ("require", false), ("verify-full", false)] {
        assert_eq!(connects("localhost", mode, "authority"), works, "{mode}");
    }
}

#[test]
fn a_url_that_cannot_be_used_is_refused_without_being_quoted() {
    for (url, says) in [
        ("mysql://me:hunter2@127.0.0.1/db", "write it as postgres://"),
        ("postgres://me:an@hunter2@127.0.0.1/db", "%40"),
        ("postgres://me@127.0.0.1/db?hunter2=1", "only the options"),
        ("postgres://me:hunter2@127.0.0.1/db?sslmode=verify", "`sslmode` is disable"),
        ("postgres://me:hunter2@127.0.0.1/db?sslmode=require&sslrootcert=system", "needs sslmode=verify-full"),
        ("postgres://me:hunter2@127.0.0.1/db?sslmode=require&sslrootcert=/missing", "cannot be read"),
    ] {
        let error = Database::connect(url).unwrap_err().to_string();
        assert!(error.contains(says) && !error.contains("hunter2"), "{error}");
    }
}
