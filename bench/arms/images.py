"""Which images the kit's arms need. Each engine has three layers: Python, the engine, and the server with its data."""

from bench.arms.building import BASE_LABEL, BOOTSTRAPPED_BASE, PINNED_BASE, REPOSITORY, Builder, Layer
from bench.arms.deployment import Image
from bench.dataset import Dataset
from bench.progress import say
from bench.resources import PACKAGE, resource_dir, source_digest
from bench.server.frozen import digest
from bench.server.protocol import EngineName

STORE = "/store"


def engine_layer(engine: EngineName, base: str) -> Layer:
    python = _installing("python", "the image that all arms share", base, {BASE_LABEL: base})
    return _installing(engine, f"the {engine} engine's image", python, {})


def arm_layer(engine: EngineName, dataset: Dataset, base: str) -> Layer:
    parent, dockerfile = engine_layer(engine, base), resource_dir("images") / "arm" / "Dockerfile"
    return Layer(
        tag=data_tag(engine, dataset, parent.tag, source_digest(dockerfile, PACKAGE / "server")),
        title=f"the {engine} image with its data",
        parent=parent,
        context={
            "Dockerfile": dockerfile,
            "opt/bench/bench/__init__.py": "",
            "opt/bench/bench/server": PACKAGE / "server",
            "source": dataset.public,
        },
        arguments={"ENGINE": engine},
    )


def data_tag(name: str, dataset: Dataset, *ingredients: object) -> str:
    return f"{REPOSITORY}/{name}:data-{dataset.fingerprint[:12]}-{digest(dataset.fingerprint, *ingredients)[:12]}"


def arm_image(builder: Builder, engine: EngineName, dataset: Dataset, base_setting: str | None) -> Image:
    """The engine's image with this dataset, built if need be."""
    if base_setting:
        layer = arm_layer(engine, dataset, BOOTSTRAPPED_BASE if base_setting == "bootstrap" else base_setting)
    else:
        layer = _on_either_base(builder, *(arm_layer(engine, dataset, b) for b in (PINNED_BASE, BOOTSTRAPPED_BASE)))
    return built(builder, layer)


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
