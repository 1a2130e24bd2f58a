"""Drives the gateway with the official SDK, which validates every response strictly.

Usage: openai_sdk.py SCENARIO MODEL, with OPENAI_BASE_URL and OPENAI_API_KEY set.
"""

import sys
from itertools import islice

import openai
from scenarios import EARLY, LATE, raised, user

client = openai.OpenAI(_strict_response_validation=True)


def answers(model: str) -> None:
    assert model in [listed.id for listed in client.models.list()]
    assert client.models.retrieve(model).id == model

    messages = user("[[say:Veni, vidi, vici.]]")
    plain = client.chat.completions.create(model=model, messages=messages)
    with client.chat.completions.stream(
        model=model, messages=messages, stream_options={"include_usage": True}
    ) as stream:
        streamed = stream.get_final_completion()

    for completion in plain, streamed:
        [choice] = completion.choices
        assert (choice.message.role, choice.message.content) == ("assistant", "Veni, vidi, vici."), completion
        assert (completion.model, choice.finish_reason) == (model, "stop"), completion
        assert completion.usage is not None and completion.usage.completion_tokens == 3, completion


def pages(model: str) -> None:
    names = [listed.id for listed in client.models.list()]
    assert model in names and len(names) > 1, names
    for order, expected in (openai.omit, names), ("asc", sorted(names)), ("desc", sorted(names, reverse=True)):
        # The SDK would follow a cursor that is ignored for ever.
        paged = [listed.id for listed in islice(client.models.list(limit=1, order=order), len(names) + 1)]
        assert paged == expected, (order, paged)


def failures(model: str) -> None:
    def stream(prompt: str) -> object:
        return list(client.chat.completions.create(model=model, messages=user(prompt), stream=True))

    early = raised(lambda: stream(EARLY), openai.BadRequestError)
    assert early.code == "context_length_exceeded", early
    late = raised(lambda: stream(LATE), openai.APIError)
    assert late.code == "bad_output", late


def plain_failure(model: str) -> None:
    error = raised(
        lambda: client.chat.completions.create(model=model, messages=user("hi")), openai.APIError, ValueError
    )
    print(type(error).__name__)


if __name__ == "__main__":
    scenarios = {scenario.__name__: scenario for scenario in (answers, pages, failures, plain_failure)}
    scenarios[sys.argv[1]](sys.argv[2])
