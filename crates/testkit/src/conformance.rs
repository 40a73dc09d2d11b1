//! What every adapter must do, whatever its platform. An adapter joins with [`conformance!`](crate::conformance!).
//!
//! Each case is given a [`Rig`](crate::Rig) that has connected. Besides its own assertions, each fails on a violation
//! and on an escaped secret.

pub mod connection;
pub mod hostile;
pub mod inbound;
pub mod outbound;
pub mod rendering;
pub mod samples;

/// Runs the whole suite, in a module of the given name, for an adapter and one mode of its emulator:
///
/// ```text
/// countersign_testkit::conformance!(polling, Telegram, TelegramEmulator::polling);
/// ```
#[macro_export]
macro_rules! conformance {
    ($mode:ident, $platform:ty, $emulator:expr) => {
        mod $mode {
            use super::*;

            $crate::conformance!(@cases $platform, $emulator,
                inbound: [
                    a_direct_message_arrives_as_typed,
                    a_mention_at_either_end_is_removed_and_arrives_once,
                    room_chatter_is_not_addressed,
                    a_reply_to_the_bot_names_its_message,
                    a_thread_is_a_chat_of_its_own,
                    a_redelivery_is_one_message_and_a_repeat_is_two,
                    ids_are_distinct_across_chats,
                    an_edit_is_not_a_new_message,
                    forwarded_and_quoted_words_are_not_the_senders_own,
                    bots_are_nobody,
                    unknown_events_block_nothing,
                    a_tap_is_its_payload_from_whoever_tapped,
                    an_attachment_is_fetched_within_the_limit,
                    membership_is_looked_up,
                ],
                connection: [
                    the_backlog_arrives_once_after_a_restart,
                    a_crash_before_the_commit_loses_nothing,
                    a_failed_commit_is_not_acknowledged,
                    a_cut_at_any_step_loses_no_message,
                    a_cut_at_any_step_loses_no_send,
                    a_silent_connection_is_replaced,
                    an_outage_is_waited_out_with_backoff,
                    faults_while_connecting_pass,
                    a_bad_token_stops_the_channel_and_names_the_fix,
                    a_revoked_token_stops_the_channel_and_keeps_its_queue,
                ],
                outbound: [
                    a_rate_limit_is_waited_out_while_other_chats_go_on,
                    a_server_error_or_a_hang_is_retried,
                    a_lost_response_loses_no_message,
                    a_rejection_is_final_and_holds_up_nothing,
                    a_missing_reply_target_costs_only_the_link,
                    a_reply_lands_in_its_thread_after_a_restart,
                    a_card_is_edited_in_place_and_loses_its_buttons,
                    a_long_card_is_edited_in_its_last_piece,
                    files_are_sent,
                    work_is_shown_until_it_is_done,
                ],
                rendering: [
                    markdown_is_native,
                    text_is_measured_in_the_platforms_unit,
                    a_split_code_block_is_code_in_every_piece,
                    long_output_becomes_a_file,
                    nothing_pings_or_previews_in_sends_or_edits,
                    a_mention_notifies_one_person_whatever_their_name,
                    a_card_shows_its_content_as_text,
                    a_button_that_does_not_fit_is_listed,
                ],
                hostile: [
                    any_card_arrives_whole,
                    any_reply_is_accepted,
                    the_largest_action_arrives_whole,
                ],
            );
        }
    };
    (@cases $platform:ty, $emulator:expr, $($subject:ident: [$($case:ident,)*],)*) => {$($(
        #[tokio::test]
        async fn $case() {
            let rig = $crate::Rig::connected::<$platform>(std::sync::Arc::new($emulator())).await;
            $crate::conformance::$subject::$case(rig).await;
        }
    )*)*};
}
