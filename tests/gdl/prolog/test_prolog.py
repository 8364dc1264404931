"""The Prolog engine: rules that trip a naive translation, the simulator, and the worker's life."""

import gc
import itertools
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

import gdl
from gdl.process import Child
from gdl.prolog.installation import PrologUnavailableError
from gdl.simulator import CUT_OFF, FINISHED, NO_LEGAL_MOVE, NO_SINGLE_GOAL

PICK = """
(role Me) (init start) (option b) (option A) (option 10) (option 9)
(<= (legal Me (Pick ?x)) (true start) (option ?x))
(<= (legal Me (Pick A)) (true start))
(<= (legal Me (Pick A)) (option ?x))
(<= (next (picked ?x)) (does Me (Pick ?x)))
(<= terminal (true (picked ?x)))
(<= (goal Me 100) (true (picked A)))
(<= (goal Me 0) (not (true (picked A))))
"""
ENDLESS = "(role me) (init on) (legal me wait) (<= (next on) (true on))"


def load(rules):
    return gdl.load(gdl.parse(rules), engine="prolog")


def moves(game, state=None):
    state = game.initial_state if state is None else state
    return [str(move) for move in game.legal_moves(state, game.roles[0])]


def first_moves(rules):
    with load(f"(role me) {rules}") as game:
        return moves(game)


def handles(*numbers):
    return np.array(numbers, np.int32)


def play_out(game, repeats, **options):
    simulator = game.simulator(1)
    simulator.store(0, game.initial_state)
    return simulator.play_out(handles(0), repeats, seed=1, **options)


def load_with_worker(rules):
    before = set(psutil.Process().children())
    game = load(rules)
    [worker] = set(psutil.Process().children()) - before
    return game, worker


@pytest.fixture(scope="module")
def pick():
    with load(PICK) as game:
        yield game


def test_names_are_never_prolog_code():
    names = ["'", ",halt,", "[]", "_", "a.", "halt", "é", "\\", '"', "%", "X", "007", "7"]
    facts = " ".join(f"(shell {name})" for name in names)
    found = first_moves(f"{facts} halt (<= (legal me (:- ?x)) halt (shell ?x))")
    assert found == sorted((f"(:- {name})" for name in names), key=str.lower)


def test_a_variable_stands_for_any_fluent_even_one_the_rules_never_mention():
    rules = """(role me) (<= (legal me (keep ?f)) (true ?f)) (<= (legal me known) (true (on 1)))
               (<= (next ?f) (does me (keep ?f))) (<= (goal me ?n) (true (on ?n)))"""
    with load(rules) as game:
        state = game.state(["(on 1)", "(on 77)", "(on high)", "(odd (é 'x))", "loose"])
        assert moves(game, state) == [*sorted(f"(keep {fluent})" for fluent in state), "known"]
        assert game.next_state(state, ["(keep (odd (é 'x)))"]) == game.state(["(odd (é 'x))"])
        assert game.goal_values(state) == ((1, 77),)


def test_tables_follow_the_state_and_the_moves():
    rules = """(role me) (node a) (node b) (node c)
        (<= (reach ?x ?y) (true (edge ?x ?y)))
        (<= (reach ?x ?z) (reach ?x ?y) (reach ?y ?z))
        (<= (legal me (flood ?x)) (node ?x) (not (reach ?x ?x)))
        (<= (wet ?x) (does me (flood ?x)))
        (<= (wet ?y) (wet ?x) (true (edge ?x ?y)))
        (<= (next (dry ?x)) (node ?x) (not (wet ?x)))"""
    with load(rules) as game:
        circle, line = (game.state(["(edge a b)", last]) for last in ("(edge b a)", "(edge b c)"))
        assert moves(game, circle) == ["(flood c)"]
        assert len(moves(game, line)) == 3
        assert game.next_state(line, ["(flood a)"]) == game.state([])
        assert game.next_state(line, ["(flood c)"]) == game.state(["(dry a)", "(dry b)"])


def test_a_recursive_relation_may_negate_another_part_of_itself():
    rules = """(init (edge 1 2)) (init (edge 2 1)) (init (edge 3 4)) (init (edge 4 3))
        (p near 1)
        (<= (p near ?y) (p near ?x) (true (edge ?x ?y)))
        (<= (p far ?x) (true (edge ?x 4)) (not (p near ?x)))
        (<= (p far ?y) (p far ?x) (true (edge ?x ?y)) (not (p near ?y)))
        (<= (legal me (at ?kind ?x)) (p ?kind ?x))"""
    assert first_moves(rules) == ["(at far 3)", "(at far 4)", "(at near 1)", "(at near 2)"]


def test_a_recursive_call_does_not_grow_for_ever():
    rules = """(init (small a)) (init (small b)) (p (f a))
        (<= (p ?x) (p (f ?x)) (true (small ?x)))
        (<= (legal me ?x) (true (small ?x)) (p ?x))"""
    assert first_moves(rules) == ["a"]


