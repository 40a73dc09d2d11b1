//! Bringing the workspaces in line with their files. Those that have not changed are not touched.

use std::{collections::BTreeMap, sync::Arc};

use countersign_channel::ChannelState;
use countersign_server::{Reloaded, Standing};
use futures_util::future::join_all;

use super::{Fleet, Member, Site, allow_files_for};
use crate::config::{Recipe, Survey};

impl Fleet {
    /// Changes nothing if any file has gone bad. One that has been bad in the same way since the start is let be.
    pub(crate) async fn reload(&mut self, survey: anyhow::Result<Survey>) -> Result<Reloaded, String> {
        let survey = survey.map_err(|error| self.refuse(&format!("{error:#}")))?;
        let mut mistakes = Vec::new();
        for (name, recipe) in &survey.workspaces {
            if let Some(mistake) = recipe.as_ref().err().filter(|&mistake| self.misfits.get(name) != Some(mistake)) {
                record(&self.site, name, "refused: the file has a mistake").await;
                mistakes.push(mistake.as_str());
            }
        }
        if !mistakes.is_empty() {
            // A new workspace's files are worth hiding, even while it cannot run.
            survey.fence(&self.site.neighbours);
            return Err(self.refuse(&mistakes.join("\n")));
        }
        let reloaded = self.apply(survey).await;
        let Reloaded { added, changed, removed, failed } = &reloaded;
        let records = [(added, "added"), (changed, "changed")].map(|(names, result)| {
            let site = &self.site;
            join_all(names.iter().map(move |name| record(site, name, result)))
        });
        join_all(records).await;
        tracing::info!(?added, ?changed, ?removed, failed = ?failed.keys(), "reloaded");
        Ok(reloaded)
    }

    fn refuse(&self, why: &str) -> String {
        let mut refusal = format!("nothing was reloaded, and the old configuration runs on: {why}");
        self.site.host.secrets.scrub(&mut refusal);
        tracing::error!("{refusal}");
        refusal
    }

    pub(super) async fn apply(&mut self, survey: Survey) -> Reloaded {
        let site = Arc::clone(&self.site);
        survey.fence(&site.neighbours);
        let recipes = survey.workspaces.values().flatten().chain(self.members.values().map(|member| &*member.recipe));
        site.host.secrets.learn("the files", recipes.flat_map(|recipe| recipe.secrets.clone()).collect());
        allow_files_for(survey.workspaces.len());

        // First, since a workspace that is added may be the same bot under a new name.
        let mut report = Reloaded { removed: self.remove_all_but(&survey).await, ..Reloaded::default() };
        let mut previous = BTreeMap::new();
        for (name, recipe) in survey.workspaces {
            match (recipe.map(Arc::new), self.members.get_mut(&name)) {
                (Err(mistake), _) => {
                    tracing::error!(workspace = name, "it cannot start: {mistake}");
                    site.workspaces.set(&name, Standing::Broken(mistake.clone()));
                    self.misfits.insert(name, mistake);
                }
                (Ok(recipe), Some(member)) => {
                    if recipe != member.recipe || site.workspaces.standing(&name).is_some_and(has_given_up) {
                        previous.insert(name, Some(std::mem::replace(&mut member.recipe, recipe)));
                    }
                }
                (Ok(recipe), None) => {
                    self.misfits.remove(&name);
                    self.members.insert(name.clone(), Member::enlist(&name, recipe, &site));
                    previous.insert(name, None);
                }
            }
        }
        site.offer(self.members.keys().cloned().collect()).await;

        let starts = self.members.iter_mut().filter_map(|(name, member)| {
            let previous = previous.remove(name)?;
            Some(async move { (name.clone(), previous.is_some(), member.start_or_go_back(previous).await) })
        });
        for (name, was_known, started) in join_all(starts).await {
            match started {
                Ok(()) if was_known => report.changed.push(name),
                Ok(()) => report.added.push(name),
                Err(why) => drop(report.failed.insert(name, why)),
            }
        }
        report.failed.extend(self.misfits.clone());
        report
    }

    async fn remove_all_but(&mut self, survey: &Survey) -> Vec<String> {
        let site = &self.site;
        let is_gone = |name: &String| !survey.workspaces.contains_key(name);
        let dismissals = self.members.extract_if(.., |name, _| is_gone(name)).map(async |(name, member)| {
            record(site, &name, "removed").await;
            member.dismiss().await;
            name
        });
        let mut removed = join_all(dismissals).await;
        removed.extend(self.misfits.extract_if(.., |name, _| is_gone(name)).map(|(name, _)| name));
        for name in &removed {
            site.workspaces.remove(name);
        }
        removed
    }
}

impl Member {
    async fn start_or_go_back(&mut self, previous: Option<Arc<Recipe>>) -> Result<(), String> {
        let Err(why) = self.start().await else { return Ok(()) };
        let Some(previous) = previous.filter(|previous| *previous != self.recipe) else { return Err(why) };
        let wanted = std::mem::replace(&mut self.recipe, previous);
        if self.start().await.is_ok() {
            return Err(format!("{why}; its old configuration runs on"));
        }
        // The file is not to blame, so it is the one to keep trying.
        self.recipe = wanted;
        self.start().await
    }
}

/// The fix may lie outside the file, in a bot's settings for one.
fn has_given_up(standing: Standing) -> bool {
    match standing {
        Standing::Serving(gateway) => {
            gateway.health().channels.values().any(|channel| matches!(channel, ChannelState::Stopped { .. }))
        }
        Standing::Broken(_) => true,
        Standing::Starting | Standing::Elsewhere(_) => false,
    }
}

/// Only the node that runs a workspace can write in its audit log.
async fn record(site: &Site, workspace: &str, result: &str) {
    if let Some(Standing::Serving(gateway)) = site.workspaces.standing(workspace) {
        gateway.record_reload(result).await.ok();
    }
}
