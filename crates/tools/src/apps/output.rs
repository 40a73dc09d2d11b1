//! An app's answer, as a tool's output.

use base64::prelude::{BASE64_STANDARD, Engine};
use countersign_types::ToolOutput;
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};

use crate::Limits;

/// An error that the app reports is output too: it is the app's text, and must not pass for the gateway's.
pub(super) fn of(result: &CallToolResult, limits: Limits) -> ToolOutput {
    let has_failed = result.is_error == Some(true);
    if let [ContentBlock::Image(image)] = result.content.as_slice()
        && let Some(ending @ ("png" | "jpeg" | "gif" | "webp")) = image.mime_type.strip_prefix("image/")
        && let Ok(bytes) = BASE64_STANDARD.decode(&image.data)
        && !has_failed
        && bytes.len() as u64 <= limits.file_bytes
    {
        return ToolOutput::File { name: format!("image.{ending}"), bytes: bytes.into() };
    }
    let text = match &result.structured_content {
        Some(structured) if result.content.is_empty() => structured.to_string(),
        _ => result.content.iter().map(text_of).collect::<Vec<_>>().join("\n"),
    };
    limits.keep(if has_failed { format!("Error: {text}") } else { text })
}

fn text_of(block: &ContentBlock) -> &str {
    match block {
        ContentBlock::Text(block) => &block.text,
        ContentBlock::ResourceLink(link) => &link.uri,
        ContentBlock::Resource(embedded)
            if let ResourceContents::TextResourceContents { text, .. } = &embedded.resource =>
        {
            text
        }
        _ => "[Something other than text was left out.]",
    }
}
