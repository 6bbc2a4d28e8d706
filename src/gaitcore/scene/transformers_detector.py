"""A neural person detector, in the role that Faster R-CNN has in the free-view paper.

Any object detector of the Transformers library will do, if one of its labels is "person".
"""

import os
from functools import lru_cache

import numpy as np

from gaitcore.base.errors import GaitError
from gaitcore.kernels import thread_count
from gaitcore.scene.settings import Detector

# Below this, DETR's boxes are mostly doubles and parts of people.
CONFIDENCE = 0.7


@lru_cache(maxsize=1)
def load_detector(name: str) -> Detector:
    """Load a model by hub name, which downloads it once, or from a folder. No code of the model's is run."""
    try:
        import torch
        import transformers
    except ImportError:
        raise GaitError(
            "a neural detector needs PyTorch and Transformers: install the extra, gaitcore[detect]"
        ) from None

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.set_num_threads(thread_count())
    # Pickled weights, classes kept beside the weights, and kernels that a configuration names are all code.
    safely = {"trust_remote_code": False, "local_files_only": os.path.isdir(name)}  # noqa: PTH112
    try:
        model = transformers.AutoModelForObjectDetection.from_pretrained(
            name, use_safetensors=True, attn_implementation="eager", **safely
        )
        processor = transformers.AutoImageProcessor.from_pretrained(name, **safely)
    except Exception as error:  # the library has no base class for its errors
        reason = str(error).strip().partition("\n")[0]
        raise GaitError(
            f"{name}: cannot load this detector ({reason}); give the hub name or folder of an object "
            "detector that has safetensors weights and no code of its own"
        ) from None
    people = [index for index, label in model.config.id2label.items() if label.lower() == "person"]
    if not people:
        raise GaitError(f"{name}: none of this detector's labels is 'person'; choose one trained on COCO")

    def detect(frame: np.ndarray) -> np.ndarray:
        with torch.inference_mode():
            outputs = model(**processor(images=frame[..., ::-1].copy(), return_tensors="pt"))
        [found] = processor.post_process_object_detection(outputs, CONFIDENCE, [frame.shape[:2]])
        boxes = found["boxes"].numpy()[np.isin(found["labels"].numpy(), people)]
        return np.c_[boxes[:, :2], boxes[:, 2:] - boxes[:, :2]]

    return detect
