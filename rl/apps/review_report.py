"""A reviewed game, as text and as JSON."""

import json
import sys
import textwrap
from typing import Any

from ..players.base import Player
from ..players.human import board_text
from ..players.learned import Learned
from ..records.notation import DISCS, parse_square
from ..records.record import Entry, Record
from ..support.display import SEARCH_NOTE, text_table
from .player_summary import PlayerSummary
from .review import COSTLY, MoveReview, Review, Reviewed

KIND_NAMES = {
    "x_square": "X-square",
    "c_square": "C-square",
    "gave_up_corner": "giving up a corner",
    "endgame": "endgame",
    "other": "other",
}


def as_json(reviewed: Reviewed) -> dict[str, Any]:
    entry, review, player = reviewed
    record, (black, white) = entry.record, entry.record.discs()
    return {
        "number": entry.number,
        "black_name": entry.black or None,
        "white_name": entry.white or None,
        "event": entry.event or None,
        "date": entry.date or None,
        "recorded_result": entry.result or None,
        "notes": entry.notes,
        "board": record.game.size,
        "start": record.before(0).text() or None,
        "opening_plies": entry.opening,
        "black": black,
        "white": white,
        "finished": not record.turn,
        "reviewer": player.name,
        "uses_search": player.uses_search,
        "own_opinion": _is_opinion(review, player),
        **review.to_json(),
    }


def _is_opinion(review: Review, player: Player) -> bool:
    return not player.uses_search and not any(
        move_review.exact for move_review in review.move_reviews
    )


def footnote(player: Player) -> str:
    if player.uses_search:
        return SEARCH_NOTE
    if isinstance(player, Learned):
        return (
            f"This is {player.name}'s own opinion, with no search, and is often wrong near the "
            "end. Leave out the player for a review that searches."
        )
    return ""


def as_text(reviewed: Reviewed, every_move: bool) -> str:
    entry, review, player = reviewed
    lines = _about(entry)
    if not review.move_reviews:
        return _block(entry, [*lines, "It has no move to review. For a position, use analyze."])
    if _is_opinion(review, player):
        lines.append(f"In {player.name}'s own opinion:")
    marked = review.move_reviews if every_move else sorted(review.costliest(), key=lambda r: r.ply)
    lines += [_move_text(move_review, player) for move_review in marked]
    if not marked:
        lines.append(f"{player.name} finds no better move.")
    if turning := review.turning:
        lines += _turning(entry.record, turning)
    elif review.in_discs:
        lines.append("No single move turned the result.")
    if review.in_discs:
        lines.append(f"Discs lost: Black {_sum(review, 'black')}; White {_sum(review, 'white')}.")
    return _block(entry, lines)


def _block(entry: Entry, lines: list[str]) -> str:
    record, (black, white) = entry.record, entry.record.discs()
    result = f"Unfinished: Black {black}, White {white}." if record.turn else record.scored_result()
    origin = ", from a position" if record.start else ""
    head = f"Game {entry.number}, {len(record.moves)} moves on {record.game}{origin}. {result}"
    return head + "\n" + textwrap.indent("\n".join(lines), "  ") + "\n"


def _about(entry: Entry) -> list[str]:
    parts = [entry.title, entry.event, entry.date]
    if entry.black or entry.white:
        parts.insert(0, f"{entry.black or '?'} (Black) against {entry.white or '?'} (White)")
    lines = [", ".join(filter(None, parts))]
    if entry.result:
        lines.append(f"Recorded result: {entry.result}.")
    lines += entry.notes
    if entry.opening:
        lines.append(f"The opening, up to ply {entry.opening}, was given and is not blamed.")
    return list(filter(None, lines))


def _move_text(review: MoveReview, player: Player) -> str:
    move = f"ply {review.ply}: {review.colour.title()}'s {review.move}"
    standing = "" if review.discs is None else f" ({_margin(review, review.discs)})"
    if review.given or review.move == review.best:
        return f"{move} {'was given' if review.given else 'is best'}{standing}"
    if review.discs_lost is None:
        cost = "" if review.cost is None else f" costs {review.cost:.3g}"
        return f"{move}{cost}; {player.name} prefers {review.best}"
    lost = f"{review.discs_lost:g}" if review.exact else f"about {review.discs_lost:.1f}"
    better = f"{review.best} is best" if review.exact else f"{player.name} prefers {review.best}"
    lost += " disc" if lost == "1" else " discs"
    return f"{move} costs {lost}{standing}; {better} ({_margin(review, review.best_discs)})"


def _margin(review: MoveReview, discs: float | None) -> str:
    if not review.exact:
        return f"{discs:+.1f}"
    return f"{discs:+.0f}" if discs else "a draw"


def _turning(record: Record, review: MoveReview) -> list[str]:
    before = record.before(review.ply - 1)
    marks = {
        parse_square(record.game, review.move): "?",
        parse_square(record.game, review.best): "!",
    }
    labels = {square: mark for square, mark in marks.items() if square is not None}
    played, best = (_margin(review, discs) for discs in (review.discs, review.best_discs))
    return [
        f"The result turned at ply {review.ply}{'' if review.exact else ', by estimate'}: "
        f"{review.colour.title()}'s {review.move} (?) gives {played}, "
        f"and {review.best} (!) {best}.",
        board_text(before, labels, sys.stdout),
        f"{review.colour.title()} ({DISCS[before.turn]}) to move. Better: {' '.join(review.line)}",
    ]


def _sum(review: Review, colour: str) -> str:
    total, proved = review.lost(colour) or 0, review.lost(colour, exact_only=True)
    exact = [move_review.exact for move_review in review.move_reviews]
    if all(exact):
        return f"{total:g}"
    return f"about {total:.0f}" + (f", of which {proved:g} are proved" if any(exact) else "")


def summary(totals: PlayerSummary, reviewer: Player, as_json: bool) -> str:
    facts = totals.to_json()
    if as_json:
        return json.dumps(facts | {"reviewer": reviewer.name, "uses_search": reviewer.uses_search})
    stages = ", ".join(f"{stage} {lost:.1f}" for stage, lost in facts["by_stage"].items())
    kinds = [
        [KIND_NAMES[kind], each["moves"], f"{each['discs_lost']:.0f}"]
        for kind, each in facts["kinds"].items()
    ]
    costliest = [
        f"{each['board']}; game {each['game']}, ply {each['ply']}: played {each['move']}, best "
        f"{each['best']}, discs lost {'' if each['exact'] else 'about '}{each['discs_lost']:g}"
        for each in facts["costliest"]
    ]
    games = "1 game" if totals.games == 1 else f"{totals.games:,} games"
    parts = [
        f"{totals.player}: {games}. Discs lost: {facts['discs_lost']:.0f}.\n"
        f"Discs lost a game: {facts['discs_lost_a_game']:.1f} ({stages}).",
        text_table([[f"Moves that lost {COSTLY:g} or more", "moves", "discs"], *kinds]),
        "\n".join(["The costliest positions:", *costliest] if costliest else []),
        footnote(reviewer),
    ]
    return "\n\n".join(filter(None, parts))
