import json

import pytest

FALLING = [
    ["2024-03-04T10:00:00Z", "2024-03-04T10:30:00+01:00", "2024-03-03T10:00:00Z"],
    ["1709546402000", "1709546401000", "1709546401000"],
    ["3/14/2024 1:05 PM", "3/14/2024 11:59 AM", "3/9/2024 9:00 PM"],
    ["01.04.2024 09:00", "31.03.2024 10:00", "31.03.2024 09:00"],
    ["1 Apr 2024 09:00", "31 Mar 2024 10:00", "31 Mar 2024 09:00"],
    ["45365.41875", "45365.418056", "45364.5"],
    ["10:02", "10:01", "9:59"],
]


def table(times, ids="111"):
    rows = zip(ids, times, "abc", strict=True)
    return "chat_id,Created At,text\n" + "".join(",".join(row) + "\n" for row in rows)


@pytest.mark.parametrize("times", FALLING)
def test_a_table_is_read_oldest_first(read, times):
    assert [row.text for row in read("a.csv", table(times))] == list("cba")
    assert [row.text for row in read("a.csv", table(times[::-1]))] == list("abc")


def test_records_are_read_oldest_first(read):
    messages = [{"timestamp": 1709546400 - at, "text": text} for at, text in enumerate("abc")]
    assert [row.text for row in read("a.json", json.dumps({"messages": messages}))] == list("cba")


@pytest.mark.parametrize(
    ("times", "ids"),
    [
        (FALLING[0], "123"),
        (["2024-03-04", "2024-03-02", "2024-03-03"], "111"),
        (["2/1/2024", "2/1/2024", "1/2/2024"], "111"),
        (["23:59", "00:01", "00:01"], "111"),
        (["30", "20", "10"], "111"),
    ],
    ids=["other conversations", "mixed", "day or month", "midnight", "durations"],
)
def test_the_order_stays_where_times_leave_doubt(read, times, ids):
    assert [row.text for row in read("a.csv", table(times, ids))] == list("abc")
