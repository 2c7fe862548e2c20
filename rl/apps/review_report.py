"""Reviewing a file's games, and reporting on each game or on one player, as text or as JSON."""

import difflib
import json
import sys
import textwrap
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import click
import numpy as np

from ..games import BLACK, WHITE, Game, Symmetry, transform_moves
from ..players.base import Player
from ..players.human import board_text
from ..records import DISCS, BadGame, Entry, Record, parse_square
from ..records.files import load_games
from ..records.parsed_game import ParsedGame
from ..records.textfile import file_name, printable
from ..roster import make_player, playable_games
from ..support import SEARCH_NOTE, FlipqError, text_table, working
from .review import COSTLY, MoveReview, Review, Reviewed, review_games, usual_reviewer

STAGES = ("opening", "midgame", "endgame")  # each is a third of a whole game's moves
KINDS = {  # of costly move: its key in the JSON, and its name in the table
    "x_square": "X-square",
    "c_square": "C-square",
    "gave_up_corner": "giving up a corner",
    "endgame": "endgame",
    "other": "other",
}

LISTED = 10  # positions, or names


def find_player(wanted: str, games: Sequence[ParsedGame]) -> list[str]:
    """The spellings of one player's name: the same but for case, or the only one with these words.

    Spellings that differ in case are one player, unless they play each other.
    """
    pairs = dict.fromkeys((printable(game.black), printable(game.white)) for game in games)
    names = [name for name in dict.fromkeys(chain(*pairs)) if name]
    found = [name for name in names if name.casefold() == printable(wanted).casefold()]
    found = found or [name for name in names if _words(wanted) <= _words(name)]
    is_one = len({name.casefold() for name in found}) == 1
    if is_one and not any(black != white and {black, white} <= {*found} for black, white in pairs):
        return found
    if printable(wanted) in found:
        return [printable(wanted)]
    alike = found or difflib.get_close_matches(wanted, names, n=5, cutoff=0)
    hint = f"Its names include {', '.join(alike[:LISTED])}." if alike else "It has no names."
    raise FlipqError(f"No one player in the file is called {wanted!r}. {hint}")


def _words(name: str) -> set[str]:
    return set(printable(name).casefold().replace(",", " ").split())


def colours_of(spellings: list[str], game: Entry | ParsedGame) -> list[int]:
    """The colours that this player has: none, one, or in self-play both."""
    names = {BLACK: game.black, WHITE: game.white}
    return [colour for colour, name in names.items() if printable(name) in spellings]


@dataclass
class PlayerSummary:
    player: str
    games: int = 0
    by_stage: Counter[str] = field(default_factory=Counter)  # in tenths of a disc, like the next
    by_kind: Counter[str] = field(default_factory=Counter)
    costly_moves: Counter[str] = field(default_factory=Counter)  # by kind
    costliest: list[dict[str, Any]] = field(default_factory=list)

    def add(self, entry: Entry, review: Review) -> None:
        """`review` has only this player's moves."""
        if review.move_reviews and not review.in_discs:
            raise FlipqError("--summary counts discs, and this reviewer gives none. Leave it out.")
        self.games += 1
        for move in filter(lambda move: move.discs_lost, review.move_reviews):
            before, tenths = entry.record.before(move.ply - 1), round(10 * (move.discs_lost or 0))
            kind = _kind(before, move)
            self.by_stage[_stage(before)] += tenths
            if move.is_costly:
                self.by_kind[kind] += tenths
                self.costly_moves[kind] += 1
            if move.is_mistake:
                keys = "ply", "move", "best", "discs_lost", "exact"
                about = {"game": entry.number, "board": before.board_line(), "kind": kind}
                self.costliest.append(about | {key: getattr(move, key) for key in keys})
        self.costliest = sorted(self.costliest, key=lambda each: -each["discs_lost"])[:LISTED]

    def to_json(self) -> dict[str, Any]:
        def a_game(tenths: int) -> float:
            return round(tenths / 10 / max(self.games, 1), 2)

        return {
            "player": self.player,
            "games": self.games,
            "discs_lost": self.by_stage.total() / 10,
            "discs_lost_a_game": a_game(self.by_stage.total()),
            "by_stage": {stage: a_game(self.by_stage[stage]) for stage in STAGES},
            "kinds": {
                kind: {"moves": self.costly_moves[kind], "discs_lost": self.by_kind[kind] / 10}
                for kind in KINDS
            },
            "costliest": self.costliest,
        }


