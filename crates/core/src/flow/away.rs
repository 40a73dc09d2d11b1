//! A sponsor who is away, and the deputy who answers for them meanwhile.

use countersign_types::{
    AgentName, Identity, Text,
    typed::{first_word, unwrap_code},
};
use jiff::civil::Time;

use super::{Workspace, inbound::Heard, venue::Venue};
use crate::{
    Role,
    absences::Absence,
    audit::{Entry, Kind},
    conversations::Origin,
    moment,
    people::Person,
    post::{Address, Letter},
    questions::{Ground, Question, QuestionId, Subject},
    step::Step,
    wording,
};

const ENDINGS: [&str; 5] = ["off", "end", "back", "no", "cancel"];

impl Workspace {
    pub(super) fn away(&mut self, step: &mut Step, heard: &Heard, arguments: &str) -> Text {
        let sponsor = heard.person;
        if ENDINGS.iter().any(|ending| unwrap_code(arguments).trim_end_matches(['.', '!']).eq_ignore_ascii_case(ending))
        {
            if let Some(absence) = self.absences.end(step.records, &sponsor.id) {
                self.absence_ended(step, &absence, Some(&sponsor.identity));
            }
        } else if !arguments.is_empty() {
            match self.read_absence(step, sponsor, arguments) {
                Ok(absence) => self.absence_began(step, sponsor, &absence),
                Err(mistake) => return mistake,
            }
        }
        let Some(absence) = self.absences.of(&sponsor.id) else { return wording::not_away() };
        wording::away(&self.back_at(absence), self.deputy_in(absence).as_ref())
    }

    fn read_absence(&self, step: &Step, sponsor: &Person, arguments: &str) -> Result<Absence, Text> {
        let (when, who) = split_off_deputy(arguments);
        let deputy = who.map(|who| self.eligible_deputy(sponsor, who)).transpose()?;
        let until = match self.absences.of(&sponsor.id) {
            Some(current) if when.trim().is_empty() => current.until,
            _ => {
                let now = step.now.to_zoned_datetime((*self.settings.timezone).clone());
                moment(&when, &now, Time::midnight()).map_err(wording::bad_absence)?.timestamp()
            }
        };
        Ok(Absence { sponsor: sponsor.id.clone(), until, deputy })
    }

    /// Of their accounts that can be believed, one that the bot can write to first is best.
    fn eligible_deputy(&self, sponsor: &Person, who: &str) -> Result<Identity, Text> {
        let named = self.people.named(unwrap_code(who).trim_start_matches('@'));
        let person =
            named.and_then(|identity| self.people.find(&identity)).ok_or_else(|| wording::no_such_person(who))?;
        if person.id == sponsor.id || person.role != Role::Teammate {
            return Err(wording::deputies_are_teammates());
        }
        if person.identity == Identity::demo_teammate() {
            return Err(wording::demo_stays_alone());
        }
        let accounts = [person.identity].into_iter().chain(self.people.identities_of(&person.id));
        let believed = accounts.filter(|identity| self.settings.channel(&identity.channel).vouches);
        believed
            .min_by_key(|identity| !self.settings.channel(&identity.channel).pushes)
            .ok_or_else(wording::senders_not_trusted)
    }

    fn absence_began(&mut self, step: &mut Step, sponsor: &Person, absence: &Absence) {
        let before = self.absences.of(&sponsor.id).and_then(|before| before.deputy.clone());
        self.absences.begin(step.records, absence.clone());
        let entry = Entry { person: Some(&sponsor.id), by: Some(&sponsor.identity), ..Entry::new(Kind::Away) };
        Entry { detail: Some(&wording::absence_summary(absence)), ..entry }.record(step);
        if let Some(deputy) = &absence.deputy {
            self.post
                .send(step, Letter::new(Address::direct(deputy), wording::deputised(sponsor, &self.back_at(absence))));
        }
        self.relieve(step, absence, before.filter(|before| Some(before) != absence.deputy.as_ref()).as_ref());
    }

    /// With nobody to have ended it, its time has come.
    pub(super) fn absence_ended(&mut self, step: &mut Step, absence: &Absence, by: Option<&Identity>) {
        Entry { person: Some(&absence.sponsor), by, ..Entry::new(Kind::Back) }.record(step);
        self.relieve(step, absence, absence.deputy.as_ref());
    }

