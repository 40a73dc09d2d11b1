//! The gateway's commands as the application's slash commands.

use countersign_types::MenuItem;
use serde_json::{Value, json};
use serenity::{
    http::{LightMethod, Route},
    model::{
        application::{CommandOptionType, CommandType},
        id::ApplicationId,
    },
};

use crate::{
    rest::{Failure, Rest},
    wire::Identified,
};

/// Servers, and the direct chat with the bot. Any other chat would be mistaken for the latter.
const CONTEXTS: [u8; 2] = [0, 1];

pub(crate) async fn set(rest: &Rest, menu: &[MenuItem]) -> Result<(), Failure> {
    let Identified::<ApplicationId> { id } = rest.get(Route::Oauth2ApplicationCurrent).await?;
    let commands: Vec<_> = menu.iter().map(command).collect();
    let route = Route::Commands { application_id: id };
    rest.call(LightMethod::Put, route, |request| request.json(&commands)).await.map(drop)
}

/// The arguments are one piece of text, so that they are read just as typed ones are.
fn command(MenuItem { name, arguments, purpose }: &MenuItem) -> Value {
    let option = json!({ "type": CommandOptionType::String, "name": "arguments", "description": arguments });
    let options = Vec::from_iter((!arguments.is_empty()).then_some(option));
    json!({ "type": CommandType::ChatInput, "name": name, "description": purpose, "options": options, "contexts": CONTEXTS })
}
