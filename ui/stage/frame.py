"""All that one answer to the browser holds."""

from dataclasses import dataclass, field

from ui.stage.stage import Stage


@dataclass
class Frame:
    stage: Stage
    dialog: Stage | None = None
    link: str | None = None
    notices: list[str] = field(default_factory=list)
    files: list[tuple[str, bytes]] = field(default_factory=list)
    keep: dict[str, str] = field(default_factory=dict)
