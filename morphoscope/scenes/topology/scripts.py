"""The topology page's results as Python."""

from morphoscope.scenes.snakes.snake import MOST_SNAKES, NODES
from morphoscope.scenes.topology.starts import MASK_STRIDE, SHRINK, Start
from morphoscope.scripts import keywords, literal, script

_MASK = """
    from engine.deformable.contours import contours_of
    from engine.formats.clips import read_mask
    loops += contours_of(read_mask("your-mask.png", image.shape[:2]))
    """


def t_snake_script(start: Start, step: int, **settings: object) -> str:
    run = f"run = engine.t_snake(image, start, {keywords(**settings)})"
    return script(*_start(start), run, _contours_at(step))


def vessels_script(start: Start, step: int, bright: bool | None, **settings: object) -> str:
    if start.given is None:
        clicks = [f"clicks = {literal(start.clicks if len(start.clicks) else None)}  # None finds every tree"]
    else:
        clicks = [*_outlines(start), f"clicks = np.concatenate([loop[::{MASK_STRIDE}] for loop in loops])"]
    run = f"""
        from engine.deformable.vessel_map import vessel_map
        from engine.deformable.vessels import grow_vessels
        run = grow_vessels(vessel_map(image, bright={bright}), clicks, {keywords(**settings)})
        """
    return script(_image(start), *clicks, run, _contours_at(step))


def comparison_script(
    start: Start, share: float, balloon: float, smoothness: float, edge_threshold: float, merge: bool
) -> str:
    shared = keywords(smoothness=smoothness, merge=merge)
    return script(
        *_start(start),
        f"""
        from engine.deformable.contours import as_contour, resample, signed_area
        largest = sorted(loops, key=lambda loop: -abs(signed_area(loop)))[:{MOST_SNAKES}]
        curves = [resample(as_contour(loop, start.shape), {NODES}) for loop in largest]
        snakes = [engine.snake(image, points, balloon={balloon}) for points in curves]
        t_snake = engine.t_snake(image, start, shrink={start.mode == SHRINK}, merge={merge})
        geodesic = engine.level_set(image, start, model="geodesic", edge_threshold={edge_threshold}, {shared})
        chan_vese = engine.level_set(image, start, model="chan-vese", {shared})

        share = {share}  # of each method's own run
        step = round(share * max(len(snake.history) - 1 for snake in snakes))
        result = {{
            "snake": [snake.history[min(step, len(snake.history) - 1)] for snake in snakes],
            "t-snake": t_snake.contours_at(round(share * t_snake.steps)),
            "geodesic": geodesic.contours_at(round(share * (geodesic.steps - 1))),
            "chan-vese": chan_vese.contours_at(round(share * (chan_vese.steps - 1))),
        }}
        print("Loops:", {{method: len(contours) for method, contours in result.items()}})
        """,
    )


def _image(start: Start) -> str:
    return f"{start.subject.code}\nimage = clip.frames[0]"


def _start(start: Start) -> list[str]:
    mask = "from engine.deformable.contours import mask_of\nstart = mask_of(loops, image.shape[:2])"
    return [_image(start), *_outlines(start), mask]


def _outlines(start: Start) -> list[str]:
    border = start.mode == SHRINK and start.given is None
    blocks = [f"loops = {literal(start.outlines if border else start.loops)}"]
    if start.given is not None:
        blocks.append(_MASK)
    if start.mode != SHRINK and len(start.clicks):
        blocks.append(f"""
            angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)  # a click is a small circle
            circle = {start.click_radius} * np.column_stack([np.cos(angles), np.sin(angles)])
            loops += [click + circle for click in {literal(start.clicks)}]
            """)
    return blocks


def _contours_at(step: int) -> str:
    return f'result = run.contours_at({step})\nprint("Contours:", len(result))'
