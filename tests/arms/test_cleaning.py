import os
import subprocess

import pytest

from bench.arms.building import Builder
from bench.arms.cleaning import clean
from bench.arms.daemon import connect
from bench.arms.images import arm_image
from bench.arms.lease import LEASE_LABEL, leases_folder, take_lease
from bench.settings import load_settings
from tests.arms.support import containers_of
from tests.support.tiny import tiny_dataset


def cleaned(cache):
    return list(clean(cache, {}, images=False, data=False))


def test_a_process_that_only_inherited_a_noted_id_is_spared(tmp_path):
    note = leases_folder(tmp_path) / "dead" / "server" / "one.session"
    note.parent.mkdir(parents=True)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as bystander:
        note.write_text(str(bystander.pid))
        earlier = note.stat().st_mtime - 10
        os.utime(note, (earlier, earlier))
        assert cleaned(tmp_path) == [f"folder {note.parents[1]}"]
        assert bystander.poll() is None


def test_a_dead_runs_process_is_ended(tmp_path):
    note = leases_folder(tmp_path) / "dead" / "server" / "one.session"
    note.parent.mkdir(parents=True)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as leftover:
        note.write_text(str(leftover.pid))
        cleaned(tmp_path)
        assert leftover.poll() is not None


@pytest.mark.docker
def test_only_the_containers_of_dead_leases_are_removed(tmp_path):
    with take_lease(tmp_path) as live, connect() as client:
        image = arm_image(Builder(client, live), "duckdb", tiny_dataset(), load_settings().base_image).id
        labels = [{LEASE_LABEL: str(live.folder)}, {}, {LEASE_LABEL: str(leases_folder(tmp_path) / "dead")}]
        kept, foreign, dead = (client.containers.create(image, "true", labels=each) for each in labels)
        try:
            assert cleaned(tmp_path) == [f"container {dead.short_id}"]
            assert containers_of(tmp_path) == [kept.id]
        finally:
            kept.remove()
            foreign.remove()
