"""A run's state: building a `Training`, new or from a checkpoint, and saving it."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..games import Game
from ..learning.guards import guard
from ..learning.loop import Report, Training
from ..learning.opponents import OpponentPool
from ..learning.processes import ProcessGroup
from ..learning.schedules import Progress, crossed
from ..learning.settings import CHANGEABLE_ON_RESUME, Settings
from ..learning.variants.recorded import RecordedGames
from ..records import BadGame
from ..records.files import load_games
from ..storage import exports, tensorfile
from ..storage.loading import read_stored, values_from
from ..storage.run_folder import RunFolder
from ..support import State, nest, unnest, working, write_with_fallback
from ..support.errors import DamagedFileError, FlipqError, TrainingError, as_damage, log
from ..support.signals import StopRequest
from ..values.qfunction import QFunction
from ..values.qtable import ENTRY_BYTES, Table
from .configure import GIVEN, Setup, initial_source, same

MOST_NAMED = 10  # bad games


@dataclass
class Origin:
    """What a launch starts with: nothing, only values, or all of a checkpoint."""

    architecture: dict[str, object] = field(default_factory=dict)
    arrays: State = field(default_factory=dict)
    path: Path = Path()  # where the arrays are from
    progress: Progress = field(default_factory=Progress)
    left_out: int = 0  # bad games in the file of `--starts` or `--from-games`


def first_origin(setup: Setup) -> Origin:
    settings, origin = setup.settings, Origin()
    source = initial_source(settings.init, setup.objects, setup.game) if settings.init else None
    if isinstance(source, QFunction):
        origin = Origin(source.spec.architecture, nest("q", source.state()))
        origin.progress.earlier_games = source.games_learned
    elif source is not None:
        description, arrays = read_stored(source, tensorfile.load)
        origin = Origin(description.spec.architecture, nest("q", unnest("q", arrays)), source)
        origin.progress.earlier_games = description.progress.all_games
    if settings.game_file:
        recorded, origin.left_out = read_recorded(settings, setup.game)
        origin.arrays |= nest("recorded", recorded._asdict())
    return origin


def saved_origin(path: Path, settings: Settings) -> Origin:
    description, arrays = tensorfile.load(path)
    for name, value in settings.model_dump(exclude=CHANGEABLE_ON_RESUME).items():
        if not same(description.settings.get(name), value):
            raise DamagedFileError(path, "its settings are not those in the run's config")
    return Origin(description.spec.architecture, arrays, path, description.progress)


def refuse_a_changed_file(setup: Setup, origin: Origin) -> None:
    """A run goes on with the games in its checkpoint. A file named again must have those."""
    named = GIVEN in (setup.sources["starts"], setup.sources["from_games"])
    if named and Path(file := setup.settings.game_file).is_file():
        now, _ = read_recorded(setup.settings, setup.game)
        if not all(map(np.array_equal, now, RecordedGames(**unnest("recorded", origin.arrays)))):
            raise FlipqError(
                f"{file} has changed since the run began. Leave it out to keep the old games, "
                "or start a new run with --init."
            )


def assemble(setup: Setup, origin: Origin, pool: OpponentPool, processes: ProcessGroup) -> Training:
    """A rank that the saved run did not have borrows another's optimiser and replay."""
    kind = setup.agent.load()
    if setup.model and setup.settings.atoms:
        from ..learning.variants.distributional import with_distributions

        kind = with_distributions(kind)
    agent = kind(_values(setup, origin, processes.device), setup.settings)
    guard(agent)
    loop = Training
    if setup.model:
        from ..learning.overlap import OverlappedTraining, can_overlap

        loop = OverlappedTraining if can_overlap(agent) else Training
    training = loop(agent, pool, processes)
    training.progress = origin.progress
    if setup.settings.game_file:
        with as_damage(origin.path):
            training.recorded = RecordedGames(**unnest("recorded", origin.arrays))
            setup.game.admit(training.recorded.positions)
    if saved := len({name.split("/")[0] for name in unnest("rank", origin.arrays)}):
        own = unnest(f"rank/{processes.rank % saved}", origin.arrays)
        with as_damage(origin.path):
            agent.restore(own)
            training.replay.restore(own)
            pool.restore(unnest("past", origin.arrays), agent.q)
    else:
        agent.prepare()
    return training


def arrays_of(training: Training) -> State:
    """Every rank's state, on rank 0. All ranks must call this together."""
    own = training.agent.state() | training.replay.state()
    arrays = nest("q", training.agent.q.state()) | nest("past", training.opponents.state())
    arrays |= nest("recorded", training.recorded._asdict() if training.recorded else {})
    for rank, part in enumerate(training.processes.gather(own)):
        arrays |= nest(f"rank/{rank}", part)
    return arrays


