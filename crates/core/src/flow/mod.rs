//! How each event moves through the modules that own the state. Each file here is one kind of journey.

mod accounts;
mod acts;
mod addressing;
mod answers;
mod asking;
mod away;
mod calls;
mod commands;
mod creating;
mod delivery;
mod door;
mod evidence;
mod inbound;
mod injection;
mod judging;
mod own_calls;
mod pausing;
mod restoring;
mod reviews;
mod routine_calls;
mod routine_commands;
mod routines;
mod rules;
mod sign_in;
mod stopping;
mod succession;
mod task_commands;
mod task_view;
mod tasks;
mod turns;
mod usage;
mod venue;
mod view;
mod writes;

use std::{collections::HashSet, fmt, sync::Arc, time::Duration};

use countersign_types::{AgentName, Digest, Outcome};
use jiff::Timestamp;
use rand::{SeedableRng, rngs::StdRng};
use serde_json::{Value, json};

use self::venue::Sightings;
pub use self::{
    task_view::{RoutineFilter, RoutinePage, RoutineView, TaskFilter, TaskPage, TaskView},
    view::View,
};
use crate::{
    Event, Order, Queues, Records, Settings,
    absences::Absences,
    accounts::Accounts,
    albums::Albums,
    archive,
    audit::{self, Entry, Kind},
    conversations::Conversations,
    format::{self, UnfitStore},
    gate::{Check, Grants, Noes, Rules, Suspects, Writes},
    history,
    ignored::Ignored,
    marks,
    pauses::Pauses,
    people::{Codes, Door, People, Sponsor, Stranger},
    post::Post,
    questions::{Closed, Questions},
    review::{links, trail},
    rooms,
    roster::Roster,
    routines::Routines,
    routing,
    sign_in::{Pass, Session},
    step::Step,
    table::{Live, Name, Table},
    tasks::Tasks,
};

const SETTINGS: Table<(), Value> = Table::new(Name::Configuration);

const FIRST_PRUNING: Duration = Duration::from_mins(1);
const PRUNING_INTERVAL: Duration = Duration::from_hours(1);
const PRUNING_PAUSE: Duration = Duration::from_millis(100);

/// One team's live state.
pub struct Workspace {
    /// The file, with the agents that were created from chat.
    settings: Arc<Settings>,
    roster: Roster,
    rng: StdRng,
    people: People,
    codes: Codes,
    door: Door,
    accounts: Accounts,
    ignored: Ignored,
    absences: Absences,
    pauses: Pauses,
    passes: Live<Pass>,
    sessions: Live<Session>,
    albums: Albums,
    conversations: Conversations,
    questions: Questions,
    rules: Rules,
    grants: Grants,
    noes: Noes,
    suspects: Suspects,
    unfit_reviewers: HashSet<AgentName>,
    writes: Writes,
    sightings: Sightings,
    post: Post,
    tasks: Tasks,
    routines: Routines,
    routines_rest_until: Timestamp,
    prune_at: Timestamp,
}

impl Workspace {
    /// Loads a workspace under the settings that it last ran with, and takes nothing up. It is for views and acts while
    /// no gateway runs. There is none if no gateway ever has.
    pub fn at_rest(seed: [u8; 32], now: Timestamp, records: &mut dyn Records) -> Result<Option<Self>, UnfitStore> {
        format::check(records)?;
        let settings = SETTINGS.get(records, &()).and_then(|stored| serde_json::from_value(stored).ok());
        Ok(settings.map(|settings| Self::load(settings, seed, &mut Step::new(now, records))))
    }

    fn load(settings: Arc<Settings>, seed: [u8; 32], step: &mut Step) -> Self {
        let roster = Roster::load(step.records, settings);
        let settings = roster.settings();
        Self {
            rng: StdRng::from_seed(seed),
            people: People::load(step.records, Arc::clone(&settings)),
            codes: Codes::default(),
            door: Door::default(),
            roster,
            accounts: Accounts::load(step.records),
            ignored: Ignored::default(),
            absences: Absences::load(step.records),
            pauses: Pauses::load(step.records),
            passes: Live::load(step.records),
            sessions: Live::load(step.records),
            albums: Albums::load(step.records),
            conversations: Conversations::load(step.records),
            questions: Questions::load(step.records),
            rules: Rules::load(step.records),
            grants: Grants::load(step.records),
            noes: Noes::load(step.records),
            suspects: Suspects::load(step.records),
            writes: Writes::load(step.records),
            sightings: Sightings::default(),
            unfit_reviewers: HashSet::new(),
            post: Post::load(step.records, Arc::clone(&settings)),
            tasks: Tasks::load(step.records),
            routines: Routines::load(step.records),
            routines_rest_until: Timestamp::MIN,
            prune_at: step.after(FIRST_PRUNING),
            settings,
        }
    }

