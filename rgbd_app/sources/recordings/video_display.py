"""Converts a decoded picture to what a video player would show, with FFmpeg's filters."""

from typing import Any

import av
import numpy as np
from av.sidedata.sidedata import SideDataContainer

# The keys of both tables are codes of ITU-T H.273. This one holds FFmpeg expressions that take a
# signal V, from 0 to 1, to light, where 1 is the white of paper: 203 nits, by ITU-R BT.2408.
_HDR_LIGHT = {
    16: "(max(V^(1/78.84375)-0.8359375,0)/(18.8515625-18.6875*V^(1/78.84375)))^6.277395*10000/203",
    18: "if(lt(V,0.5),V*V/3,(exp((V-0.55991073)/0.17883277)+0.28466892)/12)^1.2*1000/203",
}  # PQ, and HLG at 1,000 nits, whose gamma is applied to each channel rather than to luminance
# From light in wider primaries to light in BT.709's, row by row.
_TO_BT709 = {
    9: (1.6605, -0.5876, -0.0728, -0.1246, 1.1329, -0.0083, -0.0182, -0.1006, 1.1187),  # BT.2020
    12: (1.2249, -0.2249, 0, -0.0421, 1.0421, 0, -0.0196, -0.0786, 1.0983),  # Display P3
}
_GAMMA = 2.2  # of an ordinary display, and so of the photographs that faces are compared with
_KNEE = 0.6  # brighter light is squeezed into the range that is left, so that none is clipped


class Display:
    """Converts a video's pictures to RGB, each by itself, so that seeking gives the same pixels.

    pixel_aspect: a pixel's width over its height as the container states it, or None to use the
        ratio that each picture states.
    """

    def __init__(self, pixel_aspect: float | None) -> None:
        self._pixel_aspect = pixel_aspect or "sar"
        self._graph: Any = None
        self._filters: list[tuple[str, str]] = []

    def rgb(self, picture: Any) -> np.ndarray:
        """Return upright uint8 (height, width, 3), with square pixels and no HDR."""
        if (filters := self._filters_for(picture)) != self._filters:
            graph = av.filter.Graph()
            graph.link_nodes(*(graph.add(*each) for each in filters), graph.add("buffersink"))
            graph.configure()
            self._graph, self._filters = graph, filters
        self._graph.push(picture)
        return _upright(self._graph.pull().to_ndarray(), picture)

    def _filters_for(self, picture: Any) -> list[tuple[str, str]]:
        width, height, aspect = picture.width, picture.height, self._pixel_aspect
        source = (
            f"video_size={width}x{height}:pix_fmt={picture.format.name}:time_base=1"
            f":colorspace={picture.colorspace}:range={picture.color_range}"
        )
        filters = [("buffer", source)]
        if picture.interlaced_frame:  # its two fields are of different moments
            filters.append(("field", "top"))
        # The shorter side of a pixel is kept, so that no detail is lost.
        scale = f"w=round({width}*max({aspect},1)):h=round({height}/min({aspect},1)):eval=frame"
        # The scaler converts the colour matrix and range. It refuses some primaries and transfer
        # curves, so those are hidden from it and converted afterwards.
        filters += [("setparams", "color_primaries=unknown:color_trc=unknown"), ("scale", scale)]
        return [*filters, *_to_standard_colour(picture), ("format", "rgb24")]


def _to_standard_colour(picture: Any) -> list[tuple[str, str]]:
    """Return the filters that convert HDR and wide-gamut colour to an ordinary display's.

    FFmpeg's scaler can do this too, but it takes seconds to start, and either dims faces or clips
    highlights.
    """
    hdr, matrix = _HDR_LIGHT.get(picture.color_trc), _TO_BT709.get(picture.color_primaries)
    if not (hdr or matrix):
        return []
    squeezed = f"if(lt(st(0,{hdr}),{_KNEE}),ld(0),1-(1-{_KNEE})^2/(ld(0)+1-2*{_KNEE}))"
    filters = [("format", "gbrp16"), _curve(squeezed if hdr else f"V^{_GAMMA}")]
    if matrix:
        filters.append(("colorchannelmixer", "{}:{}:{}:0:{}:{}:{}:0:{}:{}:{}".format(*matrix)))
    return [*filters, _curve(f"V^(1/{_GAMMA})")]


def _curve(expression: str) -> tuple[str, str]:
    levels = f"maxval*({expression.replace('V', '(val/maxval)')})"
    return "lutrgb", f"r={levels}:g={levels}:b={levels}"


def _upright(rgb: np.ndarray, picture: Any) -> np.ndarray:
    """Apply the picture's display matrix, which takes the pixel (x, y) to (ax + cy, bx + dy)."""
    # `picture.side_data` would make a cycle, which keeps the pixels until garbage is collected.
    side_data: Any = SideDataContainer(picture)  # type: ignore[call-arg]
    if (matrix := side_data.get("DISPLAYMATRIX")) is None:
        return rgb
    a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()
    if abs(b) > abs(a):
        rgb, a, d = rgb.swapaxes(0, 1), c, b
    return rgb[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]
