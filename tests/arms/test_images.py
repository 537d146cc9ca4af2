"""Building, reusing, carrying and removing images. What these tests build is tiny, and under a name of their own."""

import re
import shutil
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from docker.errors import APIError, ImageNotFound

from bench.arms import images
from bench.arms.archive import ARCHIVE_FILE, INDEX_FILE, kit_images, save_images
from bench.arms.building import BOOTSTRAPPED_BASE, PINNED_BASE, Builder, Layer
from bench.arms.cleaning import remove_images
from bench.arms.daemon import connect
from bench.arms.images import arm_image, arm_layer
from bench.arms.lease import take_lease
from bench.core.errors import BenchError
from bench.core.resources import IMAGE_CODE, PACKAGE
from bench.engines import ENGINES
from bench.settings import load_settings
from tests.support.cli import bench
from tests.support.paths import ROOT
from tests.support.tiny import tiny_dataset


class FakeDocker:
    """An engine that only keeps a list of tags, and a lease that runs no tool."""

    def __init__(self, folder, tags=(), registry=False):
        self.tags, self.registry, self.done, self.folder = set(tags), registry, [], folder
        self.images = self.api = self

    def get(self, tag):
        if tag not in self.tags:
            raise ImageNotFound(tag)
        return SimpleNamespace(id=f"id of {tag}")

    def pull(self, reference):
        self.done.append("pull")
        if not self.registry:
            raise APIError("500", explanation="no such host")
        self.tags.add(reference)

    def import_image_from_file(self, _, repository, tag):
        self.tags.add(f"{repository}:{tag}")

    def build(self, tag, buildargs, network_mode, **_):
        assert buildargs["BASE"] in self.tags
        self.done.append(f"build on network {network_mode}")
        self.tags.add(tag)
        return []

    def info(self):
        return {"Architecture": "x86_64"}

    def run_tool(self, doing, words):
        if doing == "mmdebstrap":
            self.done.append(doing)
        else:
            assert "--require-hashes" in words
            Path(words[-1].removeprefix("--dest=")).mkdir()


THREE_BUILDS = ["build on network host", "build on network host", "build on network none"]


@pytest.mark.parametrize(
    ("setting", "registry", "steps", "base"),
    [
        (None, True, ["pull"], PINNED_BASE),
        (None, False, ["pull", "mmdebstrap"], BOOTSTRAPPED_BASE),
        ("bootstrap", True, ["mmdebstrap"], BOOTSTRAPPED_BASE),
        ("my/debian:13", True, ["pull"], "my/debian:13"),
    ],
)
def test_where_the_base_comes_from(setting, registry, steps, base, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: name)
    fake = FakeDocker(tmp_path, registry=registry)
    for _ in range(2):
        assert arm_image(Builder(fake, fake), "duckdb", tiny_dataset(), setting).base == base
        assert fake.done == steps + THREE_BUILDS


def test_a_named_base_is_never_swapped_for_another(tmp_path):
    fake = FakeDocker(tmp_path)
    with pytest.raises(BenchError, match="Cannot pull the base image my/debian:13: no such host"):
        arm_image(Builder(fake, fake), "duckdb", tiny_dataset(), "my/debian:13")


def test_with_no_registry_and_no_mmdebstrap_the_ways_forward_are_named(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: None)
    fake = FakeDocker(tmp_path)
    with pytest.raises(BenchError, match=r"install mmdebstrap.*BENCH_BASE_IMAGE.*images load"):
        arm_image(Builder(fake, fake), "duckdb", tiny_dataset(), None)


def test_a_loaded_image_needs_nothing_else(tmp_path):
    fake = FakeDocker(tmp_path, [arm_layer("duckdb", tiny_dataset(), BOOTSTRAPPED_BASE).tag])
    assert arm_image(Builder(fake, fake), "duckdb", tiny_dataset(), None).base == BOOTSTRAPPED_BASE
    assert fake.done == []


def test_new_data_or_an_arms_own_code_changes_only_the_top_layer(tmp_path, monkeypatch):
    first = arm_layer("duckdb", tiny_dataset(), PINNED_BASE).lineage
    other_data = arm_layer("duckdb", tiny_dataset().without_metadata(), PINNED_BASE).lineage
    for part in IMAGE_CODE:
        shutil.copytree(PACKAGE / part, tmp_path / part)
    monkeypatch.setattr(images, "PACKAGE", tmp_path)

    def after_adding_to(folder):
        (tmp_path / folder / "added.py").touch()
        return arm_layer("duckdb", tiny_dataset(), PINNED_BASE).lineage

    assert after_adding_to("engines/timelake") == first
    changed = [other_data, *map(after_adding_to, ("core", "server", "engines/duckdb"))]
    assert len({lineage[0] for lineage in (first, *changed)}) == 5
    assert {lineage[1:] for lineage in changed} == {first[1:]}


def test_images_have_the_locked_versions_and_the_pinned_base():
    def pins(path):
        return set(re.findall(r"^\S+==\S+", path.read_text(), re.MULTILINE))

    locks = list(ROOT.glob("images/*/requirements.txt"))
    assert {lock.parent.name for lock in locks} == {"python", *ENGINES}
    assert {pin for lock in locks for pin in pins(lock)} <= pins(ROOT / "requirements-dev.txt"), "run images/lock"
    assert f"ARG BASE={PINNED_BASE}\n" in (ROOT / "Dockerfile").read_text()


@pytest.fixture
def builder():
    with take_lease(load_settings().cache_dir) as lease, connect() as client:
        yield Builder(client, lease)


@pytest.fixture
def repository(builder):
    name = f"ts-agent-bench-test-{uuid.uuid4().hex[:8]}"
    yield name
    list(remove_images(builder.client, name))


def small_layer(builder, repository, steps):
    base = arm_image(builder, "duckdb", tiny_dataset(), load_settings().base_image).tags[0]
    context = {"Dockerfile": steps, "note": repository}
    return Layer(f"{repository}/small:1", "a small image", base, context)


@pytest.mark.docker
def test_a_failed_build_leaves_no_image_and_says_why(builder, repository):
    layer = small_layer(builder, repository, "ARG BASE\nFROM ${BASE}\nRUN echo the disk is $((6 * 7)) >&2; false")
    with pytest.raises(BenchError, match="the disk is 42"):
        builder.ensure(layer)
    assert not builder.has(layer.tag)


@pytest.mark.docker
def test_an_image_is_built_once_and_travels_with_its_checksum(builder, repository, tmp_path, capfd):
    layer = small_layer(builder, repository, "FROM scratch\nCOPY note /")
    with ThreadPoolExecutor() as threads:
        list(threads.map(builder.ensure, [layer] * 3))
    assert capfd.readouterr().err.count("Building a small image") == 1

    [image] = kit_images(builder.client, repository)
    save_images(builder.lease, [image], tmp_path / "saved")
    assert list(remove_images(builder.client, repository)) == [f"image {layer.tag}"]
    assert builder.has(layer.parent)

    shutil.copytree(tmp_path / "saved", tmp_path / "damaged")
    with (tmp_path / "damaged" / ARCHIVE_FILE).open("ab") as archive:
        archive.write(b"\0")
    assert "is damaged" in bench("images", "load", "damaged", code=1).stderr
    (tmp_path / "damaged" / INDEX_FILE).unlink()
    assert "not a whole folder" in bench("images", "load", "damaged", code=2).stderr
    assert not builder.has(layer.tag)

    assert layer.tag in bench("images", "load", "saved").stdout
    assert kit_images(builder.client, repository) == [image]
    assert "already holds" in bench("images", "save", "saved", code=2).stderr
