"""What the child process does to train P2HNet."""

from time import monotonic

from core.learning.process import OnPoint, Point, Taker
from core.progress import Progress


def p2hnet_job(take: Taker, progress: Progress, on_point: OnPoint) -> tuple[bytes, bytes]:
    """Takes the held-out photos, the others and the settings. Gives the network as ONNX, and its weights."""
    held_out, photos, [(layout, start, steps, seconds)] = take(), take(), take()
    deadline = monotonic() + seconds
    from core.learning.p2hnet_training import exported, train_p2hnet

    seconds = max(deadline - monotonic(), 1)
    network = train_p2hnet(
        photos, held_out, layout, start, steps, seconds, progress.stretch(0, 0.96), lambda *p: on_point(Point(*p))
    )
    progress.report(0.96, "Saving the network")
    return exported(network, layout), network.weights()
