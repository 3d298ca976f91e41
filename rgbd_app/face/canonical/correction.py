"""What must be done to each part of a head to take the light out of it.

The fitted light explains most of what is seen. Two things that hold for nearly every face explain
the rest: its halves are alike, and its parts differ from its skin's tone as most people's do.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from rgbd_app.face.canonical.complexion import complexion
from rgbd_app.face.canonical.crop import Crop
from rgbd_app.face.canonical.head_model import head_model
from rgbd_app.face.canonical.light import Light, fit_light
from rgbd_app.imaging.arrays import blurred, linear_step
from rgbd_app.imaging.pictures import GAMMA

AMBIENT = 0.02  # of the canonical light, or the sides of the face would go black
LAMP = 1.4  # the canonical light's strength: above 1, so that a bright face's albedo is not white
_SCATTER = 1.2  # vertices
_SHEEN, _SHEEN_POWER = 0.42, 6  # the share that skin mirrors back, and how narrowly
_BEARD = (0.3, 0.15)  # the light from the jaw over that from above it: none, and a full one
_FLOOR = 0.04  # of the light on well-lit skin: deeper shadow holds more noise than albedo
_FLOOR_OFF_FACE = 0.2  # hair, ears and the neck are not where the head has them
_MOST_CONTRAST = 2.0  # the power to which a camera's curve may raise the light
_LOST = (0.2, 0.08)  # shares of that light, between which a shadow is given up
_BLUR = 1.5  # vertices, which are about 3 mm apart on the face
# Natural logarithms: what is this far from the fitted light counts half as skin.
_NOT_SKIN, _NOT_SKIN_AT_HAIRLINE = 0.85, 0.45
# The share of the remaining unevenness that is put down to light, where that is frontal and where
# it is far from it: by these logarithms.
_EVENING, _HARSH = (0.7, 0.9), (0.15, 0.65)
_HOLLOWS_WEIGHT = 0.7  # times the skin's
_HIGHLIGHT = 1.5  # times the skin's tone: anything brighter is shine
_SHINE_REMOVED = 0.8
_MOST_TINT = 1.3  # on the eyes and the mouth, a channel of the light over its grey
# The least and the most ln(red / blue) of skin under white light, and the share of it that is
# ln(red / green). People differ far more in the first, the saturation, than in the second, the hue.
_SKIN_SATURATION, _SKIN_HUE = (0.75, 1.7), (0.56, 0.66)
_TINT_EVENED = 0.85  # the share of the skin's departure from its own colour that is light
_TOE = 0.3  # of the skin's pixel value: what a camera is taken to have cut from full shadow
_DEEP = (0.7, 0.25)  # shares of the light on well-lit skin, between which a shadow is filled in
_FILLED = 0.8  # the share of what such a shadow still lacks that is added to it
_TONE_PERCENTILE = 78
_MOST_EXPOSURE = 1.18  # times the capture's pixel values, for one in which nothing is bright
_WHITE, _BRIGHTEST_SKIN, _BRIGHTEST_ALBEDO = 215, 208, 225  # pixel values


@dataclass(frozen=True, eq=False)
class Correction:
    """Images are of the head's vertices.

    light: without the skin's colour, so that it has the colour of `shading`.
    shading: (rows, columns, 3) what pixel values are divided by to give the albedo.
    lift: (rows, columns, 3) what is then added, where a camera's curve has crushed the shadows.
    lost: (rows, columns), 1 where a shadow is so deep that the other side is shown instead.
    """

    light: Light
    shading: np.ndarray
    lift: np.ndarray
    lost: np.ndarray


def frontal_light(facing: np.ndarray) -> np.ndarray:
    """Eq. 4 at unit albedo, for the cosines (rows, columns) between vertices and the light."""
    facing = np.maximum(facing, 0)
    light = AMBIENT + (1 - AMBIENT) * ((1 - _SHEEN) * facing + _SHEEN * facing**_SHEEN_POWER)
    return LAMP * scattered(light)


def scattered(light: np.ndarray) -> np.ndarray:
    """Light at the vertices, once it has spread through the skin into the creases."""
    return np.maximum(light, blurred(light, _SCATTER))


def correct(crop: Crop, visible: np.ndarray) -> Correction:
    """visible: how well each vertex is seen, from 0 to 1."""
    model, head, usual = head_model(), crop.head, cv2.merge([complexion().albedo] * 3)
    seen = (crop.at_vertices(crop.mended).astype(np.float32) / 255) ** GAMMA
    hairless = 1 - _beard(seen, visible)
    skin = model.skin * visible * hairless
    light, shown = fit_light(head, seen / usual, skin)
    shown = _contrasted(shown, seen / usual, skin)
    tone = _tone(seen, shown, skin, head.normals[..., 2])
    floor = _FLOOR_OFF_FACE + (_FLOOR - _FLOOR_OFF_FACE) * model.face * hairless
    shown = _mixed(blurred(shown, 2.5), blurred(shown, 0.8), model.face) / tone
    shading = np.sqrt(shown * shown + np.square(floor)[..., None])
    relative = seen / tone

    unexplained = np.log((relative / usual + _FLOOR / 2) / (shading + _FLOOR / 2))
    shading *= np.exp(_light_in(unexplained, _grey(shading), head.normals, visible, hairless))
    # The light's colour is read from skin, whose own varies. Teeth and eyes would show the error.
    grey = cv2.merge([_grey(shading)] * 3)
    paler = shading.clip(grey / _MOST_TINT, grey * _MOST_TINT)
    shading = np.maximum(_mixed(shading, paler, linear_step(model.features, 0, 0.5)), _FLOOR)

    # Skin is never much brighter than its tone: that is shine, or a shadow that is not there.
    bright = blurred(relative, 0.6) / _HIGHLIGHT
    unshadowed = np.minimum(_grey(bright), 1)
    shading *= cv2.merge([np.maximum(unshadowed / _grey(shading), 1)] * 3)
    excess = _grey(bright / shading)
    shine = (
        linear_step(excess, 1, 1.3)
        * linear_step(excess, 6, 3)
        * linear_step(model.skin, 0, 0.3)
        * model.shiny
    )
    shading = _mixed(shading, np.maximum(bright, shading), _SHINE_REMOVED * shine * visible)

    level = cv2.erode(_grey(shading), np.ones((3, 3), np.uint8))  # with a shadow goes its edge
    blank = crop.at_vertices(blurred(crop.blank, 0.8))
    lost = linear_step(level, *_LOST) * linear_step(level[:, ::-1] / level, 1.5, 3)
    lost = np.maximum(lost, linear_step(blank - blank[:, ::-1], 0.35, 0.7))
    lost = blurred(lost * visible[:, ::-1] * model.face * (1 - head.guessed), 1.2)

    # From here on, amounts are in pixel values, and the albedo is a multiple of the skin's tone.
    bare = np.maximum(linear_step(model.skin, 0, 0.3), model.hollows) * hairless
    plain = bare * (1 - model.features) * visible
    shading, usual = shading ** (1 / GAMMA), usual ** (1 / GAMMA)
    toe = cv2.merge([_TOE * linear_step(_grey(shading), 0.8, 0) * blurred(bare, 1.5)] * 3)
    shading += toe
    divided = relative ** (1 / GAMMA) / shading
    albedo = divided + usual * toe / shading
    deep = _FILLED * blurred(linear_step(level, *_DEEP), 1) * model.shadowed * plain
    albedo += np.maximum(usual - blurred(albedo, 0.6), 0) * cv2.merge([deep] * 3)

    cast = _cast(crop, tone)
    color = (tone / cast) ** (1 / GAMMA)
    gain = color / _tint(albedo, plain * (1 - complexion().hairline))
    exposure = _exposure(crop, color, (albedo * gain)[model.shadowed * visible > 0.5])
    gain *= exposure
    unit = tone / cast * exposure**GAMMA
    light = replace(light, lamps=light.lamps / unit, ambient=light.ambient / unit)
    shading *= tone ** (1 / GAMMA) / gain
    return Correction(light, shading, 255 * (albedo - divided) * gain, lost)


def _beard(seen: np.ndarray, visible: np.ndarray) -> np.ndarray:
    """1 on a jaw that is far darker than the cheeks, which no usual light would make it."""
    model, grey = head_model(), _grey(seen)
    forward = (model.normals[..., 2] < -0.6) & (model.skin * visible > 0.15)
    jaw, above = grey[forward & (model.jaw > 0.9)], grey[forward & (model.jaw < 0.1)]
    if not (jaw.size and above.size):
        return np.zeros_like(grey)
    ratio = np.percentile(jaw, 60) / max(np.percentile(above, 60), 1e-6)
    return model.jaw * np.float32(linear_step(ratio, *_BEARD))


def _contrasted(shown: np.ndarray, seen: np.ndarray, skin: np.ndarray) -> np.ndarray:
    """`shown`, through the camera's curve: many give more contrast than any lamps could."""
    weight, toe = skin / max(skin.sum(), 1e-6), 0.02 * shown.mean() + 1e-9
    fitted, real = (np.log(_grey(each) + toe) for each in (shown, seen))
    fitted -= np.sum(fitted * weight)
    power = np.sum(fitted * real * weight) / (np.sum(fitted * fitted * weight) + 1e-9)
    return shown * cv2.merge([np.exp((np.clip(power, 1, _MOST_CONTRAST) - 1) * fitted)] * 3)