@pytest.mark.parametrize(
    ("extra", "expected"),
    [("", "234"), ("(step 4 1)", "1234"), ("(step 2 5)", "2345"), ("(init (wall 3))", "2")],
    ids=["line", "circle", "fork", "blocked"],
)
def test_sliding_along_static_steps(extra, expected):
    rules = f"""(step 1 2) (step 2 3) (step 3 4) {extra}
        (<= (slide ?x ?y) (step ?x ?y) (not (true (wall ?y))))
        (<= (slide ?x ?z) (step ?x ?y) (not (true (wall ?y))) (slide ?y ?z))
        (<= (legal me ?to) (slide 1 ?to))"""
    assert first_moves(rules) == list(expected)


def test_layers_of_duplicate_proofs_do_not_multiply():
    layers = " ".join(
        f"(<= (p{n + 1} ?x) (p{n} ?x) (true on)) (<= (p{n + 1} ?x) (p{n} ?x) (not (true off)))"
        for n in range(80)
    )
    rules = f"""(init on) (<= (p0 a) (true on)) {layers}
        (<= (legal me ?x) (p80 ?x)) (<= (legal me no) (not (p80 b)))"""
    assert first_moves(rules) == ["a", "no"]


def test_duplicate_proofs_in_one_long_join_do_not_multiply():
    edges = " ".join(f"(init (edge {x} {y}))" for x, y in itertools.product("abcd", repeat=2))
    walk = " ".join(f"(true (edge ?x{n} ?x{n + 1}))" for n in range(40))
    assert first_moves(f"{edges} (<= (legal me ?x40) {walk})") == list("abcd")


def test_a_huge_static_relation_keeps_its_rules():
    digits = " ".join(f"(digit {n})" for n in range(30))
    rules = f"""{digits} (init (code 1 2 3 4 5 6)) (init (code 1 2 3 4 5 x))
        (<= (valid ?a ?b ?c ?d ?e ?f)
            (digit ?a) (digit ?b) (digit ?c) (digit ?d) (digit ?e) (digit ?f))
        (<= (legal me ?f) (true (code ?a ?b ?c ?d ?e ?f)) (valid ?a ?b ?c ?d ?e ?f))"""
    assert first_moves(rules) == ["6"]


def test_expansion_sorts_by_lower_case_kif_and_keeps_the_spelling(pick):
    simulator = pick.simulator(3)
    root = simulator.store(0, pick.initial_state)
    legal = [str(simulator.move(number)) for number in root.legal_moves]
    assert legal == ["(Pick 10)", "(Pick 9)", "(Pick A)", "(Pick b)"]

    children = simulator.expand(handles(0, 0), root.legal_moves[2:, None], handles(1, 2))
    assert children.terminal.all()
    assert children.goals.tolist() == [[100], [0]]
    assert children.legal_counts.tolist() == [[0], [0]]
    assert simulator.state(1) == pick.state(["(picked a)"])
    again = pick.simulator(1).store(0, simulator.state(1))
    assert again.hashes[0] == children.hashes[0] != children.hashes[1]


def test_playouts_are_uniform_over_distinct_moves(pick):
    playouts = play_out(pick, 4_000)
    assert playouts.endings[0, FINISHED] == playouts.length_sums[0] == 4_000
    assert playouts.goal_sums[0, 0] / 4_000 == pytest.approx(25, abs=2.5)


def test_a_seed_gives_the_same_playouts_whatever_came_before(shared):
    with gdl.load(shared / "corpus" / "connectFour.kif", engine="prolog") as game:
        first = play_out(game, 40)
        play_out(game, 7, step_limit=9)
        assert all(map(np.array_equal, first, play_out(game, 40)))


@pytest.mark.parametrize(
    ("rules", "ending", "length", "goals"),
    [
        (ENDLESS, CUT_OFF, 5, [0]),
        ("(role me)", NO_LEGAL_MOVE, 0, [0]),
        ("(role me) terminal (goal me high)", NO_SINGLE_GOAL, 0, [0]),
        ("(role me) terminal (goal me 100) (goal me 20)", NO_SINGLE_GOAL, 0, [20]),
        ("(role me) (role random) terminal (goal me 70) (goal me high)", FINISHED, 0, [70, 0]),
    ],
)
def test_how_playouts_end(rules, ending, length, goals):
    with load(rules) as game:
        playouts = play_out(game, 1, step_limit=5)
    assert playouts.endings[0, ending] == playouts.endings.sum() == 1
    assert playouts.length_sums.tolist() == [length]
    assert playouts.goal_sums.tolist() == [goals]


def test_the_deadline_stops_a_playout_that_never_ends():
    with load(ENDLESS) as game:
        playouts = play_out(game, 10**9, step_limit=10**15, deadline=time.monotonic() + 0.05)
    assert playouts.endings[0, CUT_OFF] == 10**9


def test_threads_take_turns(pick):
    options = ["b", "a", "10", "9"] * 50
    with ThreadPoolExecutor(4) as pool:
        states = pool.map(lambda x: pick.next_state(pick.initial_state, [f"(pick {x})"]), options)
    assert list(states) == [pick.state([f"(picked {x})"]) for x in options]


