//! Who gets in: strangers, pairing, linking and roles.

use countersign_types::{
    Identity, Incoming, Text,
    typed::{first_word, unwrap_code},
    unicode::display_name,
};

use super::{
    Workspace,
    inbound::{Heard, reply, sender_of},
};
use crate::{
    Order, Role,
    audit::{Entry, Kind},
    command::Command,
    conversations::Scope,
    people::{Purpose, Sponsor, Stranger},
    post::{Address, Letter},
    questions::Answer,
    step::Step,
    wording,
};

impl Workspace {
    /// The first agent's sponsor, who admits and blocks people.
    fn doorkeeper(&self) -> Option<Sponsor> {
        self.sponsor_of(&self.settings.agents.first()?.name)
    }

    pub(super) fn turn_away(&mut self, step: &mut Step, message: &Incoming, answer: Option<&Answer>) {
        let answers = answer.is_some_and(|answer| self.questions.waiting(&answer.id).is_some());
        if answers {
            self.post.send(step, reply(message, wording::not_yours_to_answer()));
        }
        let identity = message.identity();
        let known = Stranger::recall(step.records, &identity);
        if !message.addressed || known.as_ref().is_some_and(|stranger| stranger.sponsor_told) {
            return;
        }
        let name = display_name(&message.sender.name);
        let keeper = self.doorkeeper();
        let limit = self.settings.limits.notices_per_hour;
        let told = keeper.as_ref().filter(|keeper| self.door.may_disturb(step, &keeper.person.id, limit));
        if let Some(keeper) = told {
            self.post.send(step, Letter::new(keeper.reports.clone(), wording::stranger_knocked(&name, &identity)));
        }
        if known.is_none() {
            Entry { identity: Some(&identity), chat: Some(&message.chat), ..Entry::new(Kind::TurnedAway) }.record(step);
            let notice = match (&keeper, told) {
                (None, _) => wording::not_paired(),
                (_, told) => wording::not_admitted(&identity, told.is_none().then_some(limit)),
            };
            self.post.send(step, reply(message, notice));
        }
        if known.is_none() || told.is_some() {
            Stranger { name, address: sender_of(message), sponsor_told: told.is_some(), at: step.now }.remember(step);
        }
    }

    pub(super) fn observe_membership(&mut self, step: &mut Step, message: &Incoming) {
        if self.people.observe(step.records, message) {
            self.record_role(step, &message.identity(), None);
        }
    }

    pub(super) fn offer_pairing(&mut self, step: &mut Step) {
        if self.people.needs_pairing() {
            let code = self.codes.issue(step, &mut self.rng, Purpose::Sponsor);
            step.orders.push(Order::ShowPairingCode(code));
        }
    }

    pub(super) fn offer_link(&mut self, step: &mut Step, heard: &Heard) -> Text {
        self.unfit_for_codes(heard.message).unwrap_or_else(|| {
            wording::link_code(&self.codes.issue(step, &mut self.rng, Purpose::LinkTo(heard.person.identity.clone())))
        })
    }

    pub(super) fn redeem_code(&mut self, step: &mut Step, message: &Incoming, code: &str) {
        let identity = message.identity();
        // A code is spent even in the wrong place, since others may have seen it there.
        let redeemed = (!code.is_empty()).then(|| self.codes.redeem(step, &identity, code));
        let response = match (self.unfit_for_codes(message), &redeemed) {
            (_, None | Some(Err(_))) if !message.addressed => return,
            (_, None) => wording::usage(Command::Pair),
            (Some(refusal), _) => refusal,
            (None, Some(Err(wrong))) => wording::wrong_code(*wrong),
            (None, Some(Ok(Purpose::Sponsor))) => self.pair(step, message),
            (None, Some(Ok(Purpose::LinkTo(owner)))) => self.link(step, &identity, owner),
        };
        if matches!(redeemed, Some(Ok(Purpose::Sponsor))) {
            self.offer_pairing(step);
        }
        self.post.send(step, reply(message, response));
    }

    fn unfit_for_codes(&self, message: &Incoming) -> Option<Text> {
        if message.identity() == Identity::demo_teammate() {
            Some(wording::demo_stays_alone())
        } else if self.settings.channel(&message.chat.channel).vouches {
            (!message.chat.is_direct()).then(wording::codes_are_private)
        } else {
            Some(wording::senders_not_trusted())
        }
    }

    fn pair(&mut self, step: &mut Step, message: &Incoming) -> Text {
        self.pair_with(step, &message.identity(), &message.sender.name);
        wording::paired()
    }

