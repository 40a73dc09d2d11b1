//! Links, invitations and sessions.

use countersign_types::{Digest, Identity, WEB, unicode::display_name};

use super::{View, Workspace};
use crate::{
    Role,
    audit::{Entry, Kind},
    questions::random_text,
    sign_in::{ADMIN_LINK_LIFE, Change, INVITE_LIFE, Opens, Pass, Proof, Session, Visitor},
    step::Step,
};

const USER_ID_LENGTH: usize = 6;

impl View<'_> {
    pub fn visitor(&self, session: &Digest) -> Option<Visitor> {
        let Workspace { sessions, people, .. } = self.workspace;
        let session = sessions.get(session)?.clone();
        let (person, role) = (people.id_of(&session.identity), people.find(&session.identity).map(|found| found.role));
        let reports = |agent| self.workspace.sponsor_of(&agent).map(|sponsor| (agent, sponsor.reports.chat));
        let sponsors = self.workspace.sponsored_by(&person).into_iter().filter_map(reports).collect();
        Some(Visitor { session, person, role, sponsors })
    }

    /// The link with this hash, if it can still be used.
    pub fn pass(&self, link: &Digest) -> Option<Pass> {
        self.workspace.usable_pass(link)
    }

    /// No agent has a sponsor, so none can run anything, and the admin's link would be void once one has.
    pub fn is_unclaimed(&self) -> bool {
        let Workspace { settings, people, .. } = self.workspace;
        self.workspace.wants_sponsor() && settings.agents.iter().all(|agent| people.sponsor_of(agent).is_none())
    }

    pub fn invitations(&self) -> Vec<Pass> {
        self.workspace.passes.tagged(&false).cloned().collect()
    }

    pub fn sessions(&self) -> Vec<Session> {
        self.workspace.sessions.all().cloned().collect()
    }
}

impl Workspace {
    pub(super) fn change_sign_ins(&mut self, step: &mut Step, change: Change) {
        match change {
            Change::OfferToAdmin { link } => {
                self.passes.take_tagged(step.records, &true, |_| true);
                let opens = Opens::Console { as_sponsor: self.wants_sponsor() };
                let expires_at = step.after(ADMIN_LINK_LIFE);
                self.passes.put(step.records, Pass { link, opens, expires_at });
            }
            Change::Invite { link, role, note, by } => {
                Entry { by: Some(&by), detail: Some(&role.to_string()), ..Entry::new(Kind::Invited) }.record(step);
                let opens = Opens::Chat { role, note: display_name(&note), by };
                let expires_at = step.after(INVITE_LIFE);
                self.passes.put(step.records, Pass { link, opens, expires_at });
            }
            Change::Withdraw { link, by } => {
                if self.passes.take(step.records, &link).is_some() {
                    Entry { by: Some(&by), detail: Some("withdrawn"), ..Entry::new(Kind::InviteEnded) }.record(step);
                }
            }
            Change::Enter { proof, session, name, current } => self.enter(step, &proof, session, &name, current),
            Change::Renew { session } => {
                self.sessions.update(step.records, &session, |session| session.renewed_at = step.now);
            }
            Change::End { session, by } => {
                if let Some(session) = self.sessions.take(step.records, &session) {
                    self.record_session(step, Kind::SignedOut, &session, Some(&by));
                }
            }
            Change::AdmitDemo { name, by } => {
                let demo = Identity::demo_teammate();
                if self.people.find(&demo).is_none() {
                    self.people.set_role(step.records, &demo, &name, Role::Teammate);
                    self.record_role(step, &demo, Some(&by));
                }
            }
        }
    }

    pub(super) fn end_lapsed_sign_ins(&mut self, step: &mut Step) {
        while let Some(pass) = self.passes.take_due(step.records, step.now) {
            if let Opens::Chat { .. } = pass.opens {
                Entry { detail: Some("expired"), ..Entry::new(Kind::InviteEnded) }.record(step);
            }
        }
        while let Some(session) = self.sessions.take_due(step.records, step.now) {
            self.record_session(step, Kind::SignedOut, &session, None);
        }
    }

    fn enter(&mut self, step: &mut Step, proof: &Proof, id: Digest, name: &str, current: Option<Digest>) {
        let opens = match proof {
            Proof::AdminToken => Opens::Console { as_sponsor: false },
            Proof::Link(link) => {
                let Some(pass) = self.usable_pass(link) else { return };
                self.passes.take(step.records, link);
                pass.opens
            }
        };
        let current = current.and_then(|current| self.sessions.take(step.records, &current));
        let identity = current.map_or_else(|| self.fresh_identity(), |current| current.identity);
        let admin = matches!(opens, Opens::Console { .. });
        let session = Session { id, identity, name: display_name(name), admin, since: step.now, renewed_at: step.now };
        self.record_session(step, Kind::SignedIn, &session, None);
        match opens {
            Opens::Console { as_sponsor: true } => self.pair_with(step, &session.identity, name),
            Opens::Chat { role, by, .. } if self.people.find(&session.identity).is_none() => {
                self.people.set_role(step.records, &session.identity, name, role);
                self.record_role(step, &session.identity, Some(&by));
            }
            Opens::Console { .. } | Opens::Chat { .. } => {}
        }
        self.sessions.put(step.records, session);
    }

    fn usable_pass(&self, link: &Digest) -> Option<Pass> {
        let is_void = |pass: &Pass| matches!(pass.opens, Opens::Console { as_sponsor: true }) && !self.wants_sponsor();
        self.passes.get(link).filter(|pass| !is_void(pass)).cloned()
    }

    fn fresh_identity(&mut self) -> Identity {
        loop {
            let user = random_text(&mut self.rng, USER_ID_LENGTH).as_str().into();
            let identity = Identity { channel: WEB.into(), user };
            if self.people.find(&identity).is_none() && self.sessions.count(&identity) == 0 {
                return identity;
            }
        }
    }

    /// A sponsor who was only ever in browsers, and has left them all, can never come back.
    fn wants_sponsor(&self) -> bool {
        let has_left = |identity: &Identity| identity.channel.as_str() == WEB && self.sessions.count(identity) == 0;
        self.settings.channels.contains_key(&WEB.into())
            && self.settings.agents.iter().any(|agent| agent.sponsor.is_none())
            && self.people.paired_identities().iter().all(has_left)
    }

    fn record_session(&self, step: &mut Step, event: Kind, session: &Session, by: Option<&Identity>) {
        let (identity, detail) = (&session.identity, Some(if session.admin { "console" } else { "chat" }));
        let person = self.people.id_of(identity);
        Entry { person: Some(&person), identity: Some(identity), by, detail, ..Entry::new(event) }.record(step);
    }
}
