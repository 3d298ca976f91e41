"""Separating the light from the albedo at each vertex of a fitted head.

The fitted light explains most of the shading. The rest is found from two assumptions: a face's
halves are alike, and its parts differ from its skin's tone as most people's do.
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

# The canonical light
AMBIENT = 0.02  # this share of it is ambient, or the sides of the face would go black
LAMP = 1.4  # its strength is above 1, so that a bright face's albedo is not white
_SCATTER = 1.2  # how far light spreads under the skin, in vertices
_SHEEN, _SHEEN_POWER = 0.42, 6  # the share of light that skin reflects specularly, and its exponent

# Shading. Its unit is the light on well-lit skin.
_FLOOR = 0.04  # shading is held above this, since a deeper shadow holds more noise than albedo
_FLOOR_OFF_FACE = 0.2  # the floor is higher on hair, ears and neck, which the head fits badly
_MIRRORED_SHADOW = (0.2, 0.08)  # as shading falls through this range, the other side replaces it
_DEEP_SHADOW = (0.7, 0.25)  # as shading falls through this range, the albedo is brightened
_SHADOW_FILLED = 0.8  # such a shadow gets this share of what it lacks of the typical albedo
_MOST_CONTRAST = 2.0  # a camera's tone curve may raise the light to this power
_TOE = 0.3  # the share of the skin's pixel value that a tone curve is taken to cut from full shadow
_HIGHLIGHT = 1.5  # skin that is brighter than this multiple of its tone is a specular highlight
_SHINE_REMOVED = 0.8  # this share of such a highlight is removed

# The residual, which is the natural logarithm of the observed over the fitted light
_BLUR = 1.5  # it is smoothed over this many vertices, which are about 3 mm apart on the face
# A vertex with this residual may not be skin, and has its weight halved.
_NOT_SKIN, _NOT_SKIN_AT_HAIRLINE = 0.85, 0.45
# The share of the residual that is put down to light rises through `_EVENING` as the logarithm of
# the fitted over a frontal light rises through `_HARSH`.
_EVENING, _HARSH = (0.7, 0.9), (0.15, 0.65)
_HOLLOWS_WEIGHT = 0.7  # the weight of the eyes, nostrils and mouth, where skin has 1
_BEARD = (0.3, 0.15)  # the jaw's brightness over the cheeks', with no beard and with a full one

# Colour and exposure
_MOST_TINT = 1.3  # on the eyes and mouth, each channel of the light is within this factor of grey
# Under white light, skin's saturation ln(red / blue) lies in the first range, and its hue,
# ln(red / green) / ln(red / blue), in the second. People differ far more in saturation than in hue.
_SKIN_SATURATION, _SKIN_HUE = (0.75, 1.7), (0.56, 0.66)
_TINT_EVENED = 0.85  # this share of the variation in the skin's colour is put down to light
_TONE_PERCENTILE = 78  # skin at this percentile of brightness counts as well lit
_MOST_EXPOSURE = 1.18  # a capture in which nothing is bright is brightened by up to this factor
_WHITE, _BRIGHTEST_SKIN, _BRIGHTEST_ALBEDO = 215, 208, 225  # pixel values


@dataclass(frozen=True, eq=False)
class Correction:
    """What turns a capture into its albedo, for each vertex of the head.

    light: the fitted light with the skin's colour divided out.
    shading: (rows, columns, 3), by which the pixel values are divided.
    offset: (rows, columns, 3), which is then added where a tone curve has crushed the shadows.
    mirrored: (rows, columns), 1 where a shadow or a blank is replaced by the face's other side.
    """

    light: Light
    shading: np.ndarray
    offset: np.ndarray
    mirrored: np.ndarray


def frontal_light(facing: np.ndarray) -> np.ndarray:
    """Return the canonical light's shading, which is eq. 4 at unit albedo.

    `facing` (rows, columns) holds the cosine between each vertex's normal and the light.
    """
    facing = np.maximum(facing, 0)
    light = AMBIENT + (1 - AMBIENT) * ((1 - _SHEEN) * facing + _SHEEN * facing**_SHEEN_POWER)
    return LAMP * scattered(light)


def scattered(light: np.ndarray) -> np.ndarray:
    """Brighten the creases in `light` (rows, columns), as scattering under the skin does."""
    return np.maximum(light, blurred(light, _SCATTER))


def correct(crop: Crop, visible: np.ndarray) -> Correction:
    """Work out the correction for a crop that has colour.

    `visible` (rows, columns) says how well each vertex is seen, from 0 to 1.
    """
    model, head, typical = head_model(), crop.head, cv2.merge([complexion().albedo] * 3)
    observed = (crop.at_vertices(crop.inpainted).astype(np.float32) / 255) ** GAMMA
    hairless = 1 - _beard(observed, visible)
    skin = model.skin * visible * hairless

    # Fit the light, and scale its shading so that well-lit skin has 1.
    light, predicted = fit_light(head, observed / typical, skin)
    predicted = _with_tone_curve(predicted, observed / typical, skin)
    tone = _skin_tone(observed, predicted, skin, head.normals[..., 2])
    floor = _FLOOR_OFF_FACE + (_FLOOR - _FLOOR_OFF_FACE) * model.face * hairless
    predicted = _mixed(blurred(predicted, 2.5), blurred(predicted, 0.8), model.face) / tone
    shading = np.sqrt(predicted * predicted + np.square(floor)[..., None])
    relative = observed / tone

    # Add the light that the fit missed.
    residual = np.log((relative / typical + _FLOOR / 2) / (shading + _FLOOR / 2))
    shading *= np.exp(_residual_light(residual, _grey(shading), head.normals, visible, hairless))
    # The light's colour is estimated from skin, whose own colour varies. The error would show on
    # teeth and eyes, so the light is kept nearly grey there.
    grey = cv2.merge([_grey(shading)] * 3)
    paler = shading.clip(grey / _MOST_TINT, grey * _MOST_TINT)
    shading = np.maximum(_mixed(shading, paler, linear_step(model.features, 0, 0.5)), _FLOOR)
    # A shiny forehead or white hair passes for a strong, bluish lamp overhead. Dividing that out
    # would dye the hair, so the scalp gets no more than the well-lit skin's own light.
    shading = _mixed(shading, grey.clip(_FLOOR, 1), model.scalp * (1 - model.face))
    shading = _with_highlights(shading, relative, visible)

    # Eroding makes each shadow take in its own edge.
    brightness = cv2.erode(_grey(shading), np.ones((3, 3), np.uint8))
    mirrored = _mirrored(crop, brightness, visible)

    # Restore the shadows that the camera's tone curve crushed. From here on, amounts are gamma-
    # encoded, and the albedo is a multiple of the skin's tone.
    bare = np.maximum(linear_step(model.skin, 0, 0.3), model.hollows) * hairless
    plain = bare * (1 - model.features) * visible
    shading, typical = shading ** (1 / GAMMA), typical ** (1 / GAMMA)
    toe = cv2.merge([_TOE * linear_step(_grey(shading), 0.8, 0) * blurred(bare, 1.5)] * 3)
    shading += toe
    divided = relative ** (1 / GAMMA) / shading
    albedo = divided + typical * toe / shading
    in_shadow = blurred(linear_step(brightness, *_DEEP_SHADOW), 1)
    deep = _SHADOW_FILLED * in_shadow * model.shadowed * plain
    albedo += np.maximum(typical - blurred(albedo, 0.6), 0) * cv2.merge([deep] * 3)

    # Set the white balance and the exposure.
    cast = _color_cast(crop, tone)
    color = (tone / cast) ** (1 / GAMMA)
    gain = color / _tint(albedo, plain * (1 - complexion().hairline))
    exposure = _exposure(crop, color, (albedo * gain)[model.shadowed * visible > 0.5])
    gain *= exposure
    unit = tone / cast * exposure**GAMMA
    light = replace(light, lamps=light.lamps / unit, ambient=light.ambient / unit)
    shading *= tone ** (1 / GAMMA) / gain
    return Correction(light, shading, 255 * (albedo - divided) * gain, mirrored)


def _with_highlights(shading: np.ndarray, relative: np.ndarray, visible: np.ndarray) -> np.ndarray:
    """Raise the shading wherever the albedo would be much brighter than the skin's tone.

    Such a place is a specular highlight, or a fitted shadow that is not really there. `relative`
    is the observed light over the skin's tone.
    """
    model = head_model()
    bright = blurred(relative, 0.6) / _HIGHLIGHT
    unshadowed = np.minimum(_grey(bright), 1)
    shading = shading * cv2.merge([np.maximum(unshadowed / _grey(shading), 1)] * 3)
    excess = _grey(bright / shading)
    too_bright = linear_step(excess, 1, 1.3) * linear_step(excess, 6, 3)
    shine = too_bright * linear_step(model.skin, 0, 0.3) * model.shiny
    return _mixed(shading, np.maximum(bright, shading), _SHINE_REMOVED * shine * visible)


def _mirrored(crop: Crop, brightness: np.ndarray, visible: np.ndarray) -> np.ndarray:
    """Return 1 for each vertex that is too dark or is blank, if its mirror image is well seen."""
    blank = crop.at_vertices(blurred(crop.blank, 0.8))
    other_is_brighter = linear_step(brightness[:, ::-1] / brightness, 1.5, 3)
    dark = linear_step(brightness, *_MIRRORED_SHADOW) * other_is_brighter
    unusable = np.maximum(dark, linear_step(blank - blank[:, ::-1], 0.35, 0.7))
    return blurred(unusable * visible[:, ::-1] * head_model().face * (1 - crop.head.far_side), 1.2)


def _beard(observed: np.ndarray, visible: np.ndarray) -> np.ndarray:
    """Return 1 on a jaw that is so much darker than the cheeks that it must have a beard."""
    model, grey = head_model(), _grey(observed)
    forward = (model.normals[..., 2] < -0.6) & (model.skin * visible > 0.15)
    jaw, above = grey[forward & (model.jaw > 0.9)], grey[forward & (model.jaw < 0.1)]
    if not (jaw.size and above.size):
        return np.zeros_like(grey)
    ratio = np.percentile(jaw, 60) / max(np.percentile(above, 60), 1e-6)
    return model.jaw * np.float32(linear_step(ratio, *_BEARD))


def _with_tone_curve(predicted: np.ndarray, observed: np.ndarray, skin: np.ndarray) -> np.ndarray:
    """Give the `predicted` shading the contrast of the `observed` skin.

    Many cameras' tone curves give more contrast than any lamps could.
    """
    weight, toe = skin / max(skin.sum(), 1e-6), 0.02 * predicted.mean() + 1e-9
    fitted, real = (np.log(_grey(each) + toe) for each in (predicted, observed))
    fitted -= np.sum(fitted * weight)
    power = np.sum(fitted * real * weight) / (np.sum(fitted * fitted * weight) + 1e-9)
    return predicted * cv2.merge([np.exp((np.clip(power, 1, _MOST_CONTRAST) - 1) * fitted)] * 3)


def _color_cast(crop: Crop, tone: np.ndarray) -> np.ndarray:
    """Return the weakest colour cast (3,) under which `tone` is a possible colour of skin."""
    some = crop.inpainted[::4, ::4]
    if _brightest_channel(some).mean() - some.mean() < 0.5:  # a grey photograph
        return np.ones(3, np.float32)
    red, green, blue = np.log(tone)
    saturation = np.clip(red - blue, *_SKIN_SATURATION)
    redness = red - green + (saturation - (red - blue)) / 2
    redness = saturation * np.clip(redness / saturation, *_SKIN_HUE)
    skin = np.exp([redness, 0, redness - saturation])
    return (tone / skin * skin.mean() / tone.mean()).astype(np.float32)


def _tint(albedo: np.ndarray, bare: np.ndarray) -> np.ndarray:
    """Return the colour that light has left on skin: shadows look ruddy, and highlights pale.

    `albedo` is gamma-encoded, as a multiple of the skin's tone.
    """
    brightness = _grey(albedo) + 0.02
    colors = np.log((albedo + 0.02) / cv2.merge([brightness] * 3))
    weight = bare * _robust_weight(np.log(brightness), _NOT_SKIN / GAMMA)
    share = cv2.merge([_TINT_EVENED * blurred(bare, 0.8)] * 3)
    return np.exp(share * _local_mean(colors, weight, _BLUR))


def _exposure(crop: Crop, color: np.ndarray, middle: np.ndarray) -> float:
    """Return the factor by which the albedo's pixel values are scaled.

    Dim light and dark skin look alike, so only a capture that is dim all over is brightened.
    `color` (3,) is the skin's albedo and `middle` (n, 3) is that of the middle of the face, where 1
    is white.
    """
    brightest = np.percentile(_brightest_channel(crop.inpainted[::2, ::2]), 99)
    wanted = np.clip(_WHITE / max(brightest, 1), 1, _MOST_EXPOSURE) / LAMP ** (1 / GAMMA)
    peak = np.percentile(_brightest_channel(middle), 98) if middle.size else 0
    most = min(_BRIGHTEST_SKIN / color.max(), _BRIGHTEST_ALBEDO / max(peak, 1e-6))
    return float(min(wanted, most / 255))


def _skin_tone(
    observed: np.ndarray, predicted: np.ndarray, skin: np.ndarray, facing: np.ndarray
) -> np.ndarray:
    """Return the skin's albedo (3,), such that well-lit skin keeps its colour and brightness."""
    bare = skin > 0.5 * skin.max()
    if not bare.any():
        return np.ones(3, np.float32)
    grey = _grey(predicted)[bare]
    brightness = np.percentile(grey, _TONE_PERCENTILE)
    color = np.minimum(grey, brightness) @ predicted[bare] + 1e-9
    brightness /= np.percentile(frontal_light(facing)[bare], _TONE_PERCENTILE) / LAMP
    return np.maximum(brightness * color / color.mean(), 1e-4).astype(np.float32)


