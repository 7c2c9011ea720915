import importlib
import inspect
import io
import json
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import h5netcdf
import numpy as np
import pytest
import xarray as xr
from PIL import Image
from typer.main import get_command

from experiments.cli.app import app
from experiments.replay import show
from experiments.report.figures import new_figure, save_figure
from experiments.report.protection import MARK, is_as_written, overwriting, writes_files
from experiments.report.storage import (
    save_csv,
    save_dataset,
    save_json,
    save_text,
    stamp,
    whole_file,
)
from model.errors import InputError
from model.io.datasets import load_dataset
from tests.experiments.replay.samples import path as stored


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "a.txt").write_text("old")
    with pytest.raises(RuntimeError), overwriting(), whole_file(tmp_path / "a.txt") as draft:
        draft.write_text("half")
        raise RuntimeError
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.txt", "old")]


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    save_csv(["name", "n"], [["=1+1", -1], ["@x", 2], ["Łódź", "-3"], ["-1+A1", None]], tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text("utf-8").splitlines() == [
        "\ufeffname,n",
        "'=1+1,-1",
        "'@x,2",
        "Łódź,-3",
        "'-1+A1,",
    ]


@pytest.mark.parametrize(
    ("attributes", "message"),
    [({}, "not written by pursuit"), (stamp("x") | {"format_version": 99}, "version 99")],
)
def test_foreign_and_future_files_are_refused(tmp_path, attributes, message):
    save_dataset(xr.Dataset(attrs=attributes), tmp_path / "f.nc")
    with pytest.raises(InputError, match=message):
        load_dataset(tmp_path / "f.nc")


def write(path):
    """One of our files, in the format that the name asks for."""
    match path.suffix:
        case ".nc":
            save_dataset(xr.Dataset(attrs=stamp("x")), path)
        case ".json" | ".geojson":
            save_json({"type": "FeatureCollection"}, path)
        case ".gpx":
            save_text(f'<gpx version="1.1" creator="{MARK}"></gpx>', path)
        case ".html" | ".gif":
            show(stored("chase-game"), path, span=(1, 2))
        case _:
            save_figure(new_figure(1, 1), path)


@pytest.mark.parametrize(
    "suffix", [".nc", ".png", ".svg", ".pdf", ".gif", ".html", ".json", ".geojson", ".gpx"]
)
def test_our_own_file_is_replaced_and_another_only_when_asked(tmp_path, suffix):
    file = tmp_path / f"a{suffix}"
    file.write_text(f"My notes on the files {MARK}")
    with pytest.raises(InputError, match="overwrite"):
        write(file)
    assert file.read_text().startswith("My notes")
    with overwriting():
        write(file)
    write(file)
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize("suffix", [".nc", ".png", ".svg", ".pdf", ".gif", ".html", ".json", ".gpx"])
def test_a_file_of_ours_is_kept_once_it_has_been_edited(tmp_path, suffix):
    write(file := tmp_path / f"a{suffix}")
    ours = file.read_bytes()
    middle = len(ours) // 2
    for edited in (ours + b"mine", ours[:middle] + b"mine" + ours[middle + 4 :], ours[:-1], ours[:5]):
        file.write_bytes(edited)
        with pytest.raises(InputError, match="has been edited"):
            write(file)
        assert file.read_bytes() == edited


def test_a_dataset_that_the_user_has_added_to_is_kept(tmp_path):
    def in_place():
        with h5netcdf.File(file, "r+") as opened:
            opened.attrs["note"] = "mine"

    def saved_again():
        xr.load_dataset(file).assign_attrs(note="mine").to_netcdf(file, engine="h5netcdf")

    for edit in (in_place, saved_again):
        write(file := tmp_path / f"{edit.__name__}.nc")
        edit()
        with pytest.raises(InputError, match="has been edited"):
            write(file)
        assert load_dataset(file).attrs["note"] == "mine"


@pytest.mark.parametrize("command", ["capture export random --out a.py", "evacuate generate --out a.txt"])
def test_so_is_an_exported_team_or_a_scenario(pursuit, command):
    *_, name = words = command.split()
    assert pursuit(*words).status == pursuit(*words).status == 0
    Path(name).write_text(Path(name).read_text().replace("\n", "\n\n", 1))
    assert pursuit(*words).status == 2


def test_each_format_is_still_valid_with_its_checksum(tmp_path):
    for suffix in ("png", "gif", "svg", "gpx", "json", "pdf"):
        write(tmp_path / f"a.{suffix}")
    with Image.open(tmp_path / "a.png") as picture:
        picture.verify()  # every chunk's own checksum
    with Image.open(tmp_path / "a.gif") as film:
        assert film.n_frames > 1
    assert ElementTree.parse(tmp_path / "a.svg").getroot().tag.endswith("svg")
    assert ElementTree.parse(tmp_path / "a.gpx").getroot().tag == "gpx"
    assert json.loads((tmp_path / "a.json").read_text())["type"] == "FeatureCollection"
    *_, offset, last = (pdf := (tmp_path / "a.pdf").read_bytes()).split()
    assert last == b"%%EOF" and pdf[int(offset) :].startswith(b"xref")


def test_an_earlier_releases_file_is_replaced_only_when_asked_since_it_cannot_show_an_edit(tmp_path):
    (file := tmp_path / "a.nc").write_bytes(stored("chase-game").read_bytes())
    with pytest.raises(InputError, match=r"since 0\.3\.0.*overwrite"):
        write(file)


@pytest.mark.parametrize("collect", [iter, set, np.array, lambda files: map(str, files)])
def test_inputs_are_kept_however_they_are_listed(tmp_path, collect):
    @writes_files
    def merge(walked, out):
        assert len(list(walked)) == 1
        write(out)

    write(file := tmp_path / "w.gpx")
    merge(collect([file]), out=tmp_path / "other.gpx")
    with pytest.raises(InputError, match="also an input"):
        merge(walked=collect([file]), out=file)


def test_a_replaced_file_keeps_its_links_and_permissions_and_loses_old_drafts(tmp_path):
    file, link = tmp_path / "a.json", tmp_path / "link.json"
    file.touch(0o600), link.symlink_to(file), (tmp_path / ".writing-0123abcd-a.json").touch()
    write(link)
    assert is_as_written(file) and file.stat().st_mode & 0o777 == 0o600
    assert sorted(tmp_path.iterdir()) == [file, link]


def test_of_two_that_write_one_file_at_once_the_slower_is_told_so(tmp_path):
    file = tmp_path / "a.json"
    with pytest.raises(InputError, match="another process has just written it"), whole_file(file) as draft:
        draft.write_text("{}")
        write(file)
    assert is_as_written(file) and list(tmp_path.iterdir()) == [file]


def test_every_command_that_writes_takes_overwrite():
    def commands(group):
        for command in group.commands.values():
            yield from commands(command) if hasattr(command, "commands") else [command]

    flags = [{flag for option in each.params for flag in option.opts} for each in commands(get_command(app))]
    writing = [each for each in flags if each & {"--out", "--plot", "--map"}]
    assert len(writing) > 10 and all("--overwrite" in each for each in writing)


@pytest.mark.parametrize("world", ["chase", "capture", "evacuation", "replay"])
def test_so_does_every_function(world):
    package = importlib.import_module(f"experiments.{world}")
    for name in package.__all__:
        parameters = inspect.signature(getattr(package, name)).parameters
        keywords = {*parameters, *re.findall(r"^(\w+): ", getattr(package, name).__doc__ or "", re.M)}
        assert "out" not in keywords or "overwrite" in keywords, name


def test_a_function_heeds_its_overwrite(tmp_path):
    (page := tmp_path / "mine.html").write_text("mine")
    with pytest.raises(InputError, match="overwrite=True"):
        show(stored("chase-game"), page)
    show(stored("chase-game"), page, overwrite=True)
    assert is_as_written(page)


def test_a_game_spares_the_users_picture_beside_it(pursuit, tmp_path):
    (tmp_path / "game.png").write_text("mine")
    command = ("chase", "play", "--agent", "1", "--out", "game.nc")
    status, _, error = pursuit(*command)
    assert status == 2 and "game.png" in error and "--overwrite" in error
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]
    assert pursuit(*command, "--overwrite").status == pursuit(*command).status == 0


