"""Drives the gateway with a Python client. Each is imported only for its own run, as they need different venvs.

Usage: chat.py openai|langchain|langchain-responses|litellm MODEL..., with OPENAI_BASE_URL and OPENAI_API_KEY set.
"""

import json
import sys

import openai
from scenarios import EARLY, LATE, STRUCTURED, THOUGHTFUL, TRIP, TWO_CALLS, Place, Trip, raised, user


def weather(city: str) -> str:
    """Tells the weather."""
    return f"sunny in {city}"


class OpenAI:
    too_long = openai.BadRequestError

    def __init__(self, model: str) -> None:
        self.model = model
        self.api = openai.OpenAI(_strict_response_validation=True).chat.completions

    def stream(self, prompt: str) -> str:
        with self.api.stream(model=self.model, messages=user(prompt)) as stream:
            return stream.get_final_completion().choices[0].message.content

    def tool_loop(self, prompt: str) -> str:
        messages, tools = user(prompt), [openai.pydantic_function_tool(Place, name="weather")]
        with self.api.stream(model=self.model, messages=messages, tools=tools) as stream:
            messages.append(asking := stream.get_final_completion().choices[0].message)
        for call in asking.tool_calls:
            result = weather(call.function.parsed_arguments.city)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
        return self.api.parse(model=self.model, messages=messages, tools=tools).choices[0].message.content

    def structure(self, prompt: str) -> Trip:
        return self.api.parse(model=self.model, messages=user(prompt), response_format=Trip).choices[0].message.parsed


class LangChain:
    def __init__(self, model: str, **options: object) -> None:
        from langchain_core.exceptions import ContextOverflowError
        from langchain_openai import ChatOpenAI

        self.chat, self.too_long = ChatOpenAI(model=model, **options), ContextOverflowError

    def stream(self, prompt: str) -> str:
        return "".join(chunk.text for chunk in self.chat.stream(prompt))

    def tool_loop(self, prompt: str) -> str:
        from langchain_core.tools import tool

        chat, messages = self.chat.bind_tools([weather]), user(prompt)
        first, *rest = chat.stream(messages)
        asking = sum(rest, first)
        return chat.invoke([*messages, asking, *map(tool(weather).invoke, asking.tool_calls)]).text

    def structure(self, prompt: str) -> Trip:
        return self.chat.with_structured_output(Trip).invoke(prompt)


class LangChainOnResponses(LangChain):
    def __init__(self, model: str) -> None:
        super().__init__(model, use_responses_api=True)

    def structure(self, prompt: str) -> Trip:
        return list(self.chat.with_structured_output(Trip).stream(prompt))[-1]


class LiteLLM:
    def __init__(self, model: str) -> None:
        import litellm

        self.litellm, self.model, self.too_long = litellm, f"openai/{model}", litellm.ContextWindowExceededError

    def streamed(self, messages: list[object], **fields: object) -> object:
        chunks = list(self.litellm.completion(self.model, messages, stream=True, **fields))
        return self.litellm.stream_chunk_builder(chunks).choices[0].message

    def stream(self, prompt: str) -> str:
        return self.streamed(user(prompt)).content

    def tool_loop(self, prompt: str) -> str:
        messages = user(prompt)
        tools = [{"type": "function", "function": {"name": "weather", "parameters": Place.model_json_schema()}}]
        messages.append(asking := self.streamed(messages, tools=tools))
        for call in asking.tool_calls:
            result = weather(**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
        return self.litellm.completion(self.model, messages, tools=tools).choices[0].message.content

    def structure(self, prompt: str) -> Trip:
        completion = self.litellm.completion(self.model, user(prompt), response_format=Trip)
        return Trip.model_validate_json(completion.choices[0].message.content)


def check(client: OpenAI | LangChain | LiteLLM) -> None:
    assert (text := client.stream(THOUGHTFUL)) == "Veni, vidi, vici.", text
    assert (text := client.tool_loop(TWO_CALLS)) == "Both are sunny.", text
    assert (trip := client.structure(STRUCTURED)) == TRIP, trip
    assert "too long" in str(early := raised(lambda: client.stream(EARLY), client.too_long)), repr(early)
    assert "broke off" in str(late := raised(lambda: client.stream(LATE), openai.APIError)), repr(late)


if __name__ == "__main__":
    clients = {
        "openai": OpenAI,
        "langchain": LangChain,
        "langchain-responses": LangChainOnResponses,
        "litellm": LiteLLM,
    }
    for model in sys.argv[2:]:
        check(clients[sys.argv[1]](model))