def _residual_light(
    residual: np.ndarray,
    brightness: np.ndarray,
    normals: np.ndarray,
    visible: np.ndarray,
    hairless: np.ndarray,
) -> np.ndarray:
    """Return the part of `residual` (rows, columns, 3) that is due to light, and not to albedo."""
    model = head_model()
    grey = _grey(residual)
    not_skin = _NOT_SKIN * (1 + model.shadowed)
    not_skin += (_NOT_SKIN_AT_HAIRLINE - _NOT_SKIN) * complexion().hairline
    like_skin = _robust_weight(grey, not_skin)

    # Where the halves differ, the better lit and better explained one is believed.
    confidence = visible * np.minimum(brightness, 1) / (1 + np.square(grey / _NOT_SKIN)) + 1e-6
    share = confidence[:, ::-1] / (confidence + confidence[:, ::-1])
    difference = residual - residual[:, ::-1]
    plausible = _robust_weight(_grey(difference), not_skin)
    both = visible * visible[:, ::-1] * plausible * (1 - 0.9 * model.features)
    difference *= share[..., None]
    halves = _mixed(
        _local_mean(difference, both, 4), _local_mean(difference, both, _BLUR), model.face
    )

    # Around the eyes, the nostrils and the mouth only the brightness is evened.
    rest, hollows = residual - halves, model.hollows
    rest = _mixed(rest, cv2.merge([_grey(rest)] * 3), hollows)
    weight = np.maximum(model.skin, _HOLLOWS_WEIGHT * hollows) * visible * like_skin * hairless
    harsh = blurred(abs(np.log(brightness / (0.1 + 0.9 * normals[..., 2].clip(0)))) * model.face, 3)
    evening = _EVENING[0] + (_EVENING[1] - _EVENING[0]) * linear_step(harsh, *_HARSH)
    return halves + cv2.merge([evening] * 3) * _local_mean(rest, weight, _BLUR, damping=0.12)


def _robust_weight(values: np.ndarray, limit: np.ndarray | float) -> np.ndarray:
    """Return a weight that is 1 near 0, a half at ±`limit`, and soon 0 beyond that."""
    return 1 / (1 + np.square(np.square(values / limit)))


def _local_mean(
    values: np.ndarray, weight: np.ndarray, sigma: float, damping: float = 0.05
) -> np.ndarray:
    """Return the local weighted mean, which falls to 0 where the weight is below `damping`."""
    total = blurred(values * cv2.merge([weight] * 3), sigma)
    return total / cv2.merge([blurred(weight, sigma) + damping] * 3)


def _mixed(a: np.ndarray, b: np.ndarray, share_of_b: np.ndarray) -> np.ndarray:
    return a + (b - a) * cv2.merge([share_of_b] * 3)


def _grey(colors: np.ndarray) -> np.ndarray:
    return cv2.transform(colors, np.full((1, 3), 1 / 3))


def _brightest_channel(colors: np.ndarray) -> np.ndarray:
    return np.maximum(np.maximum(colors[..., 0], colors[..., 1]), colors[..., 2])
