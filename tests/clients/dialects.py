"""Drives the Responses and Messages routes with the official SDKs, which validate every response strictly.

Usage: dialects.py responses|messages MODEL URL KEY
"""

import json
import sys

import anthropic
import openai
from scenarios import EARLY, LATE, REFUSED, STRUCTURED, THOUGHTFUL, TRIP, TWO_CALLS, Place, Trip, raised


class Responses:
    def __init__(self, model: str, url: str, key: str) -> None:
        self.model = model
        self.api = openai.OpenAI(base_url=f"{url}/v1", api_key=key, _strict_response_validation=True).responses

    def answers(self) -> None:
        with self.api.stream(model=self.model, input=THOUGHTFUL) as stream:
            events = list(stream)
            streamed = stream.get_final_response()
        assert [event.sequence_number for event in events] == list(range(len(events))), events
        assert "".join(e.delta for e in events if e.type == "response.output_text.delta") == "Veni, vidi, vici."
        for response in streamed, self.api.retrieve(streamed.id), self.api.create(model=self.model, input=THOUGHTFUL):
            assert (response.status, response.output_text) == ("completed", "Veni, vidi, vici."), response
            assert response.usage is not None and response.usage.output_tokens >= 3, response
        self.api.delete(streamed.id)
        raised(lambda: self.api.retrieve(streamed.id), openai.NotFoundError)

    def tool_loop(self) -> None:
        tools = [openai.pydantic_function_tool(Place, name="weather")]
        with self.api.stream(model=self.model, input=TWO_CALLS, tools=tools) as stream:
            first = stream.get_final_response()
        calls = [item for item in first.output if item.type == "function_call"]
        assert [call.parsed_arguments for call in calls] == [Place(city="Roma"), Place(city="Ostia")], first
        results = [{"type": "function_call_output", "call_id": call.call_id, "output": "sunny"} for call in calls]
        second = self.api.parse(model=self.model, previous_response_id=first.id, input=results, tools=tools)
        assert second.output_text == "Both are sunny.", second

    def structure(self) -> None:
        parsed = self.api.parse(model=self.model, input=STRUCTURED, text_format=Trip).output_parsed
        assert parsed == TRIP, parsed
        with self.api.stream(model=self.model, input=REFUSED, text_format=Trip) as stream:
            refused = stream.get_final_response()
        assert (refused.output_parsed, refused.output[-1].content[0].refusal) == (None, "I will not."), refused

    def failures(self) -> None:
        early = raised(
            lambda: list(self.api.create(model=self.model, input=EARLY, stream=True)), openai.BadRequestError
        )
        assert early.code == "context_length_exceeded", early
        late = raised(lambda: list(self.api.create(model=self.model, input=LATE, stream=True)), openai.APIError)
        assert late.code == "bad_output", late


class Messages:
    def __init__(self, model: str, url: str, key: str) -> None:
        self.model = model
        self.client = anthropic.Anthropic(base_url=url, api_key=key, _strict_response_validation=True)

    def asking(self, prompt: str) -> dict[str, object]:
        return {"model": self.model, "max_tokens": 1000, "messages": [{"role": "user", "content": prompt}]}

    def answers(self) -> None:
        with self.client.messages.stream(**self.asking(THOUGHTFUL)) as stream:
            assert "".join(stream.text_stream) == "Veni, vidi, vici."
            streamed = stream.get_final_message()
        for message in streamed, self.client.messages.create(**self.asking(THOUGHTFUL)):
            assert (message.content[0].text, message.stop_reason) == ("Veni, vidi, vici.", "end_turn"), message
            assert message.usage.input_tokens > 0 and message.usage.output_tokens >= 3, message
            assert message.usage.cache_creation_input_tokens == 0, message
        self.models()

    def models(self) -> None:
        names = [model.id for model in self.client.models.list()]
        assert len(names) > 1 and len(self.client.models.list(limit=1).data) == 1, names
        assert [model.id for model in self.client.models.list(limit=1)] == names
        assert [model.id for model in self.client.models.list(limit=1, before_id=names[-1])] == names[-2::-1]
        assert [model.id for model in self.client.models.list(lifecycle=["retired", "active"])] == names
        assert list(self.client.models.list(lifecycle=["retired", "deprecated"])) == []
        assert self.client.models.retrieve(self.model).display_name == self.model
        unknown = raised(lambda: self.client.models.retrieve("nobody"), anthropic.NotFoundError)
        assert unknown.request_id and unknown.body["error"]["type"] == "not_found_error", unknown

    def tool_loop(self) -> None:
        asked: list[str] = []

        @anthropic.beta_tool
        def weather(city: str) -> str:
            """Tells the weather."""
            asked.append(city)
            return "sunny"

        runner = self.client.beta.messages.tool_runner(**self.asking(TWO_CALLS), tools=[weather], stream=True)
        last = runner.until_done()
        assert (asked, last.content[0].text) == (["Roma", "Ostia"], "Both are sunny."), (asked, last)

    def structure(self) -> None:
        parsed = self.client.messages.parse(**self.asking(STRUCTURED), output_format=Trip).parsed_output
        assert parsed == TRIP, parsed

    def failures(self) -> None:
        early = raised(
            lambda: list(self.client.messages.create(**self.asking(EARLY), stream=True)), anthropic.BadRequestError
        )
        assert early.request_id, early
        late = raised(
            lambda: list(self.client.messages.create(**self.asking(LATE), stream=True)), anthropic.APIStatusError
        )
        assert "bad_output" in json.dumps(late.body), late


if __name__ == "__main__":
    dialect = {"responses": Responses, "messages": Messages}[sys.argv[1]](*sys.argv[2:])
    dialect.answers()
    dialect.tool_loop()
    dialect.structure()
    dialect.failures()
