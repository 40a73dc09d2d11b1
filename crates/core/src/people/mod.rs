//! Who is who: the file's people, those admitted from chat, linked identities, and sponsors.

mod codes;
mod door;

use std::{collections::HashMap, sync::Arc};

use countersign_types::{Identity, Incoming, Membership, PersonId, WEB, unicode::display_name};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::{
    codes::{Codes, LINK_CODE_LIFE, Purpose, WrongCode},
    door::{Door, Stranger},
};
use crate::{
    AgentSettings, Records, Settings,
    post::Address,
    table::{Live, Name, Row, Table},
};

const PAIRED: Table<(), Identity> = Table::new(Name::Paired);

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    utoipa::ToSchema,
    JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Role {
    #[default]
    Teammate,
    Guest,
    #[strum(to_string = "blocked", serialize = "block")]
    Blocked,
}

/// Someone who is known, as seen through one of their identities.
#[derive(Debug, Clone)]
pub(crate) struct Person {
    pub(crate) id: PersonId,
    pub(crate) name: String,
    pub(crate) identity: Identity,
    pub(crate) role: Role,
}

#[derive(Debug, Clone)]
pub(crate) struct Sponsor {
    pub(crate) person: Person,
    pub(crate) reports: Address,
}

/// What chat has said about an identity. It is kept by identity so that it survives that identity entering the file.
#[derive(Serialize, Deserialize)]
struct Standing {
    identity: Identity,
    name: String,
    role: Option<Role>,
    /// What the file said when `role` was given. Unless it is a block, `role` lapses when the file says otherwise.
    file_role: Option<Role>,
    team_member: bool,
}

impl Row for Standing {
    const TABLE: Name = Name::Standings;
    type Id = Identity;
    type Tag = ();

    fn id(&self) -> Identity {
        self.identity.clone()
    }
}

/// `identity` belongs to whoever `anchor` belongs to.
#[derive(Serialize, Deserialize)]
struct Link {
    identity: Identity,
    anchor: Identity,
}

impl Row for Link {
    const TABLE: Name = Name::Links;
    type Id = Identity;
    type Tag = Identity;

    fn id(&self) -> Identity {
        self.identity.clone()
    }

    fn tags(&self) -> Vec<Identity> {
        vec![self.anchor.clone()]
    }
}

pub(crate) struct People {
    settings: Arc<Settings>,
    in_file: HashMap<Identity, PersonId>,
    standings: Live<Standing>,
    links: Live<Link>,
    paired: Option<Identity>,
}

impl People {
    pub(crate) fn load(records: &mut dyn Records, settings: Arc<Settings>) -> Self {
        let owners = settings.people.iter().flat_map(|(id, person)| person.identities.iter().map(move |one| (one, id)));
        Self {
            in_file: owners.map(|(identity, id)| (identity.clone(), id.clone())).collect(),
            standings: Live::load(records),
            links: Live::load(records),
            paired: PAIRED.get(records, &()).filter(|identity| settings.channel(&identity.channel).vouches),
            settings,
        }
    }

    /// `None` for a stranger, which includes anyone who claims to be a sponsor where claims cannot be believed.
    pub(crate) fn find(&self, identity: &Identity) -> Option<Person> {
        let id = self.id_of(identity);
        let role = if self.is_a_sponsor(&id) {
            self.settings.channel(&identity.channel).vouches.then_some(Role::Teammate)?
        } else {
            self.role_of(&id)?
        };
        let name = match self.settings.people.get(&id) {
            Some(person) => &person.name,
            None => self.standings.get(self.anchor_of(identity)).map_or("", |standing| &standing.name),
        };
        Some(Person { id, name: display_name(name), identity: identity.clone(), role })
    }

