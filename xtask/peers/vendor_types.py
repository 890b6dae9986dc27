"""Checks request bodies, one a line on stdin, against the types of the vendor's own SDK.

Usage: vendor_types.py PROVIDER
"""

import json
import sys
from collections.abc import Iterator

import pydantic


def request_type(provider):
    if provider == "openai":
        from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

        return ResponseCreateParamsStreaming
    if provider == "openai-compatible":
        from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming

        return CompletionCreateParamsStreaming
    if provider == "anthropic":
        from anthropic.types.message_create_params import MessageCreateParamsStreaming

        return MessageCreateParamsStreaming
    from google.genai import types

    # The SDK has a type for each field of the body, and none for the body.
    class GenerateContentBody(pydantic.BaseModel):
        contents: list[types.Content]
        systemInstruction: types.Content | None = None
        tools: list[types.Tool] | None = None
        generationConfig: types.GenerationConfig | None = None

    return GenerateContentBody


def exhaust(value):
    """Pydantic checks the items of an `Iterable` only when they are read."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, (list, Iterator)):
        for item in value:
            exhaust(item)


provider = sys.argv[1]
adapter = pydantic.TypeAdapter(request_type(provider))
for line in sys.stdin:
    # Read from JSON, Gemini's fields of bytes have to be Base64.
    if provider == "gemini":
        adapter.validate_json(line, extra="forbid")
    else:
        exhaust(adapter.validate_python(json.loads(line), extra="forbid"))
