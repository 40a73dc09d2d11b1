//! The last 30 days in figures.

use std::{cmp::Reverse, collections::BTreeMap};

use countersign_core::admin::{Day, UsageView};
use jiff::civil::Date;
use maud::{Markup, html};

use crate::{
    chart::{Chart, DECIMAL_STEPS},
    frame::{Frame, Page, Section},
    guard::Trouble,
    parts::{Names, grouped, heading, panel, table},
    visit::Admin,
};

const DAYS: usize = 30;
const TIME_STEPS: &[u64] = &[1, 2, 5, 10, 15, 30, 60];

pub(crate) async fn show(Admin(member): Admin) -> Result<Page, Trouble> {
    let (days, usage, names) = member.view(|view| (view.days(DAYS), view.usage(), Names::of(view))).await?;
    let total = |figure: fn(&Day) -> u64| days.iter().map(figure).sum::<u64>();
    let mean = total(|day| day.seconds_to_answer).checked_div(total(|day| approved(day) + day.refused + day.answered));
    let figures = [
        ("Approved", grouped(total(approved))),
        ("Refused", grouped(total(|day| day.refused))),
        ("Mean answer time", mean.map_or_else(|| "–".into(), brief_time)),
        ("Model tokens", brief_count(total(|day| day.tokens))),
    ];
    let outcomes =
        by_day(&days, |day| [approved(day), day.refused, day.answered + day.expired + day.dropped + day.cancelled]);
    // An answer within the second still gets a bar.
    let waits = by_day(&days, |day| [day.mean_time_to_answer().map_or(0, |time| time.as_secs().max(1))]);
    let tokens = by_day(&days, |day| [day.tokens]);
    let content = html! {
        (heading("Usage", "The last 30 days, by UTC.", &html! {}))
        dl.figures { @for (name, figure) in figures { div.panel.padded { dt { (name) } dd { (figure) } } } }
        div.charts {
            (Chart { title: "Approvals", series: ["Approved", "Refused", "Other"], days: outcomes, steps: DECIMAL_STEPS, spell: grouped })
            (Chart { title: "Time to answer", series: ["Mean"], days: waits, steps: TIME_STEPS, spell: brief_time })
            (Chart { title: "Model tokens", series: ["Tokens"], days: tokens, steps: DECIMAL_STEPS, spell: brief_count })
        }
        @if !usage.is_empty() { (panel("Tokens by person", &by_person(&usage, &names))) }
    };
    Frame::new(Section::Usage, "Usage").around(&member, &content).await
}

fn approved(day: &Day) -> u64 {
    day.approved + day.always_allowed
}

fn by_day<const N: usize>(days: &[Day], figures: impl Fn(&Day) -> [u64; N]) -> Vec<(Date, [u64; N])> {
    days.iter().map(|day| (day.date, figures(day))).collect()
}

fn by_person(usage: &[UsageView], names: &Names) -> Markup {
    let mut totals = BTreeMap::<_, u64>::new();
    for UsageView { agent, person, tokens, .. } in usage {
        *totals.entry((agent, person)).or_default() += tokens;
    }
    let mut totals: Vec<_> = totals.into_iter().collect();
    totals.sort_by_key(|&((agent, _), tokens)| (agent, Reverse(tokens)));
    let rows = totals.into_iter().enumerate().map(|(number, ((agent, person), tokens))| {
        let person =
            person.as_ref().map_or_else(|| html! { strong { "In all" } }, |person| names.show(person.as_str()));
        (format!("tokens-{number}"), [person, html! { (agent.as_str()) }, html! { (grouped(tokens)) }])
    });
    table(["Person", "Agent", "Tokens"], rows)
}

fn brief_time(seconds: u64) -> String {
    in_units(seconds, &[(3600, " h"), (60, " min"), (1, " s")])
}

fn brief_count(count: u64) -> String {
    in_units(count, &[(1_000_000_000, "B"), (1_000_000, "M"), (1000, "k"), (1, "")])
}

/// In the largest unit that fits, to one decimal.
fn in_units(amount: u64, units: &[(u64, &str)]) -> String {
    let &(size, unit) = units.iter().find(|(size, _)| amount >= *size).or(units.last()).unwrap_or(&(1, ""));
    match amount.saturating_mul(10).saturating_add(size / 2) / size {
        tenths if tenths.is_multiple_of(10) => format!("{}{unit}", tenths / 10),
        tenths => format!("{}.{}{unit}", tenths / 10, tenths % 10),
    }
}
