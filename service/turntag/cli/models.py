"""`turntag models`."""

from typing import Annotated

import typer

from turntag.cli.terminal import printable


def models(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[MODEL]...", help="Show these, with their acts."),
    ] = None,
) -> None:
    """List the shipped models, with their scores and licences."""
    from turntag.engine.bundle import Bundle, shipped_models

    for name in names or shipped_models():
        bundle = Bundle.open(name)
        manifest = bundle.manifest
        history = manifest.d1 + manifest.d2
        lines = [
            f"{bundle.name} {bundle.version}: {len(manifest.labels)} acts, history of {history}",
            f"  {manifest.description or manifest.data}",
            f"  Licence of its data: {manifest.licence or 'not stated'}",
            *(
                f"  Accuracy, {part}: {measures['accuracy']:.1%}"
                for part, measures in manifest.scores.items()
                if "accuracy" in measures
            ),
        ]
        if names:
            width = max(len(label.name) for label in manifest.labels)
            lines += [f"    {label.name:{width}}  {label.description}" for label in manifest.labels]
        print(*map(printable, lines), sep="\n", end="\n\n")