def _cast(crop: Crop, tone: np.ndarray) -> np.ndarray:
    """The least colour that the light must have for `tone` to be some person's skin."""
    some = crop.mended[::4, ::4]
    if _strongest(some).mean() - some.mean() < 0.5:  # a grey photograph
        return np.ones(3, np.float32)
    red, green, blue = np.log(tone)
    saturation = np.clip(red - blue, *_SKIN_SATURATION)
    redness = red - green + (saturation - (red - blue)) / 2
    redness = saturation * np.clip(redness / saturation, *_SKIN_HUE)
    skin = np.exp([redness, 0, redness - saturation])
    return (tone / skin * skin.mean() / tone.mean()).astype(np.float32)


def _tint(albedo: np.ndarray, bare: np.ndarray) -> np.ndarray:
    """The colour that light has left on skin: cameras make shadows ruddy, and highlights pale.

    albedo: in pixel values, as a multiple of the skin's tone.
    """
    level = _grey(albedo) + 0.02
    colors = np.log((albedo + 0.02) / cv2.merge([level] * 3))
    weight = bare * _within(np.log(level), _NOT_SKIN / GAMMA)
    share = cv2.merge([_TINT_EVENED * blurred(bare, 0.8)] * 3)
    return np.exp(share * _spread(colors, weight, _BLUR))


