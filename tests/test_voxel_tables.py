from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import zoo
from zoo_metrics.voxels import read_responses

SOUNDS = ["a.wav", "b c.wav", "sub/d.flac"]
TABLE = np.array([[0.5, -1.25], [2.5, 3.75], [-4.5, 5.125]])


@pytest.mark.parametrize(
    "text",
    [
        "sound,v1,v2\na.wav,0.5,-1.25\nb c.wav,2.5,3.75\nsub/d.flac,-4.5,5.125\n",
        "\ufeffMy scan;;\r\n\r\nFile;1043;2210\r\n"
        "D;-4,5;5,125\r\nA.WAV;0,5;-1,25\r\nb c;2,5;3,75\r\n;;\r\n",
        "C:\\scan\\sub\\d.flac\t-4.5\t5.125\na\t0.5\t-1.25\nb c\t2.5\t3.75",
        ",sound,repeat,0,1\n0,a,1,0.5,-1.25\n1,b c,1,2.5,3.75\n2,d,1,-4.5,5.125\n",
        ",0,1\na,0.5,-1.25\nb c,2.5,3.75\nd,-4.5,5.125\n",
        ",0,1\n0,0.5,-1.25\n1,2.5,3.75\n2,-4.5,5.125\n",
        "0,1\n0.5,-1.25\n2.5,3.75\n-4.5,5.125\n",
        "v1,run,v2,sound_name,\n0.5,run-01,-1.25,a,\n2.5,run-01,3.75,b c,\n-4.5,run-01,5.125,d,\n",
        "sound,kind,v1,v2\na,dog,0.5,-1.25\nb c,,2.5,3.75\nd,rain,-4.5,5.125\n",
        '"a; an old name",x,y\na,0.5,-1.25\nb c,2.5,3.75\n"x; y/sub/d",-4.5,5.125\n',
        "5e-1 -1.25\n2.5 3.75\n-4.5 5.125\n",
    ],
)
def test_tables_as_people_save_them(text):
    Path("voxels.csv").write_bytes(text.encode())
    np.testing.assert_array_equal(read_responses([Path("voxels.csv")], SOUNDS), TABLE[None])


def test_repeats_in_separate_files_are_lined_up_by_their_headings():
    table = pd.DataFrame(np.arange(9).reshape(3, 3) + 0.5, SOUNDS, ["v2", "v3", "v1"])
    repeats = [table, table[["v3", "v1", "v2"]].rename(columns=str.upper), table.add_suffix("_b")]
    files = [Path(f"{number}.csv") for number in range(3)]
    for repeat, file in zip(repeats, files, strict=True):
        repeat.to_csv(file)
    np.testing.assert_array_equal(read_responses(files, SOUNDS), [table] * 3)
    table.rename(columns={"v3": "v4"}).to_csv("1.csv")
    with pytest.raises(zoo.InputError, match=r"1\.csv and 0\.csv share only some"):
        read_responses(files, SOUNDS)


def test_a_sounds_further_rows_are_repeats():
    pd.DataFrame([*TABLE, *(2 * TABLE)], index=SOUNDS * 2).to_csv("voxels.csv")
    np.testing.assert_array_equal(read_responses([Path("voxels.csv")], SOUNDS), [TABLE, 2 * TABLE])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no numbers"),
        ("sound,v\na,1.5\nb c,2.5\n", "lacks a row for sub/d.flac"),
        ("sound,v\na,1.5\nb c,2.5\nd,1\nz,3\n", "line 5: no one sound in the folder is named 'z'"),
        ("a,1.5,2\nb c,high,2\nd,1,7\n", "line 2, column 2: 'high' is neither a number"),
        ("1.5,2.5,3.5\n4,5.5,6\n", r"shape \[2, 3\], but the folder has 3 sounds"),
        ("a,b c,d\n1.5,2.5,3.5\n1.5,0.5,3.5\n2.5,2.5,1.5\n", "Transpose it"),
        ("stim_id,v\n101,0.5\n102,0.1\n103,0.3\n", "column 1 holds only whole numbers"),
        (",v\n2,0.5\n0,0.1\n1,0.3\n", "column 1 holds only whole numbers"),
        ('a,"1,234"\nb c,2.5\nd,1.5\n', "line 1 has a comma in a number"),
        ("a,1.5\nb c,2.5\nd,1.5\nExported\n", "lines 1 and 4 differ"),
        ("sound,voxel,beta\na,1,0.5\nb c,1,0.1\nd,1,0.3\n", "Pivot it"),
    ],
)
def test_a_table_that_does_not_fit_the_sounds_is_refused(text, message):
    Path("voxels.csv").write_text(text)
    with pytest.raises(zoo.InputError, match=message):
        read_responses([Path("voxels.csv")], SOUNDS)


