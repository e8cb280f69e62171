"""Writes a bundle's model card."""

from turntag.engine.bundle import Manifest


def model_card(name: str, manifest: Manifest, command: str) -> str:
    scores = [
        f"| {part} | {measures['utterances']:,.0f} | {measures['accuracy']:.1%} "
        f"| {measures['macro_f1']:.1%} | {measures['calibration_error']:.3f} |"
        for part, measures in manifest.scores.items()
    ]
    labels = [
        f"| {_plain(label.name)} | {_plain(' '.join(label.tags))} | {_plain(label.description)} |"
        for label in manifest.labels
    ]
    lines = [
        f"# {_plain(name)}",
        "",
        manifest.description or "A turntag model.",
        "",
        f"It sees an utterance and the {manifest.d1 + manifest.d2} before it, never a later one. "
        "It reads text alone, without letter case. On talk unlike its training data, expect lower "
        "scores and too much confidence.",
        "",
        f"- Data: {manifest.data}",
        f"- Licence of the data: {manifest.licence or 'not stated'}",
        "- The whole recipe is in `manifest.json`. This command made the bundle:",
        "",
        f"      {command}",
        "",
        "## Scores",
        "",
        "Measured through the serving code. Nothing was chosen on test data.",
        "",
        "| Data | Utterances | Accuracy | Macro-F1 | Calibration error |",
        "|---|---|---|---|---|",
        *scores,
        "",
        "## Labels",
        "",
        "| Act | Tags in the data | Meaning |",
        "|---|---|---|",
        *labels,
    ]
    return "\n".join(lines) + "\n"


def _plain(text: str) -> str:
    """Text that stays text in a Markdown table."""
    return " ".join("".join(f"\\{c}" if c in "\\`*[]<>|&" else c for c in text).split())