def _exposure(crop: Crop, color: np.ndarray, middle: np.ndarray) -> float:
    """Dim light and dark skin look alike, so only a capture that is dim all over is brightened.

    color, middle: the albedo of the skin (3,) and of the middle of the face (n, 3); 1 is white.
    """
    brightest = np.percentile(_strongest(crop.mended[::2, ::2]), 99)
    lift = np.clip(_WHITE / max(brightest, 1), 1, _MOST_EXPOSURE) / LAMP ** (1 / GAMMA)
    peak = np.percentile(_strongest(middle), 98) if middle.size else 0
    most = min(_BRIGHTEST_SKIN / color.max(), _BRIGHTEST_ALBEDO / max(peak, 1e-6))
    return float(min(lift, most / 255))


def _tone(seen: np.ndarray, shown: np.ndarray, skin: np.ndarray, facing: np.ndarray) -> np.ndarray:
    """The skin's albedo, such that well-lit skin keeps its colour and its brightness."""
    bare = skin > 0.5 * skin.max()
    if not bare.any():
        return np.ones(3, np.float32)
    grey = _grey(shown)[bare]
    level = np.percentile(grey, _TONE_PERCENTILE)
    color = np.minimum(grey, level) @ shown[bare] + 1e-9
    level /= np.percentile(frontal_light(facing)[bare], _TONE_PERCENTILE) / LAMP
    return np.maximum(level * color / color.mean(), 1e-4).astype(np.float32)


def _light_in(
    unexplained: np.ndarray,
    level: np.ndarray,
    normals: np.ndarray,
    visible: np.ndarray,
    hairless: np.ndarray,
) -> np.ndarray:
    """The part of the logarithm of seen over fitted light that is light, and not the person."""
    model = head_model()
    grey = _grey(unexplained)
    not_skin = _NOT_SKIN * (1 + model.shadowed)
    not_skin += (_NOT_SKIN_AT_HAIRLINE - _NOT_SKIN) * complexion().hairline
    like_skin = _within(grey, not_skin)

    # Where the halves differ, the better lit and better explained one is believed.
    trust = visible * np.minimum(level, 1) / (1 + np.square(grey / _NOT_SKIN)) + 1e-6
    share = trust[:, ::-1] / (trust + trust[:, ::-1])
    difference = unexplained - unexplained[:, ::-1]
    plausible = _within(_grey(difference), not_skin)
    both = visible * visible[:, ::-1] * plausible * (1 - 0.9 * model.features)
    difference *= share[..., None]
    halves = _mixed(_spread(difference, both, 4), _spread(difference, both, _BLUR), model.face)

    # Around the eyes, the nostrils and the mouth only the brightness is evened.
    rest, hollows = unexplained - halves, model.hollows
    rest = _mixed(rest, cv2.merge([_grey(rest)] * 3), hollows)
    weight = np.maximum(model.skin, _HOLLOWS_WEIGHT * hollows) * visible * like_skin * hairless
    harsh = blurred(abs(np.log(level / (0.1 + 0.9 * normals[..., 2].clip(0)))) * model.face, 3)
    evening = _EVENING[0] + (_EVENING[1] - _EVENING[0]) * linear_step(harsh, *_HARSH)
    return halves + cv2.merge([evening] * 3) * _spread(rest, weight, _BLUR, little=0.12)


def _within(values: np.ndarray, limit: np.ndarray | float) -> np.ndarray:
    """1 near 0, a half at ±`limit`, and soon 0 beyond."""
    return 1 / (1 + np.square(np.square(values / limit)))


def _spread(
    values: np.ndarray, weight: np.ndarray, sigma: float, little: float = 0.05
) -> np.ndarray:
    """The local weighted mean, which falls to 0 where there is `little` weight."""
    total = blurred(values * cv2.merge([weight] * 3), sigma)
    return total / cv2.merge([blurred(weight, sigma) + little] * 3)


def _mixed(a: np.ndarray, b: np.ndarray, share_of_b: np.ndarray) -> np.ndarray:
    return a + (b - a) * cv2.merge([share_of_b] * 3)


def _grey(colors: np.ndarray) -> np.ndarray:
    return cv2.transform(colors, np.full((1, 3), 1 / 3))


def _strongest(colors: np.ndarray) -> np.ndarray:
    return np.maximum(np.maximum(colors[..., 0], colors[..., 1]), colors[..., 2])
