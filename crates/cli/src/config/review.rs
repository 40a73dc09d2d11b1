//! An agent's `review` and `review_model`.

use std::sync::Arc;

use countersign_core::Review;
use countersign_gateway::Reviewer;
use toml::Spanned;

use super::{models::Models, source::Mistake};

/// The reviewer is the model named for it, else the agent's own, else the file's first.
pub(super) fn read(
    review: Option<&Spanned<Review>>,
    named: Option<&Spanned<String>>,
    own: Option<&Spanned<String>>,
    models: &Models,
) -> Result<(Review, Option<Arc<Reviewer>>), Mistake> {
    let model = named.or(own).map(|name| models.named(name)).transpose()?.or_else(|| models.first());
    match (review, model) {
        (Some(review), _) if *review.get_ref() != Review::Model => match named {
            Some(named) => {
                Err(Mistake::at(named, "no model reviews for this agent", r#"set review = "model", or remove this"#))
            }
            None => Ok((*review.get_ref(), None)),
        },
        (_, Some(model)) => Ok((Review::Model, Some(Arc::new(Reviewer::new(model))))),
        (Some(review), None) => {
            Err(Mistake::at(review, "there is no model to review with", "add a table such as [models.main]"))
        }
        (None, None) => Ok((Review::Ask, None)),
    }
}
