//! Line drawings on a grid of 24.

use maud::{Markup, Render, html};

#[derive(Clone, Copy)]
pub(crate) enum Icon {
    Chat,
    Question,
    People,
    Rule,
    Clock,
    Signal,
    Chart,
    Log,
    Clip,
    Send,
    Theme,
    Leave,
    Prompt,
    Download,
}

impl Render for Icon {
    fn render(&self) -> Markup {
        let outline = match self {
            Self::Chat => "M7 4h10a3 3 0 0 1 3 3v7a3 3 0 0 1-3 3H9l-5 4V7a3 3 0 0 1 3-3Z",
            Self::Question => "M3 13l3-8h12l3 8v4a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2Zm0 0h5l1.5 2.5h5L16 13h5",
            Self::People => {
                "M9 4a3.5 3.5 0 1 0 .01 0ZM3 20a6 5.5 0 0 1 12 0M16 4.5a3.2 3.2 0 0 1 0 6m2 4.5c2 1 3 3 3 5"
            }
            Self::Rule => "M12 3l7.5 3v6c0 4-3 7.5-7.5 9-4.5-1.5-7.5-5-7.5-9V6Zm-3 9 2 2 4-4",
            Self::Clock => "M12 3.5a8.5 8.5 0 1 0 .01 0ZM12 8v4.5l3 1.5",
            Self::Signal => {
                "M12 10.5a1.5 1.5 0 1 0 .01 0ZM8 8a6 6 0 0 0 0 8m8-8a6 6 0 0 1 0 8M5 5a10 10 0 0 0 0 14M19 5a10 10 0 0 1 0 14"
            }
            Self::Chart => "M4 20h16M7 16v-4m5 4V5m5 11V9",
            Self::Log => "M7 3h10a2 2 0 0 1 2 2v14a2 2 0 0 1-2 2H7a2 2 0 0 1-2-2V5a2 2 0 0 1 2-2Zm2 5h6m-6 4h6m-6 4h3",
            Self::Clip => "M17.5 8v7.5a5.5 5.5 0 0 1-11 0V7a3.75 3.75 0 0 1 7.5 0v8a2 2 0 0 1-4 0V8",
            Self::Send => "M12 19V5m-6 6 6-6 6 6",
            Self::Theme => "M20 14A8.5 8.5 0 1 1 10 4a7 7 0 0 0 10 10Z",
            Self::Leave => "M10 4H6a2 2 0 0 0-2 2v12a2 2 0 0 0 2 2h4m6-12 4 4-4 4m4-4H10",
            Self::Prompt => "M5 7l5 5-5 5m8 0h6",
            Self::Download => "M12 4v11m-4-4 4 4 4-4M5 20h14",
        };
        html! { svg.icon viewBox="0 0 24 24" aria-hidden="true" { path d=(outline) {} } }
    }
}
