"""Which images the kit's arms need. Each engine has three layers: Python, the engine, and the server with its data."""

import functools
import json
import shutil
from pathlib import Path

from bench.arms.building import BASE_LABEL, BOOTSTRAPPED_BASE, PINNED_BASE, REPOSITORY, Builder, Images, Layer
from bench.arms.daemon import connect
from bench.arms.deployment import Image
from bench.arms.wheels import Wheel
from bench.core.dataset import Dataset
from bench.core.frozen import digest
from bench.core.progress import say
from bench.core.protocol import EngineName
from bench.core.resources import PACKAGE, image_code, resource_dir, source_digest

STORE = "/store"
_RECIPE_LABEL = "ts-agent-bench.recipe"


def engine_layer(engine: EngineName, base: str) -> Layer:
    python = _installing("python", "the image that all arms share", base, {BASE_LABEL: base})
    return _installing(engine, f"the {engine} engine's image", python, {})


def wheel_layer(wheel: Wheel, parent: Layer) -> Layer:
    """An engine's image with another build of the engine in place of the kit's."""
    file = Path("/build", wheel.pin.file)
    install = ["python3", "-m", "pip", *wheel.install_arguments(file), "--force-reinstall", "--break-system-packages"]
    commands = ([*install, "--no-cache-dir", "--root-user-action=ignore"], ["python3", *wheel.import_arguments])
    steps = ["ARG BASE", "FROM ${BASE}", "COPY build /build", *(f"RUN {json.dumps(words)}" for words in commands)]
    return Layer(
        tag=f"{REPOSITORY}/wheel:{digest(parent.tag, steps)[:12]}",
        title=f"the image with the wheel {wheel.pin.file}",
        parent=parent,
        context={"Dockerfile": "\n".join([*steps, "RUN rm -r /build"]), f"build/{file.name}": wheel.path},
    )


def arm_layer(engine: EngineName, dataset: Dataset, base: str, wheel: Wheel | None = None) -> Layer:
    parent = wheel_layer(wheel, engine_layer(engine, base)) if wheel else engine_layer(engine, base)
    return Layer(
        # Under a name of its own, so that a variant never becomes the engine's `latest`.
        tag=data_tag(f"{engine}-variant" if wheel else engine, dataset, *_recipe(engine, parent)),
        title=f"the {engine} image with its data",
        parent=parent,
        context={
            "Dockerfile": _dockerfile(),
            "opt/bench/bench/__init__.py": "",  # The real one imports what only the host has.
            **{f"opt/bench/bench/{part}": PACKAGE / part for part in image_code(engine)},
            "source": dataset.public,
        },
        arguments={"ENGINE": engine},
        labels={_RECIPE_LABEL: digest(*_recipe(engine, parent))},
        rows=dataset.catalog.rows,
    )


def _dockerfile() -> Path:
    return resource_dir("images") / "arm" / "Dockerfile"


def _recipe(engine: EngineName, parent: Layer) -> tuple[str, str]:
    """All that goes into an arm's image, apart from its data."""
    return parent.tag, source_digest(_dockerfile(), *(PACKAGE / part for part in image_code(engine)))


def why_no_image(engine: EngineName, base_setting: str | None) -> str | None:
    """Why a Docker engine that answers has nothing to build on. A base that the user named is left to the build."""
    if shutil.which("mmdebstrap") or base_setting not in (None, "", "bootstrap"):
        return None
    with connect() as client:
        for base in (BOOTSTRAPPED_BASE,) if base_setting else (PINNED_BASE, BOOTSTRAPPED_BASE):
            layer = engine_layer(engine, base)
            # A loaded image may have come without those beneath it.
            loaded = {"label": f"{_RECIPE_LABEL}={digest(*_recipe(engine, layer))}"}
            if any(map(Images(client).has, layer.lineage)) or client.api.images(filters=loaded):
                return None
    if not base_setting and _pinned_base_arrives():
        return None
    registry = "BENCH_BASE_IMAGE=bootstrap asks no registry for one" if base_setting else "no registry gave one"
    return f"Docker has no base image, and {registry}. To have one made, run `apt-get install mmdebstrap`"


@functools.cache
def _pinned_base_arrives() -> bool:
    """Tried once, since a registry that is out of reach is slow to say so."""
    with connect() as client:
        return Images(client).pull(PINNED_BASE) is None


def data_tag(name: str, dataset: Dataset, *ingredients: object) -> str:
    return f"{REPOSITORY}/{name}:data-{dataset.fingerprint[:12]}-{digest(dataset.fingerprint, *ingredients)[:12]}"


def arm_image(
    builder: Builder, engine: EngineName, dataset: Dataset, base_setting: str | None, wheel: Wheel | None = None
) -> Image:
    """The engine's image with this dataset, built if need be."""
    if base_setting:
        layer = arm_layer(engine, dataset, BOOTSTRAPPED_BASE if base_setting == "bootstrap" else base_setting, wheel)
    else:
        layer = _on_either_base(
            builder, *(arm_layer(engine, dataset, b, wheel) for b in (PINNED_BASE, BOOTSTRAPPED_BASE))
        )
    return built(builder, layer)


def has_arm_image(
    images: Images, engine: EngineName, dataset: Dataset, base_setting: str | None, wheel: Wheel | None
) -> bool:
    named = BOOTSTRAPPED_BASE if base_setting == "bootstrap" else base_setting
    bases = (named,) if named else (PINNED_BASE, BOOTSTRAPPED_BASE)
    return any(images.has(arm_layer(engine, dataset, base, wheel).tag) for base in bases)


def built(builder: Builder, layer: Layer) -> Image:
    builder.ensure(layer)
    return Image(str(builder.client.images.get(layer.tag).id), layer.lineage[-1], layer.lineage)


def _on_either_base(builder: Builder, pinned: Layer, bootstrapped: Layer) -> Layer:
    """Whichever is further built, so that loaded images need no network. With neither, a registry is tried first."""
    for tags in zip(pinned.lineage, bootstrapped.lineage, strict=True):
        for layer, tag in zip((pinned, bootstrapped), tags, strict=True):
            if builder.has(tag):
                return layer
    if problem := builder.pull(PINNED_BASE):
        say(f"No registry gave the base image ({problem}), so it will be made from Debian's packages.")
        return bootstrapped
    return pinned


def _installing(name: str, title: str, parent: Layer | str, labels: dict[str, str]) -> Layer:
    folder = resource_dir("images") / name
    key = digest(parent if isinstance(parent, str) else parent.tag, source_digest(folder))
    return Layer(
        tag=f"{REPOSITORY}/{name}:{key[:12]}",
        title=title,
        parent=parent,
        context={file.name: file for file in sorted(folder.iterdir())},
        labels=labels,
        wheels=folder / "requirements.txt",
    )
