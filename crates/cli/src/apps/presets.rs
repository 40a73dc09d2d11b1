//! How the tools of well-known apps are classified.

use std::{
    collections::{BTreeMap, HashMap},
    sync::LazyLock,
};

use countersign_tools::ToolClass;
use countersign_types::Effect;
use serde::Deserialize;

const DATA: &str = include_str!("presets.toml");

/// Its keys are explained beside the data.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Preset {
    pub(super) about: String,
    read: Vec<String>,
    own: Vec<String>,
    open: Vec<String>,
    visible: Vec<String>,
    remote: bool,
    approve_on: HashMap<String, String>,
}

pub(crate) fn all() -> &'static BTreeMap<String, Preset> {
    #[expect(clippy::expect_used, reason = "the data are part of the program, and a test reads them")]
    static ALL: LazyLock<BTreeMap<String, Preset>> = LazyLock::new(|| toml::from_str(DATA).expect("valid presets"));
    &ALL
}

impl Preset {
    fn tools(&self) -> impl Iterator<Item = (&String, Effect)> {
        let Self { read, own, open, visible, .. } = self;
        let lists = [(read, Effect::Read), (own, Effect::Own), (open, Effect::Open), (visible, Effect::Visible)];
        lists.into_iter().flat_map(|(tools, effect)| tools.iter().map(move |tool| (tool, effect)))
    }

    pub(crate) fn classes(&self) -> HashMap<String, ToolClass> {
        let class = |tool: &String, effect| ToolClass {
            effect: Some(effect),
            approve_on: self.approve_on.get(tool).cloned(),
            outbound: Some(self.remote && effect != Effect::Read),
        };
        self.tools().map(|(tool, effect)| (tool.clone(), class(tool, effect))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tool_has_one_effect_and_no_card_for_a_visible_write_hides_its_content() {
        assert!(all().len() > 10);
        for (name, preset) in all() {
            let classes = preset.classes();
            assert_eq!(classes.len(), preset.tools().count(), "{name}");
            assert!(preset.approve_on.keys().all(|tool| classes.contains_key(tool)));
            assert!(preset.visible.iter().all(|tool| !preset.approve_on.contains_key(tool)), "{name}");
        }
    }

    #[test]
    fn changes_that_depend_on_their_content_are_open_and_messages_are_visible() {
        for (preset, tool, effect) in [
            ("google-workspace", "manage_event", Effect::Open),
            ("google-workspace", "create_drive_file", Effect::Open),
            ("google-workspace", "send_gmail_message", Effect::Visible),
            ("figma-console", "figma_post_comment", Effect::Open),
            ("slack", "reactions_add", Effect::Open),
            ("slack", "conversations_add_message", Effect::Visible),
            ("minimax", "generate_video", Effect::Open),
        ] {
            let class = all()[preset].classes().remove(tool).unwrap();
            assert_eq!((class.effect, class.outbound), (Some(effect), Some(true)), "{tool}");
        }
    }
}
