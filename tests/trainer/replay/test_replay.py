import gzip
import json
import re

import pytest

from edge import load_model
from edge.config.loaded import load_strictly
from edge.journal.batch import JournalBatcher
from edge.journal.writer import Journal
from edge.monitor.events import Event
from edge.monitor.inputs import Acknowledge, Readings
from edge.monitor.monitor import Monitor
from tests.support import BAD, SAFE, run, saved, train, write_config
from tests.support import CHANNELS as SIX_CHANNELS
from tests.trainer.report.pages import Page, strokes

CHANNELS = """[channels]
ch4 = { device = "node", unit = "%vol", range = [0, 5], limits = "us", place = "return" }
co = { device = "node", unit = "ppm", range = [0, 2000] }
"""


def replay(folder, log, *options, **config):
    return train(
        "replay", write_config(folder, rest=CHANNELS, **config), saved(folder, log, "log.csv"), *options
    )


def methane(*rows):
    return "time,ch4 (%),co (ppm)\n" + "".join(f"{time},{ch4},2\n" for time, ch4 in rows)


def states(result):
    assert result.exit_code == 0, result.output
    return [json.loads(line)["state"] for line in result.stdout.splitlines()]


def words(result):
    assert result.exit_code == 0, result.output
    return " ".join(result.stdout.split())


def write_journal(config, *runs):
    """Each run lists the readings of each second, or "ack". It ends as a crash would, without its last batch."""
    (config.parent / "state").mkdir()
    journal, memory, time = Journal(config.parent / "state/journal.db", 1 << 30), [], 1.7e9
    for seconds in runs:
        monitor = Monitor(load_strictly(config).plan(), *memory, opening=[Event("start", "started")])
        batcher, time = JournalBatcher(), time + 100
        for now, heard in enumerate(seconds):
            time += 1
            verdict = monitor.step(now, Acknowledge() if heard == "ack" else Readings(heard), time=time)
            events, batch = batcher.note(now, verdict)
            journal.write(events, [batch] if batch else [])
        memory = [monitor.memory()]
    return journal


def test_one_verdict_a_row_with_names_and_units_bound(tmp_path):
    log = "CO (%),time,Methane (%)\n0.0002,0,0.2\n0.0002,1,1.2\n,2,1.2\n0.003,3,0.2\n,4,0.2\n"
    verdicts = list(map(json.loads, replay(tmp_path, log, "--jsonl").stdout.splitlines()))
    assert [verdict["state"] for verdict in verdicts] == ["ok", "warning", "fault", "alarm", "alarm"]
    assert verdicts[3]["channels"]["co"]["value"] == 30
    assert not (tmp_path / "state").exists()


def test_a_latched_alarm_is_acknowledged_once_its_cause_and_hold_have_ended(tmp_path):
    result = replay(tmp_path, methane(*enumerate([0.2, ">5", 0.2, 0.2, 0.2, 0.2])), "--jsonl", hold_s=2)
    assert states(result) == ["ok", "alarm", "alarm", "alarm", "alarm", "ok"]
    assert "acknowledges each latched alarm" in result.stderr and "(1 with" in result.stderr


def test_plain_output_gives_the_time_and_the_reason(tmp_path):
    result = replay(tmp_path, "time,ch4 (%),co (ppm)\n2024-05-01 10:00:00,1.6,2\n", "--every-row")
    assert result.stdout.startswith("2024-05-01 10:00:00 ALARM: ch4 1.6 %vol >= 1.5")


@pytest.mark.parametrize(
    ("log", "message"),
    [
        ("ch4,co\n0.2,2\n", "no time column"),
        ("time,ch4\n0,0.2\n", "no column 'co'"),
        ("time,ch4 (%),co (ppm)\n3,0,2\n2,0,2\n1,0,2\n", "backwards"),
        ("time,ch4 (%),co (ppm)\n0,0,2\n1,0,2\n,0,2\n", "row 4"),
        (
            "time,ch4 (%),co (ppm)\n0,0,2\n1,0,2\nSigned: J. Smith,,\n",
            "('Signed: J. Smith') cannot be read in row 4",
        ),
        ("time,ch4 (%),co (ppm)\n,Avg,Avg\n0,0,2\n1,0,2\n", "delete the row"),
        ("time,ch4 (%),co (ppm)\n01/02/2024 10:00,0,2\n", "--date-order"),
    ],
)
def test_a_log_that_cannot_be_replayed_is_named(tmp_path, log, message):
    result = replay(tmp_path, log)
    assert result.exit_code == 1 and "log.csv" in result.stderr and message in result.stderr


def test_a_gas_with_no_unit_is_refused_until_it_is_given(tmp_path):
    log = "time,ch4,CO\n0,0.2,0.05\n"
    result = replay(tmp_path, log, "--jsonl")
    assert result.exit_code == 1 and not result.stdout and "--unit ch4=UNIT --unit co=UNIT" in result.stderr
    result = replay(tmp_path, log, "--jsonl", "--unit", "co=%", "--unit", "ch4=%")
    assert states(result) == ["alarm"] and "--unit" not in result.stderr


