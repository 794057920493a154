import re
from pathlib import Path

import numpy as np
import pytest

import zoo
from helpers import write_sound

CLEAN = "path,label,speaker\nclips/a.wav,no,007\nclips/b.wav,NA,zoë\nclips/c.wav,007,NA\n"


def listing(data, **options):
    items = zoo.create("corpus", str(data), **options).items()
    return [(item.id, item.label, item.speaker, item.split) for item in items]


def manifest(text, encoding="utf-8"):
    for name in "abc":
        write_sound(f"clips/{name}.wav")
    Path("words.csv").write_bytes(text.encode(encoding))
    return "words.csv"


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
        CLEAN.replace(",", "\t").replace("/", "\\"),
        CLEAN.replace("path,label,speaker", '"PATH", Word ,Speaker'),
        "My recordings, spring\n\n" + CLEAN.replace("\n", "\n,,\n\n"),
        CLEAN.replace("clips/a.wav", "Clips/A.WAV").replace("\n", "\r"),
        CLEAN.replace("zoë", "ZOE\u0308").replace("clips/", "./clips/"),
    ],
)
def test_a_manifest_from_a_spreadsheet_reads_as_a_clean_one(saved):
    expected = listing(manifest(CLEAN))
    assert [row[1:3] for row in expected] == [("no", "007"), ("na", "zoë"), ("007", "na")]
    assert listing(manifest(saved)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sound,label\nclips/a.wav,no", "header row with the columns: path, label"),
        ("path,label\n", "lists no clips"),
        ("path,label\nclips/z.wav,no", "Line 2: there is no .*z.wav"),
        ("path,label\nclips/a.wav,", "Line 2 has no label"),
        ("path,label\nclips/a.wav,no,thanks", "line 2 has more cells"),
        ("path,label\nclips/a.wav,no\nclips/a.wav,go", "the same clip"),
        ("path,label,split\nclips/a.wav,no,later", "Use train, fit or test"),
        (
            "path,label,speaker,split\nclips/a.wav,no,Al,train\nclips/b.wav,no,al,test",
            "'al' is in test and train",
        ),
    ],
)
def test_a_faulty_manifest_is_explained(text, message):
    with pytest.raises(zoo.InputError, match=message):
        listing(manifest(text))


def test_another_encoding_is_named_as_the_cause():
    with pytest.raises(zoo.InputError, match="Save it as UTF-8"):
        listing(manifest(CLEAN, "utf-16"))


def test_case_variants_of_a_label_are_merged_unless_the_case_is_mixed():
    corpus = zoo.create("corpus", manifest("path,label\nclips/a.wav,Yes\nclips/b.wav,yes"))
    assert "only in letter case are one word: yes" in corpus.notes()[-1]
    with pytest.raises(zoo.InputError, match="aSa, asa differ only in letter case"):
        listing(manifest("path,label\nclips/a.wav,aSa\nclips/b.wav,asa"))


def test_a_column_that_is_not_understood_is_named():
    corpus = zoo.create("corpus", manifest("path,label,speaker,Group\nclips/a.wav,no,al,test"))
    assert "no split or start or end column, and its columns group are" in corpus.notes()[0]


def test_speaker_and_split_columns_are_found_under_other_headings():
    text = "path,label,client_id,usage\nclips/a.wav,no,al,test\nclips/b.wav,no,bo,train"
    assert [row[2:] for row in listing(manifest(text))] == [("al", "test"), ("bo", "train")]


def write_commented_manifest(comments, separator):
    rows = [f"clips/{name}.wav,no,al," for name in "abc"]
    lines = [
        row.replace(",", separator) + comment for row, comment in zip(rows, comments, strict=True)
    ]
    return manifest("\n".join([separator.join(["path", "label", "speaker", "comment"]), *lines]))


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    ("comments", "line"),
    [
        (['"Yes', "x", "x"], 2),
        (["x", "x", '"Yes'], 4),
        (['"Yes', "x", 'No"'], 2),
        (["x", '"Yes', '"No'], 3),
    ],
)
def test_an_unclosed_quote_is_reported_with_its_line(comments, line, separator):
    with pytest.raises(zoo.InputError, match=f"line {line} has a quote"):
        listing(write_commented_manifest(comments, separator))


