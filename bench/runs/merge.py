"""Joining the folders into which one experiment was split, by shard or by arm."""

from collections.abc import Sequence
from pathlib import Path

from bench.core.arm import Variant
from bench.core.errors import InputError
from bench.runs.folder import CHARGES, EPISODES, LOGS, MANIFEST, TASKS, TOTALS, RunFolder
from bench.runs.plan import WHOLE, arm_differences, experiment_differences
from bench.runs.records import Manifest, StartedArm
from bench.runs.writer import lock_folder, replace_file, write_record


def merge(parts: Sequence[RunFolder], out: Path) -> RunFolder:
    """Write the run that one machine would have made. The parts are only read."""
    manifest = _merged_manifest(sorted(parts, key=lambda part: part.manifest.shard.index))
    for part in parts:
        if damage := part.damage():
            raise InputError(f"{part.path}: {damage[0]}. Resume that run, or delete the line, and merge again.")
    with lock_folder(out):
        if (out / MANIFEST).exists():
            raise InputError(f"{out} already holds a run. Choose another --out.")
        try:
            replace_file(out / TASKS, parts[0].lines(TASKS))
            for name in (EPISODES, CHARGES):
                replace_file(out / name, (line for part in parts for line in part.lines(name)))
            write_record(out / MANIFEST, manifest)  # Last of the sources: without it, the folder is no run.
        except BaseException:
            for name in LOGS:
                (out / name).unlink(missing_ok=True)
            raise
        merged = RunFolder(out)
        write_record(out / TOTALS, merged.totals())
    return merged


def _merged_manifest(parts: Sequence[RunFolder]) -> Manifest:
    first, count = parts[0], parts[0].manifest.shard.count
    holders: dict[tuple[Variant, int], Path] = {}
    arms: list[StartedArm] = []
    for part in parts:
        manifest, index = part.manifest, part.manifest.shard.index
        differences = experiment_differences(first.manifest, manifest)
        if manifest.shard.count != count:
            differences.append(f"number of shards ({count}, then {manifest.shard.count})")
        for arm in manifest.arms:
            if earlier := next((each for each in arms if each.variant == arm.variant), None):
                differences += [f"{arm.variant.label}: {difference}" for difference in arm_differences(earlier, arm)]
            if arm not in arms:
                arms.append(arm)
        if differences:
            raise InputError(f"{first.path} and {part.path} are not one experiment: {'; '.join(differences)}.")
        for variant in manifest.variants:
            if (variant, index) in holders:
                raise InputError(
                    f"{holders[variant, index]} and {part.path} overlap: "
                    f"both hold shard {index}/{count} of {variant.label}."
                )
            holders[variant, index] = part.path
    variants = tuple(dict.fromkeys(variant for variant, _ in holders))
    wanted = ((variant, index) for variant in variants for index in range(1, count + 1))
    if missing := [
        f"{index}/{count} of {variant.label}" for variant, index in wanted if (variant, index) not in holders
    ]:
        raise InputError(f"Shards are missing: {', '.join(missing)}.")
    created = min(part.manifest.created for part in parts)
    skipped = {arm: reasons for part in parts for arm, reasons in part.manifest.inapplicable.items()}
    return first.manifest.model_copy(
        update={"shard": WHOLE, "variants": variants, "inapplicable": skipped, "arms": tuple(arms), "created": created}
    )