    fn relieve(&mut self, step: &mut Step, absence: &Absence, deputy: Option<&Identity>) {
        if let Some(deputy) =
            deputy.filter(|deputy| self.people.find(deputy).is_some_and(|it| it.role != Role::Blocked))
        {
            self.post.send(step, Letter::new(Address::direct(deputy), wording::relieved(&absence.sponsor)));
        }
        self.review_approvers(step);
    }

    fn back_at(&self, absence: &Absence) -> String {
        wording::zoned_time(absence.until, &self.settings.timezone)
    }

    pub(super) fn deputy_at(&self, agent: &AgentName) -> Option<Person> {
        self.deputy_in(self.absences.of(&self.sponsor_of(agent)?.person.id)?)
    }

    /// Looked up afresh each time, so that a changed role ends a deputy's say at once.
    fn deputy_in(&self, absence: &Absence) -> Option<Person> {
        let deputy = self.people.find(absence.deputy.as_ref()?)?;
        (deputy.role == Role::Teammate && self.settings.channel(&deputy.identity.channel).vouches).then_some(deputy)
    }

    /// Who stands in for the sponsor on such a question, if anyone does.
    pub(super) fn deputy_for(&self, origin: &Origin, subject: &Subject) -> Option<Person> {
        subject.proposal().filter(|proposal| proposal.ground == Ground::Permission)?;
        let deputy = self.deputy_at(&origin.conversation.agent)?;
        (deputy.id != origin.conversation.person).then_some(deputy)
    }

    /// The deputy that a question was put to, as long as they still stand in.
    pub(super) fn deputy_with(&self, question: &Question) -> Option<Person> {
        let put_to = question.deputy.as_ref()?;
        self.deputy_for(&question.origin, &question.subject).filter(|deputy| deputy.identity == *put_to)
    }

    pub(super) fn answers_as_deputy(&self, person: &Person, question: &Question) -> bool {
        self.settings.channel(&person.identity.channel).vouches
            && self.deputy_with(question).is_some_and(|deputy| deputy.id == person.id)
    }

    /// What an asker should know of the sponsor's absence.
    pub(super) fn word_of_absence(&self, origin: &Origin, sponsor: &Person) -> Option<Text> {
        let absence = self.absences.of(&sponsor.id).filter(|_| origin.conversation.person != sponsor.id)?;
        Some(wording::sponsor_is_away(sponsor, &self.back_at(absence)))
    }

    /// Puts to the sponsors whatever waits with someone who no longer stands in for them.
    pub(super) fn recall_from_deputies(&mut self, step: &mut Step) {
        let stranded = self.questions.with_deputies().filter(|question| self.deputy_with(question).is_none());
        for id in stranded.map(|question| question.id.clone()).collect::<Vec<_>>() {
            self.hand_back(step, &id);
        }
    }

    /// The sponsor has not seen it yet, so it gets its whole wait again.
    pub(super) fn hand_back(&mut self, step: &mut Step, id: &QuestionId) {
        let copies = self.questions.start_over(step, id, self.settings.timeouts.delivery);
        let Some(question) = self.questions.waiting(id).cloned() else { return };
        for copy in &copies {
            self.withdraw_card(step, &question, copy);
        }
        let sponsor = self.sponsor_of(&question.origin.conversation.agent);
        if !sponsor.is_some_and(|sponsor| self.post_card(step, &question, Venue::reports_of(&sponsor))) {
            self.drop_if_unseen(step, id);
        }
    }
}

/// Takes `deputy WHO` out of the arguments, wherever it stands.
fn split_off_deputy(arguments: &str) -> (String, Option<&str>) {
    let at = arguments.to_ascii_lowercase().find("deputy");
    let Some((before, after)) = at.and_then(|at| arguments.split_at_checked(at)) else {
        return (arguments.into(), None);
    };
    let (who, rest) = first_word(first_word(after).1);
    let before = before.trim_end().trim_end_matches("with").trim_end_matches('[');
    (format!("{before} {rest}"), Some(who.trim_end_matches([',', '.', ']'])))
}
