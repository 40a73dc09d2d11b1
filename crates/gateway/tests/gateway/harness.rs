//! A workspace in which Ada sponsors one agent, and Ben and Cy are teammates.

use std::{fs, sync::Arc, time::Duration};

use async_trait::async_trait;
use countersign_agent::{Agent, Commands, Handle, Reply, Turn};
use countersign_channel::Channel;
use countersign_core::{
    AgentSettings, Allowances, ChannelSettings, PersonSettings, Review, Role, Settings, TokenCaps, audit::Filter,
};
use countersign_gateway::{Blueprint, Crew, Fault, Folders, Gateway, Neighbourhood, Secrets};
use countersign_testkit::patiently;
use countersign_tools::{Grounds, Limits, SandboxChoice, Toolbox};
use countersign_types::Prompt;
use tempfile::TempDir;
use tokio::sync::watch;

use crate::{
    disk::Disk,
    platform::{CHANNEL, Platform, identity},
};

pub(crate) const ADA: &str = "ada";
pub(crate) const BEN: &str = "ben";
pub(crate) const CY: &str = "cy";
pub(crate) const TOKEN: &str = "the-agents-token";
/// Leaves a line behind each time that it runs, and prints what the request does not hold.
pub(crate) const COUNTED_RUN: &str = "run echo >> runs; echo $((6 * 7)) done";
pub(crate) const COUNTED_OUTPUT: &str = "42 done";

/// All that outlasts a gateway.
pub(crate) struct Site {
    pub(crate) disk: Disk,
    pub(crate) platform: Platform,
    pub(crate) agent: Parrot,
    pub(crate) settings: Settings,
    folder: TempDir,
}

impl Site {
    pub(crate) fn new() -> Self {
        let agent = Parrot::default();
        let person =
            |name: &str| PersonSettings { name: name.into(), role: Role::Teammate, identities: vec![identity(name)] };
        let channel = ChannelSettings::new(true, true, true);
        let settings = Settings {
            people: [ADA, BEN, CY].map(|name| (name.into(), person(name))).into(),
            channels: [(CHANNEL.into(), channel)].into(),
            agents: vec![AgentSettings {
                name: "ops".into(),
                sponsor: Some(ADA.into()),
                reports_to: None,
                tools: vec!["*".into()],
                review: Review::Ask,
                caps: TokenCaps::default(),
                converses: false,
                allow: Allowances::default(),
                deny: Vec::new(),
            }],
            ..Settings::default()
        };
        Self { disk: Disk::default(), platform: Platform::default(), agent, settings, folder: TempDir::new().unwrap() }
    }

    pub(crate) async fn started() -> (Self, Gateway) {
        let site = Self::new();
        let gateway = site.start().await.unwrap();
        (site, gateway)
    }

    pub(crate) async fn start(&self) -> Result<Gateway, Fault> {
        let grounds = Grounds { folder: self.folder.path().join("work"), ..Grounds::default() };
        let limits =
            Limits { command_time: Duration::from_mins(5), output_bytes: 4096, action_bytes: 4096, file_bytes: 4096 };
        let toolbox = Toolbox::new(grounds, SandboxChoice::Off, limits).unwrap();
        let blueprint = Blueprint {
            name: "team".into(),
            settings: self.settings.clone(),
            channels: [(CHANNEL.into(), <dyn Channel>::new(self.platform.clone(), false))].into(),
            crews: [(
                "ops".into(),
                Crew {
                    agent: Box::new(self.agent.clone()),
                    toolbox,
                    reviewer: None,
                    recruit: None,
                    token: Some(TOKEN.into()),
                },
            )]
            .into(),
            folders: Folders(self.folder.path().join("data")),
            tenure: countersign_store::Tenure::default(),
            observer: Box::new(|_, _| ()),
            neighbourhood: Neighbourhood::default(),
            secrets: Arc::new(Secrets::new([]).unwrap()),
            show_pairing_code: Box::new(|_| ()),
        };
        self.platform.disconnect();
        let disk = self.disk.clone();
        Gateway::start(blueprint, Box::new(move || Ok(Box::new(disk.clone())))).await
    }

    /// How often [`COUNTED_RUN`] has run.
    pub(crate) fn runs(&self) -> usize {
        fs::read_to_string(self.folder.path().join("work/runs")).map_or(0, |runs| runs.lines().count())
    }

    /// Returns once all that was owed to a person has been sent, and says what they saw until then.
    pub(crate) async fn transcript(&self, person: &str) -> Vec<String> {
        self.platform.say(person, "shout over").await;
        self.platform.sees(person, "OVER").await;
        self.platform.texts(person).into_iter().take_while(|text| text != "OVER").collect()
    }

    /// Has Ben ask for [`COUNTED_RUN`], and returns the words that approve it.
    pub(crate) async fn ask(&self) -> String {
        self.platform.say(BEN, COUNTED_RUN).await;
        self.platform.sees(ADA, "echo >> runs").await.buttons.remove(0).text
    }
}

/// The `commands` agent, which also obeys `shout WORDS`, `ponder` and `panic`.
#[derive(Debug, Clone, Default)]
pub(crate) struct Parrot {
    heard: watch::Sender<Vec<String>>,
    has_pondered: watch::Sender<bool>,
}

impl Parrot {
    /// The message of each turn that has begun.
    pub(crate) fn heard(&self) -> Vec<String> {
        self.heard.borrow().clone()
    }

    pub(crate) async fn began(&self, turns: usize) {
        patiently(self.heard.subscribe().wait_for(|heard| heard.len() >= turns)).await.expect("no turn began").unwrap();
    }

    pub(crate) fn end_pondering(&self) {
        self.has_pondered.send_replace(true);
    }
}

#[async_trait]
impl Agent for Parrot {
    async fn take_turn(&self, turn: Turn, handle: &dyn Handle) -> Reply {
        let Some(Prompt::Message { text, .. }) = turn.prompts.first() else {
            return Commands.take_turn(turn, handle).await;
        };
        self.heard.send_modify(|heard| heard.push(text.clone()));
        match text.split_once(' ').unwrap_or((text, "")) {
            ("shout", words) => words.to_uppercase().into(),
            ("ponder", _) => {
                self.has_pondered.subscribe().wait_for(|done| *done).await.unwrap();
                "Eureka".to_owned().into()
            }
            ("panic", _) => panic!("the agent has a bug"),
            _ => Commands.take_turn(turn, handle).await,
        }
    }
}

/// The audit records of one kind, as JSON.
pub(crate) async fn audited(gateway: &Gateway, event: &str) -> Vec<serde_json::Value> {
    let page = gateway
        .admin()
        .audit(Filter { event: serde_json::from_value(event.into()).unwrap(), ..Filter::default() })
        .await
        .unwrap();
    page.records.iter().map(|record| serde_json::json!(record)).collect()
}

/// Polls for what announces no change.
pub(crate) async fn eventually<T>(what: &str, find: impl AsyncFnMut() -> Option<T>) -> T {
    countersign_testkit::eventually(find).await.unwrap_or_else(|| panic!("gave up waiting for {what}"))
}

/// Lets whatever the gateway has already set going get as far as a quick command would.
pub(crate) async fn bide() {
    for _ in 0..3 {
        assert!(tokio::process::Command::new("/bin/sh").args(["-c", ":"]).status().await.unwrap().success());
    }
}
