"""The conversation in a handoff: how it is written and read, what is passed on, and how it is shortened. No I/O."""

from __future__ import annotations

from typing import NamedTuple

from ...core import text
from . import markdown
from .room import Claim, how_many_fit, share_out

# Who speaks, as the line above the quotation has it.
USER = "User:"
REPLY = "Claude:"
REMARK = "Claude, while working:"
GAP = "Left out:"
_SPEAKERS = (USER, REPLY, REMARK, GAP)

# However little the model's last few messages say, they show where it was.
LAST_WORDS = 4
_REPLIES_PASSED_ON = 30


class Message(NamedTuple):
    speaker: str
    text: str


class _Standing(NamedTuple):
    weight: float
    # With less room than this, it is better left out.
    least: int
    most: int
    keep_start: float


_STANDINGS = {
    USER: _Standing(weight=3, least=400, most=10**9, keep_start=0.7),
    GAP: _Standing(weight=3, least=400, most=400, keep_start=1),
    REPLY: _Standing(weight=1, least=250, most=5_000, keep_start=0.55),
    REMARK: _Standing(weight=0.5, least=250, most=1_500, keep_start=0.6),
}
# The newest message weighs this much more than an old one, and each before it less by the factor.
_BONUS_FOR_THE_NEWEST = 3
_FADING = 0.8
# If the user's messages take no more than this share of the room, none of them is clipped.
_FOR_THE_USER_IN_FULL = 0.7
# When not all of the user's messages fit, the first ones keep this share of the room.
_FOR_THE_FIRST = 0.2
_GAP_UNITS = 80


class Fitted(NamedTuple):
    text: str
    # How many of the user's messages are not there in full.
    shortened: int
    left_out: int


def render(messages: list[Message]) -> str:
    return "\n\n".join(map(_block, messages))


def _block(message: Message) -> str:
    return f"{message.speaker}\n{markdown.quote(message.text)}"


def parse(body: str) -> list[Message]:
    """A passage with no speaker is the user's: they have typed it into the file, or the file is of format 1."""
    messages = []
    for passage in markdown.passages(body):
        first_line, _, rest = passage.partition("\n")
        if first_line.strip() not in _SPEAKERS:
            messages.append(Message(USER, markdown.unquote(passage)))
        elif rest:
            messages.append(Message(first_line.strip(), markdown.unquote(rest)))
    return messages


def users_words(messages: list[Message]) -> list[str]:
    return [message.text for message in messages if message.speaker == USER]


def join(earlier: list[Message], later: list[Message]) -> list[Message]:
    """Of earlier contexts, all of the user's words go on, and the newest replies that stand beside them."""
    if any(message.speaker != USER for message in later):
        earlier = [message for message in earlier if message.speaker != REMARK]
        replies = [index for index, message in enumerate(earlier) if message.speaker == REPLY]
        kept = [index for index in replies if _is_beside_the_user(earlier + later[:1], index)][-_REPLIES_PASSED_ON:]
        earlier = [message for index, message in enumerate(earlier) if message.speaker != REPLY or index in kept]

    # Every session of a run is started with the same prompt.
    is_given_again = bool(later) and later[0].speaker == USER and later[0] in earlier[:1]
    return earlier + later[1:] if is_given_again else earlier + later


def _is_beside_the_user(messages: list[Message], index: int) -> bool:
    return any(message.speaker == USER for message in messages[max(index - 1, 0) : index + 2])


def size(messages: list[Message]) -> int:
    """The room with which `fit` leaves nothing out."""
    return sum(_wants([_block(message) for message in messages], _standings(messages)))


def _wants(blocks: list[str], standings: list[_Standing]) -> list[int]:
    return [min(text.units(block), standing.most) + 2 for block, standing in zip(blocks, standings)]


def fit(messages: list[Message], room: int) -> Fitted:
    """Each message is clipped separately. If that is not enough, the model's go before any of the user's."""
    blocks = [_block(message) for message in messages]
    standings = _standings(messages)
    wants = _wants(blocks, standings)
    least = [min(wanted, standing.least) for wanted, standing in zip(wants, standings)]
    users = [index for index, message in enumerate(messages) if message.speaker == USER]
    if sum(wants[index] for index in users) <= room * _FOR_THE_USER_IN_FULL:
        least = [wanted if message.speaker == USER else size for message, wanted, size in zip(messages, wants, least)]
    chosen = _choose(messages, wants, least, room)
    missing = [index for index in users if index not in chosen]

    spare = room - sum(least[index] for index in chosen) - (_GAP_UNITS if missing else 0)
    extras = share_out([Claim(wants[index] - least[index], standings[index].weight) for index in chosen], spare)
    shown = {}
    for index, extra in zip(chosen, extras):
        shown[index] = markdown.clip_quoted(blocks[index], least[index] + extra - 2, standings[index].keep_start)
    shortened = [index for index in chosen if messages[index].speaker == USER and shown[index] != blocks[index]]
    if missing:
        shown[missing[0]] = _block(Message(GAP, f"{len(missing)} of the user's messages, at this point"))
    return Fitted("\n\n".join(shown[index] for index in sorted(shown)), len(shortened), len(missing))


def _standings(messages: list[Message]) -> list[_Standing]:
    standings = []
    models_later = 0
    for age, message in enumerate(reversed(messages)):
        standing = _STANDINGS[message.speaker]
        if message.speaker in (REPLY, REMARK):
            if models_later < LAST_WORDS:
                standing = _STANDINGS[REPLY]
            models_later += 1
        standings.append(standing._replace(weight=standing.weight * (1 + _BONUS_FOR_THE_NEWEST * _FADING**age)))
    return standings[::-1]


def _choose(messages: list[Message], wants: list[int], least: list[int], room: int) -> dict[int, None]:
    """The indexes of the messages that are shown, as an ordered set."""
    if sum(wants) <= room:
        return dict.fromkeys(range(len(messages)))
    newest_first = list(reversed(range(len(messages))))
    users = [index for index in newest_first if messages[index].speaker in (USER, GAP)]
    models = [index for index in newest_first if messages[index].speaker in (REPLY, REMARK)]
    last_words = models[:LAST_WORDS]

    if sum(least[index] for index in users + last_words[:1]) > room:
        first = _that_fit(users[::-1], least, int(room * _FOR_THE_FIRST))
        rest = last_words[:1] + users[: len(users) - len(first)]
        newest = _that_fit(rest, least, room - _GAP_UNITS - sum(least[index] for index in first))
        return dict.fromkeys(first + newest)

    replies = [index for index in models[LAST_WORDS:] if messages[index].speaker == REPLY]
    remarks = [index for index in models[LAST_WORDS:] if messages[index].speaker == REMARK]
    remarks.sort(key=lambda index: -least[index])  # the longer say more
    spare = room - sum(least[index] for index in users)
    # Up to half of that is held back, so that long messages are not all cut down to their first lines.
    to_be_whole = sum(wants[index] - least[index] for index in users + last_words + replies)
    for_older = spare - min(to_be_whole, spare // 2)
    older = _that_fit(replies + remarks, least, for_older)
    return dict.fromkeys(users + _that_fit(last_words + older, least, spare))


def _that_fit(indexes: list[int], sizes: list[int], room: int) -> list[int]:
    return indexes[: how_many_fit([sizes[index] for index in indexes], room)]