    /// Loads a workspace, and takes up whatever was under way. `seed` must be secret: pairing codes come from it.
    pub fn open(
        settings: Arc<Settings>,
        seed: [u8; 32],
        now: Timestamp,
        records: &mut dyn Records,
    ) -> Result<(Self, Vec<Order>), UnfitStore> {
        format::check(records)?;
        // Written every time, so that the first commit shows whether the store can be written at all.
        format::stamp(records);
        let mut step = Step::new(now, records);
        let mut workspace = Self::load(settings, seed, &mut step);
        let restored = workspace.note_restore(&mut step);
        workspace.post.resume(&mut step);
        workspace.record_configuration(&mut step);
        step.orders.push(workspace.roster.muster());
        workspace.offer_pairing(&mut step);
        workspace.review_accounts(&mut step);
        match restored {
            Some(restored) => workspace.settle_restore(&mut step, &restored),
            None => workspace.recover_turns(&mut step),
        }
        workspace.cancel_orphaned_questions(&mut step);
        workspace.review_approvers(&mut step);
        workspace.recover_writes(&mut step);
        workspace.adopt_routines_in_file(&mut step);
        workspace.settle_tasks(&mut step);
        Ok((workspace, step.orders))
    }

    pub fn handle(&mut self, event: Event, now: Timestamp, records: &mut dyn Records) -> Vec<Order> {
        let step = &mut Step::new(now, records);
        // First, so that nothing past its time is ever used.
        self.pass_deadlines(step);
        self.dispatch(step, event);
        self.settle_tasks(step);
        self.respond_to_requests(step);
        std::mem::take(&mut step.orders)
    }

    fn dispatch(&mut self, step: &mut Step, event: Event) {
        match event {
            call if self.waits_for_resume(&call) => self.pauses.calls.push(call),
            Event::Arrived(arrival) => self.arrived(step, arrival),
            Event::Marked { channel, name, value } => marks::set(step.records, channel, name, value),
            Event::Filed { channel, filing } => archive::file(step, channel, filing, self.settings.timeouts.history),
            Event::SignIn(change) => self.change_sign_ins(step, change),
            Event::Requested { ticket, message, wait } => self.requested(step, ticket, *message, wait),
            Event::RequestEnded { ticket, responded } => self.post.end_request(step, ticket, responded),
            Event::Called { ticket, caller, intent, call, described } => {
                let verdict = self.called(step, &caller, &intent, &call, *described);
                step.orders.push(Order::Verdict(ticket, verdict));
            }
            Event::Consulted { ticket, caller, question, choices } => {
                let verdict = self.consulted(step, &caller, &question, &choices);
                step.orders.push(Order::Verdict(ticket, verdict));
            }
            Event::Ran { receipt, result } => self.ran(step, &receipt, &result),
            Event::Performed { ticket, receipt, call } => {
                let result = self.performed(step, &receipt, call);
                step.orders.push(Order::Done(ticket, result));
            }
            Event::Suspected { caller, suspicion } => self.suspected(step, &caller, &suspicion),
            Event::WriteEnded { write, result } => self.write_ended(step, write, result),
            Event::Remembered { turn, memory } => self.remembered(step, turn, memory),
            Event::Used { conversation, tokens } => self.used(step, &conversation, tokens),
            Event::UsedInReview { conversation, tokens } => self.used_in_review(step, &conversation, tokens),
            Event::Witnessed { caller, testimony } => self.witnessed(step, &caller, testimony),
            Event::TurnEnded { turn, end } => self.turn_ended(step, turn, end),
            Event::Delivered { id, result } => self.delivered(step, id, result),
            Event::Withheld { id } => self.withheld(step, id),
            Event::Reloaded(result) => Entry { detail: Some(&result), ..Entry::new(Kind::Reloaded) }.record(step),
            Event::Stopping => self.cut_turns_off(step),
            Event::Visited { ticket, key, visit } => self.visited(step, ticket, &key, visit),
            Event::Refreshed { connection, old, new } => self.refreshed(step, &connection, &old, new),
            Event::Tick => {
                self.run_due_routines(step);
                self.prune_if_due(step);
            }
        }
    }

