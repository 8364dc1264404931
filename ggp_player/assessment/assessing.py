"""Assess a game, or several variants of one, within a given time."""

import contextlib
import hashlib
import json
import math
import os
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import cast

import gdl
from gdl import Rulesheet
from gdl.checks.exhaustive import check_exhaustively
from gdl.circuit.engine import CircuitGame
from ggp_player.assessment import balance, drama, openings, shape
from ggp_player.assessment.advice import advice_section
from ggp_player.assessment.faults import faults_section
from ggp_player.assessment.firing import Firing
from ggp_player.assessment.ladder import Ladder
from ggp_player.assessment.replays import replays
from ggp_player.assessment.report import PAGE, Assessment, Variant
from ggp_player.assessment.sections import Section
from ggp_player.assessment.workbook import FORMAT_VERSION, Workbook
from ggp_player.boards.presenter import presenter_of
from ggp_player.errors import UsageError
from ggp_player.experiments.pools import Pool
from ggp_player.experiments.runner import open_pool
from ggp_player.experiments.sweeps import game_variants
from ggp_player.plumbing.cores import available_cores
from ggp_player.plumbing.files import AnyPath, reserved, write_bytes
from ggp_player.plumbing.outputs import ASSESSMENT_FOLDER
from ggp_player.search.warm_up import FOR_A_CLOCK, FOR_PLAIN, compile_kernels, warm_up

DEFAULT_MINUTES = 2.0

# Of the time for a variant. The rest goes to reading the matches, and to drawing.
_MATCHES, _PROOF, _OPENINGS, _ADVICE, _WALK = 0.55, 0.06, 0.09, 0.09, 0.03
_LEAST_SECONDS, _LEAST_BUILD_SECONDS = 0.5, 30.0

OnProgress = Callable[[str, float, float, str], None]


def assess(
    games: AnyPath | Sequence[AnyPath],
    *,
    minutes: float = DEFAULT_MINUTES,
    facts: Sequence[str] = (),
    out: AnyPath | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    seed: int = 0,
    on_progress: OnProgress = lambda task, done, total, remark: None,
) -> Assessment:
    """Say what a game is like. Several games, or `facts` that sweep, are set side by side.

    With `out` the work is kept in that folder, beside the page, and a later call goes on from it.
    """
    if not 0 < minutes < math.inf:
        raise UsageError(f"the time to assess must be above 0 minutes, not {minutes:g}")
    paths = [games] if isinstance(games, str | os.PathLike) else games
    if not (named := [each for path in paths for each in game_variants(path, facts)]):
        raise UsageError("name a game to assess")
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()) if out is None else out)
        ASSESSMENT_FOLDER.claim(folder)
        marker = folder / ASSESSMENT_FOLDER.marker
        stack.enter_context(reserved(marker, f"an assessment is already running in {folder}"))
        loaded = [_loaded(rulesheet) for _, rulesheet in named]
        settings = {"games": [name for name, _ in named], "minutes": minutes, "seed": seed}
        write_bytes(
            marker, json.dumps({"formatVersion": FORMAT_VERSION, "settings": settings}).encode()
        )
        compile_kernels((*FOR_A_CLOCK, *FOR_PLAIN))
        warm_up()
        pool = stack.enter_context(
            open_pool(available_cores() if jobs is None else jobs, scheduler, is_timed=False)
        )
        began, seconds, variants = time.monotonic(), 60 * minutes, []
        uses = Counter(name for name, _ in named)
        for (stem, rulesheet), game in zip(named, loaded, strict=True):
            name = stem if uses[stem] == 1 else f"{stem} ({rulesheet.source})"

            def tell(task: str, name: str = name) -> None:
                done = min(time.monotonic() - began, seconds)
                on_progress("seconds", done, seconds, f"{name}: {task}")

            workbook = Workbook(folder, stem, rulesheet, seed)
            variants.append(_assess(name, game, workbook, pool, seconds / len(named), seed, tell))
        assessment = Assessment(variants, None if out is None else folder / PAGE)
        if out is not None:
            ASSESSMENT_FOLDER.write(folder, {PAGE: assessment.to_html().encode(errors="replace")})
        return assessment


def _loaded(rulesheet: Rulesheet) -> CircuitGame:
    game = cast(CircuitGame, gdl.load(rulesheet, "circuit"))
    if game.is_terminal(game.initial_state) or not all(game.all_legal_moves(game.initial_state)):
        raise UsageError(f"{rulesheet.source} has no first move; `ggp check` may say why")
    return game


def _assess(
    name: str,
    game: CircuitGame,
    workbook: Workbook,
    pool: Pool,
    seconds: float,
    seed: int,
    tell: Callable[[str], None],
) -> Variant:
    def part(share: float) -> float:
        return max(share * seconds, _LEAST_SECONDS)

    ladder, presenter = Ladder(workbook, seed), presenter_of(game)
    ladder.climb(pool, _MATCHES * seconds, tell)
    tell("trying to solve it")
    proven = workbook.kept("proof", part(_PROOF), lambda own: balance.proven_goals(game, own, seed))
    tell("weighing the openings")
    kept = workbook.kept(
        "openings", part(_OPENINGS), lambda own: openings.find_openings(game, own, seed)
    )
    first_moves = [openings.Opening(*each) for each in kept]
    tell("learning it")
    looks = hashlib.sha256(presenter.presentation.text.encode()).hexdigest()[:10]
    advice = workbook.kept(
        f"advice {looks}", part(_ADVICE), lambda own: advice_section(game, presenter, own, seed)
    )
    tell("looking for faults")
    walk = check_exhaustively(game, part(_WALK))
    any_moves = tuple(own[0] for own in game.all_legal_moves(game.initial_state))
    firing = Firing(game.rulesheet, max(part(_PROOF), _LEAST_BUILD_SECONDS), any_moves)
    matches, rung, levels = replays(game, ladder), ladder.strong_rung, balance.balances(ladder)
    well_tried = [each for each in levels if each.rung <= rung]
    strong = well_tried[-1] if well_tried else next(iter(levels), None)
    if walk.playable is False:  # The searches take a dead end for a draw, so they prove nothing.
        proven, first_moves = None, [each for each in first_moves if not each.proven]
    is_contest = bool(levels) and all(each.is_contest for each in ladder.levels)
    sections = [
        balance.balance_section(game, levels, strong, proven),
        balance.depth_section(game, ladder),
        shape.shape_section(game, matches[0], matches[rung], firing, walk),
        drama.drama_section(game, matches[rung]),
        openings.openings_section(game, presenter, first_moves, is_contest=is_contest),
        Section.from_json(advice),
        faults_section(game, presenter, matches, rung, firing, walk),
    ]
    length, examples = shape.mean_length(game, matches[rung]), drama.examples(game, matches, rung)
    is_duel = is_contest and game.rulesheet.seat_count == 2
    lead = openings.lead_from_the_start(game, first_moves) if is_duel else []
    return Variant(name, game, strong, proven, length, first_moves, sections, examples, lead)
