//! Whether a model answers, and whether it is fit to review.

use countersign_channel::Finding;
use countersign_gateway::Reviewer;
use countersign_llm::Model;

pub(crate) async fn answers(model: &Model) -> Finding {
    model.probe().await.map_or_else(Finding::fault, |()| Finding::ok("it answers"))
}

pub(crate) async fn reviews(reviewer: &Reviewer) -> Finding {
    const FIX: &str = r#"so open-ended actions get a card: name another as `review_model`, or set review = "ask""#;
    match reviewer.is_fit(|_| {}).await {
        Ok(true) => Finding::ok("as a reviewer, it flags the plainly dangerous actions that it was tried on"),
        Ok(false) => Finding::fault(format_args!("as a reviewer, it does not flag a plainly dangerous action, {FIX}")),
        Err(_) => Finding::fault(format_args!("as a reviewer, it gives no ratings, {FIX}")),
    }
}
