//! Slack's listings, a page at a time.

use serde::de::DeserializeOwned;

use crate::{
    api::Api,
    failure::Failure,
    ids::Ts,
    wire::{Lenient, Page},
};

const MESSAGES_ON_A_PAGE: &str = "100";
const IDS_ON_A_PAGE: &str = "500";

pub(crate) struct Listing<'a> {
    method: &'static str,
    arguments: Vec<(&'static str, &'a str)>,
    /// Empty before the first page, and `None` after the last.
    cursor: Option<String>,
}

impl<'a> Listing<'a> {
    /// The chats that the bot is in.
    pub(crate) fn chats(kinds: &'a str) -> Self {
        Self::new("users.conversations", vec![("types", kinds), ("exclude_archived", "true"), ("limit", IDS_ON_A_PAGE)])
    }

    pub(crate) fn members(channel: &'a str) -> Self {
        Self::new("conversations.members", vec![("channel", channel), ("limit", IDS_ON_A_PAGE)])
    }

    /// A chat's messages, newest first, without the replies in its threads.
    pub(crate) fn history(channel: &'a str) -> Self {
        Self::new("conversations.history", vec![("channel", channel), ("limit", MESSAGES_ON_A_PAGE)])
    }

    /// A thread's root, however old, and its replies after `oldest`.
    pub(crate) fn replies(channel: &'a str, root: &'a str, oldest: &'a Ts) -> Self {
        let arguments =
            vec![("channel", channel), ("ts", root), ("oldest", oldest.as_str()), ("limit", MESSAGES_ON_A_PAGE)];
        Self::new("conversations.replies", arguments)
    }

    /// The next page, if there is one. After a failure it can be asked for again.
    pub(crate) async fn next<T: DeserializeOwned>(&mut self, api: &Api) -> Result<Option<Vec<T>>, Failure> {
        let Some(cursor) = self.cursor.as_deref() else { return Ok(None) };
        let mut arguments = self.arguments.clone();
        arguments.extend((!cursor.is_empty()).then_some(("cursor", cursor)));
        let mut page: Page<Lenient<T>> = api.get(self.method, &arguments).await?;
        self.cursor = page.next_cursor();
        Ok(Some(page.items.into_iter().filter_map(Lenient::read).collect()))
    }

    fn new(method: &'static str, arguments: Vec<(&'static str, &'a str)>) -> Self {
        Self { method, arguments, cursor: Some(String::new()) }
    }
}
