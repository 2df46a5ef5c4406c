"""Record the references in reference_outputs/snapshots/ afresh: those named, or else all."""

import sys
import warnings

import rparity as rp
from rparity.parity.verify import snapshots

warnings.simplefilter("ignore", rp.RWarning)  # Each file keeps its own.
for request in snapshots.requests():
    if request.stem in sys.argv[1:] or not sys.argv[1:]:
        # A split is nothing but its draws. Those of a bootstrap would be most of its file.
        with snapshots.on_recorded_kernels():
            rp.record(request, request.with_suffix(".json"), draws=request.stem == "linear")
        print(request.with_suffix(".json").name, flush=True)