def _values(setup: Setup, origin: Origin, device: str) -> QFunction:
    settings, game, model = setup.settings, setup.game, setup.model
    spec = settings.values_spec("network" if model else "table")
    spec = spec.replaced(architecture=origin.architecture)
    capacity = settings.table_mb * 10**6 // ENTRY_BYTES
    if any(not name.startswith("recorded/") for name in origin.arrays):
        values = unnest("q", origin.arrays)
        return values_from(
            origin.path, game, spec, values, model, capacity, device=device, learning=True
        )
    if model is None:
        return Table(game, spec, capacity)

    from ..values.qnetwork import QNetwork  # and with it torch, which takes seconds

    return QNetwork(game, spec, device=device, model=model, seed=settings.seed, learning=True)


def read_recorded(settings: Settings, game: Game) -> tuple[RecordedGames, int]:
    """The games that can be used, and how many bad ones were left out."""
    path, bad, unfinished = Path(settings.game_file), list[BadGame](), 0
    entries, kept = load_games(path, [game]), []
    with working(f"Reading {path.name}", len(entries)) as job:
        for entry in entries:
            job.done += 1
            if isinstance(entry, BadGame):
                bad.append(entry)
            elif settings.starts and not entry.record.turn:
                why = "it is a finished game. To learn from whole games, use --from-games."
                bad.append(BadGame(entry.number, entry.line, why))
            elif settings.from_games and (entry.record.turn or not entry.record.moves):
                unfinished += 1
            else:
                kept.append(RecordedGames.of(entry.record))
    if not kept:
        why = "no game in it is played to the end. For openings and positions, use --starts."
        raise FlipqError(f"{path}: {why if unfinished else bad[0]}")
    for fault in bad[:MOST_NAMED]:
        log.warning(f"Left out {path}, {fault}")
    if len(bad) > MOST_NAMED:
        log.warning(
            f"Left out {len(bad):,} bad games in all. `flipq review --fast` names each one."
        )
    if unfinished:
        share = f"{unfinished:,} of the {len(entries):,} games"
        log.warning(f"Left out {share} in {path}: they stop before the end.")
    return RecordedGames._make(map(np.concatenate, zip(*kept, strict=True))), len(bad)


class Save:
    """It runs on every rank. Rank 0, which alone has a `folder`, decides and writes."""

    def __init__(self, folder: RunFolder | None, setup: Setup, stop: StopRequest) -> None:
        self.folder, self.config, self.stop = folder, setup.config, stop
        self.games, self.saved_at = 0, 0.0
        self.lost = False  # the checkpoints have gone with their folder

    def restore_folder(self, training: Training, report: Report) -> None:
        """Make the folder again if it has been deleted."""
        if self.folder and not self.folder.is_intact():
            self.folder.relock()
            self.folder.write_config(self.config)
            self.lost = True
            log.warning(
                f"{self.folder.path} was deleted. The run goes on, and writes all but its "
                "snapshots there again. Ctrl-C stops it."
            )

    def __call__(self, training: Training, report: Report | None) -> None:
        settings, progress = training.settings, training.progress
        before, self.games = self.games, progress.games
        if report is None:
            self.saved_at, due, keep = progress.seconds, progress.games == 0, False
        else:
            due = self.lost or progress.seconds - self.saved_at >= settings.checkpoint_seconds
            keep = crossed(before, progress.games, settings.keep_every)

        signals, stops, dues = training.processes.share(self.stop.number, training.stopped, due)
        self.stop.number = self.stop.number or int(max(signals))
        training.stopped = any(signals) or any(stops)
        due = bool(dues[0]) or (report is not None and training.ended)
        if due or keep:
            self._save(training, checkpoint=due, snapshot=keep)

    def _save(self, training: Training, checkpoint: bool, snapshot: bool) -> None:
        arrays, folder, progress = arrays_of(training), self.folder, training.progress
        if folder is None:
            return
        if not tensorfile.all_finite(arrays):
            raise diverged(training)
        description = tensorfile.Description(
            tensorfile.CHECKPOINT,
            training.agent.q.spec,
            progress,
            training.settings.model_dump(),
            self.config.method,
            self.config.command,
        )
        if snapshot:
            content = exports.encoded_export(description, arrays)
            write_with_fallback(folder.snapshot(progress.games), content)
        if checkpoint:
            content = tensorfile.encoded(description, arrays)
            write_with_fallback(folder.checkpoint, content, folder.previous)
            self.saved_at, self.lost = progress.seconds, False


def diverged(training: Training) -> TrainingError:
    what, advice = "network's values or weights", "Try a lower --lr."
    if training.agent.q.spec.kind == "table":  # whose own update cannot diverge, at any --lr
        what, advice = "table's values", "`flipq check` on the agent's file may show why."
    return TrainingError(
        f"The {what} became NaN or infinite after {training.progress.games:,} games. "
        f"The last good checkpoint is kept. {advice}"
    )