def test_a_logs_summary_rows_are_not_replayed(tmp_path):
    log = methane(("2024-05-01 10:00:00", 0.2), ("2024-05-01 10:00:01", 0.2), ("Max", 2), ("Min", 0))
    assert states(replay(tmp_path, log, "--jsonl")) == ["ok", "ok"]


@pytest.mark.parametrize(
    ("times", "notice"),
    [
        (["2024-03-25T10:00:00+08:00"], "zone +08:00, and are shown in UTC"),
        ([3794205600], "s since 1970, which gives the year 2090"),
        (["2.02403E+13"], "ms since 1970, which gives the year 2611"),
        (["2024-03-25"] * 3, "that of the row above in 2 rows (3, 4)"),
        (["2024-03-25T10:00:00+00:00"], ""),
        ([1711389900, 1711389901], ""),
        ([0, 1, 2], ""),
    ],
)
def test_doubtful_times_get_a_notice_and_plain_ones_none(tmp_path, times, notice):
    result = replay(tmp_path, "time,ch4 (%),co (ppm)\n" + "".join(f"{time},0.2,2\n" for time in times))
    assert result.exit_code == 0 and notice in result.stderr and bool(result.stderr) == bool(notice)


@pytest.mark.parametrize("piece_bytes", [100, 10_000])
def test_times_of_day_pass_midnight_and_blank_rows_keep_their_numbers(tmp_path, monkeypatch, piece_bytes):
    monkeypatch.setattr("trainer.tables.files.text.CHUNK_CHARACTERS", piece_bytes)
    log = methane(*((f"{hour % 24:02}:00:00", 0.2) for hour in range(20, 93)))
    result = replay(tmp_path, log.replace("\n23:", "\n\n23:"))
    assert "73 rows over 3 d" in result.stdout and "steps back" not in result.stderr
    assert re.search(r"skipped .*\b55\b", result.stderr)


def test_the_summary_gives_times_episodes_and_alarms_a_day(tmp_path):
    log = methane((0, 0.2), (3600, 1.1), (7200, 1.6), (10_800, 0.2), (43_200, 0.2))
    text = words(replay(tmp_path, log, device="stale_s = 40000"))
    assert "1 alarm, or 2 a day" in text and "ok 10 h 83.3%" in text and "warning 1 h 8.3% 1" in text
    assert "7200 s alarm 1 h ch4 1.6 %vol >= 1.5" in text


def test_a_long_list_of_episodes_keeps_the_alarms_and_counts_the_rest(tmp_path):
    text = words(replay(tmp_path, methane(*enumerate([1.1, 0.2] * 400 + [1.6, 0.2]))))
    assert "401 in all" in text and "Not shown: 381 more" in text and "800 s alarm" in text


def test_a_gap_is_a_fault_and_the_sensor_warms_up_after_it(tmp_path):
    log, device = methane(*((time, 0.2) for time in (0, 1, 2, 3, 603, 604, 605))), "warmup_s = 2"
    result = replay(tmp_path, log, "--jsonl", device=device)
    assert states(result) == ["fault", "fault", "ok", "ok", "fault", "fault", "ok"]
    assert [json.loads(line)["seq"] for line in result.stdout.splitlines()] == list(range(1, 8))
    assert "logged only every" not in result.stderr
    assert "fault 9 min 59 s 99.0% 2 9 min 55 s" in words(replay(tmp_path, log, device=device))


@pytest.mark.parametrize(("hold_s", "after"), [(0, "ok"), (3, "alarm"), (10, "alarm")])
def test_a_gap_in_the_log_ends_no_hold_time(tmp_path, hold_s, after):
    log = methane((0, 1.6), (1, 0.2), (600, 0.2))
    assert states(replay(tmp_path, log, "--jsonl", hold_s=hold_s)) == ["alarm", after, after]


def test_against_names_the_rows_that_differ(tmp_path):
    own = CHANNELS.replace('"us", place = "return"', '{ warning = 1.0, alarm = 1.2 }, waiver = "plan 7"')
    other = write_config(tmp_path, rest=own).rename(tmp_path / "strict.toml")
    log, against = methane(*enumerate([0.2, 1.3, 1.3, 0.2, 1.6])), ("--against", other)
    text = words(replay(tmp_path, log, *against, "-o", tmp_path / "page"))
    assert "more severe in 2 rows" in text and "3 to 4 1 s 2 s WARNING ALARM ch4 1.3 %vol >= 1.2" in text
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "3 to 4" in page and len(strokes(page, "is-differs")) == 2 and "Limits in strict.toml" in page
    verdicts = map(json.loads, replay(tmp_path, log, *against, "--jsonl").stdout.splitlines())
    assert [v["against"] and v["against"]["state"] for v in verdicts] == [None, "alarm", "alarm", None, None]
    assert replay(tmp_path, log, *against, "--every-row").stdout.count("| against: ALARM") == 2


