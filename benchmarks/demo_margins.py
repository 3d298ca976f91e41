"""How safely the built-in models tell the demo's people apart: python -m benchmarks.demo_margins

"own" is a person's lowest score minus the threshold. "others" is the threshold minus their
highest score as anyone else; for the stranger it must be above 0. This checks the demo, and says
nothing of accuracy on real people.
"""

import argparse
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from unittest.mock import patch

from rgbd_app.enrolment import demo_gallery
from rgbd_app.imaging.frame import RGBD_USES, Use
from rgbd_app.model.store import open_model
from rgbd_app.recognition.recognizer import Recognizer
from rgbd_app.recognition.result import FaceResult
from rgbd_app.sources.demo import DemoSource, script


def judged(recognizer: Recognizer, use: Use, step: int) -> dict[str, list[FaceResult | None]]:
    """Each person's result in every `step`th frame; None where the faces were miscounted."""
    source, results = DemoSource(), defaultdict(list)
    for index in range(0, len(source), step):
        names = [name for name, _ in script.shot(index).people]
        faces = recognizer.identify(source.read(index, use).frame)
        faces.sort(key=lambda result: result.face.box.x)
        for place, name in enumerate(names):
            results[name].append(faces[place] if len(faces) == len(names) else None)
    return results


def summary(name: str, results: list[FaceResult | None]) -> str:
    outcomes = Counter(r.name or r.status if r else "miscounted" for r in results)
    candidates = [candidate for result in results if result for candidate in result.candidates]
    over = [(c.name, c.score - c.threshold) for c in candidates if c.threshold is not None]
    own, others = ([m for who, m in over if (who == name) is wanted] for wanted in (True, False))
    above = f"{min(own):+.2f}" if own else "    -"
    margins = f"own {above}  others {-max(others):+.2f}" if others else "no threshold"
    return f"{name:14} {margins}  " + ", ".join(f"{n} {what}" for what, n in outcomes.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["dense", "deep"])
    parser.add_argument("--step", type=int, default=13, help="judge every STEPth frame")
    parser.add_argument("--tracking", action="store_true", help="as `identify demo` does")
    args = parser.parse_args()
    for model in map(open_model, args.models):
        with tempfile.TemporaryDirectory() as folder:
            with patch.object(demo_gallery, "demo_gallery_path", lambda: Path(folder, "demo.db")):
                gallery = demo_gallery.demo_gallery(model)
            for use in RGBD_USES:
                print(f"{model.name}, {use.label}")
                recognizer = Recognizer(model, gallery, tracking=args.tracking)
                for name, results in judged(recognizer, use, args.step).items():
                    print(" ", summary(name, results))


if __name__ == "__main__":
    main()
