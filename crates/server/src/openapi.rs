//! The API's description, made from the handlers and their types when it is first asked for.

use std::sync::LazyLock;

use axum::Json;
use utoipa::{
    Number, OpenApi, PartialSchema, ToSchema,
    openapi::{
        self, Content, Ref, RefOr, Required, ResponseBuilder, Schema, Type,
        path::{Operation, Parameter, ParameterBuilder, ParameterIn},
        security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme},
    },
};

use crate::{admin, check, health, hook, mcp, metrics, reload};

const TOKENS: [&str; 3] = ["admin_token", "agent_token", "channel_secret"];

/// The body of every error.
#[derive(ToSchema)]
#[expect(dead_code, reason = "it only describes what a `Refusal` sends")]
struct Problem {
    /// The cause, and where there is one the fix.
    error: String,
}

#[derive(OpenApi)]
#[openapi(
    info(title = "Countersign", description = "A chat gateway that lets a team share AI agents safely."),
    paths(
        health::alive,
        health::ready,
        metrics::metrics,
        description,
        reload::reload,
        check::decide,
        mcp::serve,
        hook::hook
    ),
    components(schemas(Problem))
)]
struct Description;

/// This description.
#[utoipa::path(get, path = "/openapi.json", tag = "health", responses((status = OK, body = Object)))]
pub(crate) async fn description() -> Json<&'static openapi::OpenApi> {
    static DESCRIPTION: LazyLock<openapi::OpenApi> = LazyLock::new(describe);
    Json(&DESCRIPTION)
}

fn describe() -> openapi::OpenApi {
    let mut admins = admin::Description::openapi();
    for (_, operation) in operations(&mut admins) {
        operation.security = Some(vec![SecurityRequirement::new("admin_token", [""; 0])]);
        operation.tags = Some(vec!["admin".into()]);
    }
    let mut all = Description::openapi().merge_from(admins);
    let bearer = |name| (name, SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    all.components.get_or_insert_default().add_security_schemes_from_iter(TOKENS.map(bearer));
    operations(&mut all).for_each(|(path, operation)| complete(path, operation));
    all
}

fn operations(api: &mut openapi::OpenApi) -> impl Iterator<Item = (&str, &mut Operation)> {
    api.paths.paths.iter_mut().flat_map(|(path, item)| {
        let methods = [&mut item.get, &mut item.put, &mut item.post, &mut item.delete];
        methods.into_iter().flatten().map(|operation| (path.as_str(), operation))
    })
}

/// Adds what every route has: the names in its path, the range of its counts, and the one shape of its errors.
fn complete(path: &str, operation: &mut Operation) {
    for name in path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}')) {
        let parameter = ParameterBuilder::new().name(name).parameter_in(ParameterIn::Path).required(Required::True);
        operation.parameters.get_or_insert_default().push(parameter.schema(Some(String::schema())).build().into());
    }
    for parameter in operation.parameters.iter_mut().flatten() {
        // No `format` stands for an unsigned number of 64 bits.
        if let RefOr::T(Parameter { schema: Some(RefOr::T(Schema::Object(count))), .. }) = parameter
            && count.schema_type == Type::Integer.into()
        {
            (count.format, count.maximum) = (None, Some(Number::UInt(usize::MAX)));
        }
    }
    if let Some(RefOr::T(success)) = operation.responses.responses.get_mut("200")
        && success.description.is_empty()
    {
        success.description = "Done.".into();
    }
    let problem = Content::new(Some(Ref::from_schema_name(Problem::name())));
    let refused =
        ResponseBuilder::new().description("Refused, and nothing was changed.").content("application/json", problem);
    operation.responses.responses.insert("default".into(), refused.into());
}
