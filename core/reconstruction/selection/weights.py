"""The segmenter's weights: from a folder on this PC, or else from the model hub, once."""

from __future__ import annotations

import os
from hashlib import sha256
from io import StringIO
from pathlib import Path

from platformdirs import user_data_path

from core.errors import BadInput, PegwrightError
from core.files import MB, read_bytes
from core.parts import PartCause
from core.progress import Progress
from core.reconstruction.selection.prompts import Segmenter
from core.reconstruction.selection.sam import Sam

REPOSITORY, FILE = "facebook/sam2.1-hiera-tiny", "model.safetensors"  # Apache-2.0
REVISION = "de431c4043854a71d8101e17995dfe596bf101a5"
SHA256 = "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7"
SIZE_MB = 156
FOLDER_VARIABLE = "PEGWRIGHT_MODELS"


def weights_file() -> Path:
    folder = os.environ.get(FOLDER_VARIABLE) or user_data_path("pegwright", appauthor=False) / "models"
    return Path(folder, Path(REPOSITORY).name, FILE)


def load_segmenter(progress: Progress) -> Segmenter:
    from safetensors.numpy import load

    path = weights_file() if weights_file().exists() else _from_hub(progress)
    content = read_bytes(path, "model", 2 * SIZE_MB * MB)
    if sha256(content).hexdigest() != SHA256:
        raise BadInput(f"{path} is damaged, or is not {REPOSITORY}. Delete it, and try again.", PartCause.NO_SEGMENTER)
    return Sam(load(content))


def _from_hub(progress: Progress) -> Path:
    """A pinned revision that is in the hub's cache is served without a request."""
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, **options: object) -> None:
            super().__init__(file=StringIO(), total=options.get("total"), initial=options.get("initial", 0))

        def update(self, n: float | None = 1) -> None:
            super().update(n)
            progress.report(min(self.n / (SIZE_MB * MB), 1), f"Downloading the outlining model, {SIZE_MB} MB")

    try:
        return Path(hf_hub_download(REPOSITORY, FILE, revision=REVISION, token=False, tqdm_class=Bar))
    except PegwrightError:
        raise
    except Exception as error:  # the client passes on those of its transports, which share no base
        raise BadInput(
            "Outlining a clicked part needs the model SAM 2.1 tiny, which could not be downloaded. Connect this PC to "
            f"the internet once, or copy {FILE} from huggingface.co/{REPOSITORY} to {weights_file()}.",
            PartCause.NO_SEGMENTER,
        ) from error
