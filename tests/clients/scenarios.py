"""The prompts that script the stand-in vendor, and the types that the clients ask for."""

from collections.abc import Callable
from enum import Enum

from pydantic import BaseModel

THOUGHTFUL = "[[think:Let me see.]][[say:Veni, vidi, vici.]]"
TWO_CALLS = '[[call:weather {"city":"Roma"}]][[call:weather {"city":"Ostia"}]][[say:Both are sunny.]]'
STRUCTURED = '[[say:{"season":"spring","stops":[{"city":"Roma"}],"note":null}]]'
REFUSED = "[[say:I will not.]][[fail:refusal]]"
EARLY, LATE = "[[fail:context]]", "[[say:half an answer]][[fail:cut]]"


class Place(BaseModel):
    city: str


class Season(Enum):
    SPRING = "spring"
    AUTUMN = "autumn"


class Trip(BaseModel):
    season: Season
    stops: list[Place]
    note: str | None = None


TRIP = Trip(season=Season.SPRING, stops=[Place(city="Roma")])


def user(prompt: str) -> list[dict[str, object]]:
    return [{"role": "user", "content": prompt}]


def raised(call: Callable[[], object], *kinds: type[Exception]) -> Exception:
    try:
        result = call()
    except kinds as error:
        return error
    raise AssertionError(f"the client took a failure for an answer: {result!r}")