    /// Finds someone by their key in the file, in any letter case, or by an identity. Never by name.
    pub(crate) fn named(&self, who: &str) -> Option<Identity> {
        if let Ok(identity) = who.parse::<Identity>() {
            let real =
                self.settings.channels.contains_key(&identity.channel) && !identity.user.as_str().starts_with('@');
            return real.then_some(identity);
        }
        let people = &self.settings.people;
        let loosely = || people.iter().find(|(id, _)| id.as_str().eq_ignore_ascii_case(who)).map(|(_, person)| person);
        people.get(&who.into()).or_else(loosely)?.identities.first().cloned()
    }

    pub(crate) fn everyone(&self) -> impl Iterator<Item = Person> {
        let listed = self.settings.people.values().filter_map(|person| person.identities.first());
        let admitted = self.standings.all().map(|standing| &standing.identity);
        let admitted = admitted.filter(|&one| !self.in_file.contains_key(one) && self.links.get(one).is_none());
        listed.chain(admitted).filter_map(|identity| self.find(identity))
    }

    pub(crate) fn identities_of(&self, id: &PersonId) -> Vec<Identity> {
        let mut identities = match self.settings.people.get(id) {
            Some(person) => person.identities.clone(),
            None => id.as_str().parse().into_iter().collect(),
        };
        let linked = identities.iter().flat_map(|anchor| self.links.tagged(anchor)).map(|link| &link.identity);
        let linked: Vec<_> = linked.filter(|&one| !self.in_file.contains_key(one)).cloned().collect();
        identities.extend(linked);
        identities
    }

    pub(crate) fn sponsor_of(&self, agent: &AgentSettings) -> Option<Sponsor> {
        let first = match &agent.sponsor {
            Some(id) => self.settings.people.get(id)?.identities.first()?,
            None => self.paired.as_ref()?,
        };
        let person = self.find(first)?;
        let chat = agent.reports_to.clone().unwrap_or_else(|| self.best_reached(&person).direct_chat());
        let user = self.identities_of(&person.id).into_iter().find(|one| one.channel == chat.channel)?.user;
        Some(Sponsor { person, reports: Address { chat, user } })
    }

    /// The web chat cannot notify anyone, so a platform's account that has been linked to a browser takes its place.
    fn best_reached(&self, Person { identity, .. }: &Person) -> Identity {
        let linked =
            self.links.tagged(identity).map(|link| &link.identity).filter(|_| identity.channel.as_str() == WEB);
        let mut reachable = linked.filter(|one| {
            let channel = self.settings.channel(&one.channel);
            one.channel != identity.channel && channel.pushes && channel.vouches && !self.in_file.contains_key(one)
        });
        reachable.next().unwrap_or(identity).clone()
    }

    /// Every identity of the sponsor that pairing made.
    pub(crate) fn paired_identities(&self) -> Vec<Identity> {
        self.paired.iter().flat_map(|paired| self.identities_of(&self.id_of(paired))).collect()
    }

    pub(crate) fn sponsors(&self, id: &PersonId, agent: &AgentSettings) -> bool {
        match &agent.sponsor {
            Some(sponsor) => sponsor == id,
            None => self.paired.as_ref().is_some_and(|paired| self.id_of(paired) == *id),
        }
    }

    pub(crate) fn is_a_sponsor(&self, id: &PersonId) -> bool {
        self.settings.agents.iter().any(|agent| self.sponsors(id, agent))
    }

    pub(crate) fn needs_pairing(&self) -> bool {
        self.paired.is_none() && self.settings.agents.iter().any(|agent| agent.sponsor.is_none())
    }

    pub(crate) fn role_in_file(&self, identity: &Identity) -> Option<Role> {
        self.settings.people.get(&self.id_of(identity)).map(|person| person.role)
    }

