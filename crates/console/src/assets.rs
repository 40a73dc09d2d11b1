//! The stylesheet, the script and the mark, which are part of the program.

use std::sync::LazyLock;

use axum::{
    extract::Path,
    http::header::{CACHE_CONTROL, CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use countersign_types::Digest;

use crate::{Console, guard::Trouble};

const STYLE: &str = concat!(
    include_str!("../assets/base.css"),
    include_str!("../assets/frame.css"),
    include_str!("../assets/chat.css")
);
const SCRIPT: &str = include_str!("../assets/console.js");
const MARK: &str = include_str!("../assets/mark.svg");

static EDITION: LazyLock<String> = LazyLock::new(|| hex::encode(&Digest::of([STYLE, SCRIPT, MARK].concat()).0[..6]));

impl Console {
    /// The address changes with the contents, so a browser may keep them for good.
    pub(crate) fn asset(&self, file: &str) -> String {
        format!("{}/assets/{file}?{}", self.root, *EDITION)
    }
}

pub(crate) async fn serve(Path(file): Path<String>) -> Result<Response, Trouble> {
    let (kind, contents) = match file.as_str() {
        "console.css" => ("text/css; charset=utf-8", STYLE),
        "console.js" => ("text/javascript; charset=utf-8", SCRIPT),
        "mark.svg" => ("image/svg+xml", MARK),
        _ => return Err(Trouble::not_found("There is no such file.")),
    };
    Ok(([(CONTENT_TYPE, kind), (CACHE_CONTROL, "max-age=31536000, immutable")], contents).into_response())
}
