use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

macro_rules! limits {
    (counts { $($(#[$count_doc:meta])+ $count:ident = $amount:expr;)* }
     times { $($(#[$time_doc:meta])+ $time:ident = $seconds:expr;)* }) => {
        /// An agent's limits: `limits` in `agent.json`. Times are written like `"30s"` or `"1h"`.
        #[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
        #[serde(default)]
        pub struct Limits {
            $($(#[$count_doc])+ #[schemars(range(min = 1))] pub $count: usize,)*
            $($(#[$time_doc])+
            #[serde(deserialize_with = "duration", skip_serializing)]
            #[schemars(with = "Value")]
            pub $time: Duration,)*
            /// The attempts at one reply of a model. Unless it is set, only `retry_time` limits those at a busy one.
            #[schemars(range(min = 1))]
            pub model_attempts: Option<usize>,
            /// The tokens, in and out, after which a run makes no more requests.
            #[schemars(range(min = 1))]
            pub run_tokens: Option<u64>,
            /// The cost after which a run makes no more requests.
            #[schemars(range(min = 0))]
            pub run_cost: Option<f64>,
        }

        impl Default for Limits {
            fn default() -> Self {
                Self {
                    $($count: $amount,)*
                    $($time: Duration::from_secs($seconds),)*
                    model_attempts: None,
                    run_tokens: None,
                    run_cost: None,
                }
            }
        }

    };
}

limits! {
    counts {
        /// The size of a call's arguments.
        argument_bytes = 4 * MIB;
        /// How deeply a call's arguments may nest.
        argument_depth = 64;
        /// The size of an MCP or HTTP message.
        message_bytes = 16 * MIB;
        /// The size of a settings file.
        settings_bytes = MIB;
        /// The lines of a result that a model sees at once.
        result_lines = 2000;
        /// The bytes of a result that a model sees at once.
        result_bytes = 50 * KIB;
        /// The bytes of one long result that a session keeps, for the model to page through.
        kept_result_bytes = 2 * MIB;
        /// The size of a picture that a model is shown. As Base64, this is within the 5 MB that Anthropic takes.
        image_bytes = 3 * MIB;
        /// The size of a PDF or text file that is attached to a prompt.
        attachment_bytes = 16 * MIB;
        /// The latest events that an open session keeps, for readers who rejoin.
        event_bytes = MIB;
        /// The calls of one turn that run at once.
        concurrent_calls = 8;
        /// The calls that the MCP server works on at once.
        calls_in_flight = 256;
        /// The connections that the MCP server keeps open over HTTP, and the requests and streams that it has under way.
        connections = 4096;
        /// The resources or prompts that the MCP server lists on one page.
        page_items = 200;
        /// The calls of one tool that may still hold a thread after they were cancelled or ran out of time.
        stuck_calls = 64;
        /// The turns in a run.
        turns = 100;
        /// How deeply sub-agents may nest.
        agent_depth = 2;
        /// The answers that a model may give to a prompt with a schema.
        output_attempts = 3;
        /// The messages that one extension may deliver in a minute.
        deliveries_per_minute = 30;
    }
    times {
        /// A call's time, not counting a wait for a person.
        call_time = 120;
        /// The time of a hook, a `#[create]` or any other member that is not a tool or a command.
        hook_time = 60;
        /// How long an approval stays pending, and a slash command may take.
        approval_time = 3600;
        /// How long a model may be silent before the attempt counts as stalled.
        model_silence = 180;
        /// The waits between the attempts at one reply, in all.
        retry_time = 120;
        /// How long an HTTP client may take to send a request's head or its body, or leave an answer unread.
        request_time = 30;
        /// How long a run waits for MCP servers that are still connecting.
        server_wait = 10;
    }
}

fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    /// As good as no limit, and short enough to add to a clock.
    const CENTURY: Duration = Duration::from_secs(100 * 365 * 24 * 3600);
    let time = Value::deserialize(deserializer)?.as_str().and_then(|text| humantime::parse_duration(text).ok());
    time.map(|time| time.min(CENTURY))
        .ok_or_else(|| serde::de::Error::custom("expected a time such as \"500ms\", \"30s\" or \"1h\""))
}