    /// When the next [`Event::Tick`] is wanted.
    pub fn next_deadline(&self) -> Timestamp {
        let deadlines = [
            self.questions.next_deadline(),
            self.grants.next_deadline(),
            self.rules.next_deadline(),
            self.absences.next_deadline(),
            self.accounts.sign_ins.next_deadline(),
            self.albums.next_deadline(),
            self.passes.next_deadline(),
            self.sessions.next_deadline(),
            self.post.next_deadline(),
            self.next_slot(),
            self.codes.pairing_expires_at(),
        ];
        deadlines.into_iter().flatten().fold(self.prune_at, Timestamp::min)
    }

    pub fn queues(&self) -> Queues {
        let (inputs, turns) = self.conversations.totals();
        Queues { inputs, turns, questions: self.questions.total(), sends: self.post.unsent() }
    }

    fn pass_deadlines(&mut self, step: &mut Step) {
        self.noes.lift_lapsed(step, |it| self.pauses.holds(&it.agent) || self.tasks.is_queued(it));
        self.rules.uses.forget_old(step);
        self.suspects.clear_lapsed(step);
        self.end_lapsed_sign_ins(step);
        self.writes.forget_old(step);
        self.conversations.drop_uncollected(step);
        while let Some(rule) = self.rules.take_due(step) {
            rules::record_end(step, &rule, None);
        }
        while let Some(grant) = self.grants.take_due(step) {
            if self.pauses.holds(&grant.origin.conversation.agent) {
                self.grants.suspend(step.records, grant);
            } else {
                self.grant_expired(step, &grant);
            }
        }
        while let Some(question) = self.questions.take_due(step) {
            self.question_due(step, question);
        }
        while let Some(absence) = self.absences.take_due(step) {
            self.absence_ended(step, &absence, None);
        }
        while let Some(sign_in) = self.accounts.sign_ins.take_due(step.records, step.now) {
            self.end_sign_in(step, sign_in, Outcome::Expired);
        }
        while let Some(envelope) = self.post.take_overdue(step) {
            self.undelivered(step, &envelope, "it could not be sent in time");
        }
        while let Some(message) = self.albums.take_whole(step) {
            self.hear(step, message);
        }
        if self.codes.pairing_expires_at().is_some_and(|expiry| expiry <= step.now) {
            self.offer_pairing(step);
        }
    }

    fn prune_if_due(&mut self, step: &mut Step) {
        if step.now >= self.prune_at {
            self.sightings.prune(step.now);
            let audit = audit::prune(step, self.settings.timeouts.audit);
            let tables = [
                Post::prune,
                Closed::prune,
                Stranger::prune,
                Check::prune,
                rooms::prune,
                routing::prune,
                Roster::prune,
                archive::prune,
                history::prune,
                trail::prune,
                links::prune,
                Tasks::prune,
                crate::usage::prune,
                crate::days::prune,
            ];
            let more = tables.iter().fold(audit, |more, prune| prune(step) | more);
            self.prune_at = step.after(if more { PRUNING_PAUSE } else { PRUNING_INTERVAL });
        }
    }

    fn record_configuration(&self, step: &mut Step) {
        let settings = json!(self.roster.file);
        if SETTINGS.get(step.records, &()).as_ref() != Some(&settings) {
            SETTINGS.put(step.records, &(), &settings);
            let digest = Digest::of_json(settings);
            Entry { detail: Some(&digest.to_string()), ..Entry::new(Kind::Configured) }.record(step);
        }
    }

    fn sponsor_of(&self, agent: &AgentName) -> Option<Sponsor> {
        let mut sponsor = self.people.sponsor_of(self.settings.agent(agent)?)?;
        sponsor.reports.chat = self.post.moves.first(sponsor.reports.chat);
        Some(sponsor)
    }
}

impl fmt::Debug for Workspace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Workspace").finish_non_exhaustive()
    }
}
