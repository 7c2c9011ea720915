import pytest
import xarray as xr

from experiments.output.storage import load_dataset, save_csv, save_dataset, stamp, whole_file
from model.errors import InputError


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "a.txt").write_text("old")
    with pytest.raises(RuntimeError), whole_file(tmp_path / "a.txt") as draft:
        draft.write_text("half")
        raise RuntimeError
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.txt", "old")]


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    save_csv(["name", "n"], [["=1+1", -1], ["@x", 2], ["plain", 3]], tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text().splitlines()[1:] == ["'=1+1,-1", "'@x,2", "plain,3"]


@pytest.mark.parametrize(
    ("attributes", "message"),
    [({}, "not written by pursuit"), (stamp("x") | {"format_version": 99}, "version 99")],
)
def test_foreign_and_future_files_are_refused(tmp_path, attributes, message):
    save_dataset(xr.Dataset(attrs=attributes), tmp_path / "f.nc")
    with pytest.raises(InputError, match=message):
        load_dataset(tmp_path / "f.nc")
