"""Choose how each piece is drawn, from its name and from who moves it."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from gdl import Role
from ggp_player.boards.board import NEUTRAL, SIDES, Look
from ggp_player.boards.inferring.axes import common_prefix

COLOURS = {
    **{"black": "#1b1d21", "white": "#f6f3ea", "red": "#d63c3c", "blue": "#2f6fd6"},
    **{"green": "#2f9e5b", "yellow": "#f4c430", "orange": "#ee8422", "purple": "#8e44c9"},
    **{"magenta": "#d23cb4", "teal": "#148f9c", "cyan": "#35c4dc", "brown": "#8a5a2b"},
    **{"pink": "#f29bbb", "grey": "#8b9099", "gray": "#8b9099"},
}
CHESS = {"k": "king", "q": "queen", "r": "rook", "b": "bishop", "n": "knight", "p": "pawn"}
BLANK_WORDS = frozenset(["blank", "empty", "none", "nil", "gap"])

_ROLE_COLOURS = ("#2563c9", "#d9532c", "#2f9e5b", "#9b4dca", "#d4a017", "#148f9c")
_SHADES = {"light": "white", "dark": "black"}
_MARKS = {"x": "cross", "o": "ring"}
_WALLS = {side: side for side in SIDES} | {"right": "east", "below": "south"}
_SIGNS = {("lt", "east"): "<", ("gt", "east"): ">", ("lt", "south"): "^", ("gt", "south"): "v"}
_CODE = re.compile(f"[a-z][{''.join(CHESS)}][a-z0-9]?")
"""Such as `wk`, for the white king."""
_KNOWN_WORDS = re.compile("|".join([*COLOURS, *_SHADES, *CHESS.values(), *SIDES]))
_LONGEST_TEXT = 12


def role_colours(roles: Sequence[Role]) -> list[str]:
    usual = (_ROLE_COLOURS[seat % len(_ROLE_COLOURS)] for seat in range(len(roles)))
    return [_colour_in(words_in(role.key)) or each for role, each in zip(roles, usual, strict=True)]


def words_in(name: str) -> list[str]:
    """`whitepawn` is two words, and so is `white_pawn`."""
    words = []
    for part in re.split(r"[ _]", name):
        while (known := _KNOWN_WORDS.match(part)) and known[0] != part:
            words.append(known[0])
            part = part[known.end() :]
        side = next((side for side in SIDES if part.endswith(side)), "")
        words += filter(None, [part.removesuffix(side), side])
    return words


def wall_side(piece: str) -> str | None:
    return next((_WALLS[word] for word in words_in(piece) if word in _WALLS), None)


def is_coloured(piece: str, roles: Sequence[Role]) -> bool:
    return bool(_colour_in(words_in(piece)) or {role.key for role in roles} & set(piece.split()))


def is_chess_piece(piece: str) -> bool:
    words = words_in(piece)
    return any(
        word in CHESS.values() or (word[0] in "wb" and _CODE.fullmatch(word)) for word in words
    )


def choose_looks(
    pieces: Collection[str],
    roles: Sequence[Role],
    owners: Mapping[str, int],
    *,
    at_first: Collection[str] = (),
    is_draughts: bool = False,
) -> dict[str, Look]:
    """Pieces that would look alike get a text, except one that is there `at_first`."""
    simple = [piece for piece in pieces if " " not in piece]
    has_codes = bool(simple) and all(map(_CODE.fullmatch, simple))
    prefix = common_prefix([piece for piece in simple if piece[-1].isdecimal()]) or ""
    looks, spare_words = {}, {}
    for piece in sorted(pieces):
        words = [word for word in words_in(piece) if word not in BLANK_WORDS]
        if has_codes and piece in simple:
            words = [{"w": "light", "b": "dark"}.get(piece[0], piece[0]), CHESS[piece[1]]]
        owner = owners.get(piece, role_by_initial(piece, roles))
        looks[piece], spare_words[piece] = _look(piece, words, roles, owner, prefix)
        role = next((role.key for role in roles if role.key in piece.split()), None)
        is_the_role = role and sum(role in other.split() for other in pieces) == 1
        if (len(pieces) == 1 or is_the_role) and looks[piece].shape == "tile":
            looks[piece] = Look("disc", looks[piece].colour)
        if is_draughts and looks[piece].shape in ("pawn", "king"):
            crown = "♚" if looks[piece].shape == "king" else ""
            looks[piece] = Look("disc", looks[piece].colour, crown)
    alike = defaultdict(list)
    for piece, look in looks.items():
        alike[look].append(piece)
    for look, group in alike.items():
        for piece in group if look.shape not in SIDES else ():
            others = [spare_words[each] for each in group if each != piece]
            words = _enough_to_tell(spare_words[piece], others)
            if piece in at_first:
                words = [] if look.shape in CHESS.values() else words[:1]
            text = " ".join([look.text, *words]).strip()
            looks[piece] = look._replace(text=text[:_LONGEST_TEXT])
    return looks


def role_by_initial(piece: str, roles: Sequence[Role]) -> int | None:
    """Rulesheets mostly begin a short name as they do its owner's."""
    seats = [seat for seat, role in enumerate(roles) if role.key[0] == piece[0]]
    is_short = len(piece) <= 2 and piece.isalpha()
    return seats[0] if is_short and len(seats) == 1 < len(roles) else None


def _enough_to_tell(words: list[str], others: list[list[str]]) -> list[str]:
    """Return the first of some words, as many as set them apart from the other lists."""
    telling = []
    for word in words:
        if not all(word in other for other in others):
            telling.append(word)
            others = [other for other in others if word in other]
    return telling


def _look(
    piece: str, words: list[str], roles: Sequence[Role], owner: int | None, prefix: str
) -> tuple[Look, list[str]]:
    """Return it with the words of the name that it does not show."""
    names = [role.key for role in roles]
    seat = next((names.index(word) for word in piece.split() if word in names), owner)
    if seat is None and (side := wall_side(piece)):
        return Look(side, COLOURS["black"], _SIGNS.get((words[-2:][0], side), "")), []
    owners_colour = seat is not None and _colour_in(words_in(names[seat]))
    shade = _colour_in([_SHADES.get(word, "") for word in words])
    is_telling = len(roles) > 1 or names[0] in piece.split()
    by_seat = seat is not None and is_telling and role_colours(roles)[seat]
    colour = _colour_in(words) or owners_colour or shade or by_seat or ""
    shown = {*COLOURS, *names, "disc", *(_SHADES if len(words) > 1 else ())} - _MARKS.keys()
    rest = [word for word in words if word not in shown]
    for word in rest:
        others = [each for each in rest if each != word]
        if word in CHESS.values():
            return Look(word, colour or COLOURS["black"]), others
        if word in _MARKS:
            is_pale = colour in ("", COLOURS["white"])
            return Look(_MARKS[word], _ROLE_COLOURS[word == "o"] if is_pale else colour), others
    if numbers := [word.removeprefix(prefix) for word in rest if word[-1].isdecimal()]:
        others = [word for word in rest if not word[-1].isdecimal()]
        return Look("tile", colour or NEUTRAL, " ".join(numbers)[:_LONGEST_TEXT]), others
    if is_coloured(piece, roles) or (colour and (not rest or piece == names[seat or 0][0])):
        return Look("disc", colour or _ROLE_COLOURS[0]), rest
    text = (rest or [piece])[-1][:_LONGEST_TEXT]
    return Look("tile", colour or NEUTRAL, text), rest[:-1]


def _colour_in(words: Sequence[str]) -> str | None:
    return next((COLOURS[word] for word in words if word in COLOURS), None)
