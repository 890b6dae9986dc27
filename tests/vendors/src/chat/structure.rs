//! The fields that every vendor needs, from openai/types/chat. Which others it tolerates is in its own rules.

use serde_json::{Value, json};

use super::Flavour;
use crate::api::RefusalKind;
use crate::responses::json::list;
use crate::responses::problem::{Checked, Problem};
use crate::responses::shape::{Shape, one_of};

/// All that OpenAI takes. A client can't know which of these another vendor lacks.
pub(super) const REQUEST: Shape = Shape {
    required: "model messages",
    optional: "audio frequency_penalty function_call functions logit_bias logprobs max_completion_tokens max_tokens \
               metadata modalities moderation n parallel_tool_calls prediction presence_penalty prompt_cache_key \
               prompt_cache_options prompt_cache_retention reasoning_effort response_format safety_identifier seed \
               service_tier stop store stream stream_options temperature tool_choice tools top_logprobs top_p user \
               verbosity web_search_options",
};
const MESSAGE: Shape = Shape { required: "role", optional: "content tool_calls" };
const RESULT: Shape = Shape { required: "tool_call_id", optional: "" };
const TYPED: Shape = Shape { required: "type", optional: "" };
const CALL: Shape = Shape { required: "id function", optional: "" };
const CALLED: Shape = Shape { required: "name arguments", optional: "" };
const TOOL: Shape = Shape { required: "type function", optional: "" };
const FUNCTION: Shape = Shape { required: "name", optional: "description parameters strict" };
const FORMAT: Shape = Shape { required: "name", optional: "schema strict" };

pub(super) fn check(flavour: Flavour, body: &Value) -> Checked {
    check_fields(flavour, body).map_err(|problem| reworded(flavour, problem))
}

/// How a client should count the refusal of a field at the top of a request.
pub(super) fn kind_of_unknown(key: &str) -> RefusalKind {
    if REQUEST.has(key) { RefusalKind::Unsupported } else { RefusalKind::Fault }
}

fn check_fields(flavour: Flavour, body: &Value) -> Checked {
    REQUEST.check_known(body, "")?;
    for (index, message) in list(&body["messages"]).iter().enumerate() {
        check_message(flavour, message, &format!("messages[{index}]"))?;
    }
    for (index, tool) in list(&body["tools"]).iter().enumerate() {
        TOOL.check_known(tool, &format!("tools[{index}]"))?;
        FUNCTION.check_known(&tool["function"], &format!("tools[{index}].function"))?;
    }
    match &body["tool_choice"] {
        choice if choice == "any" && flavour == Flavour::Mistral => {}
        choice if choice.is_string() => one_of(choice, "tool_choice", &["none", "auto", "required"])?,
        choice if choice["type"] == "function" => FUNCTION.check_known(&choice["function"], "tool_choice.function")?,
        _ => {}
    }
    let format = &body["response_format"];
    one_of(&format["type"], "response_format.type", &["json_object", "json_schema", "text"])?;
    if format["type"] == "json_schema" {
        FORMAT.check_known(&format["json_schema"], "response_format.json_schema")?;
    }
    Ok(())
}

fn check_message(flavour: Flavour, message: &Value, path: &str) -> Checked {
    MESSAGE.check_known(message, path)?;
    one_of(&message["role"], &format!("{path}.role"), &["system", "assistant", "user", "tool", "developer"])?;
    if message["role"] == "tool" {
        RESULT.check_known(message, path)?;
    }
    for (index, part) in list(&message["content"]).iter().enumerate() {
        TYPED.check_known(part, &format!("{path}.content[{index}]"))?;
    }
    for (index, call) in list(&message["tool_calls"]).iter().enumerate() {
        let path = format!("{path}.tool_calls[{index}]");
        CALL.check_known(call, &path)?;
        // mistralai/client/models/toolcall.py and functioncall.py ask for neither a type nor a string.
        if flavour != Flavour::Mistral {
            TYPED.check_known(call, &path)?;
            CALLED.check_known(&call["function"], &format!("{path}.function"))?;
        }
    }
    Ok(())
}

/// The status and the frame are each vendor's own. What it says of the field is in OpenAI's words.
fn reworded(flavour: Flavour, problem: Problem) -> Problem {
    let (path, said) = (problem.param.clone().unwrap_or_default(), &problem.message);
    let (status, message) = match flavour {
        Flavour::DeepSeek => (422, format!("Failed to deserialize the JSON body into the target type: {path}: {said}")),
        Flavour::Groq => (400, format!("'{path}' : {said}")),
        Flavour::LlamaCpp => (400, format!("Field '{path}': {said}")),
        Flavour::Mistral => {
            let detail = json!([{"type": problem.code, "loc": ["body", path], "msg": said}]);
            return Problem::fault(problem.rule, "").status(422).with(json!({"message": {"detail": detail}}));
        }
        _ => return problem,
    };
    Problem::fault(problem.rule, message).status(status)
}
