"""All that one answer to the browser holds."""

from dataclasses import dataclass, field

from engine.arrays import Array
from morphoscope.stage.stage import Stage


@dataclass
class Frame:
    stage: Stage
    dialog: Stage | None = None
    link: str | None = None
    notices: list[str] = field(default_factory=list)
    files: list[tuple[str, bytes]] = field(default_factory=list)
    keep: dict[str, str] = field(default_factory=dict)
    originals: dict[str, Array] = field(default_factory=dict)  # of pictures that are zoomed past their copies
    clears: bool = False  # the visitor has done something new, so earlier notices no longer hold
    unexported: bool = False  # closing the tab should ask first
    ahead: list[str] = field(default_factory=list)  # the controls whose frames the browser may fetch ahead
    go: str = ""  # a page and its link, to open in place of this one

    @property
    def is_news(self) -> bool:
        """Whether it says something that the next frame would not say again."""
        return bool(self.notices or self.files or self.keep or self.clears or self.go)
