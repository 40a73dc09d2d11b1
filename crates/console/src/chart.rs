//! Bar charts by day. Positions are percentages, so that a chart fills any width and its labels keep their size.

use jiff::civil::Date;
use maud::{Markup, Render, html};

const GRID_LINES: u64 = 2;
const DAYS_BETWEEN_LABELS: usize = 7;

pub(crate) struct Chart<'a, const N: usize> {
    pub(crate) title: &'a str,
    /// What is stacked in each bar, from the bottom.
    pub(crate) series: [&'a str; N],
    pub(crate) days: Vec<(Date, [u64; N])>,
    /// The distances between grid lines that read well, in rising order. They repeat, times the last.
    pub(crate) steps: &'a [u64],
    pub(crate) spell: fn(u64) -> String,
}

pub(crate) const DECIMAL_STEPS: &[u64] = &[1, 2, 5, 10];

impl<const N: usize> Chart<'_, N> {
    fn step(&self, highest: u64) -> u64 {
        let base = self.steps.last().copied().unwrap_or(10);
        let scales = std::iter::successors(Some(1_u64), |scale| scale.checked_mul(base));
        let mut steps = scales.flat_map(|scale| self.steps.iter().map(move |step| step.saturating_mul(scale)));
        steps.find(|step| step.saturating_mul(GRID_LINES) >= highest).unwrap_or(highest)
    }

    fn plot(&self, highest: u64) -> Markup {
        let step = self.step(highest);
        let top = step.saturating_mul(GRID_LINES);
        // Each day has ten parts, of which its bar takes the middle six.
        let across = |day: usize, part: u64| percent(10 * day as u64 + part, 10 * self.days.len() as u64);
        html! {
            svg.chart role="img" aria-label={ (self.title) ", by day. The figures follow as a table." } {
                @for line in 0..=GRID_LINES {
                    @let y = percent(GRID_LINES - line, GRID_LINES);
                    line x1="0" x2="100%" y1=(y) y2=(y) {}
                    text x="-8" y=(y) dy="4" text-anchor="end" { ((self.spell)(line * step)) }
                }
                @for (day, (date, values)) in self.days.iter().enumerate() {
                    @for (number, (name, value)) in self.series.iter().zip(values).enumerate().filter(|(_, (_, value))| **value > 0) {
                        @let stacked: u64 = values.iter().take(number + 1).sum();
                        rect class={ "series-" (number) } x=(across(day, 2)) width=(across(0, 6)) rx="1.5"
                            y=(percent(top.saturating_sub(stacked), top)) height=(percent(*value, top)) {
                            title { (label(*date)) ". " (name) ": " ((self.spell)(*value)) }
                        }
                    }
                    @if (self.days.len() - 1 - day).is_multiple_of(DAYS_BETWEEN_LABELS) {
                        text x=(across(day, 5)) y="100%" dy="18" text-anchor="middle" { (label(*date)) }
                    }
                }
            }
        }
    }
}

impl<const N: usize> Render for Chart<'_, N> {
    fn render(&self) -> Markup {
        let highest = self.days.iter().map(|(_, values)| values.iter().sum()).max().unwrap_or(0);
        html! {
            section.panel.padded.stack {
                div.row.spread {
                    h2 { (self.title) }
                    @if N > 1 { ul.legend.row { @for (number, name) in self.series.iter().enumerate() { li class={ "series-" (number) } { (name) } } } }
                }
                @if highest == 0 { p.blank { "Nothing in these " (self.days.len()) " days" } } @else {
                    div.plot { (self.plot(highest)) }
                    details {
                        summary.hint { "Show the figures" }
                        table {
                            thead { tr { th scope="col" { "Day" } @for name in self.series { th scope="col" { (name) } } } }
                            tbody { @for (date, values) in self.days.iter().rev().filter(|(_, values)| *values != [0; N]) {
                                tr {
                                    td data-label="Day" { (label(*date)) }
                                    @for (name, value) in self.series.iter().zip(values) { td data-label=(name) { ((self.spell)(*value)) } }
                                }
                            } }
                        }
                    }
                }
            }
        }
    }
}

fn percent(part: u64, whole: u64) -> String {
    let hundredths = (u128::from(part) * 10_000).checked_div(whole.into()).unwrap_or(0);
    format!("{}.{:02}%", hundredths / 100, hundredths % 100)
}

fn label(date: Date) -> String {
    date.strftime("%-d %b").to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chart(values: [u64; 2]) -> Chart<'static, 2> {
        let days = vec![(Date::ZERO, [0, 0]), (Date::MAX, values)];
        Chart {
            title: "Things",
            series: ["Some", "More"],
            days,
            steps: DECIMAL_STEPS,
            spell: |count| count.to_string(),
        }
    }

    #[test]
    fn the_scale_is_the_lowest_round_one_that_holds_every_bar() {
        let steps = [1, 2, 3, 10, 11, 41, 999, 1001].map(|highest| chart([0, 0]).step(highest));
        assert_eq!(steps, [1, 1, 2, 5, 10, 50, 500, 1000]);
    }

    #[test]
    fn a_days_series_are_stacked() {
        let drawn = chart([5, 2]).render().into_string();
        for place in [r#"y="50.00%" height="50.00%""#, r#"y="30.00%" height="20.00%""#] {
            assert!(drawn.contains(&format!(r#"x="60.00%" width="30.00%" rx="1.5" {place}"#)), "{drawn}");
        }
    }
}