def test_the_page_keeps_a_one_row_peak_breaks_at_a_gap_and_escapes_text(tmp_path):
    rows = [(time + 500 * (time > 4000), 3.21 if time == 1234 else 0.2) for time in range(6000)]
    log = saved(tmp_path, methane(*rows), "<img src=x>.csv")
    result = train("replay", write_config(tmp_path, rest=CHANNELS), log, "--jsonl", "-o", tmp_path / "page")
    assert len(states(result)) == 6000
    page = (tmp_path / "page.html").read_text("utf-8")
    methane_chart = page[page.index('aria-label="ch4"') : page.index('aria-label="co"')]
    line = strokes(methane_chart, "line")
    heights = [y for stroke in line for _, y in stroke]
    [[(_, alarm_limit), _], *_] = strokes(methane_chart, "limit-alarm")
    assert len(heights) < 2000 and sum(y < alarm_limit for y in heights) == 1 and len(line) == 2
    assert Page(page).charts == ["State", "ch4", "co"]
    assert "3.21 %vol" in page and "<img" not in page


@pytest.mark.parametrize("name", ["log.csv", "log.csv.gz"])
def test_a_log_read_in_pieces_gives_the_same_verdicts_and_row_numbers(tmp_path, monkeypatch, name):
    rows = [
        f'{time};{time % 19 / 10};2;"a\nnote"'.replace(".", ",") + "\r\n" * (1 + (time % 7 == 0))
        for time in range(200)
    ]
    config = write_config(tmp_path, rest=CHANNELS)

    def replayed(*options):
        data = ("Shaft 2\r\ntime;ch4 (%);co (ppm);note\r\n" + "".join(rows)).encode()
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith("gz") else data)
        return train("replay", config, tmp_path / name, *options)

    whole = replayed("--jsonl")
    monkeypatch.setattr("trainer.tables.files.text.CHUNK_CHARACTERS", 500)
    assert replayed("--jsonl").stdout == whole.stdout and len(states(whole)) == 200
    rows[150] = "150;0,2\r\n"
    assert "row 175 has 2 cells" in replayed().stderr


def test_a_journal_says_what_was_thinned_and_is_left_as_it_was(tmp_path):
    config = write_config(tmp_path, rest=CHANNELS)
    journal = write_journal(config, [{"ch4": 0.2, "co": 2}] * 1251)
    journal.make_room()
    journal.close()
    before = journal.path.read_bytes()
    result = train("replay", config, journal.path)
    assert "oldest 6 min 4 s was thinned to trends" in result.stderr and "850 rows" in result.stdout
    assert journal.path.read_bytes() == before
    assert "no channel 'o2'" in train("replay", write_config(tmp_path), journal.path).stderr
    assert "cannot be read" in train("replay", config, saved(tmp_path, "no database", "bad.db")).stderr


@pytest.mark.parametrize(("lost", "last"), [(["ack"], "ok"), ([], "alarm")])
def test_an_ack_among_the_rows_that_a_crash_lost_still_applies(tmp_path, lost, last):
    config, fresh = write_config(tmp_path, rest=CHANNELS), [{"ch4": 0.2, "co": 2}] * 55
    journal = write_journal(config, [{"ch4": 5, "co": 2}, *fresh, *lost], fresh)
    journal.close()
    result = train("replay", config, journal.path, "--jsonl")
    assert states(result)[-1] == last and "class in every row" in result.stderr
    assert "ch4 went over its range" in words(train("replay", config, journal.path))


def test_moments_are_few_and_train_once_labelled(tmp_path, gas_model):
    def between(share):
        return {name: SAFE[name] + share * (BAD[name] - SAFE[name]) for name in SAFE}

    config, calm = write_config(tmp_path, model=gas_model, rest=SIX_CHANNELS), [SAFE] * 100
    outside = [SAFE | {"ch4": 3 + second / 100} for second in range(300)]
    ramp = [between(second / 400) for second in range(400)]
    write_journal(config, [*calm, *outside, *calm, *ramp, *calm, *[SAFE, BAD] * 20, *calm]).close()
    header, *lines = run("edge-console", "--config", config, "export", "moments").stdout.splitlines()
    assert header.startswith("time,") and "ch4 (%vol)" in header and header.endswith(",label,# class,# why")
    whys = [line.split(",")[-1] for line in lines]
    assert set(whys) == {"outside", "uncertain: near a boundary", "uncertain: the class flickered"}
    assert whys.count("outside") == 3 and len(lines) < 20 and ",5.99," in "".join(lines)

    labelled = [line.replace(",,", f",{'ab'[index % 2]},") for index, line in enumerate(lines[1:])]
    table = saved(tmp_path, "\n".join([header, lines[0], *labelled]))
    result = train("export", table, "--label", "label", "-o", tmp_path / "own", "--gamma", 9, "--sigma2", 3)
    assert result.exit_code == 0, result.output
    assert set(load_model(tmp_path / "own.lssvm").channels) == set(SAFE)
