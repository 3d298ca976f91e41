"""The options that each protocol reads. Any other option is refused, so that none is ignored."""

from collections.abc import Collection

from rgbd_app.errors import InputError

FEATURES_FILE = "features file"  # the layout of a data set that has numbers and no pictures
ROLES = ("enrol_session", "enrol_condition", "probe_session", "probe_condition")
_IDENTIFYING = ("false_accept_rate", "force", "by", "answers", "keep")
_LEARNING = ("method", "seed")
_SETTINGS = ("atoms", "sparsity", "coupling")
_COMPARING = (*_LEARNING, *_SETTINGS, "blocks", "pairing", "features", "paper_landmarks")
_SPLITTING = (*_COMPARING, "splits")
PROTOCOLS = {
    "model": ("model", "probes", "paper_landmarks", "blocks", "pairing", *ROLES, *_IDENTIFYING),
    "splits": _SPLITTING,
    "transfer": (*_COMPARING, "train", "probes", *ROLES),
    "eurecom": _SPLITTING,
    "vap": _SPLITTING,
    "texas": _SPLITTING,
    "yale-b": (*_LEARNING, "splits"),
    "ar": (*_LEARNING, "splits"),
    "lfw": (*_LEARNING, "features"),
}


def chosen_protocol(protocol: str | None, given: Collection[str], layout: str) -> str:
    """Return `protocol`, or else the one that the `given` options imply.

    Raises if an option does not suit the protocol or the data set's `layout`.
    """
    protocol = protocol or _implied(set(given), layout)
    if protocol not in PROTOCOLS:
        raise InputError(f"There is no protocol {protocol!r}; choose from {', '.join(PROTOCOLS)}.")

    def refuse(names: Collection[str], message: str) -> None:
        if unread := sorted(set(names) & set(given)):
            raise InputError(message.format(f"--{unread[0].replace('_', '-')}"))

    if layout == FEATURES_FILE:
        if "pairing" not in PROTOCOLS[protocol] or protocol == "model":
            raise InputError(
                f"The {protocol} protocol needs pictures; with a features file, choose splits or "
                "transfer."
            )
        needing_pictures = "features", "paper_landmarks", "blocks"
        refuse(needing_pictures, "Leave out {}, as a features file has no pictures.")
    refuse(
        {name for names in PROTOCOLS.values() for name in names} - set(PROTOCOLS[protocol]),
        f"The {protocol} protocol does not use {{}}; leave it out, or choose another --protocol.",
    )
    if protocol == "model" and layout == "lfw" and "probes" not in given:
        unread = (*_IDENTIFYING, *ROLES, "pairing")
        refuse(unread, "Leave out {}, as listed pairs are only compared.")
    if protocol == "model" and "paper_landmarks" in given:
        refuse(_IDENTIFYING, "Leave out {}, as --paper-landmarks gives scores only.")
    if protocol == "transfer" and "train" not in given:
        raise InputError("The transfer protocol has nothing to train on; add --train DATASET.")
    return protocol


def _implied(given: set[str], layout: str) -> str:
    if "train" in given:
        return "transfer"
    if layout == FEATURES_FILE and "model" not in given:
        return "splits"
    if given & {"model", "probes", *ROLES, *_IDENTIFYING}:
        return "model"
    if layout in PROTOCOLS:
        return layout
    return "splits" if given & {"method", "features", "splits", *_SETTINGS} else "model"