def test_rows_without_names_are_refused_if_the_files_sort_in_two_ways():
    np.save("voxels.npy", TABLE)
    with pytest.raises(zoo.InputError, match=r"s10\.wav or s2\.wav could come first"):
        read_responses([Path("voxels.npy")], ["s1.wav", "s10.wav", "s2.wav"])


def test_a_pickle_is_not_loaded():
    np.save("voxels.npy", np.array([{"run": "me"}]))
    with pytest.raises(zoo.InputError, match="not an array of numbers"):
        read_responses([Path("voxels.npy")], SOUNDS)


SOUND_NAMES = [f"s{index:02}.wav" for index in range(20)]
RESPONSES = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 6)), SOUND_NAMES).add_prefix("v")
ONSETS = np.random.default_rng(1).permutation(20) * 4.25 + 0.3


def save_and_read(*tables, **options):
    paths = [Path(f"{index}.csv") for index in range(len(tables))]
    for table, path in zip(tables, paths, strict=True):
        table.to_csv(path, **options)
    return read_responses(paths, SOUND_NAMES)


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("heading", ["onset", "Duration (s)", "stimOnsetTime", "response_time"])
def test_a_metadata_column_is_not_a_voxel(heading, index):
    table = RESPONSES.assign(**{heading: ONSETS}, subject=1)
    np.testing.assert_array_equal(save_and_read(table, index=index), [RESPONSES])


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (ONSETS / 100, {}, "column 8 is not numbered like the other headings"),
        (ONSETS, {"header": False}, "column 8 has over 10 times the median"),
        (["1,025.5"] * 20, {}, "'1,025.5' is neither a number"),
    ],
)
def test_a_column_unlike_the_voxels_is_refused(values, options, message):
    with pytest.raises(zoo.InputError, match=message):
        save_and_read(RESPONSES.assign(pleasantness=values), **options)


def test_region_names_are_voxel_headings():
    table = RESPONSES.set_axis(["A1", "RT", "TE1.0", "TE1.1", "STG_response", "PT"], axis=1)
    np.testing.assert_array_equal(save_and_read(table), [RESPONSES])


@pytest.mark.parametrize(
    ("heading", "values", "message"),
    [
        ("subject", ["sub-01", "sub-02"], "several subjects"),
        ("Participant ID", [1, 2], "several subjects"),
        ("initials", ["ab", "cd"], "a row of every sound for each of ab, cd"),
        ("condition", ["attended", "ignored"], "a row of every sound"),
    ],
)
def test_subjects_and_conditions_are_not_repeats(heading, values, message):
    with pytest.raises(zoo.InputError, match=message):
        save_and_read(pd.concat([RESPONSES.assign(**{heading: value}) for value in values]))


def test_files_are_repeats_only_within_one_subject():
    runs = [RESPONSES.assign(subject="a", run=run, onset=ONSETS + run) for run in (1, 2)]
    np.testing.assert_array_equal(save_and_read(pd.concat(runs)), [RESPONSES] * 2)
    np.testing.assert_array_equal(save_and_read(*runs), [RESPONSES] * 2)
    with pytest.raises(zoo.InputError, match=r"different subjects \(a, b\)"):
        save_and_read(runs[0], runs[1].assign(subject="b"))
    paths = [Path("sub-01_run-1.npy"), Path("sub-02_run-1.npy")]
    for path in paths:
        np.save(path, RESPONSES)
    with pytest.raises(zoo.InputError, match=r"different subjects \(1, 2\)"):
        read_responses(paths, SOUND_NAMES)


