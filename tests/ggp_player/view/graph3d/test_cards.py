"""What the panel says of a log, from the log's lines to the card's HTML."""

import json
import re
from itertools import pairwise

import pytest
from support import ROOT, bundled

from ggp_player.boards.drawing.svg import BEST_MOVE, LAST_MOVE
from ggp_player.match.master import MatchSettings, play_match
from ggp_player.search.events import Answered, Created, Moved, RankedMove
from ggp_player.view.graph3d.cards import position_card
from ggp_player.view.graph3d.graph import Graph
from ggp_player.view.graph3d.logged_game import LoggedGame
from ggp_player.view.graph3d.nodes import facts_of, line_along_path
from ggp_player.view.graph3d.rpc import Api, ReplayChannel
from ggp_player.view.graph3d.snapshot import take_snapshot
from ggp_player.view.log_writer import LogRequest, LogWriter
from ggp_player.view.outline import outline_of
from ggp_player.view.replay import picture_at

BIDS = """\
# format 1
# game goofspiel
# role south
C 1 0
""" + "".join(
    f"# move {node} (bid {north}) (bid {south})\nC {node} 1\n"
    f"# visits {node} {visits}\nU {node} {value}\n"
    for node, north, south, visits, value in [
        (2, 1, 5, 40, 10),
        (3, 2, 3, 30, 80),
        (4, 1, 3, 20, 30),
    ]
)


def answer(node, moves=(), line=()):
    fields = {"activity": "learning", "value": 61, "proven": False, "moves": moves, "line": line}
    return f"# answer {node} {json.dumps(fields)}\n"


def refuse(line, problem):
    pytest.fail(f"line {line}: {problem}")


def graph_at(log, turn):
    graph, calls = Graph(), list(picture_at(log, turn, refuse).redraw())
    assert Api(graph, ReplayChannel()).batch(json.dumps(calls)) == 0
    return take_snapshot(graph)


def card_of(graph, logged):
    node = facts_of(graph, graph.path[-1], line_along_path(graph, len(graph.path) - 1))
    return position_card(node, logged, str(logged.game.roles[logged.seat]))


def rows_of(card):
    return [re.findall(r"<td[^>]*>(.*?)</td>", row) for row in card.split("<tr")[2:]]


def rings_in(markup, colour):
    return re.findall(rf'<([^<>]*) stroke="{colour}"', markup)


def main_line(graph):
    return tuple(graph.edge_items[each].move for each in graph.main_line)


def game_of(log):
    return LoggedGame(outline_of(log).game())


@pytest.fixture
def log(tmp_path):
    return tmp_path / "search.log"


@pytest.mark.slow
def test_the_best_move_is_the_one_played_in_a_clocked_match_that_alpha_beta_proves(log, kernels):
    settings = MatchSettings(
        start_clock=0.5,
        play_clock=0.5,
        seed=3,
        opening_turns=20,
        equal_terms=True,
        log=LogRequest(log),
    )
    record = play_match("connect_four", ["uct", "uct"], settings)
    logged, whole_proofs = game_of(log), 0
    played = outline_of(log).moves
    for turn in range(20, len(record.moves), 2):
        graph = graph_at(log, turn)
        card, column = card_of(graph, logged), re.search(r"\d", played[turn])[0]
        assert rows_of(card)[0][0] == column
        after = logged.reach(tuple(played[: turn + 1]))
        (expected,) = rings_in(logged.presenter.svg(after.state, after.last), LAST_MOVE)
        assert rings_in(card, BEST_MOVE) == [expected]
        if "Proven: " in card:
            assert rows_of(card)[0][2] == f"proven {record.goals[0]:.1f}"
            assert main_line(graph)[0] == played[turn]
            for row in graph.ends[graph.main_line, 1]:
                assert facts_of(graph, row, None).own[2:] == (record.goals[0], True)
            end = logged.reach((*played[:turn], *main_line(graph)))
            whole_proofs += logged.game.is_terminal(end.state)
    assert whole_proofs


def test_where_roles_move_at_once_the_list_is_of_our_own_moves(log):
    log.write_text(BIDS)
    assert rows_of(card_of(graph_at(log, 0), game_of(log))) == [
        ["3", "50", "60.0"],
        ["5", "40", "10.0"],
    ]


def test_the_last_answer_outranks_the_visits_and_says_what_the_player_is_doing(log):
    first, last = ([[f"(bid {bid})", 7, 61, False]] for bid in (1, 4))
    log.write_text(BIDS + answer(1, first) + answer(1, last) + "U 1 20\n")
    card = card_of(graph_at(log, 0), game_of(log))
    assert rows_of(card) == [["4", "7", "61.0"]]
    assert "The player is <b>learning</b>" in card
    assert "south expects 61" in card
    assert outline_of(log).values == [61]


@pytest.mark.parametrize(("bid", "ranks"), [(1, "12"), (2, "21"), (5, "512")])
def test_the_move_played_comes_first_even_if_the_player_would_have_had_another(log, bid, ranks):
    game = bundled("goofspiel")
    bids = dict(enumerate(sorted(game.all_legal_moves(game.initial_state)[1]), 1))
    writer = LogWriter(LogRequest(log), "goofspiel", game.roles[1], "uct", game.rulesheet)
    ranked, played = [RankedMove(bids[n], 9, 50, False) for n in (1, 2)], (bids[1], bids[bid])
    thought = Answered(1, "playing out", 50, False, ranked)
    writer.watcher.receive([Created(1, 0, ()), thought, Created(2, 1, played), Moved(2, played)])
    writer.close()
    assert [each.move for each in graph_at(log, 0).answer(0).moves] == [f"(bid {n})" for n in ranks]


@pytest.mark.parametrize(("reached", "rest"), [(2, ("b", "c")), (5, ())])
def test_a_main_line_holds_while_play_keeps_to_it(log, reached, rest):
    edges = [(2, 1, "a"), (3, 2, "b"), (4, 3, "c"), (5, 1, "x"), (3, 5, "b")]
    tree = "".join(f"# move {node} {move}\nC {node} {parent}\n" for node, parent, move in edges)
    log.write_text(f"# format 1\nC 1 0\n{tree}{answer(1, line=list('abcd'))}N {reached}\n")
    assert main_line(graph_at(log, 0)) == ("a", "b", "c")
    assert main_line(graph_at(log, 1)) == rest


@pytest.mark.parametrize("text", ['{"activity": "pro', "[]", '{"moves": [[1]]}', ""])
def test_a_damaged_answer_is_reported_with_its_line(log, text):
    log.write_text(f"# format 1\nC 1 0\n# answer 1 {text}\nC 2 1\n")
    complaints = []
    assert len(picture_at(log, 0, lambda *told: complaints.append(told)).nodes) == 2
    assert [line for line, _ in complaints] == [3]


def test_a_log_without_answers_lists_the_most_visited_moves(log):
    lines = (ROOT / "logs" / "sample.log").read_text().splitlines(keepends=True)
    log.write_text("".join(line for line in lines if not line.startswith("# answer")))
    rows = rows_of(card_of(graph_at(log, 4), game_of(log)))
    visits = [int(row[1].replace(",", "")) for row in rows]
    assert len(visits) == 3
    assert all(more >= fewer for more, fewer in pairwise(visits))
