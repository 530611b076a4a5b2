import numpy as np
import pandas as pd
import pytest

from topicrates.analysis import judge_table


@pytest.fixture
def table(rng):
    sizes = np.repeat([10, 100, 1000], 8)
    return pd.DataFrame(
        {"size": sizes, "error": rng.lognormal(0, 0.02, 24) / sizes, "seconds": rng.random(24)}
    )


def judged(table, **claim):
    return judge_table(table, "error", **{"against": "size", "slope": -1, **claim})


@pytest.mark.parametrize("name", ["value", "x", "point", "baseline", "n"])
def test_the_name_of_x_changes_nothing(table, name):
    assert judged(table.rename(columns={"size": name}), against=name).interval == judged(table).interval


@pytest.mark.parametrize(("column", "value"), [("error", np.nan), ("status", "crash"), ("status", "Timeout")])
def test_a_failed_row_confirms_nothing(table, column, value):
    table["status"] = "OK"
    assert judged(table).verdict == "confirmed"
    table.loc[3, column] = value
    assert (judged(table).verdict, judged(table).note) == ("inconclusive", "1 of 24 fits failed")


def test_two_methods_are_never_pooled(table):
    def both(**columns):
        tilted = [table.assign(error=table["error"] * table["size"] ** tilt) for tilt in (0.3, -0.3)]
        return pd.concat(
            [part.assign(**{k: v[i] for k, v in columns.items()}) for i, part in enumerate(tilted)]
        )

    with pytest.raises(ValueError, match=r"'method' has several values \('a', 'b'\)"):
        judged(both(method="ab"))
    assert judged(both(method="ab"), series=["method"]).verdict == "refuted"
    assert judged(both(alpha=[0.1, 0.5])).verdict == "refuted"


@pytest.mark.parametrize("name", ["seed", "Rep", "draw"])
def test_rows_that_share_a_seed_are_paired(table, name, rng):
    seeds = np.tile(np.arange(8), 3)
    shared = table.assign(**{name: seeds, "error": rng.lognormal(0, 0.5, 8)[seeds] / table["size"]})
    slope = judged(shared).interval
    assert (slope.low, slope.high) == pytest.approx((-1, -1))  # the seed's effect cancels
    level = judge_table(shared, "error * size", against="size", level=1.0).interval
    alone = judge_table(shared[:8], "error * size", against="size", level=1.0).interval
    assert (level.low, level.high) == pytest.approx((alone.low, alone.high))  # and copies add nothing


def test_seeds_that_no_two_rows_share_leave_them_independent(table):
    assert (
        judged(table.assign(seed=range(24), file=[f"{i}.csv" for i in range(24)])).interval
        == judged(table).interval
    )
