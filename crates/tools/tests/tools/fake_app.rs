//! A site whose agent has the app in `fake_app.sh`.

use std::{collections::HashMap, time::Duration};

use countersign_tools::{AppSettings, SandboxChoice, Server};
use serde_json::Value;

use crate::site::{LIMITS, Site};

pub(crate) const CALL_TIME: Duration = Duration::from_mins(2);

pub(crate) fn app(name: &str, server: Server) -> AppSettings {
    AppSettings {
        name: name.into(),
        server,
        tools: HashMap::new(),
        preset: HashMap::new(),
        trust_hints: false,
        call_time: CALL_TIME,
    }
}

pub(crate) fn script(text: &str) -> Server {
    Server::Command { argv: ["sh", "-c", text, "sh", "."].map(String::from).into(), env: Vec::new() }
}

pub(crate) fn mail() -> AppSettings {
    app("mail", script(include_str!("fake_app.sh")))
}

impl Site {
    pub(crate) fn with_apps(sandbox: SandboxChoice, apps: impl Into<Vec<AppSettings>>) -> Self {
        Self::with(sandbox, LIMITS, |grounds| grounds.apps = apps.into())
    }

    pub(crate) async fn app_tools(&self) -> Vec<String> {
        self.toolbox.specs().await.into_iter().map(|spec| spec.name).filter(|name| name.contains("__")).collect()
    }

    pub(crate) fn starts(&self) -> usize {
        self.read("starts").unwrap_or_default().lines().count()
    }

    /// The parameters of each call that reached the app.
    pub(crate) fn calls(&self) -> Vec<Value> {
        self.read("calls")
            .unwrap_or_default()
            .lines()
            .map(|line| line.parse::<Value>().unwrap()["params"].take())
            .collect()
    }
}