@pytest.mark.parametrize("separator", " \t,")
def test_a_header_without_a_cell_for_the_row_names_aligns_voxels(separator):
    tables = RESPONSES.assign(onset=ONSETS), RESPONSES.iloc[:, ::-1]
    actual = save_and_read(*tables, sep=separator, index_label=False)
    np.testing.assert_array_equal(actual, [RESPONSES] * 2)


def test_row_numbers_under_a_short_header_are_not_sound_names():
    Path("voxels.txt").write_text('"sound" "v"\n"1" 3 0.3\n"2" 1 0.1\n"3" 2 0.2\n')
    actual = read_responses([Path("voxels.txt")], ["1.wav", "2.wav", "3.wav"])
    assert actual.ravel().tolist() == [0.1, 0.2, 0.3]


@pytest.mark.parametrize(
    "text",
    [
        'a,"1,025"\nb c,973\nd,"1,100"',
        "a;1,025\nb c;1,973\nd;1,100",
        "a;1.025\nb c;973\nd;1.100",
        "a,1,025\nb c,1,973\nd,1,100",
        "sound,v\na,1,125\nb c,1,973\nd,1,100",
        "a;1 025;5\nb c;1 973;6\nd;1 100;4",
    ],
)
def test_a_possible_thousands_separator_is_refused(text):
    Path("voxels.csv").write_text(text)
    with pytest.raises(zoo.InputError, match=r"line 1.*thousands separator"):
        read_responses([Path("voxels.csv")], SOUNDS)


@pytest.mark.parametrize("text", ["a;1,025\nb c;0,973\nd;2", "a,1.025\nb c,0.973\nd,2"])
def test_three_decimal_places_are_read_where_another_cell_disambiguates(text):
    Path("voxels.csv").write_text(text)
    assert read_responses([Path("voxels.csv")], SOUNDS).ravel().tolist() == [1.025, 0.973, 2]


def test_an_unknown_sound_in_the_first_row_is_not_a_header():
    Path("voxels.csv").write_text("sound,v\nz,0.5\na,1.5\nb c,2.5\nd,3.5\n")
    with pytest.raises(zoo.InputError, match="line 2: no one sound"):
        read_responses([Path("voxels.csv")], SOUNDS)


@pytest.mark.parametrize(
    "text",
    [
        "onset,duration,run,label,x,y,z\n1,2,1,d,-4.5,5.125,1.5\n4,2,1,a,0.5,-1.25,2.5\n"
        "7,2,1,b c,2.5,3.75,0.5\n",
        "# x y z\n0.5 -1.25 2.5\n2.5 3.75 0.5\n-4.5 5.125 1.5\n",
    ],
)
def test_names_in_an_inner_column_and_a_commented_header_are_read(text):
    Path("voxels.csv").write_text(text)
    np.testing.assert_array_equal(read_responses([Path("voxels.csv")], SOUNDS)[0, :, :2], TABLE)


@pytest.mark.parametrize("conditions", [("Sound 3", "Sound 2", "Sound 1"), (2, 1, 0)])
def test_metadata_that_identifies_unnamed_rows_is_refused(conditions):
    pd.DataFrame(TABLE, pd.Index(conditions, name="condition"), ["x", "y"]).to_csv("voxels.csv")
    with pytest.raises(zoo.InputError, match="order of the rows is unknown"):
        read_responses([Path("voxels.csv")], SOUNDS)


@pytest.mark.parametrize("names", [("sub-A", "sub-B"), ("sub-old01", "sub-old02"), ("S01", "S02")])
def test_files_named_after_subjects_are_not_repeats(names):
    for name in names:
        np.save(name, TABLE)
    with pytest.raises(zoo.InputError, match="different subjects"):
        read_responses([Path(f"{name}.npy") for name in names], SOUNDS)