    pub(super) fn pair_with(&mut self, step: &mut Step, identity: &Identity, name: &str) {
        Stranger::forget(step.records, identity);
        self.make_sponsor(step, identity, name);
        Entry { identity: Some(identity), chat: Some(&identity.direct_chat()), ..Entry::new(Kind::Paired) }
            .record(step);
    }

    fn link(&mut self, step: &mut Step, identity: &Identity, owner: &Identity) -> Text {
        let owner = self.people.find(owner).filter(|owner| owner.role != Role::Blocked && owner.identity != *identity);
        let Some(owner) = owner.filter(|_| self.people.can_be_linked(identity)) else { return wording::cannot_link() };
        if let Some(before) = self.people.find(identity) {
            self.call_off(step, &Scope::Person(before.id), |_| true);
        }
        Stranger::forget(step.records, identity);
        self.people.link(step.records, identity, &owner.identity);
        let entry = Entry { person: Some(&owner.id), identity: Some(identity), ..Entry::new(Kind::Linked) };
        Entry { by: Some(&owner.identity), ..entry }.record(step);
        self.review_approvers(step);
        self.post.send(step, Letter::new(Address::direct(&owner.identity), wording::linked(identity, &owner)));
        wording::linked(identity, &owner)
    }

    pub(super) fn unlink(&mut self, step: &mut Step, heard: &Heard, argument: &str) -> Text {
        let Ok(identity) = unwrap_code(argument).parse::<Identity>() else { return wording::usage(Command::Unlink) };
        if !self.settings.channel(&heard.message.chat.channel).vouches {
            return wording::senders_not_trusted();
        }
        let person = heard.person;
        let unlinked = self.people.unlink(step.records, &identity, &person.id);
        if unlinked {
            let entry = Entry { person: Some(&person.id), identity: Some(&identity), ..Entry::new(Kind::Unlinked) };
            Entry { by: Some(&person.identity), ..entry }.record(step);
            self.cancel_orphaned_questions(step);
            self.review_approvers(step);
        }
        wording::unlinked(&identity, unlinked)
    }

    pub(super) fn list_people(&mut self, step: &mut Step, heard: &Heard) -> Option<Text> {
        let Some(keeper) = self.doorkeeper().filter(|keeper| keeper.person.id == heard.person.id) else {
            return Some(wording::doorkeeper_only());
        };
        let everyone = self.people.everyone();
        let listing = wording::people(
            everyone.map(|person| (self.people.identities_of(&person.id), self.sponsored_by(&person.id), person)),
        );
        self.report(step, heard, &keeper, listing)
    }

    pub(super) fn change_role(&mut self, step: &mut Step, heard: &Heard, arguments: &str) -> Text {
        if self.doorkeeper().is_none_or(|keeper| keeper.person.id != heard.person.id) {
            return wording::doorkeeper_only();
        }
        let (who, role) = first_word(arguments);
        let Ok(role) = role.parse::<Role>() else { return wording::usage(Command::Role) };
        self.assign_role(step, unwrap_code(who), role, &heard.person.identity).unwrap_or_else(|refusal| refusal)
    }

    pub(super) fn assign_role(&mut self, step: &mut Step, who: &str, role: Role, by: &Identity) -> Result<Text, Text> {
        let identity = self.people.named(who).ok_or_else(|| wording::no_such_person(who))?;
        if self.people.is_a_sponsor(&self.people.id_of(&identity)) {
            return Err(wording::sponsors_keep_their_role());
        }
        if role != Role::Blocked && self.people.role_in_file(&identity) == Some(Role::Blocked) {
            return Err(wording::blocked_in_file());
        }
        let stranger = Stranger::forget(step.records, &identity);
        self.people.set_role(step.records, &identity, stranger.as_ref().map_or("", |stranger| &stranger.name), role);
        self.record_role(step, &identity, Some(by));
        if let Some(stranger) = stranger.filter(|_| role != Role::Blocked) {
            self.post.send(step, Letter::new(stranger.address, wording::admitted(role)));
        }
        self.people.find(&identity).as_ref().map(wording::role_changed).ok_or_else(|| wording::no_such_person(who))
    }

    /// Records someone's new role, and ends their work if they have lost their place.
    pub(super) fn record_role(&mut self, step: &mut Step, identity: &Identity, by: Option<&Identity>) {
        let person = self.people.find(identity);
        let role = person.as_ref().map_or_else(|| "stranger".into(), |person| person.role.to_string());
        let id = self.people.id_of(identity);
        Entry { person: Some(&id), identity: Some(identity), by, detail: Some(&role), ..Entry::new(Kind::RoleChanged) }
            .record(step);
        if person.is_none_or(|person| person.role == Role::Blocked) {
            self.call_off(step, &Scope::Person(id), |_| true);
        }
        self.review_approvers(step);
    }
}
