import pytest

from turntag.errors import ColumnError, InvalidInputError
from turntag.transcripts import Columns

CLEAN = 'conversation_id,speaker,text\n7,Zoë,"Hi, you"\n8,bot,"two\nlines"\n7,bot,NA\n'
ROWS = [("7", "Zoë", "Hi, you", {}), ("8", "bot", "two\nlines", {}), ("7", "bot", "NA", {})]


def separated_by(separator):
    return CLEAN.replace(",", separator).replace(f"Hi{separator}", "Hi,")


SAVED = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons": separated_by(";"),
    "tabs": separated_by("\t"),
    "bars": separated_by("|"),
    "spaces after commas": separated_by(", "),
    "Excel's hint": "sep=;\n" + separated_by(";"),
    "title": "Support chats, March 3, 2026\nExported: Monday,,\n\n" + CLEAN,
    "title like a column": "Transcript\n" + CLEAN,
    "blank rows": "\n" + CLEAN.replace("\n8", "\n\n,,\n \n8") + ",,\n",
    "empty last column": CLEAN.replace("\n", ",\n").replace("two,", "two"),
    "repeated header": CLEAN.replace("\n8", "\nconversation_id,speaker,text\n8"),
    "other names": CLEAN.replace("conversation_id,speaker,text", "Conversation ID,ROLE,Message"),
    "research names": CLEAN.replace(
        "conversation_id,speaker,text", "transcript_id,interlocutor,utterance_text"
    ),
}


@pytest.mark.parametrize("name", ["a.csv", "a.txt", "stdin"])
@pytest.mark.parametrize("way", SAVED)
def test_however_it_was_saved(read, name, way):
    rows = read(name, SAVED[way])
    assert [(r.conversation_id, r.speaker, r.text, r.others) for r in rows] == ROWS


def test_cells_stay_as_typed(read):
    texts = ["NA", "None", "No", "007", "1e3", "null", " ok "]
    rows = read("a.csv", "text,zip\n" + "".join(f"{text},00501\n" for text in texts))
    assert [(row.text, row.others) for row in rows] == [(t, {"zip": "00501"}) for t in texts]


def test_one_column_is_not_cut_at_commas(said):
    assert said("a.csv", 'text\nHi, you\n"Yes, me"\n') == [(None, "Hi, you"), (None, "Yes, me")]


def test_tabs_without_quoting(said):
    assert said("a.tsv", 'speaker\ttext\na\t"Hi" I said\nb\t"open\na\tok\n') == [
        ("a", '"Hi" I said'),
        ("b", '"open'),
        ("a", "ok"),
    ]


def test_unnamed_and_repeated_columns_are_kept(read):
    [row] = read("a.csv", ",text,note,note,more\n0,hi,a,b\n")
    assert row.others == {"column_1": "0", "note": "a", "note_4": "b", "more": ""}


def test_options_name_the_columns(read):
    content = "Export\nCase,Side,Said,text\n1,a,hi,x\n"
    [row] = read("a.csv", content, text="said", speaker="Side", conversation="Case")
    assert (row.conversation_id, row.speaker, row.text, row.others) == (
        "1",
        "a",
        "hi",
        {"text": "x"},
    )


def test_a_value_that_looks_like_a_name_is_no_header(read):
    body = "message,user,hi\nmessage,bot,hello\n"
    assert [row.text for row in read("a.csv", "kind,side,text\n" + body)] == ["hi", "hello"]
    with pytest.raises(InvalidInputError, match="line 1: Found no text column"):
        read("a.csv", "kind,side,said\n" + body)


def test_a_speaker_is_preferred_to_a_role(read):
    [row] = read("a.csv", "role,speaker,text\nagent,Ann,hi\n")
    assert (row.speaker, row.others) == ("Ann", {"role": "agent"})


@pytest.mark.parametrize("column", ["act", "Label", "tag", "Dialog Act", "intent"])
def test_acts_are_kept_as_typed(read, column):
    rows = read("a.csv", f'text,{column}\n"a\nb",Yes/No \n\nc,007\nd,\n', labelled=True)
    assert [(row.act, row.place) for row in rows] == [
        ("Yes/No ", "a.csv, line 2"),
        ("007", "a.csv, line 5"),
        (None, "a.csv, line 6"),
    ]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_an_encoding_is_named_and_never_guessed(read, encoding):
    with pytest.raises(InvalidInputError, match=r"a.csv, line \d: .*not utf-8.*--encoding"):
        read("a.csv", CLEAN.encode(encoding))
    assert read("a.csv", CLEAN, encoding)[0].speaker == "Zoë"


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("text,message\na,b\n", {}, "Any of 'text', 'message' could be the text.*--text-column"),
        ("text,text\na,b\n", {}, "could be the text"),
        ("Title\nside,said\na,b\n", {}, "line 2: Found no text column.*'side', 'said'"),
        ("text\na\n", {"speaker": "who"}, "no column 'who', which --speaker-column names"),
        ("text\na\n", {"labelled": True}, "Found no act column.*--act-column"),
        ("text,label,intent\na,b,c\n", {"labelled": True}, "could be the act"),
        ("speaker,text\na,hi\nb,yes, please\n", {}, "line 3: .*this row has 3"),
        ("speaker,text\na,hi\nthere\n", {}, "line 3: .*this row has 1"),
        ('speaker,text\na,hi\nb,"open\na,ok\n', {}, "line 3: A quoted cell does not end"),
        ("text" + ",a" * 1000 + "\nhi\n", {}, "more than 1,000 columns"),
        ("chat_id,text\n1,hi\n,ok\n", {}, "line 3: 'chat_id' is blank"),
        (b"text\n" + b"fine\n" * 40_000 + b"caf\xe9\n", {}, "line 40002: The file is not utf-8"),
        (b"text\nhi\n", {"encoding": "klingon"}, "'klingon' is not a text encoding"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_fault_is_named(read, content, options, message):
    with pytest.raises(InvalidInputError, match=message):
        read("a.csv", content, **options)


@pytest.mark.parametrize(
    "content",
    [
        "Ticket,Channel,Said\n1,email,Hi\n2,text,Hello\n",
        "Kind,Person,Said\nmessage,user,Hi\nnote,bot,Hello\n",
        "Ticket,Value\n1,49.90\n2,12\n",
        "Speaker,Message\nAnn,1\nBo,2\n",
    ],
)
def test_data_is_never_the_header_and_numbers_are_never_the_text(read, content):
    with pytest.raises(ColumnError, match="line 1: Found no text column") as caught:
        read("a.csv", content)
    assert (caught.value.role, caught.value.columns) == ("text", content.split("\n")[0].split(","))


def test_a_table_without_a_header_is_refused(read):
    with pytest.raises(InvalidInputError, match="no header"):
        read("a.csv", "1,text,customer,Hi\n1,text,agent,Hello\n")


@pytest.mark.parametrize(
    "title",
    [
        "Transcript, March\n",
        "Exported by,Ann\n",
        "March,2026\n",
        "Comment;none\n\n",
        "Chats | March; April\n",
    ],
)
def test_a_title_is_never_the_header(said, title):
    assert said("a.csv", f"{title}speaker,text\na,Hi\nb,ok\n") == [("a", "Hi"), ("b", "ok")]


def test_columns_are_found_in_a_table_in_memory():
    table = {"Message": [1, 2], "Body": ["Hi", "ok"], "Kind": ["agent", "customer"], "Case": [7, 7]}
    assert Columns().choose(table) == Columns("Body", "Kind", "Case")
    with pytest.raises(ColumnError, match="no column 'x', which `text_column` names"):
        Columns(text="x").choose(table)