def test_answers_stay_in_step_after_an_interrupt(pick, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    pick.is_terminal(pick.initial_state)
    with monkeypatch.context() as patch:
        patch.setattr(Child, "receive", interrupt)
        with pytest.raises(KeyboardInterrupt):
            pick.is_terminal(pick.initial_state)
    assert pick.is_terminal(pick.state(["(picked a)"]))


def test_a_dead_worker_costs_one_call_and_no_stored_state():
    game, worker = load_with_worker(PICK)
    with game:
        simulator = game.simulator(1)
        root = simulator.store(0, game.initial_state)
        worker.send_signal(signal.SIGKILL)
        with pytest.raises(gdl.EngineError, match="killed by signal 9"):
            game.is_terminal(game.initial_state)
        child = simulator.expand(handles(0), root.legal_moves[2:3, None], handles(0))
        assert child.goals.tolist() == [[100]]


def test_running_out_of_memory_costs_one_call():
    rules = """(role me) (init (digit 0)) (<= (legal me (code ?a ?b ?c ?d ?e ?f))
        (true (digit ?a)) (true (digit ?b)) (true (digit ?c))
        (true (digit ?d)) (true (digit ?e)) (true (digit ?f)))"""
    with load(rules) as game:
        with pytest.raises(gdl.EngineError, match="ran out of memory"):
            moves(game, game.state(f"(digit {n})" for n in range(40)))
        assert moves(game) == ["(code 0 0 0 0 0 0)"]


def test_closing_ends_the_worker_even_during_a_call():
    game, worker = load_with_worker(ENDLESS)
    with ThreadPoolExecutor(1) as pool:
        playouts = pool.submit(play_out, game, 1, step_limit=10**15)
        game.close()
    assert isinstance(playouts.exception(), gdl.EngineError)
    assert not worker.is_running()
    with pytest.raises(gdl.EngineError, match="closed"):
        game.is_terminal(game.initial_state)


def test_the_worker_ends_when_the_game_is_collected():
    game, worker = load_with_worker(PICK)
    del game
    gc.collect()
    assert not worker.is_running()


def test_the_worker_imports_nothing_heavy():
    script = "import sys, gdl.prolog.worker; print({'numpy', 'networkx'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.fixture
def environment(monkeypatch):
    monkeypatch.delenv("SWI_HOME_DIR", raising=False)
    monkeypatch.delenv("LIBSWIPL_PATH", raising=False)
    return monkeypatch


def test_missing_prolog_says_how_to_install_it(environment, tmp_path):
    environment.setenv("PATH", str(tmp_path))
    with pytest.raises(PrologUnavailableError, match="apt-get install swi-prolog-nox") as raised:
        load(PICK)
    assert raised.value.is_missing


@pytest.mark.parametrize("bundle", ["SWI-Prolog.app", "swipl-win.app"])
def test_the_application_for_macos_is_asked_for_its_library(environment, tmp_path, bundle):
    swipl = tmp_path / "Applications" / bundle / "Contents" / "MacOS" / "swipl"
    swipl.parent.mkdir(parents=True)
    swipl.write_text(f'#!/bin/sh\n: > "$HOME/asked"\nexec "{shutil.which("swipl")}" "$@"\n')
    swipl.chmod(0o755)
    environment.setenv("PATH", str(tmp_path))
    environment.setenv("HOME", str(tmp_path))
    with load(PICK) as game:
        assert not game.is_terminal(game.initial_state)
    assert (tmp_path / "asked").exists()


def test_a_wrong_library_path_is_named(environment, tmp_path):
    environment.setenv("SWI_HOME_DIR", str(tmp_path))
    environment.setenv("LIBSWIPL_PATH", str(tmp_path / "libswipl.so"))
    with pytest.raises(PrologUnavailableError, match=r"OSError.*unset.*LIBSWIPL_PATH") as raised:
        load(PICK)
    assert not raised.value.is_missing


def test_a_prolog_that_aborts_is_quoted(environment, tmp_path):
    script = "from pyswip import core; print(core._path)"
    library = subprocess.check_output([sys.executable, "-c", script], text=True).strip()
    environment.setenv("LIBSWIPL_PATH", library)
    environment.setenv("SWI_HOME_DIR", str(tmp_path))
    with pytest.raises(PrologUnavailableError, match=r"FATAL.*unset SWI_HOME_DIR") as raised:
        load(PICK)
    assert not raised.value.is_missing


def test_very_many_moves_share_their_constants_and_are_decoded_once():
    digits = " ".join(f"(digit {n})" for n in range(10))
    rule = "(<= (legal me (Dial ?a ?b)) (digit ?a) (digit ?b))"
    with load(f"(role me) (init on) {digits} {rule}") as game:
        simulator = game.simulator(1)
        searched = list(map(simulator.move, simulator.store(0, game.initial_state).legal_moves))
        game._symbols.decode.cache_clear()  # As the moves of a far wider game would.
        legal = game.legal_moves(game.initial_state, "me")
    assert list(map(str, legal)) == [f"(Dial {a} {b})" for a in range(10) for b in range(10)]
    assert list(map(id, legal)) == list(map(id, searched))
    assert len({id(digit) for move in legal for digit in move.args}) == 10