@pytest.mark.parametrize("separator", ",;\t")
def test_literal_quotes_and_multiline_cells_lose_no_row(separator):
    comments = ['"Yes" he said', '"first\nsecond, third"', 'a 5" reel']
    assert len(listing(write_commented_manifest(comments, separator))) == 3


@pytest.mark.parametrize(
    ("headings", "bounds"),
    [
        ("start,end", "0.1,0.3"),
        ("Start Time (s),End Time (s)", '"0,1","0,3"'),
        ("onset,offset", "0:00.1,00:00:00.300"),
        ("offset,duration", "0.1,0.2"),
        ("begin_ms,stop_ms", "100,300"),
        ("tmin,tmax", "1e-1,.3"),
    ],
)
def test_segments_are_cut(headings, bounds):
    samples = np.random.default_rng(0).uniform(-0.5, 0.5, 16000)
    write_sound("long.wav", samples, subtype="FLOAT")
    corpus = zoo.create("corpus", manifest(f"path,label,{headings}\nlong.wav,no,{bounds}"))
    (item,) = corpus.items()
    assert item.id == "long@0.1-0.3"
    np.testing.assert_allclose(corpus.read(item), samples[1600:4800], atol=0.02)


def test_segments_have_distinct_ids_and_whole_files_keep_theirs():
    text = "path,label,start,end\nclips/a.wav,no,0,0.1\nclips/a.wav,go,0.1,0.2\nclips/b.wav,no,,"
    ids = [row[0] for row in listing(manifest(text))]
    assert ids == ["clips/a@0.0-0.1", "clips/a@0.1-0.2", "clips/b"]
    text = "path,label,duration,start_date,end_date\nclips/a.wav,no,0.1,2020-01-01,2020-01-02"
    assert listing(manifest(text))[0][0] == "clips/a"


@pytest.mark.parametrize(
    ("headings", "bounds", "message"),
    [
        ("start,end", "0.1,", "Line 2: start=0.1 is only one bound"),
        ("end", "0.3", "Line 2: end=0.3 is only one bound"),
        ("start,end", "100,300", "Line 2: the unit of .* is ambiguous"),
        ("start_ms,end", "100,0.3", "Line 2: the unit of .* is ambiguous"),
        ("start_frame,end_frame", "1,3", "Line 2: start_frame=1 has an unsupported unit"),
        ("start,end", "0.3,0.1", "Line 2: .* is an empty segment"),
        ("start,end", "-0.1,0.3", "Line 2: start=-0.1 is not a time"),
        ("start,end", "0,nan", "Line 2: end=nan is not a time"),
        ("start,onset,end", "0,0.1,0.3", "onset, start do not clearly define"),
        ("vowel_start,vowel_end", "0.1,0.3", "vowel_end, vowel_start do not clearly define"),
    ],
)
def test_an_ambiguous_segment_is_refused(headings, bounds, message):
    with pytest.raises(zoo.InputError, match=message):
        listing(manifest(f"path,label,{headings}\nclips/a.wav,no,{bounds}"))


CONVERTED_IDS = ["7", "7.0", "1.23E+07", "1-Mar", "Mar-01", "3/1/2024", "2024-03-01 00:00:00"]
MISSING_IDS = ["nan", "NaN", "n/a", "N/A", "#N/A", "#REF!", "<NA>", "NULL"]


@pytest.mark.parametrize("column", ["label", "speaker"])
@pytest.mark.parametrize("value", CONVERTED_IDS + MISSING_IDS)
def test_a_converted_or_missing_id_is_reported_with_its_line(column, value):
    other_column = "speaker" if column == "label" else "label"
    text = f"path,{other_column},{column}\nclips/a.wav,x,007\nclips/b.wav,x,{value}"
    with pytest.raises(zoo.InputError, match=re.escape(f"Line 3 has the {column} '{value}'")):
        listing(manifest(text))


def test_ids_that_resemble_missing_values_or_numbers_are_text():
    text = "path,label,speaker\nclips/a.wav,null,Nan\nclips/b.wav,unknown,695e0514"
    assert [row[1:3] for row in listing(manifest(text))] == [
        ("null", "nan"),
        ("unknown", "695e0514"),
    ]