@pytest.mark.parametrize(
    "command",
    [
        "capture train --init w.json --out w.json",
        "capture train --opponent qlearning+weights=w.json --out ./w.json",
        "capture export team.py:Team --out team.py",
    ],
)
def test_an_input_is_never_replaced(pursuit, tmp_path, command):
    (tmp_path / "w.json").write_text("{}"), (tmp_path / "team.py").write_text("class Team: pass")
    status, _, error = pursuit(*command.split(), "--overwrite")
    assert status == 2 and "is also an input" in error


def test_a_full_disk_gives_one_message(tmp_path):
    resource = pytest.importorskip("resource")
    dataset, limits = xr.load_dataset(stored("chase-game")), resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(InputError, match="cannot be written: File too large"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, limits[1]))
        try:
            save_dataset(dataset, tmp_path / "game.nc")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("attributes", "message"), [({}, "not written by"), (stamp("x"), "more than it can")]
)
def test_a_huge_variable_that_is_only_declared_is_not_loaded(tmp_path, attributes, message):
    with h5netcdf.File(tmp_path / "f.nc", "w") as file:
        file.attrs.update(attributes)
        file.dimensions["x"] = 10**12
        file.create_variable("x", ("x",), float, chunks=(1000,))
    with pytest.raises(InputError, match=message):
        load_dataset(tmp_path / "f.nc")


def test_a_terminal_that_lacks_a_labels_letters_still_gets_the_table(pursuit, tmp_path, monkeypatch):
    (tmp_path / "map.csv").write_text("from,to\nŁódź,Gdańsk\n", encoding="utf-8")
    (tmp_path / "log.csv").write_text("round,survey,found\n1,Łódź,yes\n", encoding="utf-8")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(shown := io.BytesIO(), "cp1252", write_through=True))
    assert pursuit("track", "map.csv", "log.csv").status == 0
    assert "\\u0141ód\\u017a" in shown.getvalue().decode("cp1252")


def test_the_contests_name_for_a_maze_is_not_taken_for_ours(pursuit):
    status, _, error = pursuit("capture", "play", "--layout", "RANDOM5")
    assert status == 2 and "contest" in error and "random:5" in error
