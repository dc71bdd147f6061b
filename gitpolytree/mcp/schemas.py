"""How the tools are described to a client, and the check of what it sends."""

import inspect
from functools import cache
from typing import Any

from mcp import types
from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from gitpolytree import spelling
from gitpolytree.errors import UsageError, refuse_empty
from gitpolytree.mcp.tools import TOOLS, Effect
from gitpolytree.sets.stored import Json


def _object(**properties: Json) -> Json:
    return {"type": "object", "properties": properties}


def _list_of(item: Json) -> Json:
    return {"type": "array", "items": item}


_TEXT = {"type": "string"}
_FLAG = {"type": "boolean"}

# What every reply has. Each tool adds the fields of its command's --json.
_REPLY = _object(
    schema={"type": "integer"},
    ok=_FLAG,
    error=_object(code=_TEXT, message=_TEXT, hint=_TEXT),
    sets=_list_of(_object(name=_TEXT, repos=_list_of(_object(name=_TEXT, path=_TEXT)))),
    notes=_list_of(_TEXT),
    truncated=_FLAG,
    next_offset={"type": ["integer", "null"]},
) | {"required": ["schema", "ok", "notes"]}


@cache
def _parameters(name: str) -> type[BaseModel]:
    _call, *parameters = inspect.signature(TOOLS[name].function).parameters.values()
    fields: dict[str, Any] = {
        each.name: (each.annotation, ... if each.default is each.empty else each.default)
        for each in parameters
    }
    return create_model(name, __config__=ConfigDict(extra="forbid"), **fields)


def description(name: str) -> types.Tool:
    tool = TOOLS[name]
    return types.Tool(
        name=name,
        description=inspect.getdoc(tool.function),
        input_schema=_parameters(name).model_json_schema(),
        output_schema=_REPLY,
        annotations=types.ToolAnnotations(
            read_only_hint=tool.effect is Effect.READS,
            destructive_hint=tool.effect is Effect.REPLACES,
            idempotent_hint=tool.effect is Effect.READS,
            open_world_hint=tool.writes_remote,
        ),
    )


def checked(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """A misspelt argument is an error, because ignoring `dryRun` would really push."""
    model = _parameters(name)
    for word in arguments:
        if word not in model.model_fields:
            hint = spelling.suggest(
                word, model.model_fields, f"it takes {', '.join(model.model_fields)}"
            )
            raise UsageError(f"{name} has no argument '{word}'", hint)
    try:
        values = dict(model.model_validate(arguments))
    except ValidationError as invalid:
        problems = (f"{each['loc'][0]}: {each['msg']}" for each in invalid.errors())
        raise UsageError("\n".join(problems), "see the tool's input schema") from None

    for word, value in values.items():
        refuse_empty(word, value)
        if "\0" in str(value) or (isinstance(value, list) and "\0" in "".join(value)):
            raise UsageError(f"the value of {word} holds a NUL character", "leave that out")
    return values
