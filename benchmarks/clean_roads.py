"""What a model finds on photos of clean roads, where every box is false.

python benchmarks/clean_roads.py ../shared/data/highway [MODEL]
"""

import json
import sys
from pathlib import Path

from fod_ros import Detector
from fod_ros.perception.photos import find_photos, read_photo

# From those photos' horizon to their bonnet.
REGION = (0, 0.55, 1, 0.92)
# The patrol's detector.confidence and patrol.min_score.
SCORES = (0.2, 0.45)

if __name__ == "__main__":
    detector = Detector(*sys.argv[2:3] or ["highway"], confidence=SCORES[0], region=REGION)
    found = {path.name: detector.detect(read_photo(path)) for path in find_photos(Path(sys.argv[1]))}
    for least in SCORES:
        counts = {name: int((each.scores >= least).sum()) for name, each in found.items()}
        print(json.dumps({"least_score": least, "boxes": sum(counts.values()), "by_photo": counts}))