    /// Keeps up with what a platform says of a sender. Returns whether that admitted them or ended their admission.
    pub(crate) fn observe(&mut self, records: &mut dyn Records, message: &Incoming) -> bool {
        let identity = message.identity();
        let standing = self.standings.get(&identity);
        let was_member = standing.is_some_and(|standing| standing.team_member);
        let is_member = match message.sender.team_member {
            Membership::Yes => self.settings.channel(&identity.channel).members_are.is_some(),
            Membership::No => false,
            Membership::Unknown => was_member,
        };
        let name = display_name(&message.sender.name);
        if is_member != was_member || standing.is_some_and(|standing| standing.name != name && !name.is_empty()) {
            self.amend(records, &identity, |standing| (standing.team_member, standing.name) = (is_member, name));
        }
        is_member != was_member
    }

    /// `name` is for someone who has none yet.
    pub(crate) fn set_role(&mut self, records: &mut dyn Records, identity: &Identity, name: &str, role: Role) {
        let file_role = self.role_in_file(identity);
        for one in self.identities_of(&self.id_of(identity)) {
            self.amend(records, &one, |standing| {
                (standing.role, standing.file_role) = (Some(role), file_role);
                if standing.name.is_empty() {
                    standing.name = display_name(name);
                }
            });
        }
    }

    pub(crate) fn pair(&mut self, records: &mut dyn Records, identity: &Identity, name: &str) {
        self.set_role(records, identity, name, Role::Teammate);
        PAIRED.put(records, &(), identity);
        self.paired = Some(identity.clone());
    }

    /// Whether `identity` is free to become part of someone else.
    pub(crate) fn can_be_linked(&self, identity: &Identity) -> bool {
        let id = self.id_of(identity);
        let alone = !self.in_file.contains_key(identity) && self.identities_of(&id) == [identity.clone()];
        alone && !self.is_a_sponsor(&id)
    }

    pub(crate) fn link(&mut self, records: &mut dyn Records, identity: &Identity, owner: &Identity) {
        let anchor = self.anchor_of(owner).clone();
        self.standings.take(records, identity);
        self.links.put(records, Link { identity: identity.clone(), anchor });
    }

    /// Returns whether `identity` was linked to `owner` from chat.
    pub(crate) fn unlink(&mut self, records: &mut dyn Records, identity: &Identity, owner: &PersonId) -> bool {
        let theirs = self.links.get(identity).is_some_and(|link| self.id_of(&link.anchor) == *owner);
        if theirs {
            self.links.take(records, identity);
            self.standings.take(records, identity);
        }
        theirs
    }

    fn amend(&mut self, records: &mut dyn Records, identity: &Identity, change: impl FnOnce(&mut Standing)) {
        let blank = || Standing {
            identity: identity.clone(),
            name: String::new(),
            role: None,
            file_role: None,
            team_member: false,
        };
        let mut standing = self.standings.take(records, identity).unwrap_or_else(blank);
        change(&mut standing);
        self.standings.put(records, standing);
    }

    fn anchor_of<'a>(&'a self, identity: &'a Identity) -> &'a Identity {
        self.links.get(identity).filter(|_| !self.in_file.contains_key(identity)).map_or(identity, |link| &link.anchor)
    }

    pub(crate) fn id_of(&self, identity: &Identity) -> PersonId {
        let anchor = self.anchor_of(identity);
        self.in_file.get(anchor).cloned().unwrap_or_else(|| PersonId::new(anchor))
    }

    fn role_of(&self, id: &PersonId) -> Option<Role> {
        let file_role = self.settings.people.get(id).map(|person| person.role);
        let identities = self.identities_of(id);
        let standings = || identities.iter().filter_map(|identity| self.standings.get(identity));
        if file_role == Some(Role::Blocked) || standings().any(|standing| standing.role == Some(Role::Blocked)) {
            return Some(Role::Blocked);
        }
        let from_chat =
            standings().filter(|standing| standing.file_role == file_role).find_map(|standing| standing.role);
        let as_member = || {
            let mut memberships = standings().filter(|standing| standing.team_member);
            memberships.find_map(|standing| self.settings.channel(&standing.identity.channel).members_are)
        };
        from_chat.or(file_role).or_else(as_member)
    }
}
