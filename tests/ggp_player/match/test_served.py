import time

from support import FOUR_STEPS, disk_full_at

import gdl
from ggp_player.match.served import CHOSEN, FALLBACK, GUESS, Archive, SentMove, ServedMatch
from ggp_player.players import Decision, parse_spec
from ggp_player.protocol import messages


def test_a_record_counts_the_moves_that_were_not_the_players():
    rulesheet, go = gdl.parse(f"(role a) (legal a go) {FOUR_STEPS}"), gdl.Term("go")
    start = messages.Start("m", rulesheet.roles[0], rulesheet.kif, 1, 1)
    match = ServedMatch(start, rulesheet, time.monotonic(), parse_spec("uct"))
    for source in (CHOSEN, FALLBACK, GUESS, CHOSEN):
        match.reply = SentMove(Decision(go), source, 0.1)
        match.add_turn((go,))
    warnings = match.record([], is_over=True).warnings
    assert warnings == ["PLAYER FAILED: a did not choose 2 of its 4 moves"]


def test_a_full_disk_leaves_no_half_line_and_no_half_record(tmp_path, caplog):
    line = "x" * 599_999 + "\n"
    with disk_full_at(10**6):
        archive = Archive(tmp_path)
        for name, text in [*[("m.txt", line)] * 3, ("m.json", line * 2)]:
            archive.append(name, text)
        archive.close()
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"m.txt": line}
    assert caplog.text.count("File too large") == 2