def _stage(before: Record) -> str:
    game = before.game
    whole, left = game.empties(np.vstack([game.start(1), before.positions[-1]])).tolist()
    return STAGES[max(whole - left, 0) * len(STAGES) // whole]


def _kind(before: Record, move: MoveReview) -> str:
    """The first of `KINDS` that fits. An X-square or a C-square counts beside an empty corner."""
    game, cells = before.game, before.cells()
    played, best = (parse_square(game, name) or 0 for name in (move.move, move.best))
    corners = [0, game.columns - 1, game.squares - game.columns, game.squares - 1]
    for corner in (corner for corner in corners if not cells[corner]):
        apart = np.abs(np.subtract(divmod(played, game.columns), divmod(corner, game.columns)))
        if apart.max() == 1:
            return "x_square" if apart.min() == 1 else "c_square"

    step = game.step(before.positions[-1].repeat(2, axis=0), np.array([played, best]))
    offered = game.legal(step.positions)[:, corners] & (step.signs < 0)[:, None]
    if (offered[0] & ~offered[1]).any():
        return "gave_up_corner"
    return "endgame" if _stage(before) == STAGES[-1] else "other"


def review_file(
    name: str | None,
    file: Path,
    fast: bool,
    *,
    every_move: bool,
    opening_plies: int | None,
    openings: Path | None,
    person: str | None,
    summary: bool,
    game: str | None,
    board: int | None,
    seed: int,
    as_json: bool,
) -> int:
    """The work of `flipq review`. Returns its exit status, which tells of any bad game."""
    if summary and (person is None or every_move):
        raise FlipqError("--summary needs --player NAME, and lists no moves, so it takes no --all.")
    boards = playable_games(name or "pretrained", game, board)
    games = load_games(file, boards)
    known = _known_openings(openings, boards) if openings else set()
    wanted = list(range(len(games)))
    if spellings := [] if person is None else find_player(person, games.parsed_games):
        wanted = [index for index in wanted if _may_be_of(spellings, games.parsed_games[index])]
    entries = (_with_opening(games[index], opening_plies, known) for index in wanted)
    totals = PlayerSummary(spellings[0]) if summary else None

    def player_for(own: Game) -> Player:
        return make_player(name, own) if name else usual_reviewer(own, fast)

    status, footnotes, reviewer = 0, {}, None
    colours = partial(colours_of, spellings) if totals else lambda entry: ()
    reviews = review_games(entries, player_for, seed, colours)
    with working("Reviewing games", len(wanted)) as job, closing(reviews):
        for reviewed in reviews:
            job.done += 1
            if isinstance(reviewed, BadGame):
                print(f"flipq: {file_name(file)}: {reviewed}", file=sys.stderr, flush=True)
                status = FlipqError.exit_status
            elif totals:
                totals.add(reviewed.entry, reviewed.review)
                reviewer = reviewed.player
            elif as_json:
                print(json.dumps(_as_json(reviewed)), flush=True)
            else:
                click.echo(_as_text(reviewed, every_move), file=sys.stdout)
                footnotes[_footnote(reviewed.player)] = True
    if totals and reviewer:
        print(_summary(totals, reviewer, as_json))
    for footnote in filter(None, footnotes):
        print(footnote)
    return status


def _may_be_of(spellings: list[str], game: ParsedGame) -> bool:
    """A game that is too damaged to give its names may be anybody's, so it is reported too."""
    return bool(colours_of(spellings, game) or (game.fault and not (game.black and game.white)))


def _known_openings(path: Path, boards: list[Game]) -> set[tuple[int, ...]]:
    """The moves of each, also turned and mirrored."""
    known = set()
    for entry in load_games(path, boards):
        if isinstance(entry, BadGame):
            raise FlipqError(f"{path}: {entry}")
        game, moves = entry.record.game, np.array(entry.record.moves, np.int64)
        for symmetry in {Symmetry.NONE, *game.symmetries}:
            known.add(tuple(transform_moves(game, moves, np.array(symmetry)).tolist()))
    return known


def _with_opening(
    entry: Entry | BadGame, plies: int | None, known: set[tuple[int, ...]]
) -> Entry | BadGame:
    if isinstance(entry, BadGame):
        return entry
    moves = tuple(entry.record.moves)
    listed = max((ply for ply in range(len(moves) + 1) if moves[:ply] in known), default=0)
    given = max(listed, entry.opening if plies is None else plies)
    return replace(entry, opening=min(given, len(moves)))


def _as_json(reviewed: Reviewed) -> dict[str, Any]:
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
        "own_opinion": reviewed.is_opinion,
        **review.to_json(),
    }


def _footnote(player: Player) -> str:
    if player.uses_search:
        return SEARCH_NOTE
    if player.learned_q is not None:
        return (
            f"This is {player.name}'s own opinion, with no search, and is often wrong near the "
            "end. Leave out the player for a review that searches."
        )
    return ""


def _as_text(reviewed: Reviewed, every_move: bool) -> str:
    entry, review, player = reviewed
    lines = _about(entry)
    if not review.move_reviews:
        return _block(entry, [*lines, "It has no move to review. For a position, use analyze."])
    if reviewed.is_opinion:
        lines.append(f"In {player.name}'s own opinion:")
    marked = review.move_reviews if every_move else sorted(review.costliest(), key=lambda r: r.ply)
    lines += [_move_text(move_review, player) for move_review in marked]
    if not marked:
        lines.append(f"{player.name} finds no better move.")
    if turning := review.turning:
        lines += _turning(entry.record, turning)
    elif review.in_discs:
        lines.append(f"No {'recorded' if review.result else 'single'} move turned the result.")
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


def _summary(totals: PlayerSummary, reviewer: Player, as_json: bool) -> str:
    facts = totals.to_json()
    if as_json:
        return json.dumps(facts | {"reviewer": reviewer.name, "uses_search": reviewer.uses_search})
    stages = ", ".join(f"{stage} {lost:.1f}" for stage, lost in facts["by_stage"].items())
    kinds = [
        [KINDS[kind], each["moves"], f"{each['discs_lost']:.0f}"]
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
        _footnote(reviewer),
    ]
    return "\n\n".join(filter(None, parts))
