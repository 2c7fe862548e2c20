"""Mark the costliest moves of each game in a file of transcripts."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from . import report
from .options import add_board, add_json, add_optional_player, add_seed

MARKED = 3


def configure(parser: argparse.ArgumentParser) -> None:
    add_optional_player(parser)
    parser.add_argument("file", type=Path, metavar="FILE", help="one game a line, such as f5 d6 c3")
    add_board(parser)
    add_seed(parser)
    add_json(parser)


def run(options: argparse.Namespace) -> None:
    import numpy as np

    from ..evaluation.review import costliest, review
    from ..records.textfile import parse_file
    from ..records.transcript import parse_games
    from ..roster.lookup import make_player, playable_games

    games = playable_games(options.player, options.game, options.board)
    records = parse_file(options.file, lambda text: parse_games(games, text))
    rng = np.random.default_rng(options.seed)
    with make_player(options.player, records[0].game) as player:
        for number, record in enumerate(records, 1):
            remarks, (black, white) = review(player, record, rng), record.discs()
            marked = costliest(remarks, MARKED)
            if options.json:
                summary = {"black": black, "white": white, "finished": not record.turn}
                moves = {"moves": list(map(asdict, remarks)), "costliest": [r.ply for r in marked]}
                print(json.dumps(summary | moves | {"uses_search": player.uses_search}))
                continue
            result = (
                f"Unfinished: Black {black}, White {white}." if record.turn else record.result()
            )
            print(f"Game {number}, {len(remarks)} moves on {record.game}. {result}")
            for remark in marked:
                cost = "" if remark.cost is None else f" costs {remark.cost:.3g}"
                print(
                    f"  ply {remark.ply}: {remark.colour.title()}'s {remark.move}{cost}; "
                    f"{player.name} prefers {remark.best}"
                )
            if not marked:
                print(f"  {player.name} finds no better move.")
    if player.uses_search and not options.json:
        print(report.SEARCH_NOTE)
